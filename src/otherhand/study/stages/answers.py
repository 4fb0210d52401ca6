"""Reading a model's answer. A reply that could be read in two ways has none: nothing is guessed or clamped.

Thinking is cut off first. Then, in this order, the answer is:

1. the last JSON object that has the field and stands apart from the prose;
2. a closing `Score: 7`, `Rating: 7` or `[[7]]`;
3. a line such as `Answer: 7`;
4. a label that is the whole reply.

An answer that a judged text states in the same form may be a quotation of that text, and never counts.
"""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import regex

from otherhand.records.thinking import MARKERS, without_thinking

_MARKUP = " \t\r\n*_`\"'[]()"
_PUNCTUATION = str.maketrans("。、،؛٫−“”„«»「」‘’【】।", '.,,;.-"""""""\'\'[].')
_SCORE_NAMES = ("score", "rating", "grade")
_BRACKETS = "[["
_EXPLAINED = re.compile(r"(.+?)(?:\s\(|\s[-–—]\s|[.,;:]\s)(.*)")
_OTHER_SCALE = re.compile(r"(?i)(?:out of|of|/) ?\d|[\d.]+\W*$")
_UNIT = re.compile(r"(?<=\d) ?(?:点|分|점|points?|stars?)$")
_OPENS_OBJECT = re.compile(r"""\{\s*["']""")
_NOTHING_BUT_FENCES = re.compile(r"[\s`.]*(?:json\s*)?", re.IGNORECASE)
_MOST_OBJECTS = 200
"""A reply with more is not searched further, which keeps the time linear in its length."""


@dataclass(frozen=True)
class ParsedReply:
    """One of the labels, or why there is none: `unreadable`, `off_scale` or `two_answers`."""

    label: str | None = None
    error: str | None = None


class _Object(list[tuple[str, Any]]):
    """A JSON object that keeps repeated keys, which a dict would settle silently in favour of the last."""


@dataclass(frozen=True)
class _Statement:
    """A place in a reply where values are given under a name."""

    name: str
    values: tuple[str, ...]
    start: int
    end: int


_DECODER = json.JSONDecoder(object_pairs_hook=_Object, strict=False)


def read_answer(
    reply: str, labels: Sequence[str], field: str = "answer", *, bare: bool = True, shown: Sequence[str] = ()
) -> ParsedReply:
    """The label given under `field`. `shown` holds the texts that the model was asked about.

    Without `bare`, as when one reply answers for several fields, only a label that is given under `field` counts.
    """
    texts = _plain("\n".join(shown))
    answer = reply if _is_one_object(reply) else without_thinking(reply)
    # A text that holds a closing tag could decide where the thinking seems to end, and so what seems to stand alone.
    alone = bare and (answer == reply or not any(map(MARKERS.search, shown)))
    if not any(_objects(answer)):  # Straightening the quotation marks inside valid JSON would break it.
        answer = _plain(answer)
    stated = _stated(answer.strip(), _plain(field).casefold(), _SCORE_NAMES if bare else (), texts, labels)
    if not stated:
        label = _label(answer, labels) if alone else None
        is_number = alone and _number(answer.strip(_MARKUP + ".")) is not None
        return ParsedReply(label) if label else ParsedReply(error="off_scale" if is_number else "unreadable")
    given = {_explained_label(value, labels) for value in stated}
    if len(given) > 1:
        return ParsedReply(error="two_answers")
    label = given.pop()
    return ParsedReply(label) if label else ParsedReply(error="off_scale")


def split_lot(reply: str, ids: Sequence[str], shown: Sequence[str] = ()) -> dict[str, list[str]]:
    """Each part of a reply that is about one of several texts, as a reply of its own. A repeated id has several."""
    answer = reply if _is_one_object(reply) else without_thinking(reply)
    about_texts = [found for found in _objects(answer) if any(key.strip().upper() in ids for key, _ in found[0])]
    if about_texts:
        entries = [entry for found, _, _ in about_texts for entry in found]
    else:
        entries = re.findall(r"(?m)^[*#\s-]{0,8}(\w+)\**\s*:(.+)$", answer)
    texts = _words("\n".join(shown))
    parts: dict[str, list[str]] = {text_id: [] for text_id in ids}
    for key, value in entries:
        if key.strip().upper() in parts and _words(f"{key} {_written(value)}") not in texts:
            parts[key.strip().upper()].append(_written(value))
    return parts


def _stated(reply: str, field: str, other_names: Sequence[str], texts: str, labels: Sequence[str]) -> list[str]:
    """The values that the reply gives as its answer, which have to agree."""
    forms, prose = _forms(reply, field, other_names)
    lines = list(_lines(prose, field, other_names))

    def is_quoted(said: _Statement) -> bool:
        # Where the reply is the form that was asked for and nothing else, only a whole echo is a quotation.
        if _is_one_object(reply) and _words(reply[said.start : said.end]) not in _words(texts):
            return False
        given = {_explained_label(value, labels) for value in said.values}
        return not given.isdisjoint(_labels_in(texts, said.name, labels, as_key=said in forms))

    statements = sorted([*forms, *lines], key=lambda said: said.start)
    if not statements or is_quoted(last := statements[-1]):
        return []
    earlier = [said for said in statements[-_MOST_OBJECTS:-1] if not is_quoted(said)]
    if last in forms:
        rivals = [said for said in earlier[-1:] if said in forms and not reply[said.end : last.start].strip()]
    else:
        # Beside `Score:`, an `Answer:` in mid-reply is the answer to the text's question.
        rivals = [
            said for said in earlier if said in forms or not said.start or said.name != field or last.name == field
        ]
    return [value for said in (*rivals, last) for value in said.values]


def _forms(reply: str, field: str, other_names: Sequence[str]) -> tuple[list[_Statement], str]:
    """The JSON objects that give an answer, and the reply with all of its objects blanked out."""
    forms, prose, done = [], "", 0
    for entries, start, end in _objects(reply):
        prose, done = prose + reply[done:start] + " " * (end - start), end
        keyed = [(_plain(key).strip().casefold(), _written(value)) for key, value in entries]
        name = next((name for name in (field, *other_names) if name in dict(keyed)), None)
        opens_line = _NOTHING_BUT_FENCES.fullmatch(reply[:start].rpartition("\n")[2])
        ends_line = _NOTHING_BUT_FENCES.fullmatch(reply[end:].partition("\n")[0])
        # After other words on its line, only an object with an explanation, at the very end, is the judge's own.
        if name and ((opens_line and ends_line) or (len(keyed) > 1 and _NOTHING_BUT_FENCES.fullmatch(reply[end:]))):
            forms.append(_Statement(name, tuple(value for key, value in keyed if key == name), start, end))
    prose += reply[done:]
    # In broken JSON there is no telling the field from a quotation of it, so each counts.
    start, end = (match.start() if (match := re.search(r"(?m)^\{", prose)) else -1), prose.rfind("}") + 1
    if 0 <= start < end:
        as_key = rf"""["']{re.escape(field)}["']\s*:\s*("[^"\n]*"|[^\s,}}]+)"""
        if values := re.findall(as_key, reply[start:end], re.IGNORECASE):
            forms = [said for said in forms if not start < said.start < end]
            forms.append(_Statement(field, tuple(values), start, end))
            prose = prose[:start] + " " * (end - start) + prose[end:]
    return forms, prose


def _lines(prose: str, field: str, other_names: Sequence[str]) -> list[_Statement]:
    """Each `Field: label` that opens a line or closes the reply. The other names count only if the reply so closes."""
    end = len(prose.rstrip(" \r\n`"))
    names = "|".join(map(re.escape, (field, *other_names)))
    opening = r"(?:^(?P<opens_line>[*_# \t-]{0,12})|(?<=[.!?]) \*{0,3})(?:(?:final|overall) )?"
    pattern = rf"(?im){opening}(?P<name>{names})[*_ ]{{0,5}}:[*_\s]*(?=(?P<value>\S.{{0,2000}}))"
    found = []
    for match in re.finditer(pattern, prose):
        closes = match.end("value") >= end
        introduced = prose[max(match.start() - 20, 0) : match.start()].rstrip(" \r\n`").endswith(":")
        if (closes or not introduced) if match["opens_line"] is not None else (closes and ". " not in match["value"]):
            found.append(_Statement(match["name"].casefold(), (match["value"].rstrip(),), match.start(), match.end()))
            if closes:
                return found
    if other_names and (bracketed := re.search(r"(?m)^(?!>).*\[\[([^][\n]+)\]\][*.\s]*\Z", prose[:end][-500:])):
        return [*found, _Statement(_BRACKETS, (bracketed[1],), end - len(bracketed[1]) - 4, end)]
    return [said for said in found if said.name == field]


def _labels_in(texts: str, name: str, labels: Sequence[str], *, as_key: bool) -> set[str]:
    """The labels that the texts give under this name, however loosely, since a judge tidies what it quotes."""
    colon = r"""\\?["']\s*:""" if as_key else r"[^\w\n]{0,6}[:=]"
    before = r"\[\s*\[" if name == _BRACKETS else rf"{re.escape(name)}_*{colon}"
    starts = regex.findall(rf"(?i){before}[\W_]{{0,12}}?([-\w].{{0,60}})", texts, overlapped=True)
    return {label for label in labels for start in starts if _opens_with(start, label)}


def _opens_with(text: str, label: str) -> bool:
    if (number := _number(label)) is not None:
        return any(_number(found) == number for found in re.findall(r"^[\W_]*?([-+]?\d+(?:\.\d+)?)", text))
    return _words(text).startswith(_words(label))


def _objects(reply: str) -> Iterator[tuple[_Object, int, int]]:
    """The valid JSON objects in a reply that are not inside another, each with its start and end."""
    end = 0
    for _ in range(_MOST_OBJECTS):
        if not (opening := _OPENS_OBJECT.search(reply, end)):
            return
        try:
            entries, end = _DECODER.raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            end = opening.start() + 1
        else:
            yield entries, opening.start(), end


def _is_one_object(reply: str) -> bool:
    _, start, end = next(_objects(reply), (None, 0, 0))
    return bool(end and _NOTHING_BUT_FENCES.fullmatch(reply[:start] + reply[end:]))


def _written(value: Any) -> str:
    def dumped(entry: Any) -> str:
        return _written(entry) if isinstance(entry, _Object) else json.dumps(entry, ensure_ascii=False)

    if isinstance(value, _Object):
        return "{" + ", ".join(f"{dumped(key)}: {dumped(entry)}" for key, entry in value) + "}"
    return value if isinstance(value, str) else dumped(value)


def _plain(text: str) -> str:
    """With ASCII's digits and punctuation in place of any script's, and no invisible characters."""
    if text.isascii():
        return text
    text = regex.sub(r"\p{Cf}", "", unicodedata.normalize("NFKC", text)).translate(_PUNCTUATION)
    return re.sub(r"\d", lambda digit: str(int(digit[0])), text)


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", _plain(text).casefold()), ""])


def _label(value: str, labels: Sequence[str]) -> str | None:
    value, top = _plain(value), re.escape(_plain(labels[-1]))
    for spelling in (value.strip(), value.lstrip(_MARKUP).rstrip(_MARKUP + ".")):
        spelling = re.sub(rf"[]*]{{0,2}}\s?\(?(/|out of)\s?{top}(\.0+)?$", "", _UNIT.sub("", spelling)).casefold()
        number = _number(spelling)
        for label in labels:
            if spelling == _plain(label).casefold() or (number is not None and number == _number(label)):
                return label
    return None


def _explained_label(value: str, labels: Sequence[str]) -> str | None:
    """Also the label in `4 (well argued)`, unless the explanation names another, as in `3, or perhaps 4`."""
    if label := _label(value, labels):
        return label
    if not (parts := _EXPLAINED.match(_plain(value))) or not (label := _label(parts[1], labels)):
        return None
    if _OTHER_SCALE.match(parts[2]):  # As in `1 (out of 5)` or `1 - 5`, on a scale that ends at 1.
        return None
    others = (other for other in labels if other != label)
    return None if any(re.search(rf"(?<!\w){re.escape(other)}(?!\w)", parts[2]) for other in others) else label


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[-+]?\d+(\.\d+)?", text) else None
