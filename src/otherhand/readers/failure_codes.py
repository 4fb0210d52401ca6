"""Numbers, such as 0 or -1, that may stand for a failed judgment and not for a score."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from otherhand.readers.options import ReadOptions
from otherhand.records.errors import InputError, some
from otherhand.records.judgments import Judgments

_FEWEST_OTHERS = 20


@dataclass(frozen=True)
class Pile:
    """A lowest or highest score that many rows have, and that may stand for a failed judgment."""

    score: float
    rows: int
    negated: bool = False
    """The user wrote it with the other sign."""

    @property
    def written(self) -> str:
        return f"{0 - self.score if self.negated else self.score:.15g}"

    def __str__(self) -> str:
        return f"The score is exactly {self.written} in {self.rows:,} of the rows, with a gap between it and the others"

    @property
    def question(self) -> str:
        return (
            f"Are they failed judgments or real scores? Add --failed {self.written} to drop them as failures, "
            "or --failed none to keep them."
        )


def find_piles(judgments: Judgments, options: ReadOptions) -> list[Pile]:
    """The lowest and highest scores, where a gap cuts them off from the rest.

    The gap is the next step, or the next tenth of the range if that is wider. It must hold far fewer rows than the
    pile, and hardly any of the rest, which a ceiling or a floor with scores crowding up to it does not.
    """
    if not _may_hide_failures(judgments, options):
        return []
    tally = judgments.rows.lazy().group_by("score").len().sort("score").collect(engine="streaming")
    scores, counts = tally["score"].to_numpy(), tally["len"].to_numpy()
    ends = ((scores, counts), (scores[::-1], counts[::-1])) if len(scores) > 3 else ()
    piles = [(float(steps[0]), int(rows[0])) for steps, rows in ends if _cut_off(np.abs(steps - steps[0]), rows)]
    return [Pile(*pile, judgments.lower_is_better) for pile in piles]


def _may_hide_failures(judgments: Judgments, options: ReadOptions) -> bool:
    """A study or a tool that states its own scale also marks its own failures."""
    return options.failed is None and judgments.kind == "ratings" and not (judgments.scale and not options.scale)


def _cut_off(distances: NDArray[np.float64], counts: NDArray[np.uint32]) -> bool:
    gap = max(np.diff(distances[1:]).min(), distances[-1] / 10)
    pile, rest, near = counts[0], counts[1:].sum(), counts[1:][distances[1:] <= gap * (1 + 1e-9)].sum()
    # A row or two make no pile, unless they lie further from the rest than the rest spread.
    marked = pile > 2 or distances[1] > distances[-1] / 2
    return bool(marked and max(pile, _FEWEST_OTHERS) < rest and near < pile / 3 and near < rest / 50)


def ask_about_stray_score(place: str, judgments: Judgments, options: ReadOptions) -> None:
    """Stop at a score of 0 or less that some judges give and the others never do, although they use the next step up.

    It leaves no gap, so it is no pile: zeros sit right below a scale of 1 to 5. "Never" must be more than chance: at
    the givers' ratio of this score to the next, the others would have given it at least five times.
    """
    rows, score = judgments.rows, pl.col("score")
    if not _may_hide_failures(judgments, options) or judgments.scale or judgments.lower_is_better:
        return
    if (lowest := rows.select(score.min()).item()) > 0 or rows["score"].head(100_000).n_unique() < 4:
        return
    next_step = rows.select(score.filter(score > lowest).min()).item()
    counts = (
        rows.lazy().filter(score <= next_step).group_by("judge").agg(low=(score == lowest).sum(), rows=pl.len())
    ).collect(engine="streaming")
    givers, others = counts.filter(pl.col("low") > 0), counts.filter(pl.col("low") == 0)["rows"].to_numpy()
    given, near = int(givers["low"].sum()), int(givers["rows"].sum())
    expected = others * given / max(near - given, 1)
    if given > 2 and others.size and (expected.sum() if givers.height == 1 else expected.min()) >= 5:
        pile, names = Pile(lowest, given), sorted(givers["judge"])
        problem = (
            f"has {given:,} scores of {pile.written}, all from {some(names, 3)}; the other judges stop at {next_step:g}"
        )
        raise InputError(place, problem, pile.question)
