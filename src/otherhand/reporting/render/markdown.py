"""A document as GitHub-flavoured Markdown."""

import re
from collections.abc import Callable, Sequence

from otherhand.reporting import document as doc
from otherhand.reporting.render.text import cell_text, numeric_columns, one_line, visible

# Besides CommonMark's own marks: tables, maths, templates, mentions, and what makes a bare address a link.
_MARKS = re.compile(r"[\\`*_\[\]<>|&~#${}@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_LINE_START = re.compile(r"^(\d*)((?<=\d)[.)](?!\S)|(?<!\d)[-+=](?!\d))")

Images = Callable[[doc.Figure], str]
"""Gives the file that holds a figure."""


def markdown(document: doc.Document, images: Images | None = None) -> str:
    """Without `images`, figures are left out."""
    opening = [f"# {_line(document.title)}", _line(document.subtitle)]
    return "\n\n".join(filter(None, opening + _flow(document.blocks, 2, images))) + "\n"


def table(table: doc.Table) -> str:
    rule = ["--:" if numeric else "---" for numeric in numeric_columns(table)]
    rows = [map(_inline, table.header), rule, *([_inline(cell_text(cell)) for cell in row] for row in table.rows)]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join(filter(None, [_bold(table.title), grid, _prose(table.note)]))


def _flow(blocks: Sequence[doc.Block], level: int, images: Images | None) -> list[str]:
    parts = []
    for block in blocks:
        match block:
            case doc.Section(title, inner) | doc.Details(title, inner):
                if content := _flow(inner, level + 1, images):
                    parts += [f"{'#' * min(level, 6)} {_line(title)}", *content]
            case doc.Figure(title, _, note):
                if images:
                    parts += [f"![{_inline(title)}]({images(block)})", _prose(note)]
            case _:
                parts.append(_block(block))
    return parts


def _block(block: doc.Block) -> str:
    match block:
        case doc.Lead(text):
            return _bold("".join(doc.spans(text)))
        case doc.Notice(text):
            return f"> {_prose(text)}"
        case doc.Bullets(items):
            return "\n".join(f"- {_prose(item)}" for item in items)
        case doc.Facts(entries):
            return "\n".join(f"- {_bold(name)} {_prose(text)}" for name, text in entries)
        case doc.Command(line):
            return _code(line)
        case doc.Table():
            return table(block)
        case doc.Quotation():
            return _quotation(block)
        case doc.SideBySide(quotations):
            return "\n\n".join(map(_quotation, quotations))
    assert isinstance(block, doc.Paragraph)
    return _prose(block.text)


def _quotation(quotation: doc.Quotation) -> str:
    parts = []
    for label, body in [(quotation.label, quotation.body), *quotation.remarks]:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
        parts += [_bold(label), body and f"{fence}text\n{visible(body)}\n{fence}"]
    return "\n\n".join(filter(None, parts))


def _prose(prose: doc.Prose) -> str:
    styled = {doc.Strong: _bold, doc.Code: _code}
    return _at_line_start("".join(styled.get(type(span), _inline)(span) for span in doc.spans(prose)))


def _inline(text: str) -> str:
    return _MARKS.sub(r"\\\g<0>", one_line(text))


def _line(text: str) -> str:
    return _at_line_start(_inline(text))


def _at_line_start(text: str) -> str:
    """So that it begins no list, rule or code block."""
    return _LINE_START.sub(r"\1\\\2", text.strip())


def _bold(text: str) -> str:
    return f"**{_inline(text).strip()}**" if text.strip() else ""


def _code(text: str) -> str:
    """Nothing can be escaped inside a code span, so text that could end one, or act within it, is not put in one."""
    text = one_line(text)
    return _inline(text) if not text or re.search("[`{<]", text) else f"`{text}`"
