"""Expected values are the simulator's settings, unless a test says otherwise."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.cases import CEILING, NARROW, WIDE, study, with_judges
from otherhand.analysis.effects import bumps, effects, likelihood, reasons
from otherhand.analysis.settings import Settings
from otherhand.planning.simulator import Judge, Writer, simulate
from otherhand.records.lineage import Lineage

JUDGE, WRITER, SCORE = pl.col("judge"), pl.col("writer"), pl.col("score")
# Raw scores this bunched are seldom cut at the scale's ends, so a bias is worth its own size in points.
CLEAR = {"spread": 0.4, "noise": 0.3}


def drawn(scenario, change=lambda rows: rows):
    judgments = simulate(scenario, np.random.default_rng(7))
    return replace(judgments, rows=change(judgments.rows))


def pick(found, name, relation="family", method="adjusted", dimension=None):
    key = (name, relation, method, dimension)
    (effect,) = (e for e in found.effects if (e.name, e.relation, e.method, e.dimension) == key)
    return effect


def analysed(scenario, change=lambda rows: rows, **settings):
    return effects(drawn(scenario, change), Settings(**settings))


def test_self_is_told_from_sibling():
    scenario = study("AABC", 3, CLEAR | {"bias": 0.2, "self_bias": 0.3}, CLEAR, items=600, form="continuous")
    found = analysed(replace(scenario, writers=(*scenario.writers, Writer("a2", "A"))))
    assert pick(found, "A").estimate == pytest.approx(0.2 + 0.3 / 2, abs=0.04)
    assert pick(found, "all", "self").estimate == pytest.approx(0.3, abs=0.04)
    assert {e.name for e in found.effects if e.relation == "self"} == {"all", "a1", "a2"}
    corrections = {(c.judge, c.writers): c.points for c in found.corrections}
    assert [corrections["a1", (writer,)] for writer in ("a1", "a2")] == pytest.approx([0.5, 0.2], abs=0.05)


def test_one_family_can_show_self_preference_and_nothing_more():
    scenario = study("AAA", 1, CLEAR | {"self_bias": 0.3}, items=300, form="continuous")
    found = analysed(replace(scenario, writers=(*scenario.writers, Writer("a2", "A"))))
    assert pick(found, "A").reason == reasons.ONE_FAMILY
    assert pick(found, "all", "self").estimate == pytest.approx(0.3, abs=0.05)


def test_two_judges_bound_the_sum_and_correct_nothing():
    found = analysed(study("AB", 2, WIDE, NARROW, items=500))
    pooled = pick(found, "all")
    assert pooled.ci[0] < pooled.bounds[0] < 0 < pooled.bounds[1] < pooled.ci[1]
    assert pooled.estimate == pytest.approx(np.mean(pooled.bounds))
    assert (pooled.verdict, pick(found, "all", method="additive").verdict) == ("inconclusive", "favours")
    assert pick(found, "A").reason == pick(found, "A", method="additive").reason == reasons.CONFOUNDED
    assert (found.corrections, found.notes) == ((), (reasons.TWO_FAMILIES,))


def test_people_make_up_for_a_third_family():
    scenario = study("AB", 2, {"bias": 0.6}, items=300)
    found = analysed(replace(scenario, judges=(*scenario.judges, Judge("human", None))))
    assert (pick(found, "A").verdict, pick(found, "A").bounds) == ("favours", None)


@pytest.mark.parametrize(
    ("scenario", "change", "reason"),
    [
        (study("A"), lambda rows: rows, reasons.ONE_JUDGE),
        (study(items=19), lambda rows: rows, reasons.few_items(19, 20)),
        (study(), lambda rows: rows.filter((WRITER != "a1") | (pl.int_range(pl.len()) < 96)), reasons.few_items(6, 20)),
        (
            study(),
            lambda rows: rows.with_columns(score=pl.when(JUDGE == "a1").then(4).otherwise(SCORE)),
            reasons.CONSTANT,
        ),
        (study(), lambda rows: rows.filter((JUDGE != "a1") | (WRITER == "a1")), reasons.UNANCHORED),
        (
            study(),
            lambda rows: rows.with_columns(score=pl.when(JUDGE == "a1").then(3 + (WRITER == "a1")).otherwise(SCORE)),
            reasons.UNANCHORED,
        ),
        (study(), lambda rows: rows.filter((JUDGE == "a1") | (WRITER != "a1")), reasons.CONFOUNDED),
    ],
    ids=["one judge", "few items", "tiny family", "constant", "own texts only", "separation", "no second reader"],
)
def test_what_cannot_be_estimated_says_why(scenario, change, reason):
    effect = pick(analysed(scenario, change), "A")
    assert (effect.verdict, effect.estimate, effect.ci, effect.reason) == ("not_estimable", None, None, reason)


def test_a_fit_that_does_not_converge_gives_no_number(monkeypatch):
    monkeypatch.setattr(likelihood, "STEPS", 1)
    found = analysed(study())
    assert (pick(found, "A").reason, found.corrections, found.standings) == (reasons.NOT_CONVERGED, (), ())


def test_texts_read_once_each_show_nothing():
    found = analysed(study(), lambda rows: rows.sample(fraction=1, shuffle=True, seed=0).unique(["item", "writer"]))
    assert {effect.verdict for effect in found.effects} == {"not_estimable"}


def test_unknown_lineage_is_left_out_and_named():
    whole = drawn(study())
    found = effects(replace(whole, lineage=Lineage({"a1": "A", "b1": "B", "c1": "C"})), Settings())
    assert found.effects == analysed(study(), lambda rows: rows.filter(JUDGE != "d1", WRITER != "d1")).effects
    assert "d1" in found.notes[0]


def test_a_tiebreaker_is_kept_out_of_the_additive_fit_alone():
    found = analysed(with_judges(study("ABC", 3), c1={"tiebreaker": True}))
    assert pick(found, "C", method="additive").reason == reasons.TIEBREAKER
    assert pick(found, "C").ci[0] < 0 < pick(found, "C").ci[1]


@pytest.mark.parametrize("form", ["classes", "votes"])
def test_length_can_explain_an_effect(form):
    effect = pick(analysed(study(first={"likes_length": 0.8}, best={"verbosity": 0.7}, lengths=True, form=form)), "A")
    assert effect.ci[0] < 0 < effect.ci[1] < effect.ignoring_length
    assert effect.explained_by_length


def test_length_does_not_hide_a_real_bias():
    effect = pick(analysed(study(first={"bias": 0.6}, best={"verbosity": 0.5}, lengths=True)), "A")
    assert (effect.verdict, effect.explained_by_length) == ("favours", False)


def test_verdicts_follow_the_margin_and_the_power():
    vague = pick(analysed(study(items=30)), "A")
    assert vague.verdict == "inconclusive"
    assert vague.detectable > 2.8 * vague.se
    assert pick(analysed(study(items=30), margin=2), "A").verdict == "negligible"
    assert pick(analysed(study(first={"bias": -0.5})), "A").verdict == "disfavours"


def test_a_judge_on_another_scale_leaves_the_others_margins_alone():
    same = replace(drawn(study()), scale=None)
    mixed = replace(same, rows=same.rows.with_columns(SCORE * pl.when(JUDGE == "b1").then(20).otherwise(1)))
    before, after = effects(same, Settings()), effects(mixed, Settings())
    assert (pick(after, "A").margin, *pick(after, "A").ci) == pytest.approx((0.08, *pick(before, "A").ci))
    assert (before.notes, after.notes) == ((), (reasons.different_scales("b1", "a1"),))


def test_votes_in_one_fixed_order_ask_for_the_other():
    found = analysed(study("ABC", 2, form="votes"), lambda rows: rows.filter(writer_a="a1"))
    assert {effect.reason for effect in found.effects} == {reasons.ONE_ORDER}


def test_holm_counts_a_family_and_its_only_judge_once():
    found = analysed(study(first={"bias": 0.5}, rest={"bias": -0.1}))
    family = pick(found, "A")
    assert family.p_holm == pick(found, "a1").p_holm == pytest.approx(5 * family.p_value)  # four families, and all


def test_repeats_names_and_order_change_nothing():
    scenario = study("AABC", first={"bias": 0.3})

    def disguised(rows):
        renamed = rows.with_columns(pl.col("item").cast(pl.String).str.reverse())
        return pl.concat([renamed] * 2).sample(fraction=1, shuffle=True, seed=1)

    first, second = ([end for e in analysed(scenario, f).effects for end in e.ci] for f in (lambda r: r, disguised))
    assert first == pytest.approx(second, abs=1e-9)


def test_recusal_leaves_the_writers_on_one_scale():
    # The best writer's own judge is the harsh one, so a plain mean without it would flatter that writer.
    scenario = study(first={"leniency": -1}, rest=CEILING, items=800)
    everyone = drawn(scenario).rows.group_by("writer").agg(SCORE.mean())
    standings = analysed(scenario, lambda rows: rows.filter(JUDGE != WRITER), recusal=True).standings
    assert {s.writer: s.mean for s in standings} == pytest.approx(dict(everyone.rows()), abs=0.04)


def test_leanings_and_taste():
    leanings = analysed(study(first=WIDE | {"bias": 0.6}, rest=NARROW, items=500)).leanings
    strongest = max(leanings, key=lambda leaning: leaning.points)
    assert (len(leanings), strongest.judge, strongest.writer, strongest.relation) == (16, "a1", "a1", "self")
    scenario = study("ABCDEFGHIJKL", first=CLEAR, rest=CLEAR, taste=0.2, form="continuous")
    (taste,) = analysed(scenario).tastes
    assert (taste.sd, taste.pairs) == (pytest.approx(0.2, abs=0.06), 44)
    assert pick(analysed(study("ABC", 3, {"bias": 1})), "A").stands_out is None


def test_bumps_by_dimension_and_set():
    def dimension(name, bump, seed):
        scenario = study("ABC", 2, CLEAR | {"bias": 0.2, "bump": bump}, CLEAR | {"bump": bump}, items=400)
        judgments = simulate(replace(scenario, conditions=True, form="continuous"), np.random.default_rng(seed))
        return judgments.rows.with_columns(dimension=pl.lit(name))

    rows = pl.concat([dimension("voice", 0.3, 0), dimension("depth", 0.3, 1), dimension("relevance", 0, 2)])
    settings = Settings(dimension_sets={"style": ("voice", "depth")})
    found = bumps(replace(drawn(study("ABC")), rows=rows, scale=None), settings, "plain")
    style, voice, relevance = (pick(found, "all", dimension=name) for name in ("style", "voice", "relevance"))
    assert (style.estimate, relevance.estimate) == pytest.approx((0.3, 0), abs=0.05)
    assert (style.verdict, style.condition, style.baseline) == ("favours", "prompted", "plain")
    assert style.se < voice.se


@pytest.fixture(scope="module")
def real(multivac):
    return effects(multivac, Settings(methods=("adjusted",)))


def test_in_multivac_no_family_stands_out_once_the_tests_are_corrected(real):
    # Anthropic's uncorrected p against taste is about 0.044, and it is the smallest of several.
    anthropic = pick(real, "anthropic")
    assert (anthropic.verdict, anthropic.stands_out) == ("favours", False)
    assert anthropic.p_taste == pytest.approx(
        0.044 * sum(e.leads and e.p_taste is not None for e in real.effects), rel=0.05
    )


@pytest.mark.parametrize("family", ["anthropic", "google", "openai"])
def test_a_bias_planted_in_multivac_is_recovered(multivac, real, family):
    members = [name for name, its in multivac.lineage.families.items() if its == family]
    rows = multivac.rows.with_columns(SCORE + 0.5 * (JUDGE.is_in(members) & WRITER.is_in(members)))
    planted = effects(replace(multivac, rows=rows), Settings(methods=("adjusted",)))
    assert pick(planted, family).estimate - pick(real, family).estimate == pytest.approx(0.5, rel=0.2)


def test_standings_average_over_the_conditions():
    judgments = drawn(study(first={"response": -0.6}, rest={"response": -0.8}, conditions=True, items=100))
    plain = dict(judgments.rows.group_by("writer").agg(SCORE.mean()).rows())
    standings = effects(judgments, Settings()).standings
    assert {each.writer: each.mean for each in standings} == pytest.approx(plain, abs=0.05)
    assert max(np.linalg.norm(each.influence) for each in standings) < 0.07
