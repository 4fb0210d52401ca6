"""A text as CommonMark reads it, with tables: its leaf blocks, and the code and links within one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token

_MAX_DEPTH = 16


@dataclass(frozen=True)
class Block:
    kind: Literal["paragraph", "heading", "code_block", "table_row"]
    content: str
    """Without list markers, quotation marks at the margin, or fences."""
    quoted: bool
    start: int = 0
    end: int = 0
    """Where a paragraph's or a heading's content stands in the normalised text."""


class _Parser(MarkdownIt):
    """Keeps addresses as written: they are compared, never followed."""

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return True


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Reads deeper nesting as text. At its own limit the parser would drop it, numbers and all."""
    return state.level >= _MAX_DEPTH and paragraph(state, start, end, silent)


# HTML and link definitions stay text, so that the numbers and addresses in them are found. Emphasis stays too, or
# `__init__` in an address would lose its underscores.
_PARSER = _Parser("commonmark", {"html": False, "maxNesting": _MAX_DEPTH + 4}).enable("table")
_PARSER.disable(["reference", "emphasis", "html_inline", "balance_pairs"])
_PARSER.block.ruler.before("blockquote", "too_deep", _too_deep)


def normalised(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")


def blocks(text: str) -> Iterator[Block]:
    text = normalised(text).removesuffix("\n") + "\n"
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    tokens: list[Token] = []
    _PARSER.block.parse(text, _PARSER, {}, tokens)
    quotes, opened = 0, ""
    for token in tokens:
        first = token.map[0] if token.map else 0
        if token.tag == "blockquote":
            quotes += token.nesting
        elif token.type in ("fence", "code_block"):
            yield Block("code_block", f"{token.info.strip()}\n{token.content}", quotes > 0)
        elif token.type == "tr_open":
            # From the source line, since the parser drops cells beyond the header's.
            yield Block("table_row", text[starts[first] : starts[first + 1]].lstrip("> \t"), quotes > 0)
        elif token.type == "inline" and opened in ("paragraph_open", "heading_open"):
            yield from _runs(token.content, text, starts[first], opened == "heading_open", quotes > 0)
        opened = token.type


def _runs(content: str, text: str, position: int, heading: bool, quoted: bool) -> Iterator[Block]:
    """A paragraph, parted at any line that is a table row in all but its header."""
    found = []
    for line in content.split("\n"):
        start = text.find(line.strip(), position)
        position = start + len(line.strip())
        found.append((line.lstrip(), start, position))
    for is_row, group in groupby(found, key=lambda entry: entry[0].startswith("|")):
        lines = list(group)
        if is_row:
            yield from (Block("table_row", line, quoted) for line, _, _ in lines)
        else:
            joined = "\n".join(line for line, _, _ in lines)
            yield Block("heading" if heading else "paragraph", joined, quoted, lines[0][1], lines[-1][2])


def inlines(content: str) -> Iterator[tuple[Literal["text", "code_span", "url"], str]]:
    """A block's content in order, with escapes and entities resolved."""
    yield from _flattened(_PARSER.inline.parse(content, _PARSER, {}, []))


def _flattened(tokens: list[Token]) -> Iterator[tuple[Literal["text", "code_span", "url"], str]]:
    in_autolink = False
    for token in tokens:
        if token.type == "code_inline":
            yield "code_span", token.content
        elif token.type in ("link_open", "image"):
            yield from _flattened(token.children or [])
            yield "url", str(token.attrGet("href") or token.attrGet("src") or "").removeprefix("mailto:")
        elif not in_autolink:
            yield "text", "\n" if token.tag == "br" else token.content
        in_autolink = token.markup == "autolink" and token.nesting == 1
