"""Runs each benchmark in a process of its own, and prints its table. Most want a machine with nothing else to do."""

import subprocess
import sys
from pathlib import Path

PEERS = ".venv/peers/bin/python"
BY_HAND = {"real_servers"}
"""It needs programs that pip cannot install."""

scripts = [path for path in sorted(Path(__file__).parent.glob("[a-z]*.py")) if "__main__" in path.read_text("utf-8")]
failed = []
for name in (path.stem for path in scripts if path.stem not in BY_HAND):
    print(f"\n## python -m benchmarks.{name}\n", flush=True)
    command = [PEERS if name == "bradley_terry" else sys.executable, "-m", f"benchmarks.{name}"]
    if subprocess.run(command + ["--peers", PEERS] * (name == "audit_speed"), check=False).returncode:
        failed.append(name)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
