"""Runs each benchmark in a process of its own, and prints its table. Most want a machine with nothing else to do."""

import subprocess
import sys
from pathlib import Path

scripts = [path for path in sorted(Path(__file__).parent.glob("[a-z]*.py")) if "__main__" in path.read_text("utf-8")]
failed = []
for name in (path.stem for path in scripts):
    print(f"\n## python -m benchmarks.{name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
        failed.append(name)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
