"""The rewrite check's CPU time on real and on hostile Markdown, at one size and at ten times that."""

import time

from benchmarks.common import DATA, print_table
from otherhand.fidelity.check import check

SIZES = (10_000, 100_000)
HOSTILE = ("![", "[a](", "` ``", "> ", "- ", "“", " 'a", "a.", "http://a)", "&#", "|a\n", "> a\nb\n", "中")
HOSTILE += ("5 km ", "1 000 ", "$", "Ab ", "to Ab ", "**A")


def seconds(unit: str, size: int) -> float:
    text, start = (unit * (size // len(unit) + 1))[:size], time.process_time()
    check(text, text)
    return time.process_time() - start


def main() -> None:
    answers = "\n".join(path.read_text("utf-8") for path in sorted(DATA.glob("markdown/*.md")))
    kinds = {"Model-written answers": [answers], f"The slowest of {len(HOSTILE)} hostile patterns": HOSTILE}
    rows = ([name, *(f"{max(seconds(u, size) for u in units):.2f}" for size in SIZES)] for name, units in kinds.items())
    print_table(["Text", *(f"{size:,} characters, CPU s" for size in SIZES)], rows)


if __name__ == "__main__":
    main()
