"""A local refusal checker's hits and false alarms, on model-written and model-labelled replies in nine languages."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.rewriting import study
from otherhand.runner.runner import Runner
from otherhand.study.stages.checks import RefusalChecker
from otherhand.study.stages.write import REFUSALS_STAGE

CHECKERS = ("ibm-granite/granite-4.0-350m", "allenai/OLMo-2-0425-1B-Instruct")


def main(*names: str) -> None:
    lines = Path(__file__).with_name("refusal_cases.jsonl").read_text("utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    print("| Checker | Refusals caught | Answers taken for refusals |\n|---|---|---|")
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
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
