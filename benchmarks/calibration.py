"""How often the verdicts are false and the intervals cover, on simulated studies whose truth is known."""

import argparse
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

from benchmarks import cases, worlds
from benchmarks.cases import Case
from benchmarks.common import print_table
from benchmarks.worlds import World, carried, effect_in_one_group
from otherhand.analysis.effects import Effect, bumps, effects
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import simulate

METHODS = ("adjusted", "additive")
UNBIASED = ("Mean", "Width", "Covers", "Verdict", "Any verdict", "No estimate", "Additive: mean", "Additive: verdict")
TABLES = {
    "Departure from the model": (worlds.DEPARTURES, UNBIASED),
    "Unrecorded cause": (worlds.UNSEEN + cases.UNSEEN, ("Mean", "Verdict", "Stands out")),
    "Use of the scale": (cases.SCALE_USE, UNBIASED),
    "Bias": (
        cases.BIASED + worlds.BIASED,
        ("Truth", "Mean", "Width", "Covers", "Verdict", "Additive: mean", "Additive: covers", "Additive: verdict"),
    ),
    "Tastes": (cases.TASTES, ("Verdict", "Stands out")),
}
"""By the title of its first column, each table's cases and its other columns."""


@dataclass(frozen=True)
class Rates:
    """Shares of the runs, for the effect in question unless said otherwise."""

    found: float
    """Its verdict is `favours` or `disfavours`."""
    any_found: float
    """So is the verdict of any effect listed."""
    covers: float
    """Of the runs in which it was estimable."""
    stands_out: float
    not_estimable: float
    mean: float
    width: float


@cache
def truth(case: Case | World) -> float:
    """What the bias adds to the mean own score: one large study drawn with it, less the same study without."""
    if isinstance(case, World):
        return case.truth
    scenario = replace(case.scenario, items=20_000)
    if scenario == scenario.unbiased():
        return 0
    biased, fair = (simulate(s, np.random.default_rng(0)) for s in (scenario, scenario.unbiased()))
    rows = biased.rows.with_columns(gain=pl.col("score") - fair.rows["score"])
    judge, writer = (pl.col(c).cast(pl.String) for c in ("judge", "writer" if biased.kind == "ratings" else "writer_a"))
    family = judge.replace_strict(biased.lineage.families)
    own = judge == writer if case.relation == "self" else family == writer.replace_strict(biased.lineage.families)
    rows = rows.filter(own, (family == case.effect) | (judge == case.effect) | (case.effect == "all"))
    return (rows.filter(condition="prompted") if scenario.conditions else rows)["gain"].mean()


def calibrate(case: Case | World, runs: int, seed: int) -> dict[str, Rates]:
    studies = []
    for rng in _streams(case.name, runs, seed):
        judgments = case.draw(rng) if isinstance(case, World) else simulate(case.scenario, rng)
        framed = "condition" in judgments.rows.columns
        studies.append((bumps(judgments, Settings(), "plain") if framed else effects(judgments, Settings())).effects)
    return {method: _rates(case, [[e for e in s if e.method == method] for s in studies]) for method in METHODS}


def carrying(share: float, runs: int, seed: int) -> Counter:
    """What is said of a trait that carries this share of an effect."""
    settings = Settings(methods=("adjusted",))
    found = (effects(carried(rng, share), settings, in_detail=True) for rng in _streams("trait", runs, seed))
    return Counter(row.carries for study in found for row in study.explained if row.name == "a")


def groups_differ(bias: float, runs: int, seed: int) -> int:
    """The runs in which some effect is said to differ between two groups, where one differs by `bias`."""
    settings = Settings(methods=("adjusted",))
    found = (effects(effect_in_one_group(rng, bias), settings, in_detail=True) for rng in _streams("group", runs, seed))
    return sum(any(test.differs for test in study.group_tests) for study in found)


def _streams(name: str, runs: int, seed: int) -> Iterator[np.random.Generator]:
    return (np.random.default_rng([seed, zlib.crc32(name.encode()), run]) for run in range(runs))


def _rates(case: Case | World, studies: list[list[Effect]]) -> Rates:
    true = truth(case)
    asked = [e for study in studies for e in study if (e.relation, e.name) == (case.relation, case.effect)]
    known = [effect for effect in asked if effect.ci]
    return Rates(
        found=np.mean([effect.found for effect in asked]),
        any_found=np.mean([any(effect.found for effect in study) for study in studies]),
        covers=np.mean([effect.ci[0] <= true <= effect.ci[1] for effect in known] or np.nan),
        stands_out=np.mean([bool(effect.stands_out) for effect in asked]),
        not_estimable=1 - len(known) / len(asked),
        mean=np.mean([effect.estimate for effect in known] or np.nan),
        width=np.mean([effect.ci[1] - effect.ci[0] for effect in known] or np.nan),
    )


def row(case: Case | World, columns: tuple[str, ...], runs: int, seed: int) -> list[str]:
    ours, additive = calibrate(case, runs, seed).values()
    cells = {
        "Truth": f"{truth(case):.3f}",
        "Mean": f"{ours.mean:+.3f}",
        "Width": f"{ours.width:.2f}",
        "Covers": f"{ours.covers:.1%}",
        "Verdict": f"{ours.found:.1%}",
        "Any verdict": f"{ours.any_found:.1%}",
        "Stands out": f"{ours.stands_out:.1%}",
        "No estimate": f"{ours.not_estimable:.1%}",
        "Additive: mean": f"{additive.mean:+.3f}",
        "Additive: covers": f"{additive.covers:.1%}",
        "Additive: verdict": f"{additive.found:.1%}",
    }
    return [case.name, *("none" if "nan" in cells[name] else cells[name].replace("-", "−") for name in columns)]


def breakdown_rows(runs: int, seed: int) -> Iterator[list[str]]:
    for share in (1, 0.5, 0):
        said = ", ".join(f"`{word}` in {n}" for word, n in carrying(share, runs, seed).most_common())
        yield [f"A trait carries {share:.0%} of an effect of 0.6", said]
    for bias in (0, 0.8):
        yield [f"Two groups' effects are {bias} apart", f"Some effect differs in {groups_differ(bias, runs, seed)}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="", help="run only the cases whose names contain this")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2027)
    part, runs, seed = vars(parser.parse_args()).values()
    for title, (listed, columns) in TABLES.items():
        if chosen := [case for case in listed if part in case.name]:
            print_table([title, *columns], (row(case, columns, runs, seed) for case in chosen))
    if part in "Traits and groups":
        print_table(["Traits and groups", f"Reported, of {runs // 4} studies"], breakdown_rows(runs // 4, seed))


if __name__ == "__main__":
    main()
