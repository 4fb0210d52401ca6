"""The rewrite check's CPU time on real and on hostile Markdown, at one size and at ten times that."""

import time
from pathlib import Path

from otherhand.fidelity.check import check

MARKDOWN = Path(__file__).parents[2] / "shared" / "data" / "markdown"
SIZES = (10_000, 100_000)
HOSTILE = ("![", "[a](", "` ``", "> ", "- ", "“", " 'a", "a.", "http://a)", "&#", "|a\n", "> a\nb\n", "中")
HOSTILE += ("5 km ", "1 000 ", "$", "Ab ", "to Ab ", "**A")


def main() -> None:
    units = {"Model-written answers": "\n".join(path.read_text() for path in sorted(MARKDOWN.iterdir()))}
    units |= {f"``` {unit!r} ``` repeated".replace("|", "\\|"): unit for unit in HOSTILE}
    print(f"| Text | {SIZES[0]:,} characters, s | {SIZES[1]:,}, s | Growth |\n|---|---|---|---|")
    for name, unit in units.items():
        seconds = []
        for size in SIZES:
            text, start = (unit * (size // len(unit) + 1))[:size], time.process_time()
            check(text, text)
            seconds.append(time.process_time() - start)
        print(f"| {name} | {seconds[0]:.3f} | {seconds[1]:.2f} | {seconds[1] / seconds[0]:.0f} |", flush=True)


if __name__ == "__main__":
    main()
