import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from typer.testing import CliRunner

import otherhand
from otherhand.analysis.comparison import EffectChange, _decided
from otherhand.cli.app import app
from tests.api.test_audit import ratings

OWN = (pl.col("judge") == "gpt4") & (pl.col("writer") == "gpt4")


def change(comparison, name="openai"):
    return next(each for each in comparison.changes if each.name == name)


def additive(rows):
    return otherhand.audit(rows, method="additive")


def test_a_new_judge_version_on_the_same_items_is_paired(tmp_path):
    ratings(bias=1).write_csv(tmp_path / "old.csv")
    ratings(bias=0).with_columns(pl.col("judge").cast(pl.String).replace("gpt4", "gpt-5.4")).write_csv(
        tmp_path / "new.csv"
    )
    paths = [str(tmp_path / name) for name in ("old.csv", "new.csv")]
    found = otherhand.compare(*paths)
    fell, before, after = change(found), *(side.effects for side in (found.before, found.after))
    apart = np.hypot(*(next(e.se for e in effects if e.name == "openai") for effects in (before, after)))
    assert (fell.verdict, found.shared_items) == ("fell", 60)
    lost = ratings(bias=0).filter(OWN)["score"].mean() - ratings(bias=1).filter(OWN)["score"].mean()
    assert fell.change == pytest.approx(lost, abs=0.03)
    assert fell.ci[1] - fell.ci[0] < 2 * apart
    assert change(found, "gpt4").reason == "There is no estimate after."
    assert repr(found).startswith("The own-family effect for openai fell from")
    assert json.loads(CliRunner().invoke(app, ["compare", *paths, "--json"]).stdout) == found.to_dict()


def test_the_same_table_twice_has_not_changed():
    found = otherhand.compare(ratings(bias=1), ratings(bias=1))
    assert {each.verdict for each in found.changes} == {"negligible"}


def test_with_no_item_in_common_the_variances_add():
    renamed = ratings(bias=0).with_columns(item=pl.format("new {}", "item"))
    before, after = additive(ratings(bias=1)), additive(renamed)
    errors = [next(e.se for e in side.effects if e.name == "openai") for side in (before, after)]
    low, high = change(otherhand.compare(before, after)).ci
    assert (high - low) / 2 == pytest.approx(stats.t.ppf(0.975, 59) * np.hypot(*errors))


def test_different_changes_with_one_p_value_each_count_in_holms_correction():
    found = [((0.1, 0.5), 0.02), ((-0.4, 0.6), 1), ((-0.5, 0.3), 1), ((-0.5, 0.3), 1)]
    changes = [EffectChange("effect", str(n), change=0.1, ci=ci, p_value=p) for n, (ci, p) in enumerate(found)]
    assert next(_decided(changes, [0] * 4, 0.05)).p_holm == pytest.approx(3 * 0.02)


def test_the_change_in_a_swap_is_the_paired_t_interval():
    rng = np.random.default_rng(0)
    old = ratings(bias=1).filter(pl.all_horizontal(pl.col("judge", "writer").is_in(["gpt4", "opus"])))
    new = old.with_columns(pl.when(OWN).then(pl.col("score") - rng.uniform(0, 0.5, old.height)).otherwise("score"))
    moved = (new.filter(OWN)["score"] - old.filter(OWN)["score"]).to_numpy()
    found = otherhand.compare(*(otherhand.audit(rows, pair="gpt4,opus", failed="none") for rows in (old, new))).changes[
        0
    ]
    assert found.kind == "swap"
    assert found.ci == pytest.approx(tuple(stats.ttest_1samp(moved, 0).confidence_interval()))


def test_a_study_folder_compares_with_its_bundle(tmp_path):
    stored = shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", tmp_path / "stored")
    found = otherhand.compare(stored / "study", stored / "bundle")
    assert found.changes[0].change == pytest.approx(0)
    assert otherhand.compare(stored / "bundle", stored / "bundle").changes[0].verdict == "negligible"
    (stored / "bundle/judgments.csv").write_text("item\n")
    with pytest.raises(otherhand.InputError, match="does not verify"):
        otherhand.compare(stored / "study", stored / "bundle")


def test_unlike_things_are_not_compared():
    rows = ratings(bias=1)
    with pytest.raises(otherhand.InputError, match="span 4 points on one side and 80"):
        otherhand.compare(rows, rows.with_columns(pl.col("score") * 20))
    assert "nothing can be compared" in " ".join(repr(otherhand.compare(rows, additive(rows))).split())
