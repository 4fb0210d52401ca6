"""What the APIs' request and reply formats share. They are plain JSON here, so a journal is read without an SDK."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from otherhand.records.calls import Ending, Model, Request, Usage

_THINKING = re.compile(r"\A\s*<(think|thinking)>.*?(</\1>|\Z)\s*", re.DOTALL)
_WORTH_CACHING = 2000
"""Characters. No API caches a shorter prefix."""

HTTP_SETTINGS = ("effort", "temperature", "body", "headers")
CHARACTERS_A_TOKEN = 4
REPLY_CUT = "the reply was cut"
"""How the detail of a reply that reached its token cap begins."""
PROMPT_CUT = "the server read only {:,} tokens of the prompt; raise its context length"


def sent_text(request: Request) -> str:
    return "\n".join([request.system or "", *(text for turn in request.examples for text in turn), request.prompt])


def turns(request: Request) -> list[dict[str, str]]:
    roles = ("user", "assistant")
    worked = [
        {"role": role, "content": text} for turn in request.examples for role, text in zip(roles, turn, strict=True)
    ]
    return [*worked, {"role": "user", "content": request.prompt}]


def without_unset(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def with_extras(sent: dict[str, Any], extras: Mapping[str, Any] | None) -> dict[str, Any]:
    """A request's body with the study's extra fields. Tables are merged, and a field of our own is never replaced."""
    merged = dict(sent)
    for name, extra in (extras or {}).items():
        ours = merged.setdefault(name, extra)
        if name in sent and isinstance(ours, dict) and isinstance(extra, dict):
            merged[name] = with_extras(ours, extra)
    return merged


def cached_prompt(request: Request) -> tuple[str, str] | None:
    """The start that other calls repeat and the rest, if the start is worth caching. A cache write costs extra."""
    shared, rest = request.prompt[: request.shared_prefix], request.prompt[request.shared_prefix :]
    is_long = len(request.system or "") + len(shared) >= _WORTH_CACHING
    return (shared, rest) if is_long and shared.strip() and rest.strip() else None


def has_long_system(request: Request) -> bool:
    return len(request.system or "") >= _WORTH_CACHING


def counts(usage: Mapping[str, Any] | None, *names: str) -> list[int]:
    """Token counts by name. One that is left out is 0."""
    return [int((usage or {}).get(name) or 0) for name in names]


def usage_with_cache(usage: Mapping[str, Any] | None, *names: str) -> Usage:
    """For APIs whose input count leaves out the cache. `names` are the input, output, cache reads and cache writes."""
    fresh, written, cache_read, cache_write = counts(usage, *names)
    return Usage(fresh + cache_read + cache_write, written, cache_read, cache_write)


def json_lines(content: bytes) -> Iterator[Any]:
    return (json.loads(line) for line in content.splitlines() if line.strip())


def wants_probabilities(model: Model, request: Request) -> bool:
    return model.probabilities and bool(request.labels)


def outcome(reason: object, endings: Mapping[str, Ending], text: str) -> tuple[Ending, str | None]:
    """The ending and its explanation, from the provider's reason for stopping. Only a known normal stop is complete."""
    ending = endings.get(str(reason), Ending.UNKNOWN)
    if ending is Ending.COMPLETE:
        return (ending, None) if text.strip() else (Ending.EMPTY, "the reply holds no text")
    if ending is Ending.CUT:
        return ending, f"{REPLY_CUT} ({reason})"
    return ending, f"the model stopped with {reason!r}"


def without_think_block(reply: str, request: Request) -> str:
    """The answer without the reasoning that some models put in front of it.

    Stored replies are read through this, so it must not change. The stages remove other kinds with `records.thinking`.
    """
    answer = _THINKING.sub("", reply)
    # Some chat templates open the tag themselves. One that was in the prompt may only be quoted.
    if answer == reply and "</think>" in reply and "</think>" not in request.prompt:
        return reply.partition("</think>")[2].lstrip()
    return answer


def label_probabilities(
    labels: Sequence[str], text: str, choices: Iterable[tuple[str, Iterable[tuple[str, float]]]]
) -> dict[str, float] | None:
    """From each token of a reply that is one label, paired with the log-probabilities of its alternatives.

    The label is decided at the first token that begins it. A token that begins several labels counts for none.
    """
    if not is_only_a_label(text, labels):
        return None
    for token, alternatives in choices:
        if not _bare(token):
            continue
        if len(_begun_by(token, labels)) != 1 or not _bare(text).startswith(_bare(token)):
            return None
        weights = dict.fromkeys(labels, 0.0)
        for alternative, log_probability in alternatives:
            if len(begun := _begun_by(alternative, labels)) == 1:
                weights[begun[0]] += math.exp(log_probability)
        total = sum(weights.values())
        return {label: weight / total for label, weight in weights.items()} if total else None
    return None


def is_only_a_label(text: str, labels: Sequence[str]) -> bool:
    return _bare(text) in map(_bare, labels)


def indistinct_labels(labels: Sequence[str]) -> list[str]:
    """Labels that one token may not tell apart, as with 1 and 10, or `very good` and `very poor`."""
    return [label for label in labels if len(_begun_by(label.strip().partition(" ")[0], labels)) > 1]


def _begun_by(token: str, labels: Sequence[str]) -> list[str]:
    start = _bare(token)
    return [label for label in labels if start and _bare(label).startswith(start)]


def _bare(text: str) -> str:
    return text.strip(" \t\r\n*\"'`.").casefold()
