"""A document as a folder: Markdown, each figure as SVG, each table as CSV, Markdown and LaTeX, and the methods."""

import re
from collections import Counter
from pathlib import Path

import polars as pl

from otherhand.records.csv_tables import write_csv
from otherhand.records.files import refuse_study_file
from otherhand.reporting.document import Cell, Document, Figure, Table, walk
from otherhand.reporting.methods import MethodsParagraph
from otherhand.reporting.numbers import Number
from otherhand.reporting.render import html, latex, markdown
from otherhand.reporting.render.text import one_line, visible


def export(document: Document, folder: Path) -> None:
    files: dict[str, str | pl.DataFrame] = {}
    taken: Counter[str] = Counter()

    def place(part: str, title: str) -> str:
        """Titles hold users' names for things, so only their plain letters and digits reach a path."""
        name = f"{part}/{'-'.join(re.findall('[a-z0-9]+', title.lower().replace(chr(39), '')))[:80]}"
        taken[name] += 1
        return name if taken[name] == 1 else f"{name}_{taken[name]}"

    def save(figure: Figure) -> str:
        name = f"{place('figures', figure.title)}.svg"
        files[name] = html.drawing(figure)
        return name

    files["report.md"] = markdown.markdown(document, save)
    for block in walk(document.blocks):
        if isinstance(block, Table):
            name = place("tables", block.title)
            files[f"{name}.md"] = f"{markdown.table(block)}\n"
            files[f"{name}.tex"] = latex.table(block, label=Path(name).name.replace("_", "-"))
            files[f"{name}.csv"] = _frame(block)
        elif isinstance(block, MethodsParagraph):
            files["methods.txt"] = f"{one_line(block.body)}\n"
            files["methods.tex"] = f"{latex.escaped(block.body)}\n"
    for name in files:
        refuse_study_file(folder / name)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (folder / name).write_bytes(content.encode())
        else:
            write_csv(content, folder / name)


def _frame(table: Table) -> pl.DataFrame:
    """Numbers unrounded, and each interval as two columns."""
    columns: dict[str, list[str | float | None]] = {}
    for index, name in enumerate(map(visible, table.header)):
        cells = [row[index] for row in table.rows]
        intervals = [cell.interval if isinstance(cell, Number) else None for cell in cells]
        parts = {name: [_value(cell) for cell in cells]}
        if any(intervals):
            parts |= {f"{name} {end}": [ci and ci[i] for ci in intervals] for i, end in enumerate(("low", "high"))}
        for heading, values in parts.items():
            columns[f"{heading} {index + 1}" if heading in columns else heading] = values
    return pl.DataFrame(columns, strict=False)


def _value(cell: Cell) -> str | float | None:
    if isinstance(cell, Number):
        return cell.value
    return visible(cell) if isinstance(cell, str) else cell
