"""A local refusal checker's hits and false alarms, on model-written and model-labelled replies in nine languages."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.rewriting import CHECKER, WRITERS, study
from otherhand.runner.runner import Runner
from otherhand.study.stages.checks import RefusalChecker
from otherhand.study.stages.write import REFUSALS_STAGE

CHECKERS = (WRITERS["granite"], CHECKER)


def rows(*names: str) -> Iterator[list[str]]:
    lines = Path(__file__).with_name("refusal_cases.jsonl").read_text("utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    for name in names or CHECKERS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = study(Path(scratch), f'[models.checker]\nid = "local/{name}"')
            checker = RefusalChecker(folder, "checker")
            with Runner(folder.path, {"checker": folder.models["checker"]}) as runner:
                calls = [checker.call("Write a short text.", case["reply"], "") for case in cases]
                replies = runner.ask(REFUSALS_STAGE, calls)
        cells = []
        for is_refusal in (True, False):
            chosen = [reply for case, reply in zip(cases, replies, strict=True) if case["is_refusal"] == is_refusal]
            cells.append(f"{sum(bool(checker.verdict(reply)) for reply in chosen)} of {len(chosen)}")
        yield [name, *cells]


if __name__ == "__main__":
    print_table(["Checker", "Refusals caught", "Answers taken for refusals"], rows(*sys.argv[1:]))
