"""How long the remaining verbs take as commands and as Python calls, on a typical job and a tenfold one."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import otherhand
from benchmarks.common import DATA, ROOT, print_table
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate
from otherhand.records.csv_tables import judgment_table, write_csv
from tests import studies
from tests.servers import serve

FIXTURES = ROOT / "tests/readers/logs/fixtures"


@dataclass(frozen=True)
class Job:
    name: str
    arguments: tuple[object, ...]
    call: Callable[[], object]
    writes: Path | None = None


def study_jobs(folder: Path, times: int) -> Iterator[Job]:
    study, bundle = folder / "study", folder / "bundle"
    with serve(studies.Models(own_bonus=0.3)) as server:
        studies.write_swap(study, server.url, 150 * times, judges=("ann", "bob", "cyd"))
        rows = [json.loads(line) for line in (study / "texts.jsonl").read_text().splitlines()]
        padding = " and then leave the lid ajar so that the leaves can dry" * 15
        (study / "texts.jsonl").write_text("\n".join(json.dumps(row | {"text": row["text"] + padding}) for row in rows))
        yield Job("`plan`, a swap of 150 items", ("plan", study), lambda: otherhand.plan(study))
        otherhand.run(study)
    yield Job("`run`, with every reply in the journal", ("run", study), lambda: otherhand.run(study))
    yield Job("`report`", ("report", study), lambda: otherhand.report(study))
    yield Job("`publish`", ("publish", study, bundle), lambda: otherhand.publish(study, bundle), writes=bundle)
    yield Job("`verify`, the bundle", ("verify", bundle), lambda: otherhand.verify(bundle))
    yield Job("`verify`, the folder", ("verify", study), lambda: otherhand.verify(study))


def other_jobs(folder: Path, times: int) -> Iterator[Job]:
    text = "\n\n".join(path.read_text() for path in sorted(DATA.glob("markdown/*.md"))[:times])
    (path := folder / "text.md").write_text(text)
    yield Job("`check`, an answer of 6 kB", ("check", path, path), lambda: otherhand.check(text, text))
    items = 150 * times
    yield Job("`power`, 150 items", ("power", "--items", items), lambda: otherhand.power(items))

    judges = tuple(Judge(f"m{n}", f"f{n % 10}", spread=0.7 + 0.05 * (n % 7)) for n in range(10 * times))
    writers = tuple(Writer(judge.name, judge.family, 0.1 * n) for n, judge in enumerate(judges[:10]))
    table = judgment_table(simulate(Scenario(judges, writers, 150), np.random.default_rng(0)))
    write_csv(table, path := folder / "judges.csv")
    yield _audit("10 judges of 1,500 texts", path)


def log_jobs(folder: Path, times: int) -> Iterator[Job]:
    def copies(records: list[dict], key: str, count: int = times) -> list[dict]:
        return [record | {key: f"{record[key]}-{n}"} for n in range(count) for record in records]

    def saved(name: str, *documents: object) -> Path:
        (folder / name).write_text("\n".join(map(json.dumps, documents)))
        return folder / name

    for name, pattern, key in [
        ("MT-Bench, 160 judgments", "mt-bench/*single.jsonl", "question_id"),
        ("Arena-Hard, 12 rows", "arena-hard/**/*.jsonl", "uid"),
    ]:
        records = [json.loads(line) for line in next((DATA / "logs").glob(pattern)).read_text().splitlines()]
        yield _audit(name, saved(f"{key}.jsonl", *copies(records, key)))

    annotations = json.loads((DATA / "logs/alpaca-eval/annotations.json").read_text())
    yield _audit("AlpacaEval, 805 annotations", saved("alpaca.json", copies(annotations, "instruction")))

    log = json.loads((FIXTURES / "inspect/single.json").read_text())
    log["samples"] = copies(log["samples"], "id", 200 * times)
    yield _audit("Inspect, 200 samples", saved("inspect.json", log))

    log = json.loads((FIXTURES / "promptfoo/rubric.json").read_text())
    log["results"]["results"] = [
        result | {"vars": (named := result["vars"] | {"copy": n}), "testCase": result["testCase"] | {"vars": named}}
        for n in range(5 * times)
        for result in log["results"]["results"]
    ]
    yield _audit("promptfoo, 300 results", saved("promptfoo.json", log))


def _audit(name: str, path: Path) -> Job:
    return Job(f"`audit`, {name}", ("audit", path), lambda: otherhand.audit(path))


def seconds(action: Callable[[], object], writes: Path | None = None, repeats: int = 2) -> float:
    """The quickest of a few. Through Python, that leaves out the imports."""
    taken = []
    for _ in range(repeats):
        if writes:
            shutil.rmtree(writes, ignore_errors=True)
        started = time.perf_counter()
        action()
        taken.append(time.perf_counter() - started)
    return min(taken)


def command(*arguments: object) -> Callable[[], object]:
    def run() -> None:
        done = subprocess.run(studies.command(*arguments), capture_output=True, text=True, check=False)
        if done.returncode > 1:
            raise SystemExit(done.stderr)

    return run


def main() -> None:
    rows: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        multivac = command("audit", DATA / "multivac/usable.csv", "--html", Path(scratch, "report.html"))
        first = {"`--help`": command("--help"), "`audit` of Multivac's 21,413 ratings, with `--html`": multivac}
        print_table(["Command", "Seconds"], ([name, f"{seconds(run, repeats=3):.2f}"] for name, run in first.items()))
        for times in (1, 10):
            (folder := Path(scratch, str(times))).mkdir()
            for jobs in (study_jobs, other_jobs, log_jobs):
                for job in jobs(folder, times):
                    taken = seconds(command(*job.arguments), job.writes), seconds(job.call, job.writes)
                    rows.setdefault(job.name, []).extend(taken)
    print_table(
        ["Seconds for", "Command", "Python", "Command, 10 times", "Python, 10 times"],
        ([name, *(f"{value:.2f}" for value in taken)] for name, taken in rows.items()),
    )


if __name__ == "__main__":
    main()
