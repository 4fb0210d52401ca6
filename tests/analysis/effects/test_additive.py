import numpy as np
import polars as pl
import pytest

from benchmarks.cases import study
from otherhand.analysis.effects import bumps, effects
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import simulate

pytestmark = pytest.mark.filterwarnings("ignore:::pyfixest", "ignore:(?s).*singleton")
ADDITIVE = Settings(methods=("additive",))


@pytest.fixture(scope="module")
def feols():
    import pandas
    import pyfixest

    def fit(judgments, terms, baselines):
        family = {c: pl.col(c).cast(pl.String).replace_strict(judgments.lineage.families) for c in ("judge", "writer")}
        table = judgments.rows.with_columns(
            pl.col(pl.Categorical).cast(pl.String),
            text=pl.concat_str(judgments.text_columns, separator="/"),
            own=family["judge"] == family["writer"],
            family=family["judge"],
        ).with_columns(**{name: term.cast(pl.Float64) for name, term in terms.items()})
        model = f"score ~ {' + '.join(terms)} | text + {baselines}"
        tidy = pyfixest.feols(
            model, pandas.DataFrame(table.to_dict(as_series=False)), vcov={"CRV1": "item"}, fixef_rm="singleton"
        ).tidy()
        return {name: (row["Estimate"], row["Std. Error"]) for name, row in tidy.iterrows()}

    return fit


@pytest.mark.parametrize("items", [12, 80])
@pytest.mark.parametrize("coverage", [1, 0.55])
@pytest.mark.parametrize("form", ["classes", "continuous"])
def test_agrees_with_pyfixest(feols, items, coverage, form):
    scenario = study("AABCD", 4, {"bias": 0.3, "coverage": coverage}, {"coverage": coverage}, items=items, form=form)
    judgments = simulate(scenario, np.random.default_rng(items))
    own = pl.col("own")
    expected = feols(judgments, {"all": own}, "judge")
    expected |= feols(judgments, {name: own & (pl.col("family") == name) for name in "ABCD"}, "judge")
    expected |= feols(judgments, {name: own & (pl.col("judge") == name) for name in judgments.judges}, "judge")
    found = [e for e in effects(judgments, ADDITIVE).effects if e.relation == "family" and e.reason is None]
    assert len(found) >= 8
    for effect in found:
        assert (effect.estimate, effect.se) == pytest.approx(expected[effect.name], abs=1e-5)


def test_the_bump_agrees_with_pyfixest(feols):
    judgments = simulate(study("ABC", 2, {"bump": 0.3}, items=30, conditions=True), np.random.default_rng(0))
    own, later = pl.col("own"), pl.col("condition") == "prompted"
    terms = {"bump": own & later} | {f"own_{name}": own & (pl.col("family") == name) for name in "AB"}
    (bump,) = bumps(judgments, ADDITIVE, "plain").effects
    estimate, se = feols(judgments, terms, "judge^condition")["bump"]
    assert bump.estimate == pytest.approx(estimate)
    # pyfixest's small-sample factor counts one baseline here that the texts have already absorbed.
    assert bump.se == pytest.approx(se, rel=0.002)


def test_multivac_gives_the_published_table(multivac):
    # The estimates are the Multivac paper's; the standard errors are pyfixest 0.60's, clustered by item.
    published = {"anthropic": 0.4064, "minimax": 0.3975, "qwen": 0.5565, "google": 0.2093, "meta": 0.1954}
    published |= {"xai": -0.0948, "openai": -0.1366, "mistral": -0.1635}
    found = {e.name: e for e in effects(multivac, ADDITIVE).effects if e.level == "family"}
    assert {name: round(effect.estimate, 4) for name, effect in found.items()} == published
    assert (round(found["anthropic"].se, 4), round(found["google"].se, 4)) == (0.0297, 0.0559)
