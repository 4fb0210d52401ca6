"""The CI gate and its config file, through the command line."""

import json

import pytest
from typer.testing import CliRunner

import otherhand
from otherhand.cli.app import app
from tests.api.test_audit import ratings


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ratings(bias=1).write_csv("biased.csv")
    ratings(bias=0).write_csv("fair.csv")
    ratings(bias=1).filter(judge="gpt4").write_csv("one-judge.csv")
    return tmp_path


def command(*arguments):
    return CliRunner().invoke(app, ["audit", *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["biased.csv"], 1),
        (["biased.csv", "--result-by", "gpt4"], 1),
        (["biased.csv", "--result-by", "bard"], 0),
        (["fair.csv"], 0),
        (["one-judge.csv"], 4),
    ],
)
def test_the_bias_gate_follows_the_users_judge_and_never_passes_untested(folder, arguments, code):
    done = command(*arguments, "--fail-on-bias", "--json")
    assert done.exit_code == code
    assert json.loads(done.stdout)["gates"][0]["outcome"] == {0: "passed", 1: "failed", 4: "untested"}[code]


def test_the_reports_that_a_job_attaches_give_the_outcome(folder):
    command("biased.csv", "--fail-on-bias", "--html", "out.html", "--markdown", "out.md")
    assert all("The check for bias failed" in (folder / name).read_text("utf-8") for name in ("out.html", "out.md"))


def test_the_change_gate_fails_on_a_lead_that_only_the_leaders_own_judge_sees(folder):
    mine = ("--result-by", "gpt4", "--fail-on-change")
    done = command("biased.csv", *mine)
    assert (done.exit_code, "gpt4 over" in done.stderr) == (1, True)
    assert command("fair.csv", *mine).exit_code == 0
    assert command("one-judge.csv", *mine).exit_code == 4
    ratings(bias=1).head(27).write_csv("few.csv")
    assert command("few.csv", *mine).exit_code == 4


def test_in_python_a_failed_gate_raises_with_the_results_after_writing_the_report(folder):
    with pytest.raises(otherhand.GateError, match="from openai rate their own family higher") as raised:
        otherhand.audit("biased.csv", fail_on_bias=True, html="report.html")
    assert raised.value.results.rows.used == 540
    assert (folder / "report.html").exists()


def test_a_config_gives_files_options_and_family_patterns_relative_to_itself(folder):
    (folder / "ci").mkdir()
    renamed = (folder / "biased.csv").read_text().replace("gpt4", "house-7")
    (folder / "ci/run-1.csv").write_text(renamed)
    (folder / "ci/gate.toml").write_text(
        'files = ["run-*.csv"]\nfail-on-bias = true\nhtml = "report.html"\nresult_by = ["house-7"]\n'
        '[family]\n"house-*" = "ours"\n'
    )
    done = command("--config", "ci/gate.toml", "--family", "bard=google", "--json")
    assert (done.exit_code, json.loads(done.stdout)["families"]["house-7"]) == (1, "ours")
    assert (folder / "ci/report.html").exists()
    assert command("--config", "ci/gate.toml", "--result-by", "bard").exit_code == 0


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('files = "fair.csv"\nfail_on_bais = true', "Did you mean fail_on_bias"),
        ('files = "fair.csv"\nfail_on_bias = "no"', "neither true nor false"),
        ('files = "fair.csv"\nmargin = "wide"', "not a positive number"),
        ('files = ["fair.csv", "gone-*.csv"]', "gone-"),
        ('files = "fair.csv"\nhtml = "gate.toml"', "one of the files being read"),
        ("files = [3]", "not a path"),
        ("files = [", "not valid TOML"),
        ("", "nothing to read"),
    ],
)
def test_a_bad_config_names_its_cause(folder, config, cause):
    (folder / "gate.toml").write_text(config)
    with pytest.raises(otherhand.InputError, match=cause):
        otherhand.audit(config="gate.toml")
