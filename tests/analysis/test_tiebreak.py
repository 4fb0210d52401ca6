import numpy as np
import pytest

from benchmarks.cases import study, with_judges
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.planning.simulator import simulate


@pytest.mark.parametrize(
    ("third", "options", "expected"),
    [
        ({"tiebreaker": True}, {}, ["c1"]),
        ({"tiebreaker": True}, {"items": 25_000}, ["c1"]),
        ({"coverage": 0.4}, {}, []),
        ({"coverage": 0.4}, {"form": "continuous"}, []),
        ({}, {}, []),
    ],
)
def test_only_a_judge_chosen_by_disagreement_is_named(third, options, expected):
    judgments = simulate(with_judges(study("ABC", **options), c1=third), np.random.default_rng(0))
    assert tiebreak_judges(judgments) == expected
