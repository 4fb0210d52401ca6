"""What the benchmarks share: the public data, timing a whole process, and printing a table."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
"""Public data sets, which docs/benchmarks.md lists."""


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: bytes

    def cells(self) -> list[str]:
        return [f"{self.seconds:.1f}", f"{self.cpu_seconds:.1f}", f"{self.megabytes:,.0f}"]


def measure(*command: object) -> Measured:
    """A child's peak memory starts from its parent's, so make large inputs in another process."""
    started = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {process.args}")
    megabytes = usage.ru_maxrss / 1024 ** (2 if sys.platform == "darwin" else 1)
    return Measured(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes, output)


def print_table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Markdown, a row at a time. The docs have exactly one table with this header, which the runner rewrites."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print(flush=True)
