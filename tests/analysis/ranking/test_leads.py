"""The rules for a lead's change, on made-up views whose gaps and errors are known."""

import numpy as np
import pytest

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.inference import Linear
from otherhand.analysis.ranking import leads as module
from otherhand.analysis.ranking.intervals import Intervals
from otherhand.analysis.ranking.leads import ByFamily, Leads, OnSharedItems
from otherhand.analysis.ranking.scores import ScoreFit, Scores

ITEMS = 10_000


def view(values, se=0.01, source=0, slack=0.0):
    """The first writer's score has this error, and the others' none. Views of one `source` err together."""
    count = len(values)
    parts, loadings = np.eye(2)[:, [source]], se * np.eye(count)[:1]
    errors = Linear(np.array(values, float), parts, loadings, np.full(count, ITEMS))
    return Intervals(ScoreFit(errors.values, np.zeros(count, int), errors, errors.items, None, slack), 0.05)


def leads(judged, margin=0.1, family=None, **others):
    """One family is outside all the writers' families, and gives the scores in `family`."""
    scores = Scores(np.array(family or judged.fit.values, float), judged.fit.linked)
    families = ByFamily(["x"], scores, [scores], [scores], np.ones((1, judged.writers), bool), True)
    return Leads(judged, others, families, np.arange(judged.writers), margin)


@pytest.mark.parametrize(("family", "firm"), [([0, 1], True), ([1, 0], False), ([0, 0], False)])
def test_outsiders_reverse_a_lead_only_if_they_see_that_order_directly(family, firm):
    found = leads(view([1, 0]), family=family, outsiders=view([0, 1]))
    assert (found.firm[0, 1], found.any_lost[0, 1]) == (firm, True)


@pytest.mark.parametrize(("after", "firm", "lost"), [(-0.3, True, True), (-0.1, False, True), (0.3, False, False)])
def test_a_reversal_is_beyond_noise_only_if_the_new_order_is_significant(after, firm, lost):
    found = leads(view([1, 0], 0.1), corrected=view([after, 0], 0.1))
    assert (found.firm[0, 1], found.any_lost[0, 1], found.settled[0, 1]) == (firm, lost, not lost)


@pytest.mark.parametrize(("writers", "lost"), [(2, True), (4, False)])
def test_the_test_of_a_change_is_corrected_for_the_number_of_pairs(writers, lost):
    """The gap falls by 2.2 standard errors. One pair needs 1.96, and six need 2.64."""
    rest = [0, -5, -10][: writers - 1]
    found = leads(view([0.41, *rest], 0.1), corrected=view([0.41 - 2.2 * 0.1 * 2**0.5, *rest], 0.1, source=1))
    assert found.any_lost[0, 1] == lost


@pytest.mark.parametrize(("change", "slack", "settled"), [(0.09, 0, True), (0.11, 0, False), (0.09, 0.02, False)])
def test_a_tie_is_settled_if_it_moves_by_less_than_the_margin(change, slack, settled):
    assert leads(view([0.1, 0], 1), corrected=view([0.1 - change, 0], 1, slack=slack)).settled[0, 1] == settled


@pytest.mark.parametrize(("seen", "stands"), [(0.24, False), (0.26, True)])
def test_a_change_stands_if_a_quarter_of_it_shows_on_shared_items(seen, stands):
    found = leads(view([1, 0]), corrected=view([0, 0]))
    found.check_on_shared_items(lambda pair: OnSharedItems(20, Stated(1, None), Stated(1 - seen, None)), most=1)
    assert found.any_lost[0, 1] == stands


def test_changed_leads_are_refitted_before_neighbours():
    found = leads(view([3, 2, 1]), corrected=view([3, 2, 2]))
    found.check_on_shared_items(lambda pair: None, most=1)
    assert list(found.shared) == [(1, 2)]


@pytest.mark.parametrize(
    ("corrected", "confirmed", "stands"), [(1, False, False), (0.5, False, False), (0, False, True), (1, True, True)]
)
def test_a_change_in_outsiders_votes_needs_the_correction_or_common_outsiders(corrected, confirmed, stands):
    found = leads(view([1, 0]), family=[0, 1], corrected=view([corrected, 0]), outsiders=view([0, 1]))
    found.check_sharpness(lambda ahead, behind: confirmed)
    assert (found.firm[0, 1], found.any_lost[0, 1], found.sharpness[0, 1]) == (stands, stands, not stands)


@pytest.mark.parametrize(("most", "listed"), [(0, 2), (1, 2), (2, 3)])
def test_neighbours_are_always_listed_and_swaps_within_noise_up_to_a_limit(monkeypatch, most, listed):
    monkeypatch.setattr(module, "MOST_LISTED", most)
    found = leads(view([0.3, 0.2, 0.1], 1), corrected=view([0, 0.2, 0.1], 1))
    assert len(found.gaps(["a", "b", "c"], lambda ahead, behind: None)) == listed
