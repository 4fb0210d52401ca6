"""The time to read each tool's file at a usual size, 1,000 answers, and at ten times that.

The files repeat one record of the test fixtures, with a new question and an answer of 1,500 characters each time.
"""

import csv
import json
import re
import tempfile
import time
from pathlib import Path

from benchmarks.common import ROOT, print_table
from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import ReadOptions

FIXTURES = ROOT / "tests/readers/logs/fixtures"
USUAL = 1_000


def copies(records, count):
    """Records about topic 1, as if about each of `count` topics."""
    source = re.sub(r"(has these facts:)", r"\1" + " word" * 300, json.dumps(records))
    for n in range(count):
        renamed = re.sub(r'(?<=span_id": ")|(?<=span_parents": \[")', f"{n}-", source)
        yield from json.loads(re.sub(r'(topic |"n": |"id": )1\b', rf"\g<1>{n}", renamed))


def first_topic(records):
    return [record for record in records if re.search(r"topic 1\b", json.dumps(record))]


def document(*keys):
    def write(source, path, count):
        whole = inner = json.loads(source.read_text(encoding="utf-8"))
        for key in keys:
            inner = inner[key]
        inner[:] = copies(first_topic(inner)[:1], count)
        path.write_text(json.dumps(whole), encoding="utf-8")

    return write


def lines(source, path, count):
    records = [json.loads(line) for line in source.read_text(encoding="utf-8").splitlines()]
    records = first_topic([row for record in records for row in record.get("data", [record])])
    path.write_text("\n".join(map(json.dumps, copies(records, count))), encoding="utf-8")


def sheet(source, path, count):
    with source.open(encoding="utf-8", newline="") as file, path.open("w", encoding="utf-8", newline="") as out:
        header, *rows = csv.reader(file)
        csv.writer(out).writerows([header, *copies(first_topic(rows), count)])


TOOLS = {
    "Inspect": ("inspect/single.json", document("samples")),
    "promptfoo": ("promptfoo/types.json", document("results", "results")),
    "DeepEval": ("deepeval/mixed.json", document("testRunData", "testCases")),
    "Ragas": ("ragas/gpt-4o-mini.csv", sheet),
    "MLflow, traces": ("mlflow/traces.json", document()),
    "MLflow, result_df": ("mlflow/result.csv", sheet),
    "LangSmith": ("platforms/langsmith.csv", sheet),
    "Langfuse": ("platforms/langfuse.jsonl", lines),
    "Braintrust": ("platforms/braintrust.jsonl", lines),
}


def rows():
    for tool, (name, write) in TOOLS.items():
        chosen = "facts" if tool == "LangSmith" else None
        options = ReadOptions.of(judge="gpt-4o", writer="gpt-4o-mini", dimension_columns=chosen, allow_losses=True)
        read_judgments([FIXTURES / name], options)  # Imports and schemas are not timed.
        for count in (USUAL, 10 * USUAL):
            with tempfile.TemporaryDirectory() as folder:
                write(FIXTURES / name, path := Path(folder) / Path(name).name, count)
                started = time.process_time()
                judgments = read_judgments([path], options)
                seconds = time.process_time() - started
                assert len(judgments.names("item")) == count
                size = path.stat().st_size / 1e6
            yield [tool, f"{count:,}", f"{judgments.rows.height:,}", f"{size:.0f}", f"{seconds:.2f}"]


if __name__ == "__main__":
    print_table(["Tool", "Answers", "Judgments", "File, MB", "CPU seconds"], rows())
