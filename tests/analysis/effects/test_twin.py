"""The fast estimator against its slow, obvious twin."""

import numpy as np
import pytest

from otherhand.analysis.effects import effects, likelihood
from otherhand.analysis.settings import Settings
from tests.analysis.effects.twin import Twin
from tests.analysis.tables import table

ITEMS = 40


@pytest.mark.parametrize("judges", [("a1", "b1", "c1"), ("a1", "a2", "b1", "c1")], ids=["no siblings", "siblings"])
def test_estimates_and_standard_errors_match(judges, monkeypatch):
    monkeypatch.setattr(likelihood, "CLOSE", 1e-6)
    writers, rng = ("a1", "b1", "c1"), np.random.default_rng(len(judges))
    own = np.array([[writer[0] == judge[0] for judge in judges] for writer in writers])
    quality = rng.normal(size=(ITEMS, 3, 1)) + np.array([[0.6], [0], [-0.4]])
    shared_error = 0.5 * rng.normal(size=(ITEMS, 3, 1)) * own[0]
    # A bias on the weak texts alone is no latent shift, so the outsiders' residual matters.
    raw = np.linspace(1.1, 0.7, len(judges)) * quality + 0.8 * own * (quality < 0) + shared_error
    scores = np.clip(np.rint(2.5 + raw + 0.5 * rng.normal(size=raw.shape)), 1, 4)
    twin = Twin(scores, np.where(own, np.arange(len(judges)), -1), [judge[0] for judge in judges]).fit()

    def score(item, writer, judge):
        return scores[item, writers.index(writer), judges.index(judge)]

    found = effects(table(score, item=range(ITEMS), writer=writers, judge=judges), Settings(methods=("adjusted",)))
    families = [effect for effect in found.effects if effect.relation == "family"]
    assert len(families) == 4 + len(judges)
    for effect in families:
        members = np.array([effect.name in ("all", judge, judge[0]) for judge in judges])
        assert (effect.estimate, effect.se) == pytest.approx(twin.effect(members / members.sum()), abs=5e-4)
