"""The ranking's Elo ratings beside evalica's Bradley-Terry scores, on a seeded grid of leaderboards."""

from itertools import product

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.common import print_table
from otherhand.analysis.effects import Effects
from otherhand.analysis.ranking import rankings
from otherhand.analysis.settings import Settings
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage


def arena(writers: int, pairs: int, ties: float, position: float, seed: int) -> Judgments:
    """Popular writers and near neighbours meet most. Each pair of texts is judged in both orders."""
    rng = np.random.default_rng(seed)
    strength = np.sort(rng.normal(0, 0.8, writers))
    meet = np.outer(*[rng.uniform(0.3, 1, writers)] * 2) * np.exp(-np.abs(strength[:, None] - strength))
    meet *= 1 - np.eye(writers)
    drawn = np.divmod(rng.choice(writers**2, pairs, p=(meet / meet.sum()).ravel()), writers)
    first, second = np.append(*drawn), np.append(*drawn[::-1])
    won = rng.random(2 * pairs) < expit(strength[first] - strength[second] + position)
    score = np.where(rng.random(2 * pairs) < ties, 0.5, won)
    rows = pl.DataFrame({"item": np.tile(np.arange(pairs), 2), "writer_a": first, "writer_b": second, "score": score})
    return Judgments(rows.with_columns(judge=pl.lit("judge")), Lineage({}))


def our_elo(judgments: Judgments) -> dict[str, float]:
    (ranking,) = rankings(judgments, Effects(), Settings())
    return {standing.writer: standing.as_judged.elo.estimate for standing in ranking.standings}


def evalica_elo(judgments: Judgments) -> dict[str, float]:
    import evalica

    outcomes = {1: evalica.Winner.X, 0: evalica.Winner.Y, 0.5: evalica.Winner.Draw}
    first, second, score = (judgments.rows[column].to_list() for column in ("writer_a", "writer_b", "score"))
    result = evalica.bradley_terry(first, second, [outcomes[each] for each in score], tolerance=1e-12, limit=10_000)
    elo = 400 * np.log10(result.scores)
    return (1000 + elo - elo.mean()).to_dict()


def main() -> None:
    grid = list(product((3, 10, 60), (2_000, 20_000), (0, 0.3), (0, 0.6), range(3)))
    worst = 0.0
    for point in grid:
        ours, theirs = (elo(arena(*point)) for elo in (our_elo, evalica_elo))
        worst = max(worst, *(abs(ours[writer] - theirs[writer]) for writer in theirs))
    print_table(["Seeded leaderboards", "Largest difference from evalica, Elo points"], [[len(grid), f"{worst:.5f}"]])


if __name__ == "__main__":
    main()
