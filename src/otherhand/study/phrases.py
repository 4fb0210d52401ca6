"""The word sequences that are typical of a writer, and their replacement."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from otherhand.fidelity.paragraphs import cut
from otherhand.fidelity.spans import read
from otherhand.records.texts import Text

_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*"
WORDS = re.compile(rf"{_WORD}(?: {_WORD})*")
_LONGEST = 3
_SHORTEST_LONE_WORD = 6  # shorter words are mostly grammar, and have no synonym
_FEWEST_ITEMS = 3
_LEAST_Z = 2.0


def typical_phrases(texts: Sequence[Text], most: int) -> list[str]:
    """For each writer, up to `most` sequences of one to three words that it uses far more often than the others.

    Uses are counted by item, so that a topic's own words, which all of its texts share, count once.
    """
    used: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for text in texts:
        used[text.writer][text.item].update(_sequences(text.body))
    counts = {writer: Counter(p for phrases in items.values() for p in phrases) for writer, items in used.items()}
    everyone = sum(counts.values(), Counter())
    chances = sum(map(len, used.values()))
    typical = []
    for writer, own in sorted(counts.items()):
        items = len(used[writer])
        scores = {p: _z(n, items, everyone[p] - n, chances - items) for p, n in own.items() if n >= _FEWEST_ITEMS}
        ranked = sorted((p for p in scores if scores[p] >= _LEAST_Z), key=lambda p: (-scores[p], -len(p), p))
        typical += _distinct(ranked, most)
    return list(dict.fromkeys(typical))


def pattern_of(phrases: Iterable[str]) -> str:
    """Matches any of the phrases as whole words, the longest first, however their spaces and apostrophes are typed."""
    ordered = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    spelt = (r"[^\S\n]*\s".join(re.sub("['’]", "['’]", re.escape(word)) for word in p.split()) for p in ordered)
    return rf"(?<![\w'’-])(?:{'|'.join(spelt)})(?![\w]|['’-]\w)"


def replace_in_prose(body: str, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> tuple[str, list[str]]:
    """The text with code, links, tables and quotations intact, and the phrases that were replaced in it."""
    layout = cut(body)
    parts, replaced = [], []
    for part in layout.parts:
        protected = _protected(part)
        # From the end, so that the places of earlier matches hold and no replacement is itself replaced.
        for match in reversed([*pattern.finditer(part)]):
            attempt = part[: match.start()] + new(match) + part[match.end() :]
            if _protected(attempt) == protected:
                part = attempt
                replaced.append(normal(match[0]))
        parts.append(part)
    return layout.join(parts) if replaced else body, replaced


def normal(phrase: str) -> str:
    return " ".join(phrase.lower().replace("’", "'").split())


def _protected(paragraph: str) -> set[tuple[str, str]]:
    """Numbers are left out: no synonym touches one, and a phrase to be removed may hold one."""
    return {(kind, span) for kind, spans in read(paragraph, ()).spans.items() if kind != "number" for span in spans}


def _sequences(body: str) -> Iterator[str]:
    for run in WORDS.findall("\n".join(cut(body).parts)):
        words = normal(run).split()
        yield from (word for word in words if len(word) >= _SHORTEST_LONE_WORD)
        for length in range(2, _LONGEST + 1):
            yield from (" ".join(words[start : start + length]) for start in range(len(words) - length + 1))


def _z(own: int, own_items: int, other: int, other_items: int) -> float:
    """The z statistic for the difference of two shares."""
    pooled = (own + other) / (own_items + other_items)
    if not other_items or pooled == 1:
        return 0.0
    return (own / own_items - other / other_items) / math.sqrt(
        pooled * (1 - pooled) * (1 / own_items + 1 / other_items)
    )


def _distinct(ranked: Iterable[str], most: int) -> list[str]:
    """Leaves out a sequence that holds, or lies within, a more typical one."""
    kept: list[str] = []
    for phrase in ranked:
        if len(kept) == most:
            break
        if not any(f" {phrase} " in f" {other} " or f" {other} " in f" {phrase} " for other in kept):
            kept.append(phrase)
    return kept
