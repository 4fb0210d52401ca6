"""promptfoo's output, versions 2 and 3. Each model-graded assertion is a dimension, and `select-best` gives votes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import AliasChoices, Field

from otherhand.readers.logs.graded import (
    THE_QUESTION,
    THE_TEXT,
    CamelEntry,
    Graded,
    Reader,
    Record,
    Skipped,
    short_name,
)
from otherhand.readers.logs.rubrics import stated_scales

_FACTUALITY = (
    "Compare the facts in the text with this reference: {}\n\n"
    "Give the score 0 or 1: 0 if they contradict it, and 1 if they do not, even where the text says more or less."
)
_RUBRICS = {
    "llm-rubric": "{}",
    "g-eval": "{}",
    "model-graded-closedqa": "Does the text meet this criterion? {}\n\nGive the score 0 or 1: 1 if it does.",
    "factuality": _FACTUALITY,
    "model-graded-factuality": _FACTUALITY,
    "select-best": "{}",
    # These take several prompts, or tools, that the output does not record.
    **dict.fromkeys(("answer-relevance", "context-faithfulness", "context-recall", "context-relevance")),
    **dict.fromkeys(("conversation-relevance", "search-rubric", "agent-rubric", "trajectory:goal-success")),
}
"""What each model-graded assertion asks, given its value."""
_INVERTED = ("llm-rubric", "g-eval", "agent-rubric", "conversation-relevance", "trajectory:goal-success")
"""Those whose `not-` form is known to have its score turned round."""

# promptfoo scores a failed grader 0. It marks only some of those rows; the others are known by their reason.
_FAILED = re.compile(
    r"Could not (extract JSON|perform remote)|(llm-rubric|Model grader) produced (a )?malformed|API (call )?error"
    r"|No (output|embedding)|Factuality checker output did not|Error (parsing|calling)|Invalid (category|select-best)"
    r"|LLM-proposed|Request failed|Rate limit"
)
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*(?:\|[^{}]*)?\}\}")


class _Assertion(CamelEntry):
    type: str = ""
    value: Any = None
    metric: str | None = None
    provider: Any = None
    rubric_prompt: Any = None
    members: list["_Assertion"] = Field(default_factory=list, alias="assert")

    @property
    def kind(self) -> str:
        return self.type.removeprefix("not-")


class _Grading(CamelEntry):
    assertion: _Assertion | None = None
    score: float | None = None
    reason: str | None = None
    metadata: Record | None = None
    component_results: list["_Grading"] = Field(default_factory=list)


class _Test(_Assertion):
    vars: Record = Field(default_factory=dict)
    options: Record = Field(default_factory=dict)


class _Provider(CamelEntry):
    id: str
    label: str | None = None


class _Prompt(CamelEntry):
    raw: str = ""
    label: str = Field("", validation_alias=AliasChoices("label", "display"))


class _Result(CamelEntry):
    provider: _Provider
    prompt: _Prompt
    vars: Record = Field(default_factory=dict)
    test_case: _Test | None = None
    test_idx: int = 0
    prompt_idx: int = 0
    repeat_index: int = 0
    response: Record | None = None
    grading_result: _Grading | None = None


def _recognises(record: Record) -> bool:
    is_sheet = any(re.match(r"\[[\w.-]+:.+\] .", name) for name in record)
    return is_sheet or "promptIdx" in record or _is_document(record)


def _is_document(record: Record) -> bool:
    return isinstance(record.get("results"), dict) and "results" in record["results"]


def _read(records: Iterator[Record]) -> Iterator[Graded | Skipped]:
    contests = defaultdict(list)
    criteria: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for result, test in sorted(_results(records), key=lambda pair: (pair[0].test_idx, pair[0].prompt_idx)):
        for assertion, graded in _gradings(result, test):
            if isinstance(graded, Skipped):
                yield graded
                continue
            # Tests with the same vars are one item, whose rubrics are numbered through all of them.
            name = assertion.metric or ("rubric" if assertion.type == "llm-rubric" else assertion.type)
            places = criteria[graded.item, name]
            place = places.setdefault(repr((assertion.type, assertion.value, assertion.rubric_prompt)), len(places) + 1)
            graded = replace(graded, dimension=f"{name} {place}" if place > 1 or name == "rubric" else name)
            if assertion.type == "select-best":
                contests[result.test_idx, graded.item, graded.condition, graded.dimension].append(graded)
            else:
                yield graded
    for entrants in contests.values():
        yield from _votes(entrants)


def _results(records: Iterator[Record]) -> Iterator[tuple[_Result, _Test]]:
    """Version 2 records no test with a result, so the configuration's default stands in for it."""
    for record in records:
        if "promptIdx" not in record and not _is_document(record):
            raise ValueError("is its table of results, which blends a test's assertions and names no grader")
        rows = record["results"]["results"] if _is_document(record) else [record]
        default = record["config"].get("defaultTest") if isinstance(record.get("config"), dict) else None
        fallback = _Test.model_validate(default if isinstance(default, dict) else {})
        for result in map(_Result.model_validate, rows if isinstance(rows, list) else [rows]):
            yield result, result.test_case or fallback.model_copy(update={"vars": result.vars})


def _gradings(result: _Result, test: _Test) -> Iterator[tuple[_Assertion, Graded | Skipped]]:
    asked = [member for assertion in test.members for member in assertion.members or [assertion]]
    # Where the model under test failed, nothing was graded, and each assertion is a judgment that is missing.
    whole = result.grading_result
    gradings = (whole.component_results or [whole]) if whole else [_Grading(assertion=a) for a in asked]
    output = (result.response or {}).get("output")
    blank = Graded(
        short_name(", ".join(f"{k}={_text(v)}" for k, v in sorted(test.vars.items())) or result.prompt.raw),
        result.provider.label or result.provider.id,
        None,
        None,
        text=None if output is None else _text(output),
        context=result.prompt.raw,
        variant=str(result.repeat_index + 1),
        condition=short_name(result.prompt.label) if test.vars else None,
        writer_id=result.provider.id,
    )
    for grading in gradings:
        assertion, metadata = grading.assertion, grading.metadata or {}
        if assertion is None or assertion.type == "assert-set":
            continue
        if assertion.kind not in _RUBRICS:
            yield assertion, Skipped()
            continue
        # A comparison's result leaves out the provider that its assertion was given.
        alike = (a.provider for a in asked if a.type == assertion.type == "select-best" and a.value == assertion.value)
        judge = _grader(assertion.provider or next(alike, None) or test.options.get("provider"))
        failed = metadata.get("graderError") or (not grading.score and _FAILED.match(grading.reason or ""))
        rubric = _rubric(assertion, test, metadata, blank.text)
        yield assertion, replace(blank, judge=judge, score=None if failed else grading.score, rubric=rubric)


def _rubric(assertion: _Assertion, test: _Test, metadata: Record, output: str | None) -> str | None:
    value = metadata.get("renderedAssertionValue", assertion.value)
    value = "\n".join(map(_text, value)) if isinstance(value, list) else _text(value or "")
    if _RUBRICS[assertion.kind] is None:
        return None
    if own := assertion.rubric_prompt or test.options.get("rubricPrompt"):
        # The other assertions map the reply to a score by rules of their own.
        if assertion.type not in ("llm-rubric", "select-best"):
            return None
        fields = {**test.vars, "output": THE_TEXT, "input": THE_QUESTION, "rubric": value, "criteria": value}
        rubric = _filled(_messages(own), fields)
        if rubric is None and output and output in (sent := _messages(metadata.get("renderedGradingPrompt", ""))):
            rubric = sent.replace(output, THE_TEXT) if sent.count(output) == 1 else None
        return rubric
    if (filled := _filled(value, test.vars)) is None and "renderedAssertionValue" not in metadata:
        return None
    rubric = str(_RUBRICS[assertion.kind]).format(filled or value)
    if assertion.type != assertion.kind:
        turned = assertion.kind in _INVERTED
        return f"{rubric}\n\nScore from 0 to 1: 0 if the text meets this, and 1 if it does not." if turned else None
    if assertion.type == "g-eval" or (assertion.type == "llm-rubric" and not stated_scales(rubric)):
        return f"{rubric}\n\nScore from 0 to 1: 1 if the text fully meets this."
    return rubric


def _filled(template: str, fields: Record) -> str | None:
    """None for a template that takes more than putting in variables, or that is only a file's name."""
    names = _VARIABLE.findall(template)
    if (
        template.startswith("file://")
        or "{%" in template
        or template.count("{{") > len(names)
        or set(names) - set(fields)
    ):
        return None
    return _VARIABLE.sub(lambda variable: _text(fields[variable[1]]), template)


def _messages(prompt: Any) -> str:
    """A prompt is a text, a list of chat messages, or that list as JSON."""
    try:
        messages = json.loads(prompt) if isinstance(prompt, str) else prompt
        return "\n\n".join(message["content"] for message in messages)
    except (ValueError, TypeError, KeyError, RecursionError):
        return _text(prompt)


def _votes(entrants: list[Graded]) -> Iterator[Graded]:
    """The chosen output beat each of the others; of two that were passed over, nothing is known."""
    chosen = [at for at, entrant in enumerate(entrants) if entrant.score == 1]
    pairs = [(0, 1)][: len(entrants) - 1]
    if len(chosen) == 1:
        pairs = [(min(at, chosen[0]), max(at, chosen[0])) for at in range(len(entrants)) if at != chosen[0]]
    for first, second in ((entrants[a], entrants[b]) for a, b in pairs):
        decided = len(chosen) == 1 and first.score is not None and second.score is not None
        score = first.score if decided else None
        yield replace(first, score=score, rival=second.writer, rival_text=second.text, rival_id=second.writer_id)


def _grader(provider: Any) -> str | None:
    """A provider is given as its id, as a table with an id, or as either of those under `text`."""
    if isinstance(provider, dict):
        return _grader(provider.get("text") or provider.get("id") or provider.get("modelName"))
    return provider if isinstance(provider, str) else None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


READER = Reader(
    "promptfoo",
    _recognises,
    _read,
    "Give the JSON from `promptfoo eval -o results.json`, with model-graded assertions such as llm-rubric.",
)
