"""The Python API as a caller meets it."""

import pickle
import subprocess
import sys
from importlib.metadata import version

import polars as pl
import pytest

import otherhand
from otherhand.api.keywords import naming_keywords
from otherhand.readers.options import Keywords
from tests.reporting.examples import audit


@pytest.fixture(scope="module")
def results():
    return audit()


def test_the_version_is_the_installed_one():
    assert otherhand.__version__ == version("otherhand")


def test_a_frame_holds_the_same_figures_as_the_attributes(results):
    effects = results.to_polars("effects")
    assert effects["estimate"].to_list() == [effect.estimate for effect in results.effects]
    assert effects["ci_low"].to_list() == [effect.ci and effect.ci[0] for effect in results.effects]
    assert results.to_pandas("effects")["name"].tolist() == effects["name"].to_list()


def test_a_nested_table_names_its_parents(results):
    standings = results.to_polars("standings")
    assert standings.height == sum(len(ranking.standings) for ranking in results.rankings)
    assert {"dimension", "writer", "as_judged_estimate", "as_judged_ci_low"} <= set(standings.columns)


def test_every_table_has_columns_even_where_the_design_lacks_it(results):
    frames = {name: results.to_polars(name) for name in results.tables}
    assert all(isinstance(frame, pl.DataFrame) and frame.columns for frame in frames.values())
    assert (frames["shifts"].schema["ci_low"], frames["effects"].schema["bounds_low"]) == (pl.Float64, pl.Float64)
    assert (frames["shifts"].height, frames["judgments"].height) == (0, results.rows.used)


def test_an_unknown_table_lists_the_known_ones(results):
    with pytest.raises(otherhand.InputError, match=r"Choose from effects, "):
        results.to_polars("effect")


def test_results_are_frozen_and_can_be_pickled(results):
    with pytest.raises(AttributeError):
        results.account = None
    assert pickle.loads(pickle.dumps(results)).to_dict() == results.to_dict()


def test_results_print_as_the_commands_do(tmp_path):
    assert "otherhand plan" in repr(otherhand.init(tmp_path / "study"))
    for result in (otherhand.power(62), otherhand.check("We ran 3 tests.", "There were 4 tests.")):
        assert not repr(result).startswith(type(result).__name__ + "(")
        assert len(repr(result).split()) > 5


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Set --family MODEL=FAMILY.", 'Set family={"MODEL": "FAMILY"}.'),
        ("Add --column 'score=my score', or --repeats.", 'Add column={"score": "my score"}, or repeats=True.'),
        ("Give --failed 0, or --failed none.", 'Give failed=0, or failed="none".'),
        ("Use --judge-columns A,B to say so.", 'Use judge_columns="A,B" to say so.'),
        ("Leave out --scale and try again.", "Leave out scale and try again."),
        ("Raise --cap.", "Raise Options(cap=...)."),
        ("Try `otherhand audit x --scale 1,5`, or --other.", "Try `otherhand audit x --scale 1,5`, or --other."),
    ],
)
def test_errors_name_keywords(written, shown):
    @naming_keywords
    def verb(options: otherhand.Options | None = None, **reading: Keywords):
        raise otherhand.InputError("--scale", "it is wrong", written)

    with pytest.raises(otherhand.InputError) as raised:
        verb()
    assert str(raised.value) == f"scale: it is wrong. {shown}"


def test_the_verbs_errors_name_keywords(results):
    with pytest.raises(otherhand.InputError, match=r"^result_by: "):
        otherhand.audit(results.to_polars("judgments"), result_by="nobody")


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, otherhand; otherhand.assign; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "polars", "pydantic", "scipy"}.isdisjoint(loaded)
