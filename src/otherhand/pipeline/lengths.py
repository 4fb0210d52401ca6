"""Lengths that the analysis can use and a bundle can show. An exact length would identify a private text."""

import polars as pl

LENGTHS = ("length", "length_a", "length_b")


def has_versions(table: pl.DataFrame) -> bool:
    """Whether most items have texts by several writers, whose lengths can be set against each other."""
    if "writer" not in table.columns:
        return "writer_a" in table.columns
    several = table.group_by("item").agg(pl.col("writer").n_unique() > 1)["writer"]
    return 2 * several.sum() > len(several)


def relative_lengths(table: pl.DataFrame) -> pl.DataFrame:
    """Each length as a whole percentage of the item's longest. A second application changes nothing.

    A table whose items have one writer each is returned as it is: there, only absolute lengths say anything.
    """
    columns = [name for name in LENGTHS if name in table.columns]
    if not columns or not has_versions(table):
        return table
    longest = pl.max_horizontal(columns).max().over("item")
    return table.with_columns((pl.col(name) * 100 / longest).round().clip(1) for name in columns)
