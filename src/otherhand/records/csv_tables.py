"""The tables that we write: safe to open in a spreadsheet, and read back exactly."""

from pathlib import Path

import polars as pl

from otherhand.records.errors import InputError
from otherhand.records.files import replacing
from otherhand.records.judgments import Judgments, is_number
from otherhand.records.lineage import HUMAN, NO_FAMILY, ORIGINAL, Lineage
from otherhand.records.scale import Scale

WINNERS = {"a": 1.0, "b": 0.0, "tie": 0.5}
BELOW = " < "
"""Stands between the steps in the `scale` column."""

# A cell that already starts with apostrophes gains one more, so that taking one away always restores it.
_FORMULA = r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])"
# Controls drive a terminal, and bidirectional overrides reorder the cells around them. Tabs and line ends are kept.
_ACTIVE = [*range(9), 11, 12, *range(14, 32), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_SPELT = {chr(code): f"\\u{code:04x}" for code in _ACTIVE}
_BACKSLASH = "\\u005c"
_SPELL = _SPELT | {escape: _BACKSLASH + escape[1:] for escape in (*_SPELT.values(), _BACKSLASH)}
_UNSPELL = {escape: character for character, escape in _SPELT.items()} | {_BACKSLASH: "\\"}
_NUMBER = r"^-\d+(\.\d+)?$"


def write_csv(frame: pl.DataFrame, path: Path, *, bom: bool = False) -> None:
    """Replace `path` in one step. Excel reads UTF-8 only after a byte-order mark."""
    with replacing(path) as file:
        _safe(frame).sink_csv(file, include_bom=bom)


def csv_bytes(frame: pl.DataFrame) -> bytes:
    return _safe(frame).collect().write_csv().encode()


def _safe(frame: pl.DataFrame) -> pl.LazyFrame:
    """Text that a spreadsheet would run as a formula gains an apostrophe, and an active character is spelt out."""
    header = pl.DataFrame({"name": frame.columns}, {"name": pl.String}).select(_escaped(pl.col("name")))
    return frame.lazy().select(
        (_escaped(pl.nth(at).cast(pl.String)) if dtype in (pl.String, pl.Categorical) else pl.nth(at)).alias(name)
        for at, (name, dtype) in enumerate(zip(header.to_series(), frame.dtypes, strict=True))
    )


def _escaped(cell: pl.Expr) -> pl.Expr:
    cell = cell.str.replace_many(_SPELL)
    return pl.when(cell.str.contains(f"^{_FORMULA}") & ~cell.str.contains(_NUMBER)).then("'" + cell).otherwise(cell)


def unescaped(cell: pl.Expr) -> pl.Expr:
    """A cell as it was before `write_csv`."""
    cell = pl.when(cell.str.contains(f"^'{_FORMULA}")).then(cell.str.slice(1)).otherwise(cell)
    return cell.str.replace_many(_UNSPELL)


def judgment_table(judgments: Judgments) -> pl.DataFrame:
    """The public table, failures last. It names its own scale and families, so it can be audited with no options.

    Scores are written as the scale's labels unless some lie between its steps. Votes that are not all clear-cut
    gain `share_a`, the probability that `a` won.
    """
    table = judgments.rows.with_columns(error=pl.lit(None, pl.Categorical))
    table = pl.concat([table, judgments.failures], how="diagonal") if judgments.failures.height else table
    families = {
        name: family or (HUMAN if name in judgments.lineage.people else NO_FAMILY)
        for name, family in judgments.lineage.families.items()
        if name not in (HUMAN, ORIGINAL)
    }
    numbers = sorted(filter(is_number, table.columns), key=lambda name: name not in ("repeat", "look"))
    return table.select(
        pl.exclude("error", *numbers),
        *(_vote_columns(judgments) if judgments.kind == "votes" else _score_columns(judgments)),
        *(_whole(table[name]) for name in numbers if name != "score"),
        *(
            pl.col(role)
            .cast(pl.String)
            .replace_strict(families, default=None, return_dtype=pl.String)
            .alias(f"{role}_family")
            for role in ("judge", "writer", "writer_a", "writer_b")
            if role in table.columns
        ),
        "error",
    )


def _whole(numbers: pl.Series) -> pl.Series:
    return numbers.cast(pl.Int64) if (numbers == numbers.round()).all() else numbers


def _vote_columns(judgments: Judgments) -> list[pl.Expr]:
    score = pl.col("score")
    winner = (score - 0.5).sign().replace_strict({1.0: "a", -1.0: "b", 0.0: "tie"}, default=None).alias("winner")
    clear = judgments.rows["score"].is_in(list(WINNERS.values())).all()
    return [winner] if clear else [winner, score.alias("share_a")]


def _score_columns(judgments: Judgments) -> list[pl.Expr]:
    score, scale = pl.col("score"), judgments.scale
    if scale is None:
        return [score]
    if not judgments.rows["score"].is_in(scale.values).all():
        return [score, pl.lit(BELOW.join(Scale.of(scale.values).labels)).alias("scale")]
    return [
        score.replace_strict(scale.values, scale.labels, default=None),
        pl.lit(BELOW.join(scale.labels)).alias("scale"),
    ]


def read_judgment_table(path: object, content: bytes, lineage: Lineage, scale: Scale | None) -> Judgments:
    """The inverse of writing a `judgment_table`. Unlike `audit`'s reader, it tidies nothing and drops nothing."""
    try:
        table = pl.read_csv(content, infer_schema=False).select(unescaped(pl.all()).name.keep())
        if "winner" in table.columns:
            score = pl.col("share_a") if "share_a" in table.columns else pl.col("winner").replace_strict(WINNERS)
        elif scale and (table["scale"] == BELOW.join(scale.labels)).all():
            score = pl.col("score").replace_strict(scale.labels, scale.values)
        else:
            score = pl.col("score")
        table = table.with_columns(score=score.cast(pl.Float64))
        table = table.select(pl.exclude("winner", "share_a", "scale", "^.*_family$"))
        rows = table.filter(pl.col("error").is_null()).drop("error")
        failures = table.filter(pl.col("error").is_not_null()).drop("score")
        if not rows["score"].is_finite().fill_null(False).all():
            raise InputError(path, "has a row with neither a score nor an error", "Restore the file as it was written.")
        return Judgments(rows, lineage, scale, failures, dict(failures["error"].value_counts().sort("error").rows()))
    except pl.exceptions.PolarsError as error:
        problem = f"is not a judgment table as otherhand writes it ({str(error).splitlines()[0]})"
        raise InputError(path, problem, "Restore the file as it was written.") from error
