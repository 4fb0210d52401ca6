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
_COMMON = (
    "step stage phase part option task case item point figure table section chapter appendix level tier type "
    "version day week round plan method technique approach principle rule manager director team company name title "
    "subject internet web earth ok not no never must always only all any and or very do don note warning important "
    "ai ml api url http id ip ui os db io pc tv faq hr pr qa"
)
"""Ordinary words that often have a capital: labels, emphasis, and abbreviations of common nouns."""
_NO_NAMES = {
    *_TITLES.split("|"),
    *SYMBOLS,
    *(form + plural for word in _COMMON.split() for form in (word.title(), word.upper()) for plural in ("", "s")),
}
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
_ENDINGS = ("s", "n", "an", "ns", "ans", "es", "ian", "ians", "ese", "ish", "en", "er", "ern", "ic", "ism", "ist")
_AFTER_A_STEM = ("an", "ans", "ian", "ians", "ese", "ish", "ic", "ied", "ies")
"""These replace a name's last vowel, as in `Italian` and `Allied`."""
_VOWELS = "aeoy"
_SAME = (
    "spain spanish spaniard spaniards, france french, netherlands dutch holland, britain british briton britons uk, "
    "uk kingdom, us usa america american americans states, england english, germany german germans, greece greek "
    "greeks, portugal portuguese, switzerland swiss, poland polish poles, denmark danish danes, finland finnish "
    "finns, ireland irish, scotland scottish scots, wales welsh, norway norwegian, sweden swedish swedes, turkey "
    "turkish turks, belgium belgian, thailand thai, israel israeli, iraq iraqi, pakistan pakistani, peru peruvian, "
    "mars martian, allies allied, ii second wwii, postgres postgresql"
)
_GROUPS = [set(group.split()) for group in _SAME.split(",")]
_OTHER_FORMS = {word: set().union(*(g for g in _GROUPS if word in g)) for group in _GROUPS for word in group}


def differences(original: Content, rewrite: Content) -> list[Fault]:
    """The names that only one of two texts has.

    Abbreviations, two-letter words and German words count only where one was exchanged for another.
    """
    words = [_WORD.findall(text.text) for text in (original, rewrite)]
    ordinary = {word for each in words for word in each if word.islower()}
    is_german = len(_GERMAN.findall(original.text)) > max(1, len(words[0]) / 12)
    known = [{word.casefold() for word in each if word != "us"} for each in words]
    texts = [text.text.replace("U.S.", "US").replace("U.K.", "UK") for text in (original, rewrite)]
    abbreviated = [_abbreviated(*pair) for pair in (texts, texts[::-1])]
    lone = []
    for text, others in ((original, known[1]), (rewrite, known[0])):
        names = dict.fromkeys(name for passage in text.sentences for name in _names(passage, ordinary, is_german))
        names = {name: None for name in names if not any(name in each for each in abbreviated)}
        lone.append([name for name in names if not _is_among(name.casefold(), others)])
    missing, added = (
        [n for n in each if all(lone) or not (is_german or len(n) < 3 or n[1].isupper())] for each in lone
    )
    return [*((name, "missing") for name in missing), *((name, "added") for name in added)]


def _abbreviated(text: str, other: str) -> set[str]:
    """The words of the names in `text` whose initials stand in `other`, and those initials."""
    short = {word for word in _WORD.findall(other) if word.isupper()}
    runs = (_WORD.findall(run) for run in _RUN.findall(text))
    names = (parts for run in runs for parts in (run, run[1:]) if len(parts) > 1)  # The first may be `The`.
    return {
        word for parts in names if (initials := "".join(p[0] for p in parts)) in short for word in (*parts, initials)
    }


def _is_among(name: str, words: set[str]) -> bool:
    """`European` stands for `Europe`, `Chinese` for `China`, `Dutch` for `Netherlands`, and `Kellers` for `Keller`."""
    forms = {name, *(name + ending for ending in _ENDINGS), *(name.removesuffix(ending) for ending in _ENDINGS)}
    if name.endswith(tuple(_VOWELS)):
        forms |= {name[:-1] + ending for ending in _AFTER_A_STEM}
    forms |= {name.removesuffix(e) + vowel for e in _AFTER_A_STEM if name.endswith(e) for vowel in _VOWELS}
    forms |= _OTHER_FORMS.get(name, set())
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
