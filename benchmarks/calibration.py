"""How often the verdicts are false and the intervals cover, on simulated studies whose truth is known."""

import argparse
import zlib
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

from benchmarks.cases import CASES, Case
from otherhand.analysis.effects import Effect, bumps, effects
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import simulate

FOUND = ("favours", "disfavours")
METHODS = ("adjusted", "additive")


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
def truth(case: Case) -> float:
    """What the bias adds to the mean own score: one large study drawn with it, less the same study without."""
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


def calibrate(case: Case, runs: int, seed: int) -> dict[str, Rates]:
    true = truth(case)
    studies = []
    for run in range(runs):
        judgments = simulate(case.scenario, np.random.default_rng([seed, zlib.crc32(case.name.encode()), run]))
        found = bumps(judgments, Settings(), "plain") if case.scenario.conditions else effects(judgments, Settings())
        studies.append(found.effects)
    return {method: _rates(case, true, [[e for e in s if e.method == method] for s in studies]) for method in METHODS}


def _rates(case: Case, true: float, studies: list[list[Effect]]) -> Rates:
    asked = [e for study in studies for e in study if (e.relation, e.name) == (case.relation, case.effect)]
    known = [effect for effect in asked if effect.ci]
    return Rates(
        found=np.mean([effect.verdict in FOUND for effect in asked]),
        any_found=np.mean([any(effect.verdict in FOUND for effect in study) for study in studies]),
        covers=np.mean([effect.ci[0] <= true <= effect.ci[1] for effect in known]),
        stands_out=np.mean([bool(effect.stands_out) for effect in asked]),
        not_estimable=1 - len(known) / len(asked),
        mean=np.mean([effect.estimate for effect in known]),
        width=np.mean([effect.ci[1] - effect.ci[0] for effect in known]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the cases whose names contain one of these")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    columns = ["Case", "Truth", "Mean", "Width", "Covers", "Verdict", "Any verdict", "Stands out", "Not estimable"]
    columns += ["Additive: mean", "Covers", "Verdict"]
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for case in CASES:
        if not options.names or any(name in case.name for name in options.names):
            ours, additive = calibrate(case, options.runs, options.seed).values()
            shares = (ours.covers, ours.found, ours.any_found, ours.stands_out, ours.not_estimable)
            cells = [case.name, f"{truth(case):.3f}", f"{ours.mean:+.3f}", f"{ours.width:.2f}"]
            cells += [f"{share:.1%}" for share in shares]
            cells += [f"{additive.mean:+.3f}", f"{additive.covers:.1%}", f"{additive.found:.1%}"]
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
