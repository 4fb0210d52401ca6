"""Reading the fixtures, and logs written for one test."""

import json
from pathlib import Path

from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import ReadOptions

FIXTURES = Path(__file__).parent / "fixtures"


def read(*sources, **options):
    return read_judgments(sources, ReadOptions.of(**options))


def saved(folder, *records, name="log.jsonl"):
    (folder / name).write_text("\n".join(map(json.dumps, records)))
    return folder / name


def fixture(name):
    return json.loads((FIXTURES / name).read_text())


def scores(judgments, *columns):
    """Each score by the values in these columns, or in the one."""
    rows = judgments.rows.select(*columns, "score").rows()
    return {row[:-1] if len(columns) > 1 else row[0]: row[-1] for row in rows}


def means(judgments, column):
    return {name: rows["score"].mean() for (name,), rows in judgments.rows.group_by(column)}
