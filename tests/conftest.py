import os
from pathlib import Path

import pytest

# Test workers share the cores; numerical libraries slow down badly when each takes them all.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.fixture(scope="session")
def shared():
    """Public data that is kept beside the checkout, not in it."""
    data = Path(__file__).parents[2] / "shared" / "data"
    if not data.is_dir():
        pytest.skip("the public data in ../shared is not here")
    return data


@pytest.fixture(autouse=True)
def _no_real_credentials(monkeypatch):
    for variable in list(os.environ):
        if variable.startswith(("ANTHROPIC_", "OPENAI_", "GEMINI_", "GOOGLE_", "CLAUDE")):
            monkeypatch.delenv(variable)
