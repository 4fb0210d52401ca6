"""Results to render, from seeded simulations."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from benchmarks.cases import study
from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import simulate
from otherhand.records.lineage import Lineage
from otherhand.reporting.render.terminal import as_text
from otherhand.reporting.results import Results


@cache
def judgments():
    """Four judges who are also the writers; a1 writes best, and its judge adds 0.8 for its own texts."""
    return simulate(study(first={"bias": 0.8}, items=60), np.random.default_rng(1))


@cache
def audit():
    return Results(analyse(judgments(), Settings()), sources=("data/scores.csv",))


def renamed(names):
    """The same audit with other names for the four models, their families and the one dimension."""
    new = dict(zip(judgments().judges, names, strict=True))
    rows = judgments().rows.with_columns(
        pl.col("judge", "writer").cast(pl.String).replace(new), dimension=pl.lit(names[0])
    )
    table = replace(judgments(), rows=rows, lineage=Lineage({name: name for name in names}))
    return Results(analyse(table, Settings()), sources=(names[1],))


def said(results):
    """The first screen as one line."""
    return " ".join(as_text(results.screen(), width=110).split())
