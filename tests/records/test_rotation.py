from collections import Counter
from itertools import islice

import pytest

import otherhand
from otherhand.records.rotation import judges_of, turns

JUDGES = ["claude-opus-4-5", "claude-haiku-4-5", "gpt-5.4", "gemini-3-pro"]


def test_families_share_the_items_equally_and_siblings_split_their_share():
    shares = Counter(otherhand.assign(item, JUDGES) for item in range(6000))
    assert [shares[judge] / 6000 for judge in JUDGES] == pytest.approx([1 / 6, 1 / 6, 1 / 3, 1 / 3], abs=0.02)


def test_an_items_judge_depends_on_its_id_alone():
    assert all(otherhand.assign(n, JUDGES) == otherhand.assign(str(n), JUDGES[::-1]) for n in range(50))


def test_a_new_family_takes_items_and_moves_no_others():
    moved = {
        new for n in range(300) if (new := otherhand.assign(n, [*JUDGES, "grok-4"])) != otherhand.assign(n, JUDGES)
    }
    assert moved == {"grok-4"}


def test_assignments_are_pinned_because_users_pipelines_depend_on_them():
    assert [JUDGES.index(otherhand.assign(n, JUDGES)) for n in range(12)] == [1, 0, 0, 2, 3, 2, 2, 2, 1, 3, 3, 2]


def test_every_judge_reads_the_overlap():
    panels = [judges_of(n, JUDGES) for n in range(2000)]
    assert all(panel[0] == otherhand.assign(n, JUDGES) for n, panel in enumerate(panels))
    assert Counter(map(len, panels)) == pytest.approx({1: 1700, 4: 300}, abs=40)


def test_turns_alternate_families_and_then_siblings():
    order = list(islice(turns(["a1", "a2", "b"], {"a1": "a", "a2": "a"}), 6))
    assert order == ["a1", "b", "a2", "b", "a1", "b"]


@pytest.mark.parametrize("judges", [[], "gpt-5.4", [None]])
def test_judges_must_be_a_list_of_names(judges):
    with pytest.raises(otherhand.InputError, match="not a list of models' names"):
        otherhand.assign(1, judges)
