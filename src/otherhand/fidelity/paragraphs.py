"""A text cut into the prose that a writer rewords and the frame that goes around the writer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from otherhand.fidelity.markdown import Block, blocks, normalised
from otherhand.fidelity.spans import Content, add
from otherhand.records.texts import Rules, SpanKind

_SENTENCE_END = regex.compile(
    r"""(?:``.{0,500}?``|`[^`]*+`|"[^"]*+"|“[^“”]*+”|«[^«»]*+»|「[^「」]*+」|\[[^\[\]]*+\]|\([^()]*+\)|\*\*[^*]*+\*\*)
        (*SKIP)(*FAIL)
        |(?<=[.!?]["”)*]{0,2})(?<!\b(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e)\.)\s++(?=["“*]{0,2}\p{Lu})
        |(?<=[。！？])\s*+(?=\S)
        |(?<=:\*\*|\*\*:|`:|(?:`|\*\*)\ [-–—])\s++
        |(?<=:)\ *+\n""",
    regex.X,
)


@dataclass(frozen=True)
class Paragraphs:
    parts: tuple[str, ...]
    """The paragraphs, list items and headings that hold prose; or their sentences."""
    frame: tuple[str, ...]
    """What stands before each part, and after the last: markers, code blocks, tables, block quotations."""
    margins: tuple[str, ...]
    """What a further line of each part starts with."""
    kinds: tuple[str, ...]

    def join(self, parts: Sequence[str]) -> str:
        """The text with these parts in place of its own."""
        placed = zip(self.frame, parts, self.margins, strict=False)
        return "".join(gap + part.replace("\n", "\n" + margin) for gap, part, margin in placed) + self.frame[-1]


def cut(text: str, protect: tuple[SpanKind, ...] = Rules.protect, *, sentences: bool = False) -> Paragraphs:
    text = normalised(text)
    parts, frame, margins, kinds = [], [], [], []
    position = 0
    for block in blocks(text):
        if block.kind not in ("paragraph", "heading") or not _has_prose(block, protect):
            continue
        margin = regex.sub(r"[^>\t]", " ", text[text.rfind("\n", 0, block.start) + 1 : block.start])
        for gap, part in _sentences(block.content) if sentences else [(None, block.content)]:
            frame.append(text[position : block.start] if gap is None else gap.replace("\n", "\n" + margin))
            parts.append(part)
            margins.append(margin)
            kinds.append(block.kind)
        position = block.end
    return Paragraphs(tuple(parts), (*frame, text[position:]), tuple(margins), tuple(kinds))


def _has_prose(block: Block, protect: tuple[SpanKind, ...]) -> bool:
    content = Content(block.content)
    add(content, block, protect)
    return any(character.isalpha() for word in content.run for character in word)


def _sentences(paragraph: str) -> Iterator[tuple[str | None, str]]:
    """Each sentence, after the space that parts it from the one before. A lead-in in bold or code counts as one."""
    gap, position = None, 0
    for end in _SENTENCE_END.finditer(paragraph):
        yield gap, paragraph[position : end.start()]
        gap, position = end[0], end.end()
    yield gap, paragraph[position:]
