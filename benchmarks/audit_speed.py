"""`otherhand audit` on large tables beside its peers: whole processes, reading the same file."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

WRITE = """
import sys
from benchmarks import large_tables
getattr(large_tables, sys.argv[1])(int(sys.argv[2])).write_csv(sys.argv[3])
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
EVALICA = """
import json, sys
import evalica, pandas as pd
table = pd.read_csv(sys.argv[1], usecols=["model_a", "model_b", "winner"])
winners = table.winner.map({"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw})
print(evalica.bradley_terry(table.model_a, table.model_b, winners).scores.to_json())
"""
ARENA_RANK = """
import json, sys
import pandas as pd
from arena_rank.models.bradley_terry import BradleyTerry
from arena_rank.utils.data_utils import PairDataset
votes = PairDataset.from_pandas(pd.read_csv(sys.argv[1], usecols=["model_a", "model_b", "winner"]))
result = BradleyTerry(len(votes.competitors)).compute_ratings_and_cis(votes)
print(json.dumps(dict(zip(result["competitors"], result["ratings"].tolist()))))
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: dict


def same_effects(ours: dict, peer: dict) -> bool:
    estimates = {effect["name"]: effect["estimate"] for effect in ours["effects"]}
    return all(abs(estimates[family] - estimate) < 1e-6 for family, estimate in peer.items())


def same_leaders(ours: dict, peer: dict) -> bool:
    best = [standing["writer"] for standing in ours["rankings"][0]["standings"][:3]]
    return best == sorted(peer, key=peer.get, reverse=True)[:3]


@dataclass(frozen=True)
class Work:
    table: tuple[str, int]
    """A function of `benchmarks.large_tables`, and its number of rows."""
    peers: dict[str, str]
    """Their programs. Speed and memory are given relative to the first."""
    agree: Callable[[dict, dict], bool] = same_effects


WORK = {
    "1M ratings": Work(("ratings", 1_000_000), {"pyfixest, additive": PYFIXEST}),
    "10M ratings": Work(("ratings", 10_000_000), {"pyfixest, additive": PYFIXEST}),
    "2M votes": Work(("votes", 2_000_000), {"evalica, no intervals": EVALICA, "arena-rank": ARENA_RANK}, same_leaders),
    "500 by 500": Work(("crowd", 50_000), {}),
}


def measure(*command: object) -> Measured:
    started = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    cpu = usage.ru_utime + usage.ru_stime
    return Measured(time.perf_counter() - started, cpu, usage.ru_maxrss / 1024, json.loads(output))


def compare(work: Work, path: Path, python: str, repeats: int) -> dict[str, Measured]:
    """The quickest of several runs of each, taken in turns."""
    audit = (sys.executable, "-m", "otherhand", "audit", path, "--json")
    commands = {name: (python, "-c", program, path) for name, program in work.peers.items()}
    commands |= {"`audit --method additive`": (*audit, "--method", "additive"), "`audit`": audit}
    rounds = [{name: measure(*command) for name, command in commands.items()} for _ in range(repeats)]
    for name in work.peers:
        if not work.agree(rounds[0]["`audit --method additive`"].output, rounds[0][name].output):
            raise SystemExit(f"The audit and {name} disagree.")
    return {name: min((runs[name] for runs in rounds), key=lambda run: run.seconds) for name in commands}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--peers", default=sys.executable, help="a Python with pyfixest, evalica and arena-rank")
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    print("| Work | Command | Seconds | CPU seconds | Peak MB | Times as fast | Share of memory |\n" + "|---" * 7 + "|")
    for title in options.work:
        work = WORK[title]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "judgments.csv")
            # Written by another process, since a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, "-c", WRITE, *map(str, work.table), path], check=True)
            results = compare(work, path, options.peers, options.repeats)
        peer = next(iter(results.values()))
        for name, run in results.items():
            figures = f"{run.seconds:.1f} | {run.cpu_seconds:.1f} | {run.megabytes:.0f}"
            ratios = f"{peer.seconds / run.seconds:.1f} | {run.megabytes / peer.megabytes:.2f}" if work.peers else " | "
            print(f"| {title} | {name} | {figures} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
