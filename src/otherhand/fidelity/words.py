"""Words and runs of words, in scripts with spaces and without."""

from collections.abc import Iterator, Sequence

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
_WORD = regex.compile(rf"{_LETTER}++(?:['’.,-]{_LETTER}++)*+|[[{UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*+", regex.V1)
_IS_UNSPACED = regex.compile(rf"(\p{{Han}})|[{UNSPACED}]").match
_HAS_UNSPACED = regex.compile(rf"[{UNSPACED}]").search

# Without spaces each character is a token, worth part of a word: a Chinese word has about one and a half characters,
# and one in kana or Thai about three. In thirds, to keep the sums exact.
_WHOLE, _HAN, _SYLLABLE = 3, 2, 1


def tokens(text: str) -> list[str]:
    return _WORD.findall(text.casefold().replace("’", "'"))


def _weight(token: str) -> int:
    if token.isascii() or not (unspaced := _IS_UNSPACED(token)):
        return _WHOLE
    return _HAN if unspaced[1] else _SYLLABLE


def _is_spaced(run: Sequence[str]) -> bool:
    """The usual case, in which tokens need not be weighed one by one."""
    return (joined := "".join(run)).isascii() or not _HAS_UNSPACED(joined)


def size(run: Sequence[str]) -> float:
    """In words."""
    return len(run) if _is_spaced(run) else sum(map(_weight, run)) / _WHOLE


def ngrams(run: Sequence[str], n: int) -> Iterator[tuple[str, ...]]:
    """The `n` words that start at each token in turn, for as long as that many are left."""
    if _is_spaced(run):
        yield from zip(*(run[start:] for start in range(n)), strict=False)
        return
    weights = [_weight(token) for token in run]
    end = weight = 0
    for start, first in enumerate(weights):
        while weight < n * _WHOLE:
            if end == len(run):
                return
            weight += weights[end]
            end += 1
        yield tuple(run[start:end])
        weight -= first
