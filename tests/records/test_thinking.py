import pytest

from otherhand.records.thinking import without_thinking


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Plan.</think>\n\nThe tide turns.",
        "[THINK]Plan.[/THINK]The tide turns.</s>",
        "<thought>One.</thought><thought>Two.</thought>The tide turns.<end_of_turn>",
        "Plan.\n</think>\nThe tide turns.<|im_end|>",
        "<|channel|>analysis<|message|>Plan.<|end|><|start|>assistant<|channel|>final<|message|>The tide turns.",
    ],
)
def test_thinking_and_end_tokens_are_cut(reply):
    assert without_thinking(reply) == "The tide turns."


def test_thinking_that_never_ends_leaves_no_answer():
    assert without_thinking("<think>The tide turns.") == ""


def test_markers_that_belong_to_the_text_stay():
    reply = "Models close with </think> and <|im_end|>, <s>always</s>"
    assert without_thinking(reply, source="They write </think>, then <|im_end|>.") == reply
