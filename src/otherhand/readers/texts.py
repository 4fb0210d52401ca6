"""A study's texts, from a table or a folder of Markdown files."""

from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from otherhand.readers import limits
from otherhand.readers.names import tidy
from otherhand.readers.tables.formats import read_rows
from otherhand.readers.tables.table import open_text
from otherhand.records.errors import InputError
from otherhand.records.lineage import ORIGINAL
from otherhand.records.texts import Text

_NAMES = ("writer", "group", "task", "condition")
_OPTIONAL = (*_NAMES, "variant", "context")


def read_texts(path: Path) -> list[Text]:
    """In the file's order. In a folder, each `.md` file is an item named after it."""
    texts = _from_folder(path) if path.is_dir() else _from_table(path)
    if not texts:
        raise InputError(path, "holds no texts", "Give a table with item and text columns, or a folder of .md files.")
    if empty := next((text for text in texts if not text.body.strip()), None):
        raise InputError(path, f"item {empty.item!r} has no text", "Fill it in or remove it.")
    times = Counter(text.key for text in texts)
    if twice := next((text for text in texts if times[text.key] > 1), None):
        remedy = "Give each text its own item, or tell the versions apart by writer or condition."
        raise InputError(path, f"item {twice.item!r} appears twice", remedy)
    groups = {text.item: text.group for text in texts}
    if split := next((text for text in texts if text.group != groups[text.item]), None):
        raise InputError(path, f"item {split.item!r} is in two groups", "Give all of an item's texts the same group.")
    return texts


def _from_folder(folder: Path) -> list[Text]:
    texts = []
    for file in sorted(folder.iterdir()):
        if file.suffix.lower() == ".md" and not file.name.startswith("."):
            limits.check_size(file, limits.WHOLE_BYTES)
            with open_text(file, newline=None) as opened:
                texts.append(Text(file.stem, _body(opened.read())))
    return texts


def _from_table(path: Path) -> list[Text]:
    texts = []
    rows = read_rows(path, ("item", "text"), _OPTIONAL)
    # Spelt as a judgment table's would be, or `Mine` would be a group apart from `mine`, and left out of its sample.
    names = tidy(
        pl.DataFrame({name: pl.Series([row.get(name) for row in rows], dtype=pl.Categorical) for name in _NAMES})
    )
    for number, (row, named) in enumerate(zip(rows, names.iter_rows(named=True), strict=True), 1):
        row.update(named)
        item, body, writer = row.pop("item"), row.pop("text"), row.pop("writer", None)
        if item is None:
            raise InputError(f"{path}, text {number}", "has no item", "Give every text an item id.")
        versions: dict[str, Any] = {name: value and value.strip() for name, value in row.items()}
        texts.append(Text(item.strip(), _body(body or ""), (writer or ORIGINAL).strip(), **versions))
    return texts


def _body(text: str) -> str:
    """Indentation at the start is kept: in Markdown it makes a code block."""
    return text.replace("\r\n", "\n").lstrip("\n").rstrip()
