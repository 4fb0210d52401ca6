"""A local meaning checker's hits and false alarms, on model-labelled pairs of sentences.

Each case has a faithful rewording and one with a single change. The prompt was chosen on the `tuning` cases alone.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.rewriting import CHECKER, study
from otherhand.runner.runner import Runner
from otherhand.study.stages.checks import MeaningChecker
from otherhand.study.stages.rewrite import MEANING_STAGE


def rows(checker_name: str = CHECKER) -> Iterator[list[str]]:
    lines = Path(__file__).with_name("meaning_cases.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if case["split"] == "held out"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = study(Path(scratch), f'[models.checker]\nid = "local/{checker_name}"')
        checker, verdicts = MeaningChecker(folder, "checker"), {}
        with Runner(folder.path, {"checker": folder.models["checker"]}) as runner:
            for side in ("changed", "faithful"):
                calls = [checker.call(case["original"], case[side], "") for case in cases]
                verdicts[side] = [checker.verdict(reply) for reply in runner.ask(MEANING_STAGE, calls)]
    for change in [*dict.fromkeys(case["change"] for case in cases), "all"]:
        chosen = [n for n, case in enumerate(cases) if change in (case["change"], "all")]
        cells = (f"{sum(found[n] is False for n in chosen)} of {len(chosen)}" for found in verdicts.values())
        yield [change, *cells]


if __name__ == "__main__":
    print_table(["Change", "Changed rewrites caught", "Faithful rewrites rejected"], rows(*sys.argv[1:]))
