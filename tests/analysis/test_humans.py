"""People's ratings: their agreement with each other, and whose side they take."""

from collections import defaultdict
from itertools import permutations

import numpy as np
import polars as pl
import pytest

from otherhand.analysis.findings import analyse
from otherhand.analysis.humans import humans
from otherhand.analysis.settings import Settings
from otherhand.reporting.humans import headline
from tests.analysis.tables import peer_rank, table

RNG = np.random.default_rng(5)
MERIT, NOISE = RNG.normal(size=(100, 3, 2)), RNG.normal(0, 0.3, size=(100, 3, 2, 4))


def plain_alpha(units):
    """Krippendorff's definition, pair by pair."""
    units = [values for values in units if len(values) > 1]
    values = np.concatenate(units)
    observed = sum(sum((a - b) ** 2 for a, b in permutations(unit, 2)) / (len(unit) - 1) for unit in units) / len(
        values
    )
    return 1 - observed / (((values[:, None] - values) ** 2).sum() / (len(values) * (len(values) - 1)))


def test_agreement_allows_for_raters_who_skip_texts():
    ratings = {
        (item, rater): round(MERIT[item, 0, 0] + 2 * NOISE[item, 0, 0, rater])
        for item in range(60)
        for rater in range(3)
        if (item + rater) % 4
    }

    def score(item, writer, judge):
        return 1 if judge == "a" else ratings.get((item, int(judge[-1])))

    judgments = table(score, item=range(60), writer="a", judge=["a", "human 0", "human 1", "human 2"])
    (found,) = humans(judgments, Settings()).agreement
    expected = plain_alpha([[v for (item, _), v in ratings.items() if item == n] for n in range(60)])
    assert found.alpha == pytest.approx(expected)
    assert found.ci[0] < expected < found.ci[1] < 1


def test_agreement_on_peer_rank_matches_the_definition(shared):
    votes, units = peer_rank(shared), defaultdict(list)
    people = votes.rows.filter(pl.col("judge") == "human").select("item", "writer_a", "writer_b", "score")
    for item, first, second, score in people.rows():
        units[item, *sorted([first, second])].append(score if first < second else 1 - score)
    (found,) = humans(votes, Settings()).agreement
    assert found.alpha == pytest.approx(plain_alpha(units.values()))


@pytest.mark.parametrize("of_shifts", [False, True])
@pytest.mark.parametrize(("people_see", "side"), [(0, "outsiders"), (0.4, "own_family")])
def test_people_take_a_side(people_see, side, of_shifts):
    def score(item, writer, judge, condition):
        text = item, "abc".index(writer), int(condition == "open")
        extra = {"a": 0.4, "human": people_see}.get(judge, 0) * (writer == "a" and (text[2] or not of_shifts))
        return MERIT[text] + NOISE[*text, "abch".index(judge[0])] + extra + (judge == "b")

    judgments = table(score, item=range(100), writer="abc", judge=[*"abc", "human"], condition=["base", "open"])
    findings = analyse(judgments, Settings(methods=("additive",)))
    found = next(row for row in findings.humans.sides if row.family == "a" and bool(row.condition) == of_shifts)
    assert found.people_side_with == side
    assert (found.own.estimate, found.outsiders.estimate) == pytest.approx((0.4 - people_see, -people_see), abs=0.12)
    assert headline(findings, of_shifts=of_shifts).startswith(f"People side with the {side.replace('_', ' ')}:")


@pytest.mark.parametrize(("items", "noise"), [(6, 1), (40, 0)])
def test_people_take_no_side_on_a_few_items_or_on_equal_differences(items, noise):
    def score(item, writer, judge):
        text = item, "abc".index(writer), 0
        return MERIT[text] + noise * NOISE[*text, "abch".index(judge[0])] + 3 * (writer == judge == "a")

    found = humans(table(score, item=range(items), writer="abc", judge=[*"abc", "human"]), Settings())
    assert {row.people_side_with for row in found.sides} == {row.nearer for row in found.nearness} == {"inconclusive"}
    assert found.sides[0].own.estimate == pytest.approx(3, abs=0.5)
    assert (found.sides[0].own.ci is None) == (noise == 0)
