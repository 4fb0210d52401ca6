"""`plan`'s detectable effect beside what each example's run achieves, against its stand-in on a loopback server."""

import os
import runpy
import shutil
import tempfile
import threading
from pathlib import Path

import numpy as np

import otherhand
from benchmarks.common import ROOT, print_table
from otherhand.analysis.inference import Estimate
from otherhand.analysis.shifts import registered_bumps

EXAMPLES = ROOT / "examples"


def achieved(results):
    """For each registered outcome. A bump that was found states no detectable size, so it is worked out here."""
    if results.primary:
        return [results.primary.detectable]
    alpha = results.settings.alpha / sum(bump.method == "adjusted" and bump.se is not None for bump in results.bumps)
    return [
        bump.detectable or Estimate(0, bump.se, bump.items - 1).detectable(alpha) + np.ptp(bump.bounds or 0) / 2
        for bump in registered_bumps(results.bumps, results.settings)
    ]


def rows(example, directory):
    stand_in = runpy.run_path(str(example / "stand_in.py"))
    with runpy.run_path(str(EXAMPLES / "serve.py"))["server"](stand_in["reply"], 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ.update(ANTHROPIC_BASE_URL=f"http://127.0.0.1:{server.server_port}", ANTHROPIC_API_KEY="no-such-key")
        study = shutil.copytree(example, directory / example.name) / "study.toml"
        study.write_text(study.read_text("utf-8").replace(f":{stand_in['PORT']}", f":{server.server_port}"), "utf-8")
        plan = otherhand.plan(study.parent)
        results = otherhand.run(study.parent, yes=True)
        server.shutdown()
    outcomes = (
        [(o.dimension or "overall", o.effect) for o in plan.effects.outcomes]
        if plan.effects
        else [("D", plan.detectable)]
    )
    for (name, planned), found in zip(outcomes, achieved(results), strict=True):
        yield [
            example.name,
            name,
            f"{planned:.3f}",
            *([f"{found:.3f}", f"{planned / found:.2f}"] if found else ["none", ""]),
        ]


def main():
    examples = sorted(path.parent for path in EXAMPLES.glob("*/stand_in.py"))
    with tempfile.TemporaryDirectory() as directory:
        found = (row for example in examples for row in rows(example, Path(directory)))
        print_table(["Example", "Outcome", "Detectable by `plan`", "In the run", "Ratio"], found)


if __name__ == "__main__":
    main()
