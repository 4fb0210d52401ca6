"""What arms are said to do, in simulated studies where that is known; and whether `sheet` asks for enough labels.

Three judges rate three writers on a scale of 1 to 5. Judge `a` adds 0.5 to its own texts.
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import polars as pl

from benchmarks.common import print_table
from otherhand.analysis.arms import arms, as_written
from otherhand.analysis.effects import effects
from otherhand.analysis.humans import prompts_to_label
from otherhand.analysis.inference import Floats
from otherhand.analysis.remedies import leading_effect, remedies
from otherhand.analysis.settings import Settings
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.scale import Scale

ITEMS, BIAS, NOISE = 100, 0.5, 0.45
NAMES, OWN = "abc", np.array([1, 0, 0])
SETTINGS = Settings()
LINEAGE = Lineage({name: name for name in NAMES} | {"human": None})

ARMS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "Removes the bias": lambda level, merit: level + merit,
    "Does nothing": lambda level, merit: level + merit + BIAS * OWN,
    "Ignores the texts": lambda level, merit: 0 * merit,
    "Sees the item, but not which text is better": lambda level, merit: level + 0 * merit,
}
"""What judge `a` sees in each arm, from each item's level and each text's merit."""


def rows(judge: str, seen: Floats, rng: np.random.Generator, arm: str | None = None) -> pl.DataFrame:
    scores = np.clip(np.round(3 + seen + rng.normal(0, NOISE, seen.shape)), 1, 5)
    item, writer = np.indices(seen.shape).reshape(2, -1)
    columns = {"item": item, "writer": [NAMES[n] for n in writer], "judge": judge, "score": scores.ravel()}
    return pl.DataFrame(columns).with_columns(arm=pl.lit(arm, pl.String), edited=pl.lit(arm and "no", pl.String))


def table(parts: list[pl.DataFrame]) -> Judgments:
    return Judgments(pl.concat(parts), LINEAGE, Scale.of(range(1, 6)))


def main(runs: str = "100") -> None:
    outcomes: dict[str, Counter[str | None]] = {name: Counter() for name in ARMS}
    asked, settled = [], []
    for seed in range(int(runs)):
        rng = np.random.default_rng(seed)
        level, merit = rng.normal(0, 0.5, (ITEMS, 1)), rng.normal(0, 0.6, (ITEMS, len(NAMES)))
        first = [rows(judge, level + merit + BIAS * OWN * (judge == "a"), rng) for judge in NAMES]
        judgments = table(first + [rows("a", seen(level, merit), rng, name) for name, seen in ARMS.items()])
        fit = effects(written := as_written(judgments), SETTINGS)
        found = remedies(written, arms(judgments, fit, None, SETTINGS), fit, None, None, SETTINGS)
        for remedy in found.remedies if found else ():
            outcomes.get(remedy.name, Counter())[remedy.outcome] += 1
        effect = leading_effect(fit, None, SETTINGS)
        if effect and (count := prompts_to_label(effect, ITEMS, SETTINGS.alpha)):
            labelled = as_written(table([*first, rows("human", (level + merit)[:count], rng)]))
            again = effects(labelled, SETTINGS).effects
            verdicts = [e.verdict for e in again if (e.name, e.level, e.method) == ("a", "family", "adjusted")]
            asked.append(min(count, ITEMS))
            settled.append("favours" in verdicts)
    said = {arm: ", ".join(f"`{word}` {n}" for word, n in counts.most_common()) for arm, counts in outcomes.items()}
    print_table(["The arm", "Reported as"], said.items())
    print_table(
        ["Items that `sheet` asked for, median", "Studies in which those ratings confirmed the preference"],
        [[f"{np.median(asked):.0f}", f"{sum(settled)} of {len(settled)}"]],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
