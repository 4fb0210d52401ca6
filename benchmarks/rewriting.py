"""Items that survive the rewrite check for both writers: one whole-text retry against repair, on real local writers.

The texts are the shortest answers in the peer-rank data. The designs share a journal, so they differ only where they
ask differently. The baseline does not check meaning, so only the last design does.
"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import DATA, print_table
from otherhand.records.texts import Text
from otherhand.runner.runner import Runner
from otherhand.study.folder import load
from otherhand.study.stages.rewrite import rewrite

ANSWERS = DATA / "peer-rank" / "answers"
ITEMS = 20
MATHS = (68, 69, 70)
"""Their answers are mostly equations, which nobody can put in other words."""
WRITERS = {"smollm": "HuggingFaceTB/SmolLM2-360M-Instruct", "granite": "ibm-granite/granite-4.0-350m"}
CHECKER = "allenai/OLMo-2-0425-1B-Instruct"
DESIGNS = {
    "Baseline: one whole-text retry": "repair = false\nextra_paragraphs = true",
    "Paragraph repair, one retry": 'unit = "text"',
    "By sentence, one retry": 'unit = "sentence"\nretries = 1',
    "By sentence, four retries (the default for local writers)": 'unit = "sentence"\nretries = 4',
    "The same, with the meaning check": f'unit = "sentence"\nretries = 4\n[models.checker]\nid = "local/{CHECKER}"',
}


def short_answers() -> list[Text]:
    rows = [
        (path.stem, json.loads(line)) for path in sorted(ANSWERS.iterdir()) for line in path.read_text().splitlines()
    ]
    short = [Text(f"{name}-{row['question_id']}", row["text"]) for name, row in rows if row["question_id"] not in MATHS]
    return sorted(short, key=lambda text: len(text.body.split()))[:ITEMS]


class Counting:
    def __init__(self, asker):
        self.asker, self.calls, self.tokens = asker, 0, 0

    def ask(self, stage, calls):
        replies = self.asker.ask(stage, calls)
        self.calls += len(calls)
        self.tokens += sum(reply.usage.output_tokens for reply in replies)
        return replies


def study(directory: Path, settings: str):
    models = "".join(f'[models.{key}]\nid = "local/{name}"\ntemperature = 0.7\n' for key, name in WRITERS.items())
    (directory / "study.toml").write_text(
        f'{models}[texts]\nfile = "unused"\n[rewrite]\nwriters = {json.dumps([*WRITERS])}\n{settings}\n'
        '[judge]\njudges = ["smollm"]\nrubric = "unused"\nscale = ["No", "Yes"]\n'
    )
    (directory / "unused").write_text("Nothing is judged.")
    return load(directory)


def rows(journal: str | None = None) -> Iterator[list[str]]:
    """`journal` is a folder that keeps the replies, so that a broken run resumes."""
    texts = short_answers()
    with tempfile.TemporaryDirectory() as scratch:
        for name, settings in DESIGNS.items():
            folder = study(Path(journal or scratch), settings)
            with Runner(folder.path, folder.models) as runner:
                result = rewrite(texts, folder, asker := Counting(runner))
            shares, versions = result.changed_shares.values(), len(texts) * len(WRITERS)
            kinds = Counter(kind for exclusion in result.exclusions for kind in exclusion.kinds)
            yield [
                name,
                f"{result.included} of {result.items} ({result.included / result.items:.0%})",
                f"{asker.calls / versions:.1f}",
                f"{asker.tokens / versions:.0f}",
                f"{sum(shares) / len(shares):.0%}" if shares else "",
                ", ".join(f"{kind} {n}" for kind, n in kinds.most_common()),
            ]


if __name__ == "__main__":
    columns = ["Design", "Items surviving", "Calls a text", "Tokens written a text", "Reworded", "Failures"]
    print_table(columns, rows(*sys.argv[1:]))
