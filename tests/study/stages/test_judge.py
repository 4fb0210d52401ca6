import json
import re
from collections import Counter

import pytest

from otherhand.records.calls import Ending, Reply
from otherhand.records.errors import InputError
from otherhand.records.texts import Text
from otherhand.study.folder import Folder
from otherhand.study.schema.study_file import Study
from otherhand.study.stages.judge import Judging

MODELS = {
    "opus": {"id": "anthropic/claude-opus-5-5"},
    "gpt": {"id": "openai/gpt-5.4"},
    "gem": {"id": "google/gemini-3"},
}
TEXTS = [
    Text(f"post-{n}", f"Body {n}{hand}.", writer, group="mine", condition="open")
    for n in range(6)
    for hand, writer in zip("xy", ("opus", "gpt"), strict=True)
]


class Scripted:
    def __init__(self, answer):
        self.answer, self.calls = answer, []

    def ask(self, stage, calls):
        self.calls += calls
        replies = map(self.answer, calls)
        return [reply if isinstance(reply, Reply) else Reply(Ending.COMPLETE, reply) for reply in replies]


def judged(answer, models=MODELS, files=(), **settings):
    section = {"judges": ["opus", "gpt"], "rubric": "r.md", "scale": [1, 2, 3], **settings}
    study = Study.model_validate({"models": models, "texts": {"file": "t"}, "judge": section})
    folder, asker = Folder(None, study, {"r.md": b"Be fair.", **dict(files)}), Scripted(answer)
    return Judging(folder, folder.lineage, asker).judge(TEXTS), asker.calls


def shown(call):
    return re.findall(r"(?:### (P\d+)\n)?<text>\n(.*)\n</text>", call.request.prompt)


@pytest.mark.parametrize("settings", [{}, {"lot_chars": 30}, {"ask": "compare"}])
def test_a_request_shows_nothing_but_the_rubric_and_the_bodies(settings):
    _, calls = judged(lambda call: "2", **settings)
    assert calls
    assert not [call for call in calls if re.search("opus|gpt|mine|open|post-", repr(call.request))]


def test_a_failure_is_listed_and_never_scored():
    replies = {"Body 0x.": "9", "Body 1x.": "Hard to say.", "Body 2x.": Reply(Ending.CUT, "Answer: 3")}
    readings, _ = judged(lambda call: replies.get(shown(call)[0][1], "2"), judges=["opus"])
    assert Counter((r.score, r.error) for r in readings) == {
        (2.0, None): 9,
        (None, "off_scale"): 1,
        (None, "unreadable"): 1,
        (None, "cut"): 1,
    }


def test_an_unreadable_reply_is_asked_for_once_more_with_a_reminder():
    def answer(call):
        return "2" if "could not be read" in call.request.prompt or "0x" not in call.request.prompt else "Hard to say."

    readings, calls = judged(answer, judges=["opus"])
    assert ({r.score for r in readings}, [call.attempt for call in calls]) == ({2.0}, [0] * 12 + [1])
    assert [calls[-1].is_readable(Reply(Ending.COMPLETE, reply)) for reply in ("3", "Hard to say.")] == [True, False]


def test_a_fine_score_stays_within_its_class():
    places = {"Body 0x.": "1", "Body 1x.": "9", "Body 2x.": "12"}

    def answer(call):
        return json.dumps({"answer": "S", "answer_fine": places.get(shown(call)[0][1], "5")})

    readings, calls = judged(answer, judges=["opus"], scale=["N", "S", "R"], fine=True)
    assert calls[0].request.schema["required"] == ["explanation", "answer", "answer_fine"]
    assert Counter((r.score, round(r.fine, 2)) for r in readings) == {(1, 0.56): 1, (1, 1.44): 1, (1, 1): 10}


def test_a_dimension_can_go_to_some_judges_only():
    settings = {"dimensions": {"voice": "v", "depth": "d"}, "dimension_judges": {"depth": ["gpt"]}}
    readings, calls = judged(lambda call: '{"voice": 3, "depth": 1}', **settings)
    assert {(r.judge, r.dimension) for r in readings} == {("opus", "voice"), ("gpt", "voice"), ("gpt", "depth")}
    assert {call.model for call in calls if "depth" in call.request.prompt} == {"gpt"}


def test_each_repeat_and_each_judge_is_a_call_of_its_own():
    readings, calls = judged(lambda call: "2", repeats={"opus": 3})
    assert Counter(r.judge for r in readings) == {"opus": 36, "gpt": 12}
    assert len({call.slot for call in calls}) == 48


@pytest.mark.parametrize(("first", "second", "kept"), [(2, 5, 3.0), (5, 2, 1.0), (4, 4, 3.0)])
def test_an_incomplete_lot_is_rerun_once_and_the_fuller_reply_kept(first, second, kept):
    def answer(call):
        count, label = (second, "3") if call.attempt else (first, "1")
        return json.dumps({text_id: {"answer": label} for text_id, _ in shown(call)[:count]})

    readings, calls = judged(answer, judges=["opus"], lot_chars=1000)
    assert [call.attempt for call in calls] == [0, 0, 1, 1]
    assert Counter(r.score for r in readings) == {kept: 2 * max(first, second), None: 12 - 2 * max(first, second)}


def test_each_judge_has_its_own_order_in_a_lot_and_scores_go_to_the_right_texts():
    def answer(call):
        return json.dumps({text_id: 3 if body.endswith("x.") else 1 for text_id, body in reversed(shown(call))})

    readings, calls = judged(answer, lot_chars=1000)
    assert len({tuple(shown(call)) for call in calls}) == 4
    assert {(r.text.writer, r.score) for r in readings} == {("opus", 3.0), ("gpt", 1.0)}


def test_pairs_go_in_both_orders():
    readings, _ = judged(lambda call: "A" if shown(call)[0][1].endswith("x.") else "B", ask="compare")
    assert Counter((r.text.writer, r.second.writer, r.score) for r in readings) == {
        ("opus", "gpt", 1.0): 12,
        ("gpt", "opus", 0.0): 12,
    }


def test_dimensions_share_a_call_and_fail_apart():
    readings, calls = judged(lambda call: '{"voice": 3, "depth": 8}', dimensions={"voice": "v", "depth": "d"})
    assert len(calls) == 24 * 2  # each is asked once more
    assert {(r.dimension, r.score, r.error) for r in readings} == {("voice", 3.0, None), ("depth", None, "off_scale")}


def test_probabilities_give_the_expected_score():
    reply = Reply(Ending.COMPLETE, "3", probabilities={"1": 0.1, "2": 0.2, "3": 0.7})
    readings, calls = judged(lambda call: reply, {"m": {"id": "local/granite-4"}}, judges=["m"])
    assert {call.request.labels for call in calls} == {("1", "2", "3")}
    assert {r.score for r in readings} == {2.6}


def test_the_tiebreaker_reads_only_disputed_texts():
    readings, _ = judged(lambda c: "3" if c.model == "opus" and "4y" in c.request.prompt else "1", tiebreaker="gem")
    assert [r.text.body for r in readings if r.judge == "gem"] == ["Body 4y."]


def test_under_recusal_no_judge_reads_its_own_family():
    readings, _ = judged(lambda call: "2", judges=list(MODELS), recusal=True)
    assert {(r.judge, r.text.writer) for r in readings} == {
        ("opus", "gpt"),
        ("gpt", "opus"),
        ("gem", "opus"),
        ("gem", "gpt"),
    }


def test_a_prompt_can_be_overridden_but_must_show_the_text():
    _, calls = judged(lambda call: "2", files={"p.md": b"{{ rubric }} {{ text }}"}, prompt="p.md")
    assert "Be fair. Body 0x." in [call.request.prompt for call in calls]
    with pytest.raises(InputError, match="leaves out a text"):
        judged(lambda call: "2", files={"p.md": b"{{ rubric }}"}, prompt="p.md")
