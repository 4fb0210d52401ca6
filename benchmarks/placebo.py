"""How often an effect stands out in real ratings from which every own-family judgment has been removed.

Each family of judges is then told that an unrelated family's writers are its own. Judges do like some unrelated
writers more than others, so `favours` may be true there, but `stands_out` is false.
"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import DATA, print_table
from otherhand.analysis.effects import effects
from otherhand.analysis.settings import Settings
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage, resolve

WRITERS = pl.col("^writer(_[ab])?$")
PEER_RANK = {"gpt4": "openai", "gpt35": "openai", "claude": "anthropic", "bard": "google", "vicuna-13b": "meta"}


def read(data: Path, name: str) -> Judgments:
    """One of the public tables that docs/benchmarks.md lists."""
    if name == "peer-rank":
        score = pl.col("winner").replace_strict({"a": 1.0, "b": 0.0, "tie": 0.5})
        votes = pl.read_csv(data / name / "pairwise.csv").filter(pl.col("judge") != "human")
        rows = votes.select("judge", item="question_id", writer_a="model_a", writer_b="model_b", score=score)
        return Judgments(rows, Lineage(PEER_RANK))
    rows = pl.read_csv(data / name / ("usable.csv" if name == "multivac" else "judgments.csv"))
    if name == "code-feedback":
        return Judgments(rows, resolve({model: model for model in (*rows["judge"], *rows["writer"])}, {}))
    families = dict(rows.select("judge", "judge_family").rows() + rows.select("writer", "writer_family").rows())
    return Judgments(rows.drop("judge_family", "writer_family"), Lineage(families))


def placebos(real: Judgments, runs: int, planted: float = 0) -> Iterator[Judgments]:
    """Different relabellings, or all if there are no more than `runs`. `planted` is added to the new own cells."""
    family = real.lineage.families
    judging, writing = (sorted({family[name] for name in names}) for names in (real.judges, real.writers))
    judges_family = pl.col("judge").cast(pl.String).replace_strict(family)
    rows = real.rows.filter(pl.all_horizontal(WRITERS.cast(pl.String).replace_strict(family) != judges_family))
    rows = rows.with_columns(WRITERS.cast(pl.String) + " as writer")
    for adopters in _relabellings(judging, writing, runs):
        families = {judge: family[judge] for judge in real.judges}
        families |= {f"{w} as writer": adopters.get(family[w], f"{family[w]} alone") for w in real.writers}
        own = pl.any_horizontal(WRITERS.replace_strict(families) == judges_family)
        yield replace(real, rows=rows.with_columns(pl.col("score") + planted * own), lineage=Lineage(families))


def _relabellings(judging: list[str], writing: list[str], runs: int) -> list[dict[str, str]]:
    """Each pairs families of writers with unrelated families of judges, as many as there are of the fewer."""
    fewer, more = sorted((judging, writing), key=len)
    rng = np.random.default_rng(0)
    if math.perm(len(more), len(fewer)) <= 10_000:
        orders = rng.permutation(list(permutations(more, len(fewer)))).tolist()
    else:
        orders = [rng.permutation(more)[: len(fewer)].tolist() for _ in range(10 * runs)]
    unrelated = [order for order in orders if all(a != b for a, b in zip(fewer, order, strict=True))][:runs]
    return [dict(zip(*((order, fewer) if fewer is judging else (fewer, order)), strict=True)) for order in unrelated]


def rates(real: Judgments, runs: int, planted: float = 0) -> tuple[int, float, float, float]:
    """The runs; and the shares in which some effect has a verdict, can be tested against taste, and stands out."""
    found = []
    for placebo in placebos(real, runs, planted):
        each = effects(placebo, Settings(methods=("adjusted",))).effects
        found.append(
            [any(e.found for e in each), any(e.p_taste is not None for e in each), any(e.stands_out for e in each)]
        )
    return len(found), *np.mean(found, axis=0)


def row(name: str, planted: float, runs: int) -> list[object]:
    runs, *shares = rates(read(DATA, name), runs, planted)
    return [f"{name}, with +{planted} added for every family" if planted else name, runs, *(f"{s:.0%}" for s in shares)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["multivac", "code-feedback", "shaberi", "peer-rank"])
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    trials = [(name, 0) for name in options.tables] + [("multivac", 0.3)] * ("multivac" in options.tables)
    header = ["Table", "Runs", "Some verdict", "Can be tested", "Something stands out"]
    print_table(header, (row(name, planted, options.runs) for name, planted in trials))


if __name__ == "__main__":
    main()
