"""Who reads what, and the calls that get it judged."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

from otherhand.records.calls import Asker, Call, Ending, Request
from otherhand.records.lineage import Lineage
from otherhand.records.texts import Reading, Text
from otherhand.study.folder import Folder
from otherhand.study.sampling import lots, shuffled
from otherhand.study.stages.questions import Exchange, Questionnaire, Revise, ask

STAGE = "judge"

Known = frozenset[tuple[str, ...]]
"""What was judged before the study, and is not paid for again: a judge, then the key of a text or those of a pair."""


def stage_of(arm: str | None) -> str:
    """Each arm's calls are a stage of their own, so that its cost can be told."""
    return f"{STAGE} ({arm})" if arm else STAGE


@dataclass
class Judging:
    """A study's judges at work. With interim analyses, they are given one batch of items after another."""

    folder: Folder
    lineage: Lineage
    asker: Asker
    known: Known = frozenset()
    turns: Mapping[str, str] = field(default_factory=dict)
    """In a rotation, the one judge of each item that not all of them read."""
    revise: Revise = lambda reading: reading
    _lots: Counter[str] = field(default_factory=Counter)

    def judge(self, texts: Sequence[Text], originals: Sequence[Text] = ()) -> list[Reading]:
        """Each planned judgment, once: with its score, or with the reason that it has none."""
        section = self.folder.study.judge
        readings = self._ask(
            [(name, texts) for name in section.judges] + [(name, originals) for name in section.originals]
        )
        if section.tiebreaker:
            disputed = _disputed(readings)
            third = self._ask([(section.tiebreaker, list(dict.fromkeys(text for text, _ in disputed)))])
            readings += [reading for reading in third if (reading.text, reading.dimension) in disputed]
        return readings

    def _ask(self, assigned: Sequence[tuple[str, Sequence[Text]]]) -> list[Reading]:
        study = self.folder.study
        forms = {arm.name if arm else None: Questionnaire(self.folder, arm) for arm in (None, *study.edits)}
        exchanges: dict[str | None, list[Exchange]] = {arm: [] for arm in forms}
        for name, texts in assigned:
            for shown in _texts_by_call(name, list(self._share_of(name, texts)), self.folder):
                if (name, *(text.key for text in shown)) not in self.known:
                    self._lots[name] += 1
                    lot = self._lots[name] if study.judge.lot_chars and study.procedure > 1 else None
                    exchanges[shown[0].arm] += forms[shown[0].arm].exchanges(name, shown, lot)
        again = study.procedure > 1 or bool(study.judge.lot_chars)
        return [
            reading
            for arm, asked in exchanges.items()
            if asked
            for reading in ask(stage_of(arm), asked, self.folder, self.asker, self.revise, again=again)
        ]

    def _share_of(self, name: str, texts: Sequence[Text]) -> Iterator[Text]:
        study = self.folder.study
        arms = {None, *(arm.name for arm in study.edits if arm.includes(name) or name == study.judge.tiebreaker)}
        for text in texts:
            recused = study.judge.recusal and self.lineage.relation(name, text.writer) in ("self", "sibling")
            is_its_turn = self.turns.get(text.item, name) == name
            if text.arm in arms and is_its_turn and not recused and (name, text.key) not in self.known:
                yield text


def _texts_by_call(name: str, texts: Sequence[Text], folder: Folder) -> list[Sequence[Text]]:
    """The texts of each call. Each judge has its own order, so that neither position nor time goes with a writer."""
    section, seed = folder.study.judge, folder.study.seed
    groups: list[Sequence[Text]]
    if section.ask == "compare":
        rivals = defaultdict(list)
        for text in texts:
            rivals[replace(text, writer="").key].append(text)
        groups = [pair for versions in rivals.values() for pair in permutations(versions, 2)]
    elif section.lot_chars:
        groups = [shuffled(lot, seed, f"lot {name}", lambda t: t.key) for lot in lots(texts, section.lot_chars, seed)]
    else:
        groups = [[text] for text in texts]
    return shuffled(groups, seed, f"calls {name}", lambda group: "".join(text.key for text in group))


def _disputed(readings: list[Reading]) -> dict[tuple[Text, str | None], None]:
    scores = defaultdict(set)
    for reading in readings:
        if reading.score is not None:
            scores[reading.text, reading.dimension].add(reading.score)
    return dict.fromkeys(subject for subject, given in scores.items() if len(given) > 1)


def likelihoods(
    stage: str, asked: Collection[tuple[str, Text]], originals: Sequence[Text], folder: Folder, asker: Asker
) -> list[Reading]:
    """Each text's mean log-likelihood per token, under the local model that it is paired with.

    A rewrite is scored after its original, and an answer after its question, since otherwise what a text says weighs
    far more than how it is worded.
    """
    prompt, sources = folder.prompt("likelihood"), {original.item: original.body for original in originals}
    calls = [
        Call(name, Request(prompt(original=sources.get(t.item), context=t.context), continuation=t.body), t.key)
        for name, t in asked
    ]
    return [
        Reading(name, text, score=reply.log_likelihood)
        if reply.ending == Ending.COMPLETE
        else Reading(name, text, error=str(reply.ending))
        for (name, text), reply in zip(asked, asker.ask(stage, calls) if calls else [], strict=True)
    ]
