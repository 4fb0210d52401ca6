"""Who reads what, and the calls that get it judged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from otherhand.design.draws import shuffled
from otherhand.design.lots import lots
from otherhand.lineage import Lineage
from otherhand.records.calls import Asker, Ending, Reply
from otherhand.records.readings import Reading
from otherhand.records.texts import Text
from otherhand.stages.questions import Question, Questionnaire
from otherhand.study.folder import Folder

STAGE = "judge"

Known = frozenset[tuple[str, ...]]
"""What was judged before the study, and is not paid for again: a judge, then the key of a text or those of a pair."""


def judge(
    texts: Sequence[Text],
    originals: Sequence[Text],
    folder: Folder,
    lineage: Lineage,
    asker: Asker,
    known: Known = frozenset(),
) -> list[Reading]:
    """Each planned judgment, once: with its score, or with the reason that it has none."""
    section = folder.study.judge
    questionnaire = Questionnaire(folder)

    def questions(name: str, assigned: Sequence[Text]) -> Iterator[Question]:
        if section.recusal:
            assigned = [text for text in assigned if lineage.relation(name, text.writer) not in ("self", "sibling")]
        for shown in _calls_worth(name, [text for text in assigned if (name, text.key) not in known], folder):
            if (name, *(text.key for text in shown)) not in known:
                yield from questionnaire.questions(name, shown)

    def ask(asked: list[Question]) -> list[Reading]:
        return _ask(asked, questionnaire, asker, rerun=bool(section.lot_chars))

    readings = ask(
        [question for name in section.judges for question in questions(name, texts)]
        + [question for name in section.originals for question in questions(name, originals)]
    )
    if section.tiebreaker:
        disputed = _disputed(readings)
        third = ask([*questions(section.tiebreaker, list(dict.fromkeys(text for text, _ in disputed)))])
        readings += [reading for reading in third if (reading.text, reading.dimension) in disputed]
    return readings


def _calls_worth(name: str, texts: Sequence[Text], folder: Folder) -> list[Sequence[Text]]:
    """The texts of each call. Each judge has its own order, so that neither position nor time goes with a hand."""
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


def _ask(questions: list[Question], questionnaire: Questionnaire, asker: Asker, *, rerun: bool) -> list[Reading]:
    replies = asker.ask(STAGE, [questionnaire.call(question) for question in questions])
    answers = [questionnaire.readings(*exchange) for exchange in zip(questions, replies, strict=True)]
    if rerun and (short := [n for n, reply in enumerate(replies) if _is_short(reply, answers[n])]):
        reruns = asker.ask(STAGE, [questionnaire.call(questions[n], attempt=1) for n in short])
        for n, reply in zip(short, reruns, strict=True):
            second = questionnaire.readings(questions[n], reply)
            # One reply is kept whole: filling its gaps from the other would mix two readings of the lot.
            if reply.ending == Ending.UNSENT or _scored(second) >= _scored(answers[n]):
                answers[n] = second
    return [reading for readings in answers for reading in readings]


def _is_short(reply: Reply, readings: list[Reading]) -> bool:
    return reply.ending == Ending.COMPLETE and _scored(readings) < len(readings)


def _scored(readings: list[Reading]) -> int:
    return sum(reading.score is not None for reading in readings)


def _disputed(readings: list[Reading]) -> dict[tuple[Text, str | None], None]:
    scores = defaultdict(set)
    for reading in readings:
        if reading.score is not None:
            scores[reading.text, reading.dimension].add(reading.score)
    return dict.fromkeys(subject for subject, given in scores.items() if len(given) > 1)
