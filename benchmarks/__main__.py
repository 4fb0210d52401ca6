"""Runs the benchmarks, each in a process of its own, and writes their tables into the docs."""

import argparse
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from benchmarks.common import DATA, ROOT

UNTIMED = (
    *("rewriting", "calibration", "swap_calibration", "placebo", "ranking", "swap_calls", "comparison", "remedies"),
    *("meaning", "refusals", "rotation", "examples", "bradley_terry"),
)
"""These run side by side, on a core each, the slowest first."""
TIMED = ("audit_speed", "verbs", "logs", "table_shapes", "rewrite_check", "stored_study", "calls", "faults")
TIMED += ("local_rewriting",)
"""These run one at a time, and want a machine with nothing else to do."""
PEERS = ROOT / ".venv/peers/bin/python"
ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
TABLE = re.compile(r"^(\|.*\n)(?:\|.*\n)+", re.MULTILINE)


def run(name: str) -> tuple[str, subprocess.CompletedProcess[str], float]:
    command = [PEERS if name == "bradley_terry" else sys.executable, "-m", f"benchmarks.{name}"]
    environment, started = os.environ | (ONE_CORE if name in UNTIMED else {}), time.perf_counter()
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    return name, done, time.perf_counter() - started


def write_tables(output: str, pages: list[Path]) -> list[str]:
    """Put each table in place of the one with the same header. Returns the headers that are not there exactly once."""
    homeless = []
    for new in TABLE.finditer(output):
        texts = {page: page.read_text("utf-8") for page in pages}
        places = [(page, old) for page, text in texts.items() for old in TABLE.finditer(text) if old[1] == new[1]]
        if len(places) == 1:
            [(page, old)] = places
            page.write_text(old.string[: old.start()] + new[0] + old.string[old.end() :], "utf-8")
        else:
            homeless.append(new[1])
    return homeless


def publish(name: str, done: subprocess.CompletedProcess[str], seconds: float) -> bool:
    print(f"## {name}, {seconds:.0f} s\n\n{done.stdout}", flush=True)
    if done.returncode:
        return False
    homeless = write_tables(done.stdout, [*ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/README.md")])
    for header in homeless:
        print(f"Exactly one table in the docs must begin: {header}", flush=True)
    return not homeless


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=UNTIMED + TIMED, help=f"any of {', '.join(UNTIMED + TIMED)}")
    names = parser.parse_args().names
    if not DATA.is_dir():
        sys.exit(f"The public data is not in {DATA}. docs/benchmarks.md says what to put there.")
    failed = []
    for group, cores in (
        ([n for n in names if n in UNTIMED], os.cpu_count()),
        ([n for n in names if n not in UNTIMED], 1),
    ):
        with ThreadPoolExecutor(cores) as pool:
            results = (job.result() for job in as_completed([pool.submit(run, name) for name in group]))
            failed += [result[0] for result in results if not publish(*result)]
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
