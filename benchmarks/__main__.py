"""Runs each benchmark in a process of its own, and prints its table. Most want a machine with nothing else to do."""

import subprocess
import sys

NAMES = (
    "audit_speed",
    "calls",
    "verbs",
    "rewrite_check",
    "faults",
    "swap_calls",
    "swap_calibration",
    "calibration",
    "ranking",
    "local_rewriting",
    "rewriting",
    "meaning",
)

failed = []
for name in NAMES:
    print(f"\n## python -m benchmarks.{name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
        failed.append(name)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
