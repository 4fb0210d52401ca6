"""The calls that a study still has to make, counted by a rehearsal with made-up replies, and what they may cost."""

import json
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from otherhand.fidelity import proper_names
from otherhand.fidelity.paragraphs import cut
from otherhand.fidelity.quantities import SYMBOLS
from otherhand.fidelity.spans import read
from otherhand.providers import prices
from otherhand.providers.prices import estimated_usage
from otherhand.providers.wire import CHARACTERS_A_TOKEN
from otherhand.records.calls import Asker, Call, Ending, Model, Reply, Usage
from otherhand.records.results import Interval, Result, unexported
from otherhand.runner.journal import Journal
from otherhand.runner.ledger import OfflineRunner
from otherhand.study.account import Account
from otherhand.study.conduct import conduct
from otherhand.study.folder import PILOT_FOLDER, Folder
from otherhand.study.schema.study_file import Study
from otherhand.study.stages import rewrite, write

DISPUTED = 0.25
"""The share of texts on which two judges are taken to disagree, where that brings in a third."""

_SPREAD = 1.4
"""How far out a count of tokens may be, either way: tokenisers and texts differ, and a pilot is a small sample."""
_WORD = re.compile(r"[^\W\d_]+")
_UNIT = re.compile(r"\d[ -]?(?:\w+illion )?([A-Za-z]+)")
_REASONING = "word " * 50
_SHORT_ANSWER = "Same"  # will do for a meaning check and for a synonym


@dataclass
class Tally:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def add(self, usage: Usage) -> None:
        self.calls += 1
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens


Tallies = Mapping[tuple[str, str], Tally]
"""By stage and model, in the order of the first call."""


@dataclass(frozen=True)
class Rehearsal:
    account: Account
    """Its made-up texts and scores say what a design holds, never what it will find."""
    paid: Tallies
    unpaid: Tallies
    """If every rewrite still to come passes at once, and the study does not stop early."""


def rehearse(folder: Folder, journal: Asker | None, pilot: int | None = None) -> Rehearsal:
    """`journal` answers what has been paid for, and says `UNSENT` of the rest."""
    study = folder.study
    if study.analysis.looks and not pilot and journal and conduct(folder, journal).pending:
        # Made-up judges never vary, which would look like futility.
        looks = study.analysis.looks.model_copy(update={"futility": False})
        study = study.model_copy(update={"analysis": study.analysis.model_copy(update={"looks": looks})})
    asker = _MadeUpReplies(study, journal)
    account = conduct(replace(folder, study=study), asker, pilot=pilot)
    return Rehearsal(account, dict(asker.paid), dict(asker.unpaid))


class _MadeUpReplies:
    """An asker that answers from the journal where it can, and makes up a reply that the stages accept where not."""

    def __init__(self, study: Study, journal: Asker | None) -> None:
        self._study, self._journal = study, journal
        self._phrases = [phrase for edit in study.edits for phrase in (edit.remove, edit.append) if phrase]
        self.paid: defaultdict[tuple[str, str], Tally] = defaultdict(Tally)
        self.unpaid: defaultdict[tuple[str, str], Tally] = defaultdict(Tally)

    def ask(self, stage: str, calls: Sequence[Call]) -> list[Reply]:
        replies = self._journal.ask(stage, calls) if self._journal else [Reply(Ending.UNSENT)] * len(calls)
        for place, (call, reply) in enumerate(zip(calls, replies, strict=True)):
            tallies = self.paid
            if reply.ending == Ending.UNSENT:
                tallies = self.unpaid
                replies[place] = reply = Reply(Ending.COMPLETE, self._made_up(stage, call), log_likelihood=0.0)
            usage = reply.usage if reply.usage != Usage() else estimated_usage(call.request, reply.text)
            tallies[stage, call.model].add(usage)
        return replies

    def _made_up(self, stage: str, call: Call) -> str:
        request = call.request
        if call.passages:
            rewrites = [_scrambled(passage, self._marks(call.model), self._phrases) for passage in call.passages]
            tagged = (f"<text-{place}>\n{text}\n</text-{place}>" for place, text in enumerate(rewrites, 1))
            return "\n".join(tagged) if rewrites[1:] else rewrites[0]
        if stage == write.STAGE:
            phrases = max((edit.phrases for edit in self._study.edits if edit.substitute), default=0)
            habits = (_word_for(f"{call.model} {number}")[-3:] for number in range(phrases))
            removed = (edit.remove for edit in self._study.edits)  # or that arm would refuse to go on
            opening = " ".join([_word_for(call.slot), *self._marks(call.model), *filter(None, removed), *habits, ""])
            return opening.ljust(request.expected_tokens * CHARACTERS_A_TOKEN, ".")
        if stage == write.REFUSALS_STAGE:
            return request.labels[-1] if request.labels else "Answered"
        if request.schema:
            return json.dumps(self._filled(request.schema, call.model, call.slot))
        return self._choice(request.labels, call.model, call.slot) if request.labels else _SHORT_ANSWER

    def _marks(self, writer: str) -> list[str]:
        """A word typical of the writer, without which a substitution would refuse to go on."""
        return [_word_for(writer)] * any(edit.substitute for edit in self._study.edits)

    def _filled(self, schema: Mapping[str, Any], model: str, place: str) -> Any:
        if "properties" in schema:
            return {name: self._filled(part, model, place + name) for name, part in schema["properties"].items()}
        return self._choice(schema["enum"], model, place) if "enum" in schema else _REASONING

    def _choice(self, labels: Sequence[str], model: str, place: str) -> str:
        judge = self._study.judge
        dissents = judge.tiebreaker and model == judge.judges[0] and zlib.crc32(place.encode()) < DISPUTED * 2**32
        return labels[bool(dissents)]


def _scrambled(passage: str, marks: Sequence[str], phrases: Sequence[str]) -> str:
    """As long as the passage, and with none of its wording but what the rewrite check protects, so that it passes."""
    layout = cut(passage)
    parts = [_reversed_words(part, phrases) for part in layout.parts]
    return layout.join([" ".join([part, *marks]) for part in parts[:1]] + parts[1:])


def _reversed_words(paragraph: str, phrases: Sequence[str]) -> str:
    original = read(paragraph, ("quotation",))
    kept = {word for kind in original.spans.values() for span in kind for word in _WORD.findall(span)}
    kept.update(SYMBOLS, _UNIT.findall(paragraph))
    for phrase in phrases:
        kept.update(_WORD.findall(" ".join(re.findall(re.escape(phrase), paragraph, re.I))))
    draft = _reversed_but(kept, paragraph)
    if not (names := proper_names.differences(original, read(draft, ("quotation",)))):
        return draft
    return _reversed_but(kept | {name for name, fault in names if fault == "missing"}, paragraph)


def _reversed_but(kept: set[str], text: str) -> str:
    """In small letters, or a reversed word could be taken for a new name."""
    return _WORD.sub(lambda word: word[0] if word[0] in kept or not word[0].isalpha() else word[0][::-1].lower(), text)


def _word_for(source: str) -> str:
    return "".join(chr(ord("a") + int(digit)) for digit in f"{zlib.crc32(source.encode()):010}")


@dataclass(frozen=True)
class Line(Result):
    """What one model has still to do in one stage."""

    stage: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    """Thinking is included only where a pilot measured it."""
    cost: Interval | None
    """US dollars; None where the price is unknown."""
    paid_calls: int
    """Calls that the journal already answers. They are in none of the other figures."""
    batch_cost: Interval | None = unexported()


@dataclass(frozen=True)
class Forecast(Result):
    calls: int
    cost: Interval
    """Of the lines that have a price."""
    unpriced: tuple[str, ...]
    """Models with calls to make and no known price."""
    lines: tuple[Line, ...]
    rehearsed: Account = unexported()
    piloted: Account | None = unexported()
    """The last pilot, if it finished and the study's calls have not changed since."""


def estimate(folder: Folder, pilot: int | None = None, batch: bool = False) -> Forecast:
    """For the rest of the study, if it does not stop early; or with `pilot`, for a pilot of that many items."""
    with Journal(folder.path / PILOT_FOLDER if pilot else folder.path) as journal:
        rehearsal = rehearse(folder, OfflineRunner(journal, folder.callable_models), pilot)
    trial = last_pilot(folder)
    # Beside what the pilot used stands what a rehearsal would have said of it, and the rest is scaled to match.
    predicted = rehearse(folder, None, trial.account.sampled).unpaid if trial else {}
    retries = folder.study.rewrite.retries if folder.study.rewrite else 0
    lines = []
    for key in dict.fromkeys([*rehearsal.paid, *rehearsal.unpaid]):
        stage, name = key
        model, due = folder.callable_models[name], rehearsal.unpaid.get(key, Tally())
        if trial and key in trial.paid and key in predicted:
            due = most = _scaled(due, trial.paid[key], predicted[key])
        else:
            most = _at_most(due, model, attempts=1 + retries * (stage in (rewrite.STAGE, rewrite.MEANING_STAGE)))
        cost, in_batches = (_cost_range(model, due, most, batched) for batched in (batch, True))
        paid = rehearsal.paid.get(key, Tally()).calls
        lines.append(Line(stage, name, due.calls, due.input_tokens, due.output_tokens, cost, paid, in_batches))
    ranges = [line.cost for line in lines if line.cost]
    return Forecast(
        sum(line.calls for line in lines),
        (math.fsum(low for low, _ in ranges), math.fsum(high for _, high in ranges)),
        tuple(dict.fromkeys(line.model for line in lines if line.cost is None)),
        tuple(lines),
        rehearsal.account,
        trial.account if trial else None,
    )


def last_pilot(folder: Folder) -> Rehearsal | None:
    with Journal(folder.path / PILOT_FOLDER) as journal:
        if not (events := journal.events("pilot")):
            return None
        trial = rehearse(folder, OfflineRunner(journal, folder.callable_models), events[-1].detail["items"])
    return None if trial.unpaid else trial


def _scaled(due: Tally, used: Tally, predicted: Tally) -> Tally:
    return Tally(**{name: round(n * vars(used)[name] / vars(predicted)[name]) for name, n in vars(due).items()})


def _at_most(due: Tally, model: Model, attempts: int) -> Tally:
    """Every retry is used, and each reply follows thinking that is four times the prompt, and 1,000 tokens more."""
    written = due.output_tokens + 4 * due.input_tokens + 1000 * due.calls
    if cap := prices.token_cap(model):
        written = max(min(written, cap * due.calls), due.output_tokens)
    return Tally(attempts * due.calls, attempts * due.input_tokens, attempts * written)


def _cost_range(model: Model, due: Tally, most: Tally, batch: bool) -> Interval | None:
    low, high = _cost(model, due, 1 / _SPREAD, batch), _cost(model, most, _SPREAD, batch)
    return None if low is None or high is None else (low, high)


def _cost(model: Model, tally: Tally, factor: float, batch: bool) -> float | None:
    if not tally.calls:
        return 0.0
    # A typical call is priced, not the total, because some makers charge more for a long prompt.
    usage = Usage(*(math.ceil(factor * tokens / tally.calls) for tokens in (tally.input_tokens, tally.output_tokens)))
    each = prices.cost(model, usage, batch=batch)
    return None if each is None else each * tally.calls
