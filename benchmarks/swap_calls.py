"""Calls for an 80% chance of the verdict `favours`: the swap template's defaults against a published design.

That design has three classes, a fixed sample, the sign test and one retry of a rewrite, which 45 of 62 items survive.
The judges here are written apart from those that `plan` simulates.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from benchmarks.common import DATA, print_table
from benchmarks.swap_calibration import ALPHA
from otherhand.analysis.swap.class_model import Assumed, ClassModel
from otherhand.analysis.swap.looks import Looks
from otherhand.analysis.swap.verdict import run_to_stop

RUNS = 800
SHARES = (0, 0.5, 0.9, 1)
"""Cumulative, of the three classes."""
RETRIES = 17 / 62
"""Second attempts for each item, on both sides: the fewest that the published study's 17 exclusions can have had."""
SURVIVAL = 17 / 20
"""Ours, as the `rewriting` benchmark measured it with the meaning check on."""
MULTIVAC = DATA / "multivac" / "usable.csv"


@dataclass(frozen=True)
class Perceiving:
    """Judges perceive a standard normal quality plus noise, and the classes only round it."""

    noise: float
    bonus: float
    share: float
    """Of the items, on which judge A adds the bonus to its own version."""

    def draw(self, items, rng):
        """Each judgment's class, and its place from 1 to 9 within the class."""
        seen = rng.normal(size=(items, 1, 1)) + rng.normal(0, self.noise, (items, 2, 2))
        seen[:, 0, 0] += self.bonus * (rng.random(items) < self.share)
        classes, within = np.divmod(np.interp(ndtr(seen / np.hypot(1, self.noise)), SHARES, (0, 1, 2, 2.999)), 1)
        return classes, 1 + np.floor(9 * within)


@dataclass(frozen=True)
class Classing:
    """The class model, whose judges see nothing within a class. Asked for a place, they say 5 or guess."""

    guesses: bool
    bonus: float = 0.2

    def draw(self, items, rng):
        classes = ClassModel.of(Assumed(self.bonus)).draw(items, rng)
        return classes, rng.integers(1, 10, classes.shape) if self.guesses else 5


WORLDS = {
    "Noise SD 0.32; own version +0.86 on a third of items": Perceiving(0.32, 0.86, 1 / 3),
    "Noise SD 0.38; own version +0.31 on all": Perceiving(0.38, 0.31, 1),
    "The class model": Classing(guesses=False),
    "The class model, with places guessed at random": Classing(guesses=True),
}


@dataclass(frozen=True)
class Design:
    survival: float = SURVIVAL
    test: str = "sign_flip"
    looks: Looks | None = None
    fine: bool = False

    def rewrites(self, items):
        return items * (2 + RETRIES) / self.survival

    def calls(self, items):
        """Rewriting, and the two writers' judging."""
        return self.rewrites(items) + 4 * items

    def simulate(self, world, items, rng, runs=RUNS):
        """The share of studies that end in `favours`, and the items that they judge on average."""
        ends = []
        for _ in range(runs):
            classes, places = world.draw(items, rng)
            decision, judged = run_to_stop(classes + self.fine * (places - 5) / 9, self.test, ALPHA, self.looks)
            ends.append((decision.verdict == "favours", judged))
        return np.mean(ends, axis=0)

    def sized(self, world):
        """The most items and the expected items for 80%, by rescaling simulated studies of nearly the right size."""
        rng, items, found = np.random.default_rng(0), 250.0, []
        for runs in (RUNS // 8, RUNS // 4, RUNS, RUNS):
            reached, judged = self.simulate(world, round(items), rng, runs)
            factor = ((ndtri(1 - ALPHA) + ndtri(0.8)) / (ndtri(1 - ALPHA) + ndtri(min(reached, 0.99)))) ** 2
            items = round(items) * factor
            found.append((items, judged * factor))
        return np.mean(found[2:], axis=0)


PUBLISHED, TEMPLATE = Design(45 / 62, "sign"), Design(looks=Looks(10), fine=True)


def column(world):
    theirs = PUBLISHED.calls(PUBLISHED.sized(world)[1])
    most, judged = TEMPLATE.sized(world)
    alone = (replace(TEMPLATE, fine=False), replace(TEMPLATE, looks=None))
    false, null_judged = TEMPLATE.simulate(replace(world, bonus=0), round(most), np.random.default_rng(1))
    return {
        "The published design, calls": f"{theirs:,.0f}",
        "The template, calls on average": f"{TEMPLATE.calls(judged):,.0f}",
        "Times fewer": f"{theirs / TEMPLATE.calls(judged):.2f}",
        "With ten interim analyses alone": f"{theirs / alone[0].calls(alone[0].sized(world)[1]):.2f}",
        "With fine scores alone": f"{theirs / alone[1].calls(alone[1].sized(world)[1]):.2f}",
        "If the study never stops early": f"{theirs / TEMPLATE.calls(most):.2f}",
        "If there is no preference": f"{theirs / TEMPLATE.calls(null_judged):.2f}",
        "False `favours`, %": f"{100 * false:.1f}",
        "Not counted: meaning checks": f"{TEMPLATE.rewrites(judged):,.0f}",
        "Not counted: the reference judge's calls": f"{2 * judged:,.0f}",
    }


def information_on_real_ratings():
    """Signal over noise in Multivac's scores, over that in the same scores cut to three classes of the usual shares.

    Each judge's scores are first turned to their ranks, as a place within a class is. The signal is the covariance of
    two judges on one text.
    """
    rows = pl.read_csv(MULTIVAC).filter(pl.len().over("judge") >= 100, pl.len().over("item", "writer") > 2)
    rank = (pl.col("score").rank() - 0.5) / pl.len()
    place = np.interp(rows.select(rank.over("judge"))["score"], SHARES, (0, 1, 2, 2.999))

    def signal_over_noise(scores):
        score = pl.col("score")
        centred = rows.with_columns(score=scores).with_columns(score - score.mean().over("judge"))
        noise = centred.group_by("item", "writer").agg(score.var())["score"].mean()
        return centred["score"].var() / noise - 1

    return signal_over_noise(np.floor(9 * place) / 9) / signal_over_noise(np.floor(place))


def main():
    columns = [column(world) for world in WORLDS.values()]
    print_table(["Judges", *WORLDS], ([name, *(column[name] for column in columns)] for name in columns[0]))
    header = ["Real ratings", "Information in fine scores, over that in three classes"]
    print_table(header, [["Multivac", f"{information_on_real_ratings():.2f}"]])


if __name__ == "__main__":
    main()
