"""A table for a paper, in LaTeX with the booktabs, graphicx and longtable packages."""

from otherhand.reporting.document import Cell, Strong, Table, spans
from otherhand.reporting.render.text import cell_text, is_long, numeric_columns, one_line

_MOST_ROWS_IN_A_FLOAT = 40
_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*`"}  # they would belong to the line break before, or form a ligature
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", '"': "''"}
    | {mark: f"${mark}$" for mark in "<>|"}
    | {"−": "$-$", "∞": r"$\infty$", "α": r"$\alpha$", "≤": r"$\le$", "≥": r"$\ge$", "→": r"$\to$"}
)


def table(table: Table) -> str:
    """A float that shrinks to the line's width, or for many rows a table that breaks across pages."""
    columns = "".join(
        "r" if numeric else r"p{0.4\linewidth}" if any(is_long(row[index]) for row in table.rows) else "l"
        for index, numeric in enumerate(numeric_columns(table))
    )
    caption = rf"\caption{{{_escaped(' '.join([table.title.rstrip('.') + '.', ''.join(spans(table.note))]).strip())}}}"
    head = [r"\toprule", _row([_escaped(name) for name in table.header]), r"\midrule"]
    body = [*(_row([_cell(cell) for cell in row]) for row in table.rows), r"\bottomrule"]
    if len(table.rows) > _MOST_ROWS_IN_A_FLOAT:
        begin = [r"\begingroup\footnotesize", rf"\begin{{longtable}}{{{columns}}}", caption + r" \\"]
        lines = [*begin, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}", r"\endgroup"]
    else:
        shrink = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        begin = [r"\begin{table}", r"\centering", caption, shrink, rf"\begin{{tabular}}{{{columns}}}"]
        lines = [*begin, *head, *body, r"\end{tabular}}", r"\end{table}"]
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx,longtable}", *lines]) + "\n"


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    text = _escaped(cell_text(cell))
    return rf"\textbf{{{text}}}" if isinstance(cell, Strong) else text


def _escaped(text: str) -> str:
    return one_line(text).translate(_ESCAPES).replace("--", "-{}-")
