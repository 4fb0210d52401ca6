"""Blocks on a terminal. Figures and folded evidence are left to the page."""

from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from otherhand.reporting import document as doc
from otherhand.reporting.numbers import Number
from otherhand.reporting.render.text import (
    MOST_ROWS,
    cell_text,
    numeric_columns,
    one_line,
    rows_left_out,
    unbreakable,
    visible,
)

WIDEST = 110
_GUTTER = 2
_STYLES: dict[type, str] = {doc.Strong: "bold", doc.Code: "cyan"}


def show(blocks: Sequence[doc.Block], console: Console | None = None) -> None:
    """Print to standard output. Rich is handed `Text` objects only, in which it looks for no markup."""
    console = console or Console()
    width = min(console.width, WIDEST)
    shown = [block for block in _flat(blocks) if not isinstance(block, doc.Figure | doc.Details)]
    for index, block in enumerate(shown):
        if index and not isinstance(block, doc.Command) and not isinstance(shown[index - 1], doc.Section):
            console.print()
        if isinstance(block, doc.Command):
            # A line that rich had wrapped could not be pasted.
            console.print(Text(f"  {one_line(block.line)}", "cyan"), soft_wrap=True)
        else:
            console.print(_renderable(block, width), width=width)


def as_text(blocks: Sequence[doc.Block], width: int = 100) -> str:
    """What `show` prints, without styles."""
    console = Console(width=width, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        show(blocks, console)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def _flat(blocks: Sequence[doc.Block]) -> list[doc.Block]:
    flat: list[doc.Block] = []
    for block in blocks:
        if not isinstance(block, doc.Section):
            flat.append(block)
        elif block.blocks:
            flat += [block, *_flat(block.blocks)]
    return flat


def _renderable(block: doc.Block, width: int) -> RenderableType:
    match block:
        case doc.Section(title):
            return _prose(title, "bold underline")
        case doc.Lead(text):
            return _prose(text, "bold")
        case doc.Notice(text):
            return _hanging([(Text("!", "bold yellow"), _prose(text))])
        case doc.Bullets(items):
            return _hanging([(Text("-"), _prose(item)) for item in items])
        case doc.Facts(entries):
            return _facts(entries, width)
        case doc.Table():
            return _table(block, width)
        case doc.Quotation():
            return _quotation(block)
        case doc.SideBySide(quotations):
            return Group(*map(_quotation, quotations))
    assert isinstance(block, doc.Paragraph)
    return _prose(block.text)


def _prose(prose: doc.Prose, style: str = "") -> Text:
    return Text.assemble(*((one_line(span), _STYLES.get(type(span), "")) for span in doc.spans(prose)), style=style)


def _facts(entries: Sequence[tuple[str, doc.Prose]], width: int) -> Grid:
    """In two columns, unless the labels would squeeze long answers into half of the screen."""
    rows = [
        (_prose(label + (" " if label.endswith(("?", ":")) else ": "), "bold"), _prose(text)) for label, text in entries
    ]
    labels, answers = (max((len(row[side]) for row in rows), default=0) for side in (0, 1))
    if labels > 0.27 * width and labels + answers > width:
        return _hanging([(Text("-"), Text.assemble(*row)) for row in rows])
    return _hanging(rows)


def _hanging(rows: Sequence[tuple[Text, Text]]) -> Grid:
    grid = Grid.grid(padding=(0, 1))
    grid.add_column(overflow="fold")
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def _table(table: doc.Table, width: int) -> Group:
    """A table that cannot fit without breaking a name becomes a list of its rows."""
    rows = table.rows[:MOST_ROWS]
    if widths := _column_widths(table, width - _GUTTER * (len(table.header) - 1)):
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False, header_style="dim")
        for name, numeric, room in zip(table.header, numeric_columns(table), widths, strict=True):
            grid.add_column(_prose(name), justify="right" if numeric else "left", width=room, overflow="fold")
        for row in rows:
            grid.add_row(*map(_cell, row, widths))
    else:
        names = [_prose(f"{name}: ", "dim") for name in table.header]
        grid = _hanging(
            [
                (
                    Text("-"),
                    Text("\n").join(
                        name + _cell(cell, width - len(name) - 2) for name, cell in zip(names, row, strict=True)
                    ),
                )
                for row in rows
            ]
        )
    notes = [_prose(note, "dim") for note in (table.note, rows_left_out(table)) if note]
    return Group(_prose(table.title, "bold"), grid, *notes)


def _cell(cell: doc.Cell, room: int) -> Text:
    text = cell_text(cell)
    if isinstance(cell, Number) and len(text) > room:
        text = "\n".join(unbreakable(cell))
    return Text(text, _STYLES.get(type(cell), ""))


def _column_widths(table: doc.Table, room: int) -> list[int] | None:
    """Headings wrap first, and then the cells with most to spare. None if a word would have to be broken."""
    columns = list(zip(table.header, *table.rows[:MOST_ROWS], strict=True))
    least = [max((cell_len(piece) for cell in column for piece in unbreakable(cell)), default=1) for column in columns]
    if sum(least) > room:
        return None
    lengths = [[min(room, cell_len(cell_text(cell))) for cell in column] for column in columns]
    widths = [max(column) for column in lengths]
    for floors in ([max([word, *column[1:]]) for word, column in zip(least, lengths, strict=True)], least):
        while sum(widths) > max(room, sum(floors)):
            widths[max(range(len(widths)), key=lambda index: widths[index] - floors[index])] -= 1
    return widths


def _quotation(quotation: doc.Quotation) -> Group:
    parts = [(quotation.label, quotation.body), *quotation.remarks]
    # Indented, so that a quoted line cannot pass for one of ours.
    quoted = [(_prose(label, "bold"), _hanging([(Text(" "), Text(visible(body)))])) for label, body in parts]
    return Group(*(line for pair in quoted for line in pair if line))
