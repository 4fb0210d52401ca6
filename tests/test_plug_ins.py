"""An outside package is installed, and its reader and its provider are used from the command line."""

import json
import os
import subprocess
import sys
import zipfile

import polars as pl

from tests.studies import otherhand

PACKAGE = """
import re

from otherhand import Graded, Reader
from otherhand.providers import Ending, Provider, Raw, Reply

READER = Reader(
    name="Tiny",
    recognises=lambda first: "stars" in first,
    read=lambda records: (Graded(item=r["q"], writer=r["by"], judge=r["seen_by"], score=r["stars"]) for r in records),
)


class Counter:
    def __init__(self, model, access):
        pass

    async def send(self, request):
        stars = re.search(r"worth (\\d) stars", request.prompt)
        return Raw(stars[1] if stars else "3")

    async def close(self):
        pass


PROVIDER = Provider(connect=Counter, read=lambda model, request, body: Reply(Ending.COMPLETE, body))
"""

WHEEL = {
    "tiny.py": PACKAGE,
    "tiny-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n",
    "tiny-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tiny-1.dist-info/entry_points.txt": (
        "[otherhand.readers]\ntiny = tiny:READER\n[otherhand.providers]\ntiny = tiny:PROVIDER\n"
    ),
    "tiny-1.dist-info/RECORD": "",
}

STUDY = """
title = "Stars"
seed = 1
[models.counter]
id = "tiny/counter"
family = "tiny"
price = [0, 0]
[texts]
file = "texts.jsonl"
[judge]
judges = ["counter"]
rubric = "rubric.md"
scale = [1, 2, 3, 4, 5]
"""


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_an_outside_package_adds_a_reader_and_a_provider(tmp_path):
    with zipfile.ZipFile(wheel := tmp_path / "tiny-1-py3-none-any.whl", "w") as archive:
        for name, text in WHEEL.items():
            archive.writestr(name, text)
    install = [
        "install",
        "--no-index",
        "--no-deps",
        "--disable-pip-version-check",
        "--target",
        tmp_path / "site",
        wheel,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    installed = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), *sys.path])}

    grades = ({"q": str(n), "by": "gpt-4o", "seen_by": "grok-4", "stars": 1 + n % 5} for n in range(10))
    (log := tmp_path / "grades.jsonl").write_text(lines(grades))
    assert otherhand("audit", log).returncode == 2
    audited = json.loads(otherhand("audit", log, "--json", env=installed).stdout)
    assert (audited["rows"]["used"], audited["families"]) == (10, {"gpt-4o": "openai", "grok-4": "xai"})

    (study := tmp_path / "study").mkdir()
    (study / "study.toml").write_text(STUDY)
    (study / "rubric.md").write_text("How good is it?")
    (study / "texts.jsonl").write_text(lines({"item": f"i{n}", "text": f"It is worth {n} stars."} for n in (2, 5)))
    done = otherhand("run", study, "--yes", env=installed)
    assert done.returncode == 0, done.stderr
    assert dict(pl.read_csv(study / "judgments.csv").select("item", "score").rows()) == {"i2": 2, "i5": 5}
