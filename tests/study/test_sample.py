from collections import Counter

import pytest

from otherhand.records.errors import InputError
from otherhand.study.sampling import draw
from otherhand.study.schema.writing import SampleSection

GROUPS = {f"m{n}": "mine" for n in range(31)} | {f"o{n}": "others" for n in range(100)}


def test_all_of_one_group_and_some_of_another():
    sample = SampleSection(groups={"mine": "all", "others": 31})
    drawn = draw(GROUPS, sample, seed=1413)
    assert Counter(GROUPS[item] for item in set(drawn)) == {"mine": 31, "others": 31}
    assert drawn == draw(dict(reversed(GROUPS.items())), sample, seed=1413)
    assert set(drawn) != set(draw(GROUPS, sample, seed=1414))


def test_a_larger_sample_keeps_the_items_already_paid_for():
    assert set(draw(GROUPS, SampleSection(items=20), 1)) < set(draw(GROUPS, SampleSection(items=40), 1))


@pytest.mark.parametrize(
    ("groups", "message"), [({"Mine": "all"}, "The groups are: mine, others"), ({"mine": 32}, "32 of 31 items")]
)
def test_a_sample_that_cannot_be_drawn_is_refused(groups, message):
    with pytest.raises(InputError, match=message):
        draw(GROUPS, SampleSection(groups=groups), 1)
