"""Inspect AI's logs. A scorer's judges are the models that answered its calls; each epoch is a variant of its sample.

One grader's grade is the score that Inspect recorded. A panel's are its recorded votes. Where it has none, they are
read from the replies, and used only if they give the panel's score.
"""

import json
import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Annotated, Any

import regex
from pydantic import BeforeValidator, Field

from otherhand.readers.logs.graded import (
    THE_QUESTION,
    THE_REFERENCE,
    THE_TEXT,
    Graded,
    LogEntry,
    NamedScore,
    Reader,
    Record,
    Skipped,
    score_of,
)
from otherhand.records.lineage import family_of
from otherhand.records.scale import Scale

_TWO_GRADES = Scale(("I", "C"), (0.0, 1.0))
_THREE_GRADES = Scale(("I", "P", "C"), (0.0, 0.5, 1.0))
_WORTH = {"i": 0.0, "p": 0.5, "c": 1.0, "n": math.nan}
_OWN_FORM = "'GRADE: $LETTER'"
_GRADE = re.compile(r"(?i)\bGRADE\W{0,4}:\W{0,4}([CPI])(?:orrect|artial|ncorrect)?\b")
_CLOSING = re.compile(r"(?:\A|:|\[\[)[\s*_`\"'\[]{0,6}(-?\d+(?:\.\d+)?|\w+)(?:/\d+)?[\s*_`\"'\].]*\Z")
_NONCE = re.compile(r"Each field below begins and ends with a marker that contains the code .*\n*| \([0-9a-f]{8}\)")
_PATTERN_SECONDS = 1


def _flat(content: Any) -> str:
    """The text in a string, a message, a content block, or a list of those. Reasoning and media are not text."""
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(_flat, content)))
    if isinstance(content, dict):
        return _flat(content.get("content") or content.get("text") or content.get("message"))
    return content if isinstance(content, str) else ""


_Text = Annotated[str, BeforeValidator(_flat)]


class _Fallback(LogEntry):
    model: str
    fallback_model: str
    count: int = 1


class _Output(LogEntry):
    model: str = ""
    choices: list[_Text] = Field(default_factory=list)
    fallback: _Fallback | None = None


class _Event(LogEntry):
    event: str
    type: str | None = None
    name: str | None = None
    model: str | None = None
    input: Any = None
    input_refs: list[tuple[int, int]] | None = None
    output: Any = None


class _Score(LogEntry):
    value: Any = None
    explanation: str | None = None
    metadata: Record | None = None
    provenance: Any = None
    history: list["_Score"] = Field(default_factory=list)


class _Panel(LogEntry):
    votes: list[Any] = Field(default_factory=list)
    models: list[str] = Field(default_factory=list)
    """Recorded by our own scorer."""


class _Pools(LogEntry):
    messages: list[_Text] = Field(default_factory=list)


class _Sample(LogEntry):
    id: str
    epoch: str = "1"
    input: _Text = ""
    target: _Text = ""
    output: _Output = _Output()
    scores: dict[str, _Score] | None = None
    events: list[_Event] = Field(default_factory=list)
    events_data: _Pools | None = None
    attachments: dict[str, str] = Field(default_factory=dict)
    model_fallbacks: list[_Fallback] | None = None
    invalidation: Any = None

    def whole(self, text: str) -> str:
        """Long texts are stored once, and referred to."""
        return re.sub(r"attachment://(\w+)", lambda match: self.attachments.get(match[1], match[0]), text)


class _Scorer(LogEntry):
    name: str
    score_name: str | None = None
    options: Record | None = None


class _Eval(LogEntry):
    task: str
    model: str
    scorers: list[_Scorer] | None = None
    model_roles: Record | None = None


class _Log(LogEntry):
    eval: _Eval
    samples: list[Any] | None = None


@dataclass(frozen=True)
class _Call:
    requested: str
    served: str
    prompt: str
    reply: str
    fell_back: bool


@dataclass(frozen=True)
class _Member:
    """One of a panel's members, in the order of its votes."""

    scorer: str
    model: str | None
    pattern: str | None
    question: str
    """The scorer with its options, the model apart: the same for members that are asked the same."""


def _recognises(record: Record) -> bool:
    return isinstance(record.get("eval"), dict) and "version" in record


def _read(records: Iterator[Record]) -> Iterator[Graded | Skipped]:
    """The first record is the header, which in a `.json` log holds the samples too."""
    log = _Log.model_validate(next(records))
    panels = _panels(log.eval)
    ungraded, graders = [], Counter[tuple[str | None, str | None]]()
    graded_samples = 0
    for sample in map(_Sample.model_validate, chain(log.samples or (), records)):
        calls = _scorers_calls(sample)
        blank = _answer(sample, log.eval, calls)
        found = [each for name in sample.scores or {} for each in _judgments(sample, name, calls[name], panels, blank)]
        if sample.invalidation or blank.writer is None:
            yield from [Skipped("invalidated" if sample.invalidation else "several_writers")] * max(len(found), 1)
            continue
        asked = {(each.judge, each.dimension) for each in found if isinstance(each, Graded)}
        graders.update(sorted(asked, key=str))
        graded_samples += bool(asked)
        ungraded += [] if found else [blank]
        yield from found
    # A sample that ended in an error lacks the judgments that the others have. In a rotation, whose is not known.
    usual = [grader for grader, samples in graders.items() if samples >= 0.9 * graded_samples]
    for blank in ungraded:
        yield from (replace(blank, judge=judge, dimension=name) for judge, name in usual)
    yield from [Skipped("not_graded")] * (0 if usual else len(ungraded))


def _answer(sample: _Sample, run: _Eval, calls: dict[str | None, list[_Call]]) -> Graded:
    """With no writer if another model stood in for some of the answer's turns but not for its last."""
    writer: str | None = _served(run.model, sample.output, sample)
    grading = [call for scorer, made in calls.items() if scorer for call in made]
    stood_in = sum(each.count for each in sample.model_fallbacks or () if run.model.endswith(each.model))
    if writer == run.model and stood_in > sum(call.fell_back and call.requested == run.model for call in grading):
        writer = None
    prompts = [call.prompt for call in grading if call.prompt]
    saw_target = sample.target and (not prompts or any(sample.target.split("\n")[0] in prompt for prompt in prompts))
    return Graded(
        sample.id,
        writer,
        None,
        None,
        text=sample.whole(sample.output.choices[0]) if sample.output.choices else None,
        context=f"Question: {sample.whole(sample.input)}" + (f"\n\nReference: {sample.target}" if saw_target else ""),
        task=run.task,
        variant=sample.epoch,
    )


def _served(requested: str, output: _Output, sample: _Sample) -> str:
    """The requested name, unless a fallback answered, or a model of a family that the name does not give."""
    stand_ins = {each.fallback_model for each in sample.model_fallbacks or () if requested.endswith(each.model)}
    served = output.fallback.fallback_model if output.fallback else output.model
    if output.fallback or served in stand_ins or family_of(served) not in (None, family_of(requested)):
        same_host = family_of(served) == family_of(requested) and "/" in requested and "/" not in served
        return f"{requested.rpartition('/')[0]}/{served}" if same_host else served
    return requested


def _scorers_calls(sample: _Sample) -> dict[str | None, list[_Call]]:
    """Scorers run one after another, each opened by a span or, in older logs, a step."""
    calls: dict[str | None, list[_Call]] = defaultdict(list)
    pool = sample.events_data.messages if sample.events_data else []
    scorer = None
    for event in sample.events:
        if event.type == "scorer":
            scorer = event.name
            if event.event == "span_begin":
                calls[scorer] = []  # A log that was scored again keeps the earlier scorer's events.
        elif event.event == "model" and scorer and event.model:
            output = _Output.model_validate(event.output or {})
            prompt = _flat(event.input) or _flat([pool[start:end] for start, end in (event.input_refs or [])[:10]])
            served, reply = _served(event.model, output, sample), sample.whole(_flat(output.choices[:1]))
            calls[scorer].append(_Call(event.model, served, sample.whole(prompt), reply, served != event.model))
    return calls


def _panels(run: _Eval) -> dict[str, list[_Member]]:
    """Each scorer's members, by the name of its scores: its own, numbered where an earlier scorer has it."""
    panels: dict[str, list[_Member]] = {}
    for scorer in run.scorers or ():
        own = scorer.name.rpartition("/")[2]
        name = scorer.score_name or next(name for n in count() if (name := f"{own}{n or ''}") not in panels)
        options = scorer.options or {}
        members = options.get("scorers") if own == "multi_scorer" else None
        parts = members if isinstance(members, list) else [{"name": own, "params": options}]
        panels[name] = [member for part in parts if isinstance(part, dict) for member in _members(part, run)]
    return panels


def _members(scorer: Record, run: _Eval) -> list[_Member]:
    name, options = str(scorer.get("name")), scorer["params"] if isinstance(scorer.get("params"), dict) else {}
    models = options.get("model")
    if "model_graded" in name:
        models = models or (run.model_roles or {}).get(str(options.get("model_role", "grader"))) or run.model
    pattern = options.get("grade_pattern")
    pattern = pattern if isinstance(pattern, str) else None
    # A model is recorded by its name, or with its settings.
    named = (m.get("model") if isinstance(m, dict) else m for m in (models if isinstance(models, list) else [models]))
    question = repr((name, sorted((key, repr(value)) for key, value in options.items() if key != "model")))
    return [_Member(name, model if isinstance(model, str) else None, pattern, question) for model in named]


def _judgments(
    sample: _Sample, name: str, calls: list[_Call], panels: dict[str, list[_Member]], blank: Graded
) -> Iterator[Graded | Skipped]:
    score = (sample.scores or {})[name]
    if score.history:  # The grader's own grade is the first; a score that a person added has no other.
        yield Skipped("edited_score")
        if (score := score.history[0]).provenance:
            return
    metadata = score.metadata or {}
    if not calls and "grading" not in metadata:
        yield Skipped()
        return
    if not calls:
        recorded = sample.whole(_flat(metadata["grading"][:1])) if isinstance(metadata["grading"], list) else ""
        calls = [_Call("", "", recorded, "", False)]
    if (grades := _grades(score, calls, panels.get(name, []))) is None:
        yield Skipped("blended_score")
        return
    for call, value in grades:
        rubric = _rubric(sample, blank.text or "", call.prompt)
        parts = {f"{name} {part}": v for part, v in value.items()} if isinstance(value, dict) else {name: value}
        for dimension, part in parts.items():
            told = f"{rubric}\n\nAssess only: {dimension}" if rubric and len(parts) > 1 else rubric
            judged = replace(blank, judge=call.served or None, dimension=dimension, rubric=told)
            yield replace(judged, score=_score(part), scale=_scale(part, rubric))


def _grades(score: _Score, calls: list[_Call], members: list[_Member]) -> list[tuple[_Call, Any]] | None:
    """Each grader's own grade. None where the score blends several sources, and they cannot be told apart."""
    last = {call.requested: call for call in calls}  # An attempt that failed comes before the one that was kept.
    panel = _Panel.model_validate(found if isinstance(found := (score.metadata or {}).get("panel"), dict) else {})
    models = panel.models or [member.model or f"code {at}" for at, member in enumerate(members)]
    is_blend = len({member.scorer for member in members}) > 1 or len(panel.votes) > len(last)
    if len({member.question for member in members if member.model}) > 1:
        return None
    votes = dict(zip(models, panel.votes, strict=False))
    if len(votes) == len(models) == len(panel.votes) and last.keys() <= votes.keys():
        return [(call, votes[model]) for model, call in last.items()]
    # Inspect's own prompt gives a letter, so a number is a reduction of several scores.
    asks_letter = all(_OWN_FORM in call.prompt for call in calls)
    is_number = isinstance(score.value, float) and not math.isnan(score.value)
    if len(last) == 1 and not is_blend and not (asks_letter and is_number):
        # Older versions score an unreadable reply as incorrect.
        return [(calls[-1], None if (score.explanation or "").startswith("Grade not found") else score.value)]
    if isinstance(score.value, dict):
        keyed = [(last[m], value) for key, value in score.value.items() for m in last if f"/{m}".endswith(f"/{key}")]
        return keyed if len(keyed) == len(last) else None
    pattern = next((member.pattern for member in members if member.pattern), None)
    grades = [(call, _in_reply(call, pattern, asks_letter)) for call in last.values()]
    if len(panel.votes) == len(last):
        return _matched(grades, panel.votes)
    is_known_form = bool(pattern) or asks_letter
    is_checked = not is_blend and len(last) > 1 and _worth(score.value) is not None
    agrees = _reduce_to([grade for _, grade in grades], score.value) if is_checked else is_known_form
    return grades if agrees else None


def _matched(grades: list[tuple[_Call, Any]], votes: list[Any]) -> list[tuple[_Call, Any]] | None:
    """Votes that do not say whose they are: as the replies give them, or in the calls' order if each reply has its."""
    if Counter(_worth(grade) for _, grade in grades) == Counter(map(_worth, votes)):
        return grades
    in_order = [(call, vote) for (call, _), vote in zip(grades, votes, strict=True)]
    fits = all(vote is None or re.search(rf"\b{re.escape(str(vote))}\b", call.reply) for call, vote in in_order)
    return in_order if fits else None


def _in_reply(call: _Call, pattern: str | None, asks_letter: bool) -> Any:
    """By the scorer's own pattern, else Inspect's; else the reply's last word, or the one number of a JSON reply."""
    reply = call.reply
    if pattern:
        try:
            return match[1] if (match := regex.search(pattern, reply, timeout=_PATTERN_SECONDS)) else None
        except (regex.error, IndexError, TimeoutError) as error:
            raise ValueError(f"has a grade_pattern that cannot be applied ({error})") from error
    if asks_letter:
        grade = "".join(_GRADE.findall(reply)[-1:]).upper()
        return grade if f'"{grade}" for' in call.prompt else None  # Inspect refuses a grade that it did not offer.
    try:
        fields = json.loads(reply.strip().removeprefix("```json").strip("`"))
    except (ValueError, RecursionError):
        fields = None
    values = list(fields.values()) if isinstance(fields, dict) else _CLOSING.findall(reply[-200:])
    values = [value for value in values if isinstance(_worth(value), float)]
    return values[0] if len(values) == 1 else None


def _reduce_to(grades: Sequence[Any], final: Any) -> bool:
    """Whether one of the usual reducers turns the grades into the final score."""
    numbers, target = [worth for grade in grades if isinstance(worth := _worth(grade), float)], _worth(final)
    if not numbers or not isinstance(target, float):
        return False
    reduced = (statistics.fmean(numbers), statistics.median(numbers), min(numbers), max(numbers), sum(numbers))
    return any(math.isclose(each, target, abs_tol=0.006) for each in (*reduced, *statistics.multimode(numbers)))


def _rubric(sample: _Sample, answer: str, prompt: str) -> str | None:
    """The grading prompt, with a pointer in place of each thing that differs from sample to sample."""
    if not answer or answer not in prompt:
        return None
    fields = {sample.target: THE_REFERENCE, sample.whole(sample.input): THE_QUESTION, answer: THE_TEXT}
    prompt = _NONCE.sub("", prompt) + "\n"
    for value in sorted(filter(None, fields), key=len, reverse=True):
        # A short value may also be a word of the prompt, so it must stand as a field of its own.
        for before, after in [("", "")] if len(value) > 30 else [("\n", "\n"), (": ", "\n")]:
            prompt = prompt.replace(f"{before}{value}{after}", f"{before}{fields[value]}{after}")
    return prompt.strip()


def _scale(value: Any, rubric: str | None) -> Scale | None:
    """Partial credit is on the scale if it was given, or if the rubric offers it."""
    if value not in _THREE_GRADES.labels:
        return None
    return _THREE_GRADES if value == "P" or '"P"' in (rubric or "") else _TWO_GRADES


def _score(value: Any) -> float | str | None:
    """As Inspect's metrics count it. NaN is its mark for a sample that could not be scored, and N for no answer."""
    return NamedScore.of(value, _WORTH[value.lower()]) if str(value).lower() in _WORTH else score_of(value)


def _worth(value: Any) -> float | str | None:
    """A grade in a form that can be compared with another: None for every kind of failure."""
    return None if str(value).lower() == "n" else _score(value)


READER = Reader(
    "Inspect",
    _recognises,
    _read,
    "Score it with a model, for example with model_graded_qa, and with a scorer for each grader or a majority panel.",
)
