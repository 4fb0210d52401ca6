"""promptfoo's output: its `llm-rubric` and `select-best` assertions."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from otherhand.readers.logs.graded import Graded, LogEntry, short_name

NAME = "promptfoo"
# promptfoo scores a failed grader 0. Only its newer versions mark those rows; older ones are known by their reason.
_FAILED = ("Could not extract JSON", "llm-rubric produced malformed", "API error", "API call error", "No output")


class _Entry(LogEntry):
    model_config = ConfigDict(alias_generator=to_camel)


class _Assertion(_Entry):
    type: str = ""
    value: Any = None
    metric: str | None = None
    provider: Any = None
    members: list["_Assertion"] = Field([], alias="assert")


class _Grading(_Entry):
    assertion: _Assertion | None = None
    score: float | None = None
    reason: str | None = None
    metadata: dict[str, Any] | None = None
    component_results: list["_Grading"] = Field([])


class _Test(_Assertion):
    vars: dict[str, Any] = Field({})
    options: dict[str, Any] = Field({})


class _Provider(_Entry):
    id: str
    label: str | None = None


class _Prompt(_Entry):
    raw: str = ""
    label: str = ""


class _Result(_Entry):
    provider: _Provider
    prompt: _Prompt
    test_case: _Test
    test_idx: int
    prompt_idx: int
    repeat_index: int = 0
    response: dict[str, Any] | None = None
    grading_result: _Grading | None = None


def recognises(record: dict[str, Any]) -> bool:
    return "promptIdx" in record or (isinstance(record.get("results"), dict) and "results" in record["results"])


def read(records: Iterable[dict[str, Any]]) -> Iterator[Graded]:
    contests = defaultdict(list)
    for record in records:
        rows = record["results"]["results"] if "promptIdx" not in record and recognises(record) else [record]
        for result in map(_Result.model_validate, rows if isinstance(rows, list) else [rows]):
            for kind, graded in _gradings(result):
                if kind == "llm-rubric":
                    yield graded
                else:
                    contests[result.test_idx, graded.condition, graded.dimension].append((result.prompt_idx, graded))
    for entrants in contests.values():
        yield from _votes([graded for _, graded in sorted(entrants, key=lambda entrant: entrant[0])])


def _gradings(result: _Result) -> Iterator[tuple[str, Graded]]:
    test = result.test_case
    # Where the model under test failed, nothing was graded, and each assertion is a judgment that is missing.
    asked = [member for assertion in test.members for member in assertion.members or [assertion]]
    gradings = (
        result.grading_result.component_results if result.grading_result else [_Grading(assertion=a) for a in asked]
    )
    output = (result.response or {}).get("output")
    criteria: dict[str, int] = {}
    for grading in gradings:
        assertion, metadata = grading.assertion, grading.metadata or {}
        if assertion is None or assertion.type not in ("llm-rubric", "select-best"):
            continue
        place = criteria.setdefault(_text(assertion.value), len(criteria) + 1)
        # A comparison's result leaves out the provider that its assertion was given.
        own = next((a.provider for a in asked if (a.type, a.value) == ("select-best", assertion.value)), None)
        judge = _grader(assertion.provider or own or test.options.get("provider"))
        failed = metadata.get("graderError") or (not grading.score and (grading.reason or "").startswith(_FAILED))
        yield (
            assertion.type,
            Graded(
                short_name(", ".join(f"{k}={_text(v)}" for k, v in sorted(test.vars.items())) or result.prompt.raw),
                result.provider.label or result.provider.id,
                judge,
                None if failed else grading.score,
                text=None if output is None else _text(output),
                context=result.prompt.raw,
                rubric=_text(metadata.get("renderedAssertionValue", assertion.value)),
                variant=str(result.repeat_index + 1),
                condition=short_name(result.prompt.label) if test.vars else None,
                dimension=assertion.metric or f"rubric {place}",
                writer_id=result.provider.id,
            ),
        )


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
