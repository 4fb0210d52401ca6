"""`report` and `verify` on a finished swap of 200,000 calls: wall time, CPU time and peak memory of the command.

The replies go straight into the journal, with no server. Give a folder to keep the study there for the next time.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import otherhand
from benchmarks.common import measure, print_table
from otherhand.api.publishing import write_results
from otherhand.archive.frozen import in_force
from otherhand.archive.replay import with_history
from otherhand.records.calls import Call, Raw, Reply
from otherhand.runner.journal import Journal
from otherhand.runner.ledger import Ledger
from otherhand.study.conduct import conduct
from otherhand.study.folder import load
from tests import studies

ITEMS = 20_000
"""Each takes two rewrites, two meaning checks and six judgments."""
PADDING = " and then leave the lid ajar so that the leaves can dry" * 5
REASONING = "The advice is sound on the whole, although it leaves out how much water to give. " * 2


class Journalling:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._models = ledger, studies.Models(own_bonus=0.1)

    def ask(self, stage: str, calls: Sequence[Call]) -> list[Reply]:
        jobs = self._ledger.jobs(stage, calls)
        for job in (job for job in jobs if not job.done):
            text = self._models(job.call.model, [{"content": job.call.request.prompt}])
            text = json.dumps({"reasoning": REASONING, "answer": text}) if stage == "judge" else text
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            usage = {"prompt_tokens": len(job.call.request.prompt) // 4, "completion_tokens": 60}
            body = {"model": job.call.model, "choices": [choice], "usage": usage}
            self._ledger.keep(job, Raw(json.dumps(body)))
        return [job.reply for job in jobs]


def make(study: Path) -> None:
    studies.write_swap(study, "http://127.0.0.1:9/v1", ITEMS, judges=("ann", "bob", "cyd"))
    rows = [json.loads(line) for line in (study / "texts.jsonl").read_text().splitlines()]
    rng = random.Random(0)
    padded = (row | {"text": row["text"] + PADDING * rng.randint(1, 2)} for row in rows)
    (study / "texts.jsonl").write_text("\n".join(map(json.dumps, padded)))
    otherhand.register(study)
    folder = in_force(load(study))
    with Journal(study, writable=True) as journal:
        account = conduct(folder, Journalling(Ledger(journal, folder.callable_models, writable=True)))
    write_results(folder, with_history(account, folder))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(sys.argv[1] if sys.argv[1:] else scratch)
        if not (study / "findings.json").exists():
            program = "import sys, pathlib, benchmarks.stored_study as b; b.make(pathlib.Path(sys.argv[1]))"
            subprocess.run([sys.executable, "-c", program, study], check=True)
        with Journal(study) as journal:
            calls = sum(spend.calls for spend in journal.spend())
        rows = ([f"`{verb}`", *measure(*studies.command(verb, study)).cells()] for verb in ("report", "verify"))
        print_table([f"On {calls:,} calls", "Seconds", "CPU seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
