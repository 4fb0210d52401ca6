"""Scores and winners as people and judges type them."""

import re
import unicodedata
from typing import NamedTuple

from otherhand.readers.limits import LARGEST_NUMBER

PLAIN_SCALES = (("fail", "pass"), ("failed", "passed"), ("false", "true"), ("no", "yes"), ("incorrect", "correct"))
"""Only these have an order that goes without saying. A third class might lie between them."""
PLAIN_WORDS = {word: float(value) for scale in PLAIN_SCALES for value, word in enumerate(scale)}

FIRST_WINNERS = {
    **{f"{side}{letter}": float(letter == "a") for side in ("", "model_", "writer_", "model ") for letter in "ab"},
    **dict.fromkeys(("tie", "draw", "equal", "tie (bothbad)", "both_bad"), 0.5),
}
"""All that the first version of the rules knew."""
TIES = {
    *("tie", "tied", "draw", "equal", "same", "both", "neither", "no preference", "=", "[[c]]"),
    *("both bad", "both good", "both_bad", "both_good", "bothbad", "tie (bothbad)", "tie (both bad)", "tie_bothbad"),
    *("equally good", "equally bad", "both are good", "both are bad", "no winner", "no difference"),
}

_NUMBER = r"[-+]?(?:\d{1,15}(?:[.,]\d+)?|\.\d+)"
PLAIN_NUMBER = re.compile(r"[-+]?[0-9]{1,15}([.,][0-9]+)?")
_LABEL = r"[^\W\d][^\d()]{0,40}"
_TYPED = re.compile(
    rf"""(?:(?:score|rating|grade)\ ?[:=]?\ ?|{_LABEL}\()?(?:\[\[|\#|[*"']{{1,2}})?
    (?P<number>{_NUMBER}(?:e[-+]?\d{{1,2}})?)
    (?:\ ?(?P<percent>%)|\ ?\(?(?:/|out\ of|of)\ ?(?P<top>\d{{1,6}})\)?)?
    [\]*"')]{{0,2}}
    (?:\ ?(?:st|nd|rd|th|points?|pts?|stars?|★|点|分))?
    (?:\ ?\({_LABEL}\)|(?:\ [-–—=]|[:.,])\ {_LABEL})?""",
    re.VERBOSE,
)
_NOT_JUDGED = re.compile(
    r"(pars(e|er|ing)|api|json|http|server|judge|grader)[ _](error|fail)|(failed to|could not) parse"
    r"|unpars|time(d )?out"
    r"|rate.?limit|\bn/a\b|not (judged|graded|rated|scored|applicable)|no (score|rating|grade)|\(error\)|^error\b"
    r"|^[45]\d\d(:| [-–—(]).*(error|request|unavailable|gateway|overloaded|unauthori[sz]ed|forbidden|not found)"
)
"""A number with such a remark is a placeholder or an HTTP status. `2 (factual error)` is a score."""
_SIDE = r"(?:(?:model|writer|response|answer|output|assistant|option|system|candidate|text|generator)[ _-]?)"
_WINNER = re.compile(
    rf"(?:{_SIDE}?\(?(?P<letter>[ab])\)?|{_SIDE}(?P<number>[12])|(?P<word>first|second|left|right))"
    r"(?:[ _](?:is[ _])?(?:(?:much|slightly)[ _])?(?:better|wins?|won|preferred))?"
)
_COMPARISON = re.compile(r"(?P<left>[ab]) ?(?P<sign>>+|<+|=+|~=?|≈) ?(?!(?P=left))[ab]")


class TypedScore(NamedTuple):
    number: float
    top: float | None
    """What it is out of: 10 for `8/10`, 100 for `80%`."""


def folded(word: str) -> str:
    word = unicodedata.normalize("NFKC", word).casefold().replace("−", "-")
    return word.removesuffix(".") or word


def typed_score(word: str) -> TypedScore | None:
    """The number in `8`, `7,5`, `8/10`, `80%`, `8 (good)` or `Score: 8`. None for a range, a date or anything else."""
    if len(word) > 80 or not (found := _TYPED.fullmatch(folded(word))) or _NOT_JUDGED.search(found[0]):
        return None
    number = float(found["number"].replace(",", "."))
    top = 100.0 if found["percent"] else float(found["top"]) if found["top"] else None
    return TypedScore(number, top) if abs(number) < LARGEST_NUMBER and (top is None or 0 < top >= number) else None


def typed_winner(word: str) -> float | None:
    """1 if a folded word says that the first text won, 0 if the second did, and 0.5 for a tie."""
    if word in TIES or (word := word.strip("[]*\"' ")) in TIES:
        return 0.5
    if found := _WINNER.fullmatch(word):
        return float((found["letter"] or found["number"] or found["word"]) in ("a", "1", "first", "left"))
    if found := _COMPARISON.fullmatch(word):
        return float((found["left"] == "a") == (found["sign"][0] == ">")) if found["sign"][0] in "<>" else 0.5
    return None
