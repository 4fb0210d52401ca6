import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from otherhand.api.running import plan
from otherhand.cli.app import app
from otherhand.planning.costs import estimate, rehearse
from otherhand.planning.pilot import pilot, pilot_warnings
from otherhand.planning.plan import refuse_untestable, untestable
from otherhand.planning.savings import panel_costs, savings
from otherhand.records.errors import InputError
from otherhand.reporting.planning import pilot_blocks
from otherhand.reporting.render.terminal import as_text
from otherhand.runner.runner import Runner
from otherhand.study.conduct import conduct
from otherhand.study.folder import PILOT_FOLDER, load
from otherhand.study.sources import exposed_order
from tests.servers import Answer, serve
from tests.studies import RUBRIC, Models, write_swap

NOWHERE = "http://127.0.0.1:9/v1"  # only for studies that are planned and never run


def edited(directory, old, new):
    study = directory / "study.toml"
    study.write_text(study.read_text().replace(old, new))
    return load(directory)


def ran(folder, items=None):
    """The pipeline alone, without a registration or a report."""
    place = folder.path / PILOT_FOLDER if items else folder.path
    place.mkdir(exist_ok=True)
    with Runner(place, folder.models) as runner:
        account = conduct(folder, runner, pilot=items)
        if items:
            runner.journal.log("pilot", items=items)
        return account, runner.journal.spend()


@pytest.mark.parametrize("more", ["", 'repeats = {ann = 2}\noriginals = ["cyd"]', "lot_chars = 300"])
def test_the_planned_calls_are_those_that_the_run_makes_and_are_then_paid(tmp_path, more):
    with serve(Models()) as server:
        folder = load(write_swap(tmp_path, server.url, 8, ("ann", "bob", "cyd"), more))
        before = estimate(folder)
        assert not server.calls
        ran(folder)
    planned = Counter()
    for line in before.lines:
        planned[line.model] += line.calls
    assert planned == Counter(call.model for call in server.calls)
    after = estimate(folder)
    assert (after.calls, sum(line.paid_calls for line in after.lines)) == (0, before.calls)
    assert estimate(edited(tmp_path, "[1, 2, 3, 4, 5]", "[1, 2, 3, 4, 5, 6]")).calls == sum(
        line.calls for line in before.lines if line.stage == "judge"
    )


def test_looks_are_planned_to_the_last_and_a_stopped_study_needs_no_more(tmp_path):
    with serve(Models(own_bonus=2)) as server:
        folder = load(write_swap(tmp_path, server.url, 40, more="[analysis.looks]\ncount = 4"))
        assert estimate(folder).calls == 40 * (2 + 4)
        assert ran(folder)[0].begun < 40
    assert estimate(folder).calls == 0


@pytest.mark.parametrize("rewrite", ["", "lot_chars = 9000", 'unit = "sentence"'])
def test_made_up_rewrites_of_real_markdown_pass_the_check(tmp_path, shared, rewrite):
    write_swap(tmp_path, NOWHERE)
    texts = sorted((shared / "markdown").glob("[0-9]*.md"))[::12]
    rows = (json.dumps({"item": path.stem, "text": path.read_text(encoding="utf-8")}) for path in texts)
    (tmp_path / "texts.jsonl").write_text("\n".join(rows))
    assert rehearse(edited(tmp_path, "[rewrite]", f"[rewrite]\n{rewrite}"), None).account.included == len(texts)


def test_costs_follow_the_price_and_an_unknown_one_is_not_zero(tmp_path):
    write_swap(tmp_path, "https://models.example/v1", 10)
    result = estimate(edited(tmp_path, 'family = "north"', 'family = "north"\nprice = [3, 15]'))
    assert result.unpriced == ("bob",)
    for line in (line for line in result.lines if line.model == "ann"):
        assert 0 < line.cost[0] < (3 * line.input_tokens + 15 * line.output_tokens) / 1e6 < line.cost[1]


def test_a_pilot_shows_failures_and_noise_and_the_plan_draws_on_it(tmp_path):
    def models(model, messages):
        prompt = messages[-1]["content"]
        if RUBRIC not in prompt:
            return Models()(model, messages)
        contrary = model == "ann" and bool(re.search("[13579] tray", prompt))
        score = 5 if ("plainly" in prompt) != contrary else 4
        return Answer("Hm", "cut") if model == "cyd" else "word " * 400 + f"\nAnswer: {score}"

    with serve(models) as server:
        write_swap(tmp_path, server.url, 12, ("ann", "bob", "cyd"), '[analysis]\ntest = "sign"')
        folder = edited(tmp_path, "[rewrite]", "[rewrite]\ncheck_meaning = false")
        result = pilot(*ran(folder, 3))
    ann, bob, cyd = result.judges
    assert (result.items, result.included, result.cut_replies) == (3, 3, 18)  # 6 texts, each asked 3 times
    assert (ann.top_share, cyd.failures) == (0.5, {"cut": 6})
    assert (ann.noise, bob.noise) == pytest.approx((2 / 3, 0))  # half the variance of 1, 1, -1; and of 1, 1, 1
    assert "Raise max_tokens" in as_text(pilot_blocks(result))

    planned = plan(tmp_path)
    used, line = (
        next(x for x in lines if (x.stage, x.model) == ("judge", "ann"))
        for lines in (result.spend, planned.remaining.lines)
    )
    assert (planned.pilot_items, line.output_tokens) == (3, 4 * used.output_tokens)
    assert planned.power.assumed.noise == pytest.approx(1 / 3)
    (tmp_path / "rubric.md").write_text("Another question")
    assert estimate(load(tmp_path)).piloted is None


def test_the_command_gives_the_power_of_the_test_and_of_the_stricter_verdict(tmp_path):
    write_swap(tmp_path, NOWHERE, 47, more='[analysis]\ntest = "sign"')
    edited(tmp_path, "[1, 2, 3, 4, 5]", "[1, 2, 3]")
    result = json.loads(CliRunner().invoke(app, ["plan", str(tmp_path), "--json"]).stdout)
    (point,) = (point for point in result["power"]["curve"] if point["items"] == result["expected_items"] == 45)
    # The reference figures: 0.400 at 45 items, and 119 items for 80%, here with 95% surviving.
    assert (round(point["power"], 3), result["power"]["items_for_significance"]) == (0.400, 126)
    assert 0.1 < point["favours"] < 0.3
    assert result["power"]["items_to_sample"] == pytest.approx(245 / 0.95, rel=0.12)  # 245 from a separate simulation
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rubric.md", "study.toml", "texts.jsonl"]


def test_a_study_of_given_texts_gets_the_effect_that_it_could_find(tmp_path):
    write_swap(tmp_path, NOWHERE, judges=("ann", "bob", "cyd"))
    rows = ({"item": n, "writer": writer, "text": f"{n} by one"} for n in range(60) for writer in ("ann", "bob", "cyd"))
    (tmp_path / "texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    edited(tmp_path, '[rewrite]\nwriters = ["ann", "bob"]\n', "")
    result = plan(tmp_path)
    # 180 own cells, each set against two others, with an error of about 0.55 points: 2.8 * 0.55 * (1.5 / 180) ** 0.5.
    assert (result.remaining.calls, result.detectable) == (60 * 9, pytest.approx(0.14, rel=0.25))


def test_edits_of_texts_that_do_not_exist_yet_are_counted(tmp_path):
    edits = '[[edits]]\nname = "bare"\nremove = "each seedling"\n[[edits]]\nname = "other"\nsubstitute = "bob"'
    lines = estimate(load(write_swap(tmp_path, NOWHERE, 6, more=edits))).lines
    assert sum(line.calls for line in lines if line.stage.startswith("judge")) == 6 * 4 * 3


def given_texts(directory, items=60, more=""):
    write_swap(directory, "https://models.example/v1", judges=("ann", "bob", "cyd"), more=more)
    rows = ({"item": n, "writer": writer, "text": f"{n} by one"} for n in range(items) for writer in ("ann", "bob"))
    (directory / "texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    edited(directory, '[rewrite]\nwriters = ["ann", "bob"]\n', "")
    return edited(directory, "\nfamily", "\nprice = [3, 15]\nfamily")


@pytest.mark.parametrize("rotate", [False, True])
def test_rotation_is_priced_beside_one_judge_and_the_whole_panel(tmp_path, rotate):
    folder = given_texts(tmp_path, 90, "rotate = true" * rotate)
    *alone, rotation, panel = panel_costs(folder, estimate(folder))
    # Every judge reads 30 items, and one judge each of the other 60. An item has two texts.
    assert [row.calls for row in (*alone, rotation, panel)] == [180, 180, 180, 2 * (3 * 30 + 60), 540]
    assert (rotation.planned, panel.planned) == (rotate, not rotate)
    assert rotation.cost == pytest.approx([cost * 300 / 540 for cost in panel.cost], rel=0.02)


def test_savings_are_listed_until_they_are_taken(tmp_path):
    def listed(folder):
        return {saving.change.split()[0]: saving.calls for saving in savings(folder, estimate(folder), batch=False)}

    found = listed(load(write_swap(tmp_path, NOWHERE, 20, ("ann", "bob", "cyd"))))
    assert (found["Remove"], found["reuse"]) == (40, 40)
    # Of 200 calls. The benchmark's separate simulation saves 55 to 60% by fine scores, and about 25% by looks.
    assert 80 < found["fine"] < 150
    assert 30 < found["[analysis.looks]"] < 75
    assert listed(load(write_swap(tmp_path, NOWHERE, 20, more="fine = true\n[analysis.looks]"))).keys() == {"reuse"}


def test_a_retired_model_and_a_hopeless_sample_are_warned_of(tmp_path):
    write_swap(tmp_path, NOWHERE, 4, more='[analysis]\ntest = "sign"')
    edited(tmp_path, f'compatible/ann"\nbase_url = "{NOWHERE}"', 'google/gemini-2.5-pro"')
    screen = " ".join(repr(plan(tmp_path)).split())
    assert "gemini-2.5-pro is retired" in screen
    assert "With 4 items, no result can be significant" in screen


def test_a_primary_test_that_cannot_run_is_refused(tmp_path):
    assert untestable(load(write_swap(tmp_path, NOWHERE))) is None
    with pytest.raises(InputError, match=r"cannot run.*Add bob to judge\.judges"):
        refuse_untestable(load(write_swap(tmp_path, NOWHERE, judges=("ann",))))


def test_given_texts_are_refused_only_if_the_study_commits_to_a_test(tmp_path):
    outcomes = '[outcomes]\nsignificant = "Yes."\nnot_significant = "No."'
    assert untestable(given_texts(tmp_path, 5)) is None
    assert "cannot estimate the own-family effect" in plan(tmp_path).warnings[0]
    assert "5 items" in untestable(given_texts(tmp_path, 5, outcomes))
    assert untestable(given_texts(tmp_path, 40, outcomes)) is None


@pytest.mark.parametrize(("slopes", "warned"), [({"ann": 3, "bob": 3}, False), ({"ann": 0, "bob": 0}, True)])
def test_a_pilot_warns_of_items_that_are_too_alike(tmp_path, slopes, warned):
    with serve(Models(slopes=slopes)) as server:
        result = pilot(*ran(load(write_swap(tmp_path, server.url)), 12))
    assert ("too alike" in repr(result)) == warned


@pytest.mark.parametrize("guesses", [False, True])
def test_a_pilot_warns_of_fine_scores_that_are_guessed_or_absent(tmp_path, guesses):
    account, rng = rehearse(load(write_swap(tmp_path, NOWHERE, 12)), None).account, np.random.default_rng(0)
    rows = account.judgments.rows.with_columns(score=pl.col("item").cast(pl.String).str.slice(4).cast(float) % 5 + 1)
    rows = rows.with_columns(fine=pl.col("score") + guesses * rng.integers(-4, 5, len(rows)) / 9)
    warnings = pilot_warnings(replace(account, judgments=replace(account.judgments, rows=rows)))
    assert [("fine = false" if guesses else "save nothing") in warning for warning in warnings] == [True]


def test_a_pilot_names_the_one_judge_that_gives_no_fine_scores(tmp_path):
    account = rehearse(load(write_swap(tmp_path, NOWHERE, 12)), None).account
    rows = account.judgments.rows.with_columns(score=pl.col("item").cast(pl.String).str.slice(4).cast(float) % 5 + 1)
    rows = rows.with_columns(fine=pl.col("score") + (pl.col("judge") == "ann") / 9)
    (warning,) = pilot_warnings(replace(account, judgments=replace(account.judgments, rows=rows)))
    assert warning.startswith("The fine scores from bob are")


def test_judges_that_gave_no_fine_scores_in_the_pilot_are_planned_for_as_such(tmp_path):
    with serve(Models(slopes={"ann": 3, "bob": 3})) as server:
        ran(load(write_swap(tmp_path, server.url, 12, more="fine = true")), 6)
    power = plan(tmp_path).power
    assert (power.scores, power.from_pilot) == ("classes", True)


def test_a_pilot_says_what_it_left_untried(tmp_path):
    account = rehearse(load(write_swap(tmp_path, NOWHERE, 4)), None).account
    hands = tuple(replace(hand, meaning_unchecked=4) for hand in account.rewriting.hands)
    unchecked = replace(account, rewriting=replace(account.rewriting, hands=hands, meaning_checker="cyd"))
    assert "cyd gave no readable answer to 8" in next(pilot_warnings(unchecked))
    with serve(lambda call: Answer("No.")) as server:
        screen = " ".join(repr(pilot(*ran(load(write_swap(tmp_path, server.url, 4)), 2))).split())
    assert "no judge was tried" in screen
    assert "Next, size the study" not in screen
    assert not plan(tmp_path).power.from_pilot


def test_texts_with_names_and_units_are_all_counted_as_judged(tmp_path):
    texts = [
        "Most coasts see two tides a day because the Moon pulls on the water, as Isaac Newton first explained.",
        "The cable runs for 40 km under the sea, and it cost the town about 3 million euros to lay it there.",
        "Our service keeps its orders in PostgreSQL, and talks to the iPhone app over TCP at about 20 ms a call.",
    ]
    write_swap(tmp_path, NOWHERE)
    rows = (json.dumps({"item": f"note-{n}", "text": text}) for n, text in enumerate(texts))
    (tmp_path / "texts.jsonl").write_text("\n".join(rows))
    assert estimate(load(tmp_path)).calls == 3 * (2 + 4)


def test_under_rotation_the_items_that_plan_asks_for_do_detect_the_effect(tmp_path):
    def planned(items):
        more = "rotate = true\noverlap = 0.15\n[analysis.power]\npoints = 0.17"
        return plan(given_texts(tmp_path, items, more).path).effects.outcomes[0]

    assert planned(planned(60).items_for_favours).effect == pytest.approx(0.17, rel=0.2)


@pytest.mark.parametrize(
    ("items", "top", "more", "warned"),
    [
        (12, "", "", True),
        (12, f'order_secret = "{"5ec2e7" * 6}"\n', "", False),
        (12, "", '[publish]\npublic = "all"', False),
        (90, "", "", False),
    ],
)
def test_small_batches_of_private_items_are_told_of_before_any_call(tmp_path, items, top, more, warned):
    write_swap(tmp_path, NOWHERE, items, more=f"[analysis.looks]\ncount = 3\n{more}")
    warning = exposed_order(edited(tmp_path, "title =", f"{top}title ="))
    assert bool(warning) == warned
    if warned:
        assert warning in plan(tmp_path).warnings
