"""Inspect's logs, read as Inspect scored them. Expected grades are the log's own votes and scores."""

import pytest

from otherhand.readers.logs.eval_archive import records
from otherhand.records.errors import InputError
from otherhand.records.rotation import judges_of
from tests.readers.logs.files import FIXTURES, means, read, saved, scores

SCORERS = FIXTURES / "inspect-scorers"
GPT, GEMINI, LLAMA = (f"openai-api/local/{name}" for name in ("gpt-4o", "gemini-2.5-flash", "llama-3.3-70b"))


def unpacked(name):
    header, *samples = records(SCORERS / name)
    return header | {"samples": samples}


def made(value, replies, output=None, metadata=None, **more):
    """A log of one sample, with no record of its scorer's options."""
    calls = [
        {"event": "model", "model": model, "input": "Mark: Low tide.", "output": reply | {"choices": [reply["text"]]}}
        for model, said in replies.items()
        for reply in [said if isinstance(said, dict) else {"text": said}]
    ]
    sample = {
        "id": 1,
        "output": {"choices": ["Low tide."], **(output or {})},
        "scores": {"mark": {"value": value, "metadata": metadata}},
        "events": [{"event": "span_begin", "type": "scorer", "name": "mark"}, *calls],
    }
    return {"version": 2, "eval": {"task": "t", "model": "anthropic/claude-opus-5-5"}, "samples": [sample | more]}


def test_a_panels_votes_are_matched_to_its_graders_whatever_order_they_replied_in(tmp_path):
    log = unpacked("pattern.eval")
    for sample in log["samples"]:
        places = [at for at, event in enumerate(sample["events"]) if event.get("model") in (GPT, LLAMA)]
        first, last = (sample["events"][at] for at in places)
        sample["events"][places[0]], sample["events"][places[1]] = last, first
    for source in (SCORERS / "pattern.eval", saved(tmp_path, log)):
        found = scores(read(source), "item", "judge")
        assert [[found[item, judge] for judge in (GPT, GEMINI, LLAMA)] for item in "14"] == [[1, 0, 0], [1, 0, 1]]


def test_a_panel_without_votes_is_read_by_its_own_pattern_and_gives_inspects_mean():
    found = means(read(SCORERS / "mean.eval"), "item")
    assert found == pytest.approx({"1": 10 / 3, "2": 14 / 3, "3": 13 / 3, "4": 7})


@pytest.mark.parametrize(
    ("value", "replies", "expected"),
    [
        ("C", ["Some would put GRADE: I.\nVERDICT: C", "**VERDICT:** C."], [1, 1]),
        (6.5, ["It has 2 parts.\nMARK: 7/10", "[[6]]"], [7, 6]),
        (0.75, ['{"why": "Sound.", "mark": 1}', '```json\n{"mark": 0.5}\n```'], [1, 0.5]),
        ({"gpt-4o": 3, "gemini-2.5-flash": 4}, ["Three.", "Four."], [3, 4]),
    ],
)
def test_a_custom_panels_replies_are_read_where_they_give_its_score(tmp_path, value, replies, expected):
    found = scores(read(saved(tmp_path, made(value, dict(zip((GPT, GEMINI), replies, strict=True))))), "judge")
    assert [found[GPT], found[GEMINI]] == expected


def test_replies_that_do_not_give_the_score_are_not_used(tmp_path):
    with pytest.raises(InputError, match=r"Inspect, but holds no score given by a model \(blended score: 1\)"):
        read(saved(tmp_path, made(0.9, {GPT: "Claims: 4", GEMINI: "Errors: 1"})))


def test_votes_win_over_what_the_replies_seem_to_say(tmp_path):
    replies = {GPT: "My verdict is I, though some would say GRADE: C", GEMINI: "My verdict is I. GRADE: C"}
    log = made("I", replies, metadata={"panel": {"votes": ["I", "I"]}})
    assert read(saved(tmp_path, log)).rows["score"].to_list() == [0, 0]


def test_a_grader_blended_with_code_keeps_its_own_grade(tmp_path):
    """`includes` gave every sample 0, so Inspect's scores are half of these."""
    log = unpacked("blend.eval")
    del log["eval"]["scorers"]
    for source in (SCORERS / "blend.eval", saved(tmp_path, log)):
        assert read(source).rows["score"].to_list() == [0.5, 1, 0.5, 1]


def test_a_majority_of_code_and_one_grader_is_not_the_graders(tmp_path):
    log = made("I", {GPT: "Sound."}, metadata={"panel": {"votes": ["I", "I", "C"]}})
    with pytest.raises(InputError, match="blended score: 1"):
        read(saved(tmp_path, log))


def test_an_edit_is_not_the_graders_and_an_invalidated_sample_is_counted():
    judgments = read(SCORERS / "edited.eval")
    assert scores(judgments, "item") == {"1": 0.5, "3": 0.5, "4": 1}
    assert judgments.dropped == {"edited_score": 1, "invalidated": 1}


def test_the_model_that_answered_is_credited(tmp_path):
    fallback = {"model": "claude-opus-5-5", "fallback_model": "claude-sonnet-4-6"}
    graded = {"anthropic/claude-opus-5-5": {"text": "C", "fallback": fallback}}

    def credited(log):
        return read(saved(tmp_path, log)).rows.select("writer", "judge").row(0)

    opus, sonnet = "anthropic/claude-opus-5-5", "anthropic/claude-sonnet-4-6"
    assert credited(made("C", graded, model_fallbacks=[fallback])) == (opus, sonnet)
    assert credited(made("C", {GPT: "C"}, {"fallback": fallback})) == (sonnet, GPT)
    assert credited(made("C", {GPT: "C"}, {"model": "claude-sonnet-4-6"}, model_fallbacks=[fallback])) == (sonnet, GPT)
    assert credited(made("C", {"openrouter/auto": {"text": "C", "model": "openai/gpt-4o"}})) == (opus, "openai/gpt-4o")
    with pytest.raises(InputError, match="several writers: 1"):
        credited(made("C", {GPT: "C"}, {"model": "claude-opus-5-5"}, model_fallbacks=[fallback]))


def test_a_rotated_log_gives_each_sample_its_own_graders(tmp_path):
    graders = [GPT, GEMINI, "openai-api/local/claude-sonnet-4-5"]
    log = unpacked("rotation.eval")
    log["samples"].append({"id": 9})
    judgments = read(saved(tmp_path, log))
    found = scores(judgments, "item", "judge")
    assert set(found) == {(str(n), judge) for n in range(1, 9) for judge in judges_of(n, graders, 0.3)}
    own = ["IPC"[int(2 * found[str(n), judges_of(n, graders)[0]])] for n in range(1, 9)]
    assert own == [sample["scores"]["rotating_graders"]["value"] for sample in log["samples"][:8]]
    assert judgments.dropped == {"not_graded": 1}
