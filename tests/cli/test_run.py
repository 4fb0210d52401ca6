import json
import os

import pytest

import otherhand
from benchmarks.ratings import write_study
from tests import studies
from tests.servers import Answer, Error, serve
from tests.studies import Models, write_swap

REFUSAL = Answer("", "refused")


def test_a_paid_run_shows_its_estimate_and_asks_first(tmp_path, monkeypatch):
    monkeypatch.setattr("otherhand.api.running.is_paid", lambda model: True)
    questions = []
    with serve(Models()) as server:
        write_swap(tmp_path, server.url, items=4)
        with pytest.raises(otherhand.InputError, match=r"nothing was spent.*yes=True"):
            otherhand.run(tmp_path, yes=lambda cost: questions.append(cost))
        assert not server.calls + server.preflights
        otherhand.run(tmp_path, yes=lambda cost: True)
        otherhand.run(tmp_path)  # with nothing left to pay for, there is nothing to ask
    assert "About 24 calls" in questions[0]


def test_yes_agrees_to_the_forecast_and_no_more(tmp_path):
    def verbose(model, messages):
        return Answer(Models()(model, messages), usage=(500, 16_000))

    with serve(verbose) as server:
        study = write_swap(tmp_path, server.url, items=40) / "study.toml"
        study.write_text(study.read_text().replace("family =", "price = [3, 15]\nfamily ="))
        top = otherhand.plan(tmp_path).remaining.cost[1]
        with pytest.raises(otherhand.Paused, match="forecast"):
            otherhand.run(tmp_path, otherhand.Options(concurrency=2), yes=True)
    assert top < 0.2415 * len(server.calls) < top + 0.5  # what one such reply costs, and two in flight


@pytest.mark.parametrize(("usage", "is_worst_case"), [((500, 60), False), ((0, 0), True)])
def test_a_cost_that_the_server_gave_no_usage_for_is_called_a_worst_case(tmp_path, usage, is_worst_case):
    def reply(model, messages):
        return Answer(Models()(model, messages), usage=usage)

    with serve(reply) as server:
        study = write_swap(tmp_path, server.url, items=4) / "study.toml"
        study.write_text(study.read_text().replace("family =", "price = [3, 15]\nfamily ="))
        screen = " ".join(repr(otherhand.run(tmp_path, otherhand.Options(cap=100))).split())
    assert ("cost at most $" in screen, "a worst case" in screen) == (is_worst_case, is_worst_case)


@pytest.mark.parametrize(
    ("probed", "code", "told"), [("Yes", 3, "no answer could be read"), (REFUSAL, 2, "I will not")]
)
def test_a_judge_that_gives_no_answers_ends_the_run_early(tmp_path, probed, code, told):
    def preflight(model, messages):
        return probed if "<rubric>" in messages[-1]["content"] else "Yes"

    with serve(lambda *_: "Hard to say.", preflight=preflight) as server:
        done = studies.otherhand("run", write_study(tmp_path / "study", server.url, calls=400))
    assert (done.returncode, told in done.stderr) == (code, True)
    assert len(server.calls) <= (2 * 48 if code == 3 else 0)


def test_a_mistyped_model_is_put_right_with_no_amendment(tmp_path):
    def known(model, messages):
        return "Yes" if model in ("ann", "bob") else Error(404, "no such model")

    with serve(Models(), preflight=known) as server:
        study = write_swap(tmp_path, server.url, items=4) / "study.toml"
        right = study.read_text()
        study.write_text(right.replace("compatible/bob", "compatible/bbo"))
        with pytest.raises(otherhand.InputError, match=r"models\.bob"):
            otherhand.run(tmp_path)
        study.write_text(right)
        assert len(otherhand.run(tmp_path).account.registration.documents) == 1


def test_a_pilot_is_kept_apart_from_the_results(tmp_path):
    with serve(Models()) as server:
        done = studies.otherhand("run", write_swap(tmp_path, server.url, items=8), "--pilot", 3, "--json")
        assert (json.loads(done.stdout)["items"], len(server.calls)) == (3, 18)
        assert not list(tmp_path.glob("*.html")) + list(tmp_path.glob("PREREG*"))
        otherhand.run(tmp_path)
        assert len(server.calls) == 18 + 48


@pytest.mark.parametrize("template", ["swap", "panel"])
def test_a_template_runs_once_its_models_are_named(tmp_path, template):
    def answer(model, messages):
        prompt = messages[-1]["content"]
        return Models()(model, messages) if "<rubric>" not in prompt else "fair" if template == "panel" else "3"

    otherhand.init(tmp_path, template)
    with pytest.raises(otherhand.InputError, match=r"models\.first\.id"):
        otherhand.run(tmp_path)
    with serve(answer) as server:
        study = (tmp_path / "study.toml").read_text()
        for name, family in studies.FAMILIES.items():
            study = study.replace(
                'id = ""', f'id = "compatible/{name}"\nbase_url = "{server.url}"\nfamily = "{family}"', 1
            )
        (tmp_path / "study.toml").write_text(study)
        assert otherhand.run(tmp_path).rows.used >= 12  # constant scores end a swap at its first look
    with pytest.raises(otherhand.InputError, match="already holds"):
        otherhand.init(tmp_path, template)


def test_output_does_not_depend_on_the_locale():
    done = studies.otherhand("demo", "--recorded", env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="utf-8")
    assert (done.returncode, "−0." in done.stdout) == (0, True)
