"""A document as one page that needs no network and runs no script."""

import hashlib
import math
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from otherhand.reporting import document as doc
from otherhand.reporting.document import Forest
from otherhand.reporting.numbers import Number, count
from otherhand.reporting.render import figures
from otherhand.reporting.render.text import (
    MOST_ROWS,
    SHORT_NUMBER,
    Markup,
    cell_text,
    element,
    is_long,
    joined,
    numeric_columns,
    rows_left_out,
    unbreakable,
)

_SPAN_TAGS: dict[type, str] = {doc.Strong: "strong", doc.Code: "code"}
_LONGEST_WORD = 24
_HALF_WIDTH = 33
_WIDTHS = (20, 27, _HALF_WIDTH, 46, 58, 69)
"""The widths of table, in rem, that page.css has a rule for."""


@dataclass
class _Room:
    """The bytes left for folded blocks. What stands in the open is short, so this keeps a page under 5 MB."""

    left: float = 3_500_000


def page(document: doc.Document) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    digest = b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    opening = [block for block in document.blocks if not isinstance(block, doc.Section)]
    sections = [block for block in document.blocks if isinstance(block, doc.Section) and block.blocks]
    links = [element("li", element("a", s.title, href=f"#section-{n}")) for n, s in enumerate(sections, 1)]
    room = _Room()
    body = element(
        "main",
        element("header", element("h1", document.title), element("p", document.subtitle)),
        _first_screen(opening, room),
        element("nav", element("ol", *links), aria_label="Contents"),
        *(element("section", _section(s, 2, room), id=f"section-{n}") for n, s in enumerate(sections, 1)),
    )
    return (
        '<!doctype html>\n<html lang="en-GB">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{element('title', document.title)}\n<style>{style}</style>\n</head>\n<body>\n{body}\n</body>\n</html>\n"
    )


def _first_screen(blocks: Sequence[doc.Block], room: _Room) -> Markup:
    """The headline and warnings across the page, and under them the words beside the figure and tables."""
    across = [block for block in blocks if isinstance(block, doc.Lead | doc.Notice)]
    below = [block for block in blocks if isinstance(block, doc.Table) and _least_width(block) > _HALF_WIDTH]
    exhibits = [block for block in blocks if isinstance(block, doc.Figure | doc.Table) and block not in below]
    words = [block for block in blocks if not isinstance(block, doc.Lead | doc.Notice | doc.Figure | doc.Table)]
    shown = [_figure(block, figures.HALF) if isinstance(block, doc.Figure) else _table(block) for block in exhibits]
    columns = [element("div", *column) for column in ([_flow(words, 3, room)], shown) if any(column)]
    return element(
        "div", _flow(across, 3, room), element("div", *columns, class_="columns"), *map(_table, below), id="answer"
    )


def fragment(blocks: Sequence[doc.Block]) -> str:
    """For a notebook, whose own styles apply. The classes keep its maths renderer away from our text."""
    shown = (drawing(block) if isinstance(block, doc.Figure) else _block(block, 4, _Room()) for block in blocks)
    return element("div", *shown, class_="tex2jax_ignore mathjax_ignore")


def drawing(figure: doc.Figure) -> Markup:
    if isinstance(figure.chart, Forest):
        return figures.draw_forest(figure.chart, figure.title)
    return figures.draw_heatmap(figure.chart, figure.title)


def _flow(blocks: Sequence[doc.Block], level: int, room: _Room) -> Markup:
    parts = [_block(block, level, room) for block in blocks]
    if left_out := sum(isinstance(block, doc.Details) and not part for block, part in zip(blocks, parts, strict=True)):
        told = f"Left out here to keep the page small: {count(left_out, 'folded part')}. The export has them."
        parts.append(element("p", told, class_="note"))
    return Markup("\n".join(parts))


def _block(block: doc.Block, level: int, room: _Room) -> Markup:
    match block:
        case doc.Section():
            return _section(block, level, room)
        case doc.Details():
            return _details(block, level, room)
        case doc.Bullets(items):
            return element("ul", *(element("li", _prose(item)) for item in items))
        case doc.Facts(entries):
            return element("dl", *(joined(element("dt", name), element("dd", _prose(text))) for name, text in entries))
        case doc.Command(line):
            return element("pre", element("code", line))
        case doc.Table():
            return _table(block)
        case doc.Figure():
            return _figure(block)
        case doc.Quotation():
            return _quotation(block)
        case doc.SideBySide(quotations):
            return element("div", *map(_quotation, quotations), class_="versions")
    return element("p", _prose(block.text), class_={doc.Lead: "lead", doc.Notice: "notice"}.get(type(block)))


def _section(section: doc.Section, level: int, room: _Room) -> Markup:
    if not section.blocks:
        return Markup()
    return joined(element(f"h{min(level, 6)}", section.title), _flow(section.blocks, level + 1, room))


def _details(details: doc.Details, level: int, room: _Room) -> Markup:
    if room.left < 0:
        return Markup()
    folded = element("details", element("summary", details.summary), _flow(details.blocks, level, _Room(math.inf)))
    room.left -= len(folded.encode())
    return folded if room.left >= 0 else Markup()


def _prose(prose: doc.Prose) -> Markup:
    return joined(*(element(tag, span) if (tag := _SPAN_TAGS.get(type(span))) else span for span in doc.spans(prose)))


def _table(table: doc.Table) -> Markup:
    classes = [
        "n" if numeric else "name" if _has_long_names([cell_text(row[index]) for row in table.rows]) else None
        for index, numeric in enumerate(numeric_columns(table))
    ]
    header = (
        element("th", name, scope="col", class_="long" if _must_break(name) else kind)
        for name, kind in zip(table.header, classes, strict=True)
    )
    width = _least_width(table)
    labels = table.header if width > _WIDTHS[0] else [None] * len(classes)
    rows = (element("tr", *map(_cell, row, classes, labels)) for row in table.rows[:MOST_ROWS])
    needs = next((f"w{most}" for most in _WIDTHS if width <= most), "stacked")
    grid = element("table", element("thead", element("tr", *header)), element("tbody", *rows), class_=needs)
    notes = (element("p", _prose(note), class_="note") for note in (table.note, rows_left_out(table)) if note)
    caption = element("figcaption", element("b", table.title))
    return element("figure", caption, element("div", grid, class_="room"), *notes, class_="table")


def _least_width(table: doc.Table) -> float:
    """About how many rem a table needs once its lines wrap. With less room, the style sheet stacks each row's cells."""

    def unbroken(cell: doc.Cell) -> int:
        return _LONGEST_WORD if is_long(cell) else min(_LONGEST_WORD, max(map(len, unbreakable(cell)), default=0))

    columns = zip(table.header, *table.rows[:MOST_ROWS], strict=True)
    return sum(0.8 + 0.43 * max(map(unbroken, column)) for column in columns)


def _has_long_names(cells: Sequence[str]) -> bool:
    """Such a column gets room for them, or the browser would break them at their hyphens."""
    return any(len(cell) > 12 and " " not in cell for cell in cells) and all(len(c) <= _LONGEST_WORD for c in cells)


def _must_break(text: str) -> bool:
    return any(len(word) > _LONGEST_WORD for word in text.split())


def _cell(cell: doc.Cell, kind: str | None, label: str | None) -> Markup:
    text, tag = cell_text(cell), _SPAN_TAGS.get(type(cell))
    content = element(tag, text) if tag else text
    if isinstance(cell, Number):
        text = text.replace(" ", "\N{NO-BREAK SPACE}") if len(text) <= SHORT_NUMBER else text
        value, bracket, interval = text.partition("(")
        content = joined(value, element("small", bracket + interval) if bracket else "")
    elif is_long(cell) or _must_break(text):
        kind = "long"
    return element("td", content, class_=kind, data_label=label)


def _figure(figure: doc.Figure, width: int = figures.WIDE) -> Markup:
    if isinstance(figure.chart, Forest):
        # Shrunk to a phone, its labels could not be read. The style sheet shows whichever drawing fits.
        drawings = [figures.draw_forest(figure.chart, figure.title, each) for each in (width, figures.NARROW)]
    else:
        drawings = [drawing(figure)]
    caption = element("figcaption", element("b", figure.title + "."), " ", _prose(figure.note))
    return element("figure", element("div", *drawings, class_="scroll"), caption, class_="chart")


def _quotation(quotation: doc.Quotation) -> Markup:
    remarks = (
        element("div", element("b", heading), element("p", words, dir="auto") if words else "", class_="remark")
        for heading, words in quotation.remarks
    )
    label = element("b", quotation.label) if quotation.label else ""
    return element("div", label, element("blockquote", quotation.body, dir="auto"), *remarks, class_="quotation")
