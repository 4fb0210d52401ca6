"""Reading a model's answer. Only the answer field counts: nothing is guessed from the reasoning, or clamped."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_MARKUP = " \t\r\n*_`\"'“”[]()"
_EXPLAINED = re.compile(r"(.+?)(?:\s\(|\s[-–—]\s|[.,;:]\s)(.*)")


@dataclass(frozen=True)
class ParsedReply:
    """One of the labels, or why there is none: `unreadable`, `off_scale` or `two_answers`."""

    label: str | None = None
    error: str | None = None


class _Object(list[tuple[str, Any]]):
    """A JSON object that keeps repeated keys, which a dict would settle silently in favour of the last."""


def read_answer(reply: str, labels: Sequence[str], field: str = "answer", *, bare: bool = True) -> ParsedReply:
    """The label given under `field`, as a JSON key or as `Field: label`; with `bare`, also a label on its own."""
    stated = _stated(reply, field)
    if not stated:
        label = _label(reply, labels) if bare else None
        is_number = bare and _number(reply.strip(_MARKUP + ".")) is not None
        return ParsedReply(label) if label else ParsedReply(error="off_scale" if is_number else "unreadable")
    given = {_label(value, labels) or _explained_label(value, labels) for value in stated}
    if len(given) > 1:
        return ParsedReply(error="two_answers")
    label = given.pop()
    return ParsedReply(label) if label else ParsedReply(error="off_scale")


def split_lot(reply: str, ids: Sequence[str]) -> dict[str, list[str]]:
    """Each part of a reply that is about one text of a lot, as a reply of its own. A repeated id has several."""
    entries, _ = _json_object(reply)
    if entries is None:
        entries = _Object(re.findall(r"(?m)^[*#\s-]{0,8}(\w+)\**\s*:(.+)$", reply))
    parts: dict[str, list[str]] = {text_id: [] for text_id in ids}
    for key, value in entries:
        parts.get(key.strip().upper(), []).append(_written(value))
    return parts


def _stated(reply: str, field: str) -> list[str]:
    entries, outside = _json_object(reply)
    name = re.escape(field)
    # In broken JSON there is no telling the field from a quotation of it, so each counts, and they have to agree.
    as_key = rf'"{name}"\s*:\s*("[^"\n]*"|[^\s,}}]+)'
    as_line = rf"(?:^[*_# \t-]*|[.!?] \**)(?:final )?{name}[*_ ]*:[*_\s]*(\S.*)"
    stated = [_written(value) for key, value in entries or () if key.strip().casefold() == field.casefold()]
    return stated + re.findall(as_key, outside, re.I) + re.findall(as_line, outside, re.I | re.M)


def _json_object(reply: str) -> tuple[_Object | None, str]:
    """The reply's outermost JSON object, if it has a valid one, and the rest of the reply."""
    start, end = reply.find("{"), reply.rfind("}") + 1
    try:
        entries = json.loads(reply[start:end], object_pairs_hook=_Object, strict=False)
    except (ValueError, RecursionError):
        return None, reply
    return entries, f"{reply[:start]}\n{reply[end:]}"


def _written(value: Any) -> str:
    def dumped(entry: Any) -> str:
        return _written(entry) if isinstance(entry, _Object) else json.dumps(entry, ensure_ascii=False)

    if isinstance(value, _Object):
        return "{" + ", ".join(f"{dumped(key)}: {dumped(entry)}" for key, entry in value) + "}"
    return value if isinstance(value, str) else dumped(value)


def _label(value: str, labels: Sequence[str]) -> str | None:
    for spelling in (value.strip(), value.lstrip(_MARKUP).rstrip(_MARKUP + ".")):
        spelling = re.sub(rf"\s?(/|out of)\s?{re.escape(labels[-1])}$", "", spelling).casefold()
        number = _number(spelling)
        for label in labels:
            if spelling == label.casefold() or (number is not None and number == _number(label)):
                return label
    return None


def _explained_label(value: str, labels: Sequence[str]) -> str | None:
    """The label in `4 (well argued)`, unless the explanation names another, as in `3, or perhaps 4`."""
    if not (parts := _EXPLAINED.match(value)) or not (label := _label(parts[1], labels)):
        return None
    others = (other for other in labels if other != label)
    return None if any(re.search(rf"(?<!\w){re.escape(other)}(?!\w)", parts[2]) for other in others) else label


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[-+]?\d+(\.\d+)?", text) else None
