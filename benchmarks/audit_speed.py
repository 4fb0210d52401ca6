"""`otherhand audit` on large tables beside pyfixest's additive fit: whole processes, reading the same file."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

WRITE = """
import sys
import numpy as np, polars as pl
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate
path, rows, form = sys.argv[1], int(sys.argv[2]), sys.argv[3]
judges = [Judge(f"model-{f}", f, 0.1 * n - 0.3, 0.6 + 0.07 * n, bias=0.3 * (n % 2)) for n, f in enumerate("ABCDEFGH")]
writers = [Writer(judge.name, judge.family, 0.7 - 0.2 * n) for n, judge in enumerate(judges)]
table = simulate(Scenario(tuple(judges), tuple(writers), rows // len(judges) ** 2, form), np.random.default_rng(0)).rows
families = (pl.col(c).cast(pl.String).str.tail(1).str.to_lowercase().alias(c + "_family") for c in ("judge", "writer"))
table.with_columns(*families, pl.col("score").cast(pl.Int8 if form == "classes" else pl.Float64)).write_csv(path)
"""

# Categorical columns and integer codes are the quickest and leanest way that we found to give pyfixest this model.
PYFIXEST = """
import json, sys
import pandas as pd, pyfixest as pf
names = ["item", "judge", "writer", "judge_family", "writer_family"]
table = pd.read_csv(sys.argv[1], dtype=dict.fromkeys(names, "category"))
data = pd.DataFrame({name: table[name].cat.codes.astype("int32") for name in names} | {"score": table.score * 1.0})
data["text"] = data.item * len(table.writer.cat.categories) + data.writer
families = list(table.judge_family.cat.categories)
for code, family in enumerate(families):
    data[family] = ((data.judge_family == code) & (data.writer_family == code)).astype("int8")
del table
model = f"score ~ {' + '.join(families)} | text + judge"
fit = pf.feols(model, data, vcov={"CRV1": "item"}, copy_data=False, store_data=False, lean=True)
print(json.dumps(fit.coef().to_dict()))
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: dict


def measure(*command: object) -> Measured:
    started = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    cpu = usage.ru_utime + usage.ru_stime
    return Measured(time.perf_counter() - started, cpu, usage.ru_maxrss / 1024, json.loads(output))


def compare(path: Path, repeats: int) -> dict[str, Measured]:
    """The quickest of several runs of each, taken in turns."""
    audit = (Path(sys.executable).with_name("otherhand"), "audit", path, "--json")
    commands = {
        "pyfixest, additive": (sys.executable, "-c", PYFIXEST, path),
        "`audit --method additive`": (*audit, "--method", "additive"),
        "`audit`": audit,
    }
    rounds = [{name: measure(*command) for name, command in commands.items()} for _ in range(repeats)]
    baseline, additive, _ = rounds[0].values()
    ours = {effect["name"]: effect["estimate"] for effect in additive.output["effects"]}
    if any(abs(ours[family] - estimate) > 1e-6 for family, estimate in baseline.output.items()):
        raise SystemExit("The two additive fits disagree.")
    return {name: min((runs[name] for runs in rounds), key=lambda run: run.seconds) for name in commands}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--form", choices=["classes", "continuous"], default="classes")
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    print("| Rows | Command | Seconds | CPU seconds | Peak MB | Times as fast | Share of memory |\n" + "|---" * 7 + "|")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "judgments.csv")
            # Written by another process, since a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, "-c", WRITE, path, str(rows), options.form], check=True)
            results = compare(path, options.repeats)
        baseline = next(iter(results.values()))
        for name, run in results.items():
            figures = f"{run.seconds:.1f} | {run.cpu_seconds:.1f} | {run.megabytes:.0f}"
            ratios = f"{baseline.seconds / run.seconds:.1f} | {run.megabytes / baseline.megabytes:.2f}"
            print(f"| {rows:,} | {name} | {figures} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
