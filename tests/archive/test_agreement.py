import numpy as np
import pytest

from otherhand.analysis.effects import likelihood
from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.archive.agreement import paired, reanalysis
from otherhand.archive.findings_file import Analysis
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate


def test_figures_agree_within_the_tolerance_and_later_additions_are_passed_over():
    def wrong(stored, found):
        return [figure.name for figure in paired(stored, found) if not figure.agrees]

    assert wrong({"p": 0.04, "notes": ["old"]}, {"p": 0.04004, "notes": ["new"], "added": 1}) == []
    assert wrong({"p": 0.04, "ci": [1.0, 2.0], "n": 3}, {"p": 0.044, "ci": None, "n": 4}) == ["p", "ci", "n"]
    assert wrong({"rows": [{"verdict": "favours"}]}, {"rows": [{"verdict": "differs"}]}) == ["rows[0].verdict"]
    stored, found = ({"reason": why, "stop": {"reason": why}} for why in ("effect", "futility"))
    assert wrong(stored, found) == ["stop.reason"]


@pytest.mark.parametrize("form", ["classes", "votes"])
def test_the_optimiser_reaches_the_tolerance(form, monkeypatch):
    judges = tuple(Judge(f"m{n}", f"f{n}", bias=0.2 * (n == 0), spread=0.6 + 0.15 * n) for n in range(4))
    writers = tuple(Writer(f"m{n}", f"f{n}", 0.2 * n) for n in range(3))
    judgments = simulate(Scenario(judges, writers, 60, form), np.random.default_rng(1))
    usual = analyse(judgments, Settings()).to_dict()
    monkeypatch.setattr(likelihood, "CLOSE", likelihood.CLOSE / 100)
    closer = analyse(judgments, Settings()).to_dict()
    assert usual != closer
    assert [figure for figure in paired(usual, closer) if not figure.agrees] == []


def test_a_re_analysis_leads_with_the_registered_outcome():
    def analysis(estimate):
        row = {"method": "adjusted", "relation": "family", "level": "pooled", "estimate": estimate}
        bumps = [row | {"dimension": name} for name in ("coherence", "style")]
        return Analysis(tool="0.1.0", figures={"bumps": bumps, "settings": {"dimension_sets": {"style": ["voice"]}}})

    assert reanalysis(analysis(0.1), analysis(0.2)).figures[0].name.endswith("(pooled, style)")
