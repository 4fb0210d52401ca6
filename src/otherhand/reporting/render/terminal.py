"""Blocks on a terminal. Figures and folded evidence are left to the page."""

from collections.abc import Sequence

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from otherhand.reporting import document as doc
from otherhand.reporting.render.text import MOST_ROWS, cell_text, numeric_columns, one_line, rows_left_out, visible

WIDEST = 110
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
            return _facts([(_prose(label + " ", "bold"), _prose(text)) for label, text in entries], width)
        case doc.Table():
            return _table(block)
        case doc.Quotation():
            return _quotation(block)
        case doc.SideBySide(quotations):
            return Group(*map(_quotation, quotations))
    assert isinstance(block, doc.Paragraph)
    return _prose(block.text)


def _prose(prose: doc.Prose, style: str = "") -> Text:
    return Text.assemble(*((one_line(span), _STYLES.get(type(span), "")) for span in doc.spans(prose)), style=style)


def _facts(rows: Sequence[tuple[Text, Text]], width: int) -> Grid:
    """In two columns, unless the labels would squeeze long answers into half of the screen."""
    labels, answers = (max((len(row[side]) for row in rows), default=0) for side in (0, 1))
    if labels > 0.27 * width and answers > width:
        return _hanging([(Text("-"), Text.assemble(*row)) for row in rows])
    return _hanging(rows)


def _hanging(rows: Sequence[tuple[Text, Text]]) -> Grid:
    grid = Grid.grid(padding=(0, 1))
    grid.add_column(overflow="fold")
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def _table(table: doc.Table) -> Group:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="dim")
    for name, numeric in zip(table.header, numeric_columns(table), strict=True):
        grid.add_column(_prose(name), justify="right" if numeric else "left", overflow="fold")
    for row in table.rows[:MOST_ROWS]:
        grid.add_row(*(Text(cell_text(cell), _STYLES.get(type(cell), "")) for cell in row))
    notes = [_prose(note, "dim") for note in (table.note, rows_left_out(table)) if note]
    return Group(_prose(table.title, "bold"), grid, *notes)


def _quotation(quotation: doc.Quotation) -> Group:
    parts = [(quotation.label, quotation.body), *quotation.remarks]
    # Indented, so that a quoted line cannot pass for one of ours.
    quoted = [(_prose(label, "bold"), _hanging([(Text(" "), Text(visible(body)))])) for label, body in parts]
    return Group(*(line for pair in quoted for line in pair if line))
