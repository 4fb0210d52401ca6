"""What all the renderers do to text and table cells, and the one place where text becomes HTML or SVG."""

import re
from html import escape

from otherhand.reporting.document import Cell, Table
from otherhand.reporting.numbers import ABSENT, Number

# Controls drive terminals, bidi overrides reorder the words around them, and the rest cannot be written as XML.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BREAKS = re.compile(r"\r?\n|\t")

MOST_ROWS = 300
MOST_CHARACTERS = 2000
SHORT_NUMBER = 12
"""An interval may go under its estimate, but a figure this short, such as a score and its rank, keeps to one line."""


def visible(text: str) -> str:
    """`text` with each character that would act, not show, spelt out as an escape. Lines and tabs are kept."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """As `visible`, for a name or a sentence, which must not be able to start a line of its own."""
    return visible(_BREAKS.sub(" ", text))


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def cell_text(cell: Cell) -> str:
    if cell is None:
        return ABSENT
    return one_line(shorten(cell, MOST_CHARACTERS)) if isinstance(cell, str) else f"{cell:,}"


def is_long(cell: Cell) -> bool:
    """Whether a cell holds a sentence, which should wrap, and not a name or a number."""
    return isinstance(cell, str) and not isinstance(cell, Number) and len(cell) > 40


def unbreakable(cell: Cell) -> list[str]:
    """The pieces between which a cell may wrap: words, or an estimate and its interval."""
    text = cell_text(cell)
    if not isinstance(cell, Number):
        return text.split()
    return [text] if len(text) <= SHORT_NUMBER else re.split(r" (?=\()", text)


def numeric_columns(table: Table) -> list[bool]:
    """Which columns to align on the right."""
    return [any(isinstance(row[i], int | Number) for row in table.rows) for i in range(len(table.header))]


def rows_left_out(table: Table) -> str:
    if len(table.rows) <= MOST_ROWS:
        return ""
    return f"The first {MOST_ROWS} of {len(table.rows):,} rows. The exported table has them all."


class Markup(str):
    """Already escaped."""


def element(tag: str, *children: str, **attributes: str | float | None) -> Markup:
    """Children and attribute values are escaped. `class_` is written `class`, and `font_size` `font-size`."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for name, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{tag}{written}>{joined(*children)}</{tag}>")


def joined(*parts: str) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else _escaped(part) for part in parts))


def _escaped(text: str) -> str:
    # Braces and dollars too, for a page that is served through a template engine.
    return escape(visible(text)).replace("{", "&#123;").replace("$", "&#36;")


def _attribute(value: str | float) -> str:
    return _escaped(value) if isinstance(value, str) else f"{round(value, 2):g}"
