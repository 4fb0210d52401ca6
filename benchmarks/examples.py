"""Each example's run against its stand-in, on a loopback server: what it finds, and what `plan` said it could."""

import os
import runpy
import shutil
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np

import otherhand
from benchmarks.common import ROOT, print_table
from otherhand.analysis.inference import Estimate
from otherhand.analysis.shifts import registered_bumps

EXAMPLES = ROOT / "examples"
METHODS = ("adjusted", "additive")


def achieved(results):
    """For each registered outcome. A bump that was found states no detectable size, so it is worked out here."""
    if results.primary:
        return [results.primary.detectable]
    alpha = results.settings.alpha / sum(bump.method == "adjusted" and bump.se is not None for bump in results.bumps)
    return [
        bump.detectable or Estimate(0, bump.se, bump.items - 1).detectable(alpha) + np.ptp(bump.bounds or 0) / 2
        for bump in registered_bumps(results.bumps, results.settings)
    ]


def plan_and_run(example, directory):
    stand_in = runpy.run_path(str(example / "stand_in.py"))
    with runpy.run_path(str(EXAMPLES / "serve.py"))["server"](stand_in["reply"], 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ.update(ANTHROPIC_BASE_URL=f"http://127.0.0.1:{server.server_port}", ANTHROPIC_API_KEY="no-such-key")
        study = shutil.copytree(example, directory / example.name) / "study.toml"
        study.write_text(study.read_text("utf-8").replace(f":{stand_in['PORT']}", f":{server.server_port}"), "utf-8")
        plan = otherhand.plan(study.parent)
        results = otherhand.run(study.parent, yes=True)
        server.shutdown()
    return plan, results


def forecasts(example, plan, results):
    outcomes = (
        [(o.dimension or "overall", o.effect) for o in plan.effects.outcomes]
        if plan.effects
        else [("D", plan.detectable)]
    )
    for (name, planned), found in zip(outcomes, achieved(results), strict=True):
        yield [
            example,
            name,
            f"{planned:.3f}",
            *([f"{found:.3f}", f"{planned / found:.2f}"] if found else ["none", ""]),
        ]


def findings(results):
    by_method = (registered_bumps(results.bumps, replace(results.settings, methods=(method,))) for method in METHODS)
    for pair in zip(*by_method, strict=True):
        cells = (f"{bump.estimate:+.2f} ({bump.ci[0]:+.2f} to {bump.ci[1]:+.2f})".replace("-", "−") for bump in pair)
        yield [pair[0].dimension or "overall", *cells]


def main():
    examples = sorted(path.parent for path in EXAMPLES.glob("*/stand_in.py"))
    with tempfile.TemporaryDirectory() as directory:
        runs = {example.name: plan_and_run(example, Path(directory)) for example in examples}
    rows = (row for name, run in runs.items() for row in forecasts(name, *run))
    print_table(["Example", "Outcome", "Detectable by `plan`", "In the run", "Ratio"], rows)
    for name, (_, results) in runs.items():
        if results.bumps:
            print_table([f"Outcome in {name}", "Adjusted model (95% interval)", "Additive model"], findings(results))


if __name__ == "__main__":
    main()
