"""A text's protected spans, and the words of the prose around them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex

from otherhand.fidelity.markdown import Block, blocks, inlines
from otherhand.records.texts import SpanKind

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


# Every repeat in these patterns is possessive or ends at the next opening mark, so that none is tried twice.
_ALNUM = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_URL = regex.compile(
    rf"""(?<!{_ALNUM})(?:(?i:https?://|ftp://|www\.)
        (?:[^\s<>"“”‘’|\u3000-\u303f\uff00-\uff65—{UNSPACED}]|(?<=[/=\#_])[{UNSPACED}]++)++
        |(?<![.+_-])[A-Za-z0-9][A-Za-z0-9.+_-]*+@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)++)""",
    regex.V1 | regex.X,
)
_MENTION = regex.compile(rf"(?<!{_ALNUM}|@)@(?:{_ALNUM}|_)++(?:[.-](?:{_ALNUM}|_)++)*+", regex.V1)
NUMBER = regex.compile(
    rf"""\d{{4}}-\d\d-\d\d(?!\d)
        |0[xX][0-9A-Fa-f]++
        |(?:(?<!{_ALNUM}|[%)\]+-])[-+±])?           # after a word or a number, a dash joins and is no sign
         (?:\p{{Sc}}[-+]?)?
         (?:(?<!{_ALNUM}|[.)\]])\.)?
         \p{{N}}++(?:[.,:/\u00a0\u202f\u2009]\p{{N}}++)*+
         (?:[eE][-+]?\d++)?
         (?:[ \u00a0\u202f]?[%‰％]|\p{{Sc}}|(?:[kKMBT]|bn)(?!{_ALNUM}))?""",
    regex.V1 | regex.X,
)
_QUOTATION = regex.compile(
    rf"""(?|(?<!{_ALNUM})"(?=\S)([^"]++)"
        |“([^“”"]++)[”"]|„([^„“”"]++)[“”"]|«([^«»]++)»|「([^「」]++)」|『([^『』]++)』
        |(?<!{_ALNUM}|[)\]*\ue000])'(?=\p{{L}})((?:[^'"“]|(?<=\p{{L}})'(?=\p{{L}}))++)(?<=\S)'(?!{_ALNUM})
        |(?<!{_ALNUM})"(?=\S)([^"“”]++)”)""",
    regex.V1 | regex.X,
)
_STRAIGHT = str.maketrans("“”‘’−", "\"\"''-")
_STRAIGHT_SINGLE = str.maketrans("‘’−", "''-")
_GAP = "\ue000"
"""Holds the place of a code span or an address, so that the words on either side do not run together."""


@dataclass
class Content:
    text: str
    spans: dict[SpanKind, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    """Each kind's set, in order of appearance."""
    prose: list[list[str]] = field(default_factory=list)
    """The words that a writer may change, block by block."""
    passages: list[str] = field(default_factory=list)
    """Each block's text, without code, addresses or mentions."""
    sentences: list[str] = field(default_factory=list)
    """The same, for just the paragraphs that are prose."""
    size: float = 0
    """All the words, protected or not."""

    @property
    def run(self) -> list[str]:
        return [word for block in self.prose for word in block]


def read(text: str, protect: tuple[SpanKind, ...]) -> Content:
    content = Content(text)
    for block in blocks(text):
        add(content, block, protect)
    return content


def add(content: Content, block: Block, protect: tuple[SpanKind, ...]) -> None:
    """Code and addresses are never prose. Rows and quotations are, where they are not protected."""
    spans = content.spans
    if block.kind == "code_block":
        spans["code_block"]["\n".join(line.rstrip() for line in block.content.rstrip().split("\n"))] = None
        content.size += size(tokens(block.content))
        return
    plain = _without_code_and_addresses(block.content, content).translate(_STRAIGHT_SINGLE)
    content.size += size(tokens(plain)) + plain.count(_GAP)
    spans["mention"].update(dict.fromkeys(_MENTION.findall(plain)))
    figures = _MENTION.sub(_GAP, plain).replace("**", "").replace("–", "-")
    content.passages.append(figures)
    spans["number"].update(dict.fromkeys(NUMBER.findall(figures)))
    if block.kind == "table_row":
        cells = [_verbatim(cell) for cell in block.content.strip().removeprefix("|").removesuffix("|").split("|")]
        if "".join(cells).strip("-:"):
            spans["table_row"][f"| {' | '.join(cells)} |"] = None
    elif block.quoted:
        spans["quotation"][_quoted(plain)] = None
    else:
        spans["quotation"].update(dict.fromkeys(map(_quoted, _QUOTATION.findall(plain))))
    if (block.kind == "table_row" and "table_row" in protect) or (block.quoted and "quotation" in protect):
        return
    content.prose.append(tokens(_QUOTATION.sub(_GAP, plain) if "quotation" in protect else plain))
    if block.kind == "paragraph":
        content.sentences.append(plain)


def _without_code_and_addresses(source: str, content: Content) -> str:
    def set_aside(match: regex.Match[str]) -> str:
        address = _trimmed(match[0])
        content.spans["url"][address] = None
        return _GAP + match[0][len(address) :]

    pieces = []
    for kind, value in inlines(source):
        if kind != "text":
            content.spans[kind][value] = None
        pieces.append(value if kind == "text" else f"{_GAP} " if kind == "url" else _GAP)
    return _URL.sub(set_aside, "".join(pieces))


def _trimmed(address: str) -> str:
    """Without the sentence's punctuation, and brackets that it did not open."""
    counts, end = Counter(address), len(address)
    while True:
        last = address[end - 1]
        opening = {")": "(", "]": "["}.get(last)
        if not (counts[last] > counts[opening] if opening else last in f".,;:!?*_~'{_GAP}"):
            return address[:end]
        counts[last] -= 1
        end -= 1


def _verbatim(text: str) -> str:
    return " ".join(text.translate(_STRAIGHT).split())


def _quoted(text: str) -> str:
    """A comma or a stop inside the closing mark belongs to the sentence around it, which may be reworded."""
    return _verbatim(text).rstrip(",.;:。，").replace(_GAP, "…")
