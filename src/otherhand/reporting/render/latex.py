"""A table for a paper, in LaTeX with the array, booktabs, graphicx and longtable packages."""

from otherhand.reporting.document import Cell, Strong, Table, spans
from otherhand.reporting.numbers import Number
from otherhand.reporting.render.text import cell_text, numeric_columns, one_line

_MOST_LINES_IN_A_FLOAT = 36
_LINE, _GAP, _WRAPPED, _SENTENCES = 72, 3, 12, 30
"""In characters: a line of type, the gap between columns, and a wrapped column of short phrases or of sentences."""
_PADDING = r"\setlength{\tabcolsep}{4pt}"
_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*`"}  # they would belong to the line break before, or form a ligature
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", '"': "''"}
    | {"\xa0": "~", "“": "``", "”": "''"}
    | {mark: f"${mark}$" for mark in "<>|"}
    | {"−": "$-$", "∞": r"$\infty$", "α": r"$\alpha$", "≤": r"$\le$", "≥": r"$\ge$", "→": r"$\to$"}
    | {"‡": r"\ddag{}"}
)


def table(table: Table, label: str) -> str:
    """A float, or for many rows a table that breaks across pages. `label` is of letters, digits and hyphens."""
    caption = rf"\caption{{{escaped(table.title)}}}\label{{tab:{label}}}"
    columns = _columns(table)
    head = [r"\toprule", _row([escaped(name) for name in table.header]), r"\midrule"]
    body = [*(_row([_cell(cell) for cell in row]) for row in table.rows), r"\bottomrule"]
    words = escaped("".join(spans(table.note)))
    note = [rf"\par\smallskip\noindent\parbox{{\linewidth}}{{\footnotesize {words}}}"] * bool(words)
    size, lines_a_row = (r"\scriptsize", 2) if "p{" in columns else (r"\footnotesize", 1)
    if len(table.rows) * lines_a_row > _MOST_LINES_IN_A_FLOAT:
        begin = [rf"\begingroup{size}", _PADDING, rf"\begin{{longtable}}{{{columns}}}", caption + r" \\"]
        lines = [*begin, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}", *note, r"\endgroup"]
    else:
        shrink = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        begin = [r"\begin{table}", r"\centering", caption, _PADDING, shrink, rf"\begin{{tabular}}{{{columns}}}"]
        lines = [*begin, *head, *body, r"\end{tabular}}", *note, r"\end{table}"]
    return "\n".join([r"% Needs \usepackage{array,booktabs,graphicx,longtable}", *lines]) + "\n"


def _columns(table: Table) -> str:
    """Where a line is too short, headings and phrases wrap, and intervals go under their estimates."""
    columns = [[name, *(row[index] for row in table.rows)] for index, name in enumerate(table.header)]
    is_wide = sum(max(len(cell_text(cell)) for cell in column) + _GAP for column in columns) > _LINE
    kinds = []
    for (name, *cells), is_numeric in zip(columns, numeric_columns(table), strict=True):
        longest = max((len(cell_text(cell)) for cell in cells), default=0)
        words = (word for cell in (name, *cells) for word in _unbroken(cell).split(" "))
        phrases = 0 if is_numeric else min(longest, _WRAPPED if longest <= 40 else _SENTENCES)
        width, side = max(phrases, *map(len, words)), "left" if is_numeric else "right"
        wraps = is_wide and width < max(longest, len(cell_text(name)))
        kinds.append(rf">{{\ragged{side}\arraybackslash}}p{{{width / 2 + 0.9:.1f}em}}" if wraps else "lr"[is_numeric])
    return "".join(kinds)


def _unbroken(cell: Cell) -> str:
    """An interval is never split between lines."""
    return cell_text(cell).replace(" to ", "\xa0to\xa0") if isinstance(cell, Number) else cell_text(cell)


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    text = escaped(_unbroken(cell))
    return rf"\textbf{{{text}}}" if isinstance(cell, Strong) else text


def escaped(text: str) -> str:
    return one_line(text).translate(_ESCAPES).replace("--", "-{}-")
