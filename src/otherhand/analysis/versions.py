"""The version of each method, which registrations and `findings.json` record.

Raise a method's number in the release that changes its figures on the same rows. Stored results are then shown as made
by another version of it. Counts and exact tests may never change: `archive/agreement.py` lists them.
"""

import hashlib
from functools import cache
from pathlib import Path

VERSIONS = {"effects": 2, "ranking": 3, "shifts": 3, "swap": 2, "diagnostics": 2}
FIRST_VERSIONS = dict.fromkeys(("effects", "ranking", "shifts", "swap", "diagnostics"), 1)
"""Those of otherhand 0.1, which recorded none."""


@cache
def fingerprint() -> str:
    """Of the analysis's source, which tells apart two builds between releases."""
    paths = sorted(Path(__file__).parent.rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("\0".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()[:12]
