"""`otherhand audit` on large tables beside its peers: whole processes, reading the same file."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import ROOT, Measured, measure, print_table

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


def compare(work: Work, path: Path, python: str, repeats: int) -> dict[str, Measured]:
    """The quickest of several runs of each, taken in turns."""
    audit = (sys.executable, "-m", "otherhand", "audit", path, "--json")
    commands = {name: (python, "-c", program, path) for name, program in work.peers.items()}
    commands |= {"`audit --method additive`": (*audit, "--method", "additive"), "`audit`": audit}
    rounds = [{name: measure(*command) for name, command in commands.items()} for _ in range(repeats)]
    for name in work.peers:
        if not work.agree(*(json.loads(rounds[0][side].output) for side in ("`audit --method additive`", name))):
            raise SystemExit(f"The audit and {name} disagree.")
    return {name: min((runs[name] for runs in rounds), key=lambda run: run.seconds) for name in commands}


def rows(title: str, python: str, repeats: int) -> Iterator[list[str]]:
    work = WORK[title]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "judgments.csv")
        subprocess.run([sys.executable, "-c", WRITE, *map(str, work.table), path], check=True)
        results = compare(work, path, python, repeats)
    peer = next(iter(results.values()))
    for name, run in results.items():
        ratios = [f"{peer.seconds / run.seconds:.1f}", f"{run.megabytes / peer.megabytes:.2f}"]
        yield [title, name, *run.cells(), *(ratios if work.peers else ["", ""])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--peers", default=ROOT / ".venv/peers/bin/python", help="a Python that has the peers")
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    print_table(
        ["Work", "Command", "Seconds", "CPU seconds", "Peak MB", "Times as fast", "Share of memory"],
        (row for title in options.work for row in rows(title, options.peers, options.repeats)),
    )


if __name__ == "__main__":
    main()
