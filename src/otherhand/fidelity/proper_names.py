"""Proper names, told by their capitals.

A capital shows a name only inside a sentence, so a first word counts only where what follows shows it to be one.
Headings, labels and other words in title case are passed over. Where every noun has a capital, as in German, only some
forms show a name.
"""

from collections.abc import Iterator

import regex

from otherhand.fidelity.quantities import SYMBOLS, Fault
from otherhand.fidelity.spans import Content

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+")
_CAPITALISED = r"\p{Lu}[\p{L}\p{M}]++"
_RUN = regex.compile(rf"(?<![\p{{L}}\p{{N}}]){_CAPITALISED}(?:[ -]{_CAPITALISED})*+")
_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Herr|Herrn|Frau|Firma"
_CLAUSE = regex.compile(rf"(?<!\b(?:{_TITLES}|\p{{Lu}}))[.!?…](?!\w)|[:;\n|(\[\"“„«—–→=/\p{{So}}]|(?<!\w)'| -+ ")
_LABEL = regex.compile(r"^\W*+(?:\*\*[^*\n]{1,100}+\*\*|__[^_\n]{1,100}+__)", regex.MULTILINE)
_AFTER_A_TITLE = regex.compile(rf"(?r)\b(?:{_TITLES})\.? ")
_NO_NAMES = {*_TITLES.split("|"), *SYMBOLS}
_FIRM = regex.compile(r"\b(?:GmbH|AG|KG|SE|Inc|Ltd|Corp|LLC)\b")
_OPENERS = regex.compile(
    r"(?i)an?|the|this|that|these|those|my|our|your|his|her|its|their|in|on|at|by|for|from|to|of|with|without|as|if|and"
    r"|but|or|so|yet|when|while|where|what|which|who|why|how|after|before|since|until|unlike|like|under|during|because"
    r"|(al)?though|both|each|every|all|some|many|most|no|not|only|even|then|now|today|yesterday|last|next|is|was|are|do"
    r"|does|did|has|have|can|will|dear|hi|hello|thanks|ask|tell|call|see|use|try|meet|visit|let|per|\w+(ing|ly|ed)"
    r"|he|she|it|we|they|you|one|\w+(one|body|ment)|staff|police|people|research|evidence"
    r"|der|die|das|den|dem|eine?[mnr]?|im|am|laut|le|la|les|el|los|las|en|selon|según"
)
_SPEAKS = regex.compile(r" (said|says|told|wrote|asked|replied|announced)\b")
_ACTS = regex.compile(
    r"'s\b|, (who|an?|the)\b| (\w+ed|\w+[^\Wsu]s|had|will|said|told|wrote|made|met|led|won|sold|paid)\b"
)
_HAS_SMALL_WORD = regex.compile(r"\b(?!(?:an?|the|and|or|of|in|on|at|to|for|with|by|from|vs|s)\b)\p{Ll}++\b")
"""Other than those that stay small in title case."""
_GERMAN = regex.compile(
    r"(?i)\b(?:der|die|das|und|ist|nicht|den|dem|des|mit|von|für|einen?|im|auf|zu|sich|wurde|hat)\b"
)
_ENDINGS = ("s", "n", "an", "ns", "ans", "es", "ian", "ese", "ish", "en", "er")


def differences(original: Content, rewrite: Content) -> list[Fault]:
    """The names that only one of two texts has.

    Abbreviations, two-letter words and German words count only where one was exchanged for another.
    """
    words = [_WORD.findall(text.text) for text in (original, rewrite)]
    ordinary = {word for each in words for word in each if word.islower()}
    is_german = len(_GERMAN.findall(original.text)) > max(1, len(words[0]) / 12)
    lone = []
    for text, others in ((original, words[1]), (rewrite, words[0])):
        known = {word.casefold() for word in others}
        names = dict.fromkeys(name for passage in text.sentences for name in _names(passage, ordinary, is_german))
        lone.append([name for name in names if not _is_among(name.casefold(), known)])
    missing, added = (
        [n for n in each if all(lone) or not (is_german or len(n) < 3 or n[1].isupper())] for each in lone
    )
    return [*((name, "missing") for name in missing), *((name, "added") for name in added)]


def _is_among(name: str, words: set[str]) -> bool:
    """`European` stands for `Europe`, and `Kellers` for `Keller`."""
    forms = (name, *(name + ending for ending in _ENDINGS), *(name.removesuffix(ending) for ending in _ENDINGS))
    return not words.isdisjoint(forms)


def _names(passage: str, ordinary: set[str], is_german: bool) -> Iterator[str]:
    """`ordinary` holds the words that either text writes in small letters."""
    for clause in _CLAUSE.split(_LABEL.sub("", passage)):
        if clause.islower() or not _HAS_SMALL_WORD.search(clause):
            continue
        first = next((word.start() for word in _WORD.finditer(clause)), 0)
        for run in _RUN.finditer(clause):
            parts = _WORD.findall(run[0])
            has_title = _AFTER_A_TITLE.match(clause, endpos=run.start()) or regex.match(rf"({_TITLES}) ", run[0])
            if run.start() == first and not _opens_with_name(parts, clause[run.end() : run.end() + 40], is_german):
                parts = parts[1:]
            if is_german and not (len(parts) > 1 or has_title or _FIRM.search(run[0]) or run[0].isupper()):
                continue
            yield from (part for part in parts if part.lower() not in ordinary and part not in _NO_NAMES)


def _opens_with_name(parts: list[str], rest: str, is_german: bool) -> bool:
    """Whether a sentence's first word is a name, as in "Ada Byron wrote" and not in "Install Docker first"."""
    if parts[0][1].isupper():
        return True
    if _OPENERS.fullmatch(parts[0]):
        return False
    if len(parts) == 1:
        return bool(_SPEAKS.match(rest)) and not parts[0].endswith("s")
    return bool(is_german or _ACTS.match(rest) or _FIRM.fullmatch(parts[-1]))
