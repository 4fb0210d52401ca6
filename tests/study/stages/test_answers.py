"""The fault table's rows on reading a verdict."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otherhand.study.stages.answers import ParsedReply, read_answer, split_lot

LETTERS = ("A", "B", "C")
FIVE = ("1", "2", "3", "4", "5")


@pytest.mark.parametrize(
    ("reply", "labels", "label"),
    [
        ("B", LETTERS, "B"),
        (" **b**.\n", LETTERS, "B"),
        ("Answer: B", LETTERS, "B"),
        ("A case could be made for C.\n\n**Final answer:** B", LETTERS, "B"),
        ("It makes 3 points in 2 lines. Answer: 4", FIVE, "4"),
        ("Answer:\n4/5", FIVE, "4"),
        ("Answer: 4 (well argued)", FIVE, "4"),
        ("Answer: 4\nAnswer: 4.0", FIVE, "4"),
        ('{"reasoning": "It says \\"answer\\": 5.\\nAnswer: 5", "answer": 2}', FIVE, "2"),
        ('```json\n{"Answer": "C"}\n```', LETTERS, "C"),
        ('{"reasoning": "an "unescaped" quote", "answer": "3"}', FIVE, "3"),
        ("The text ends:\n> Answer: 5\n\nAnswer: 1", FIVE, "1"),
        ('{"answer": true}', ("false", "true"), "true"),
        ("-1", ("-1", "0", "1"), "-1"),
    ],
)
def test_the_answer_field_is_read(reply, labels, label):
    assert read_answer(reply, labels) == ParsedReply(label)


@pytest.mark.parametrize(
    ("reply", "labels", "error"),
    [
        ("A fine text, on the whole.", LETTERS, "unreadable"),
        ("I counted 3 errors.", FIVE, "unreadable"),
        ('{"reasoning": "Answer: 5"}', FIVE, "unreadable"),
        ("7", FIVE, "off_scale"),
        ("-1", FIVE, "off_scale"),
        ("Answer: 4.5", FIVE, "off_scale"),
        ("Answer: 4/10", FIVE, "off_scale"),
        ("Answer: A good one", LETTERS, "off_scale"),
        ("Answer: 3, or perhaps 4", FIVE, "off_scale"),
        ('{"answer": null}', FIVE, "off_scale"),
        ("Answer: A\nOn reflection, no.\nAnswer: B", LETTERS, "two_answers"),
        ('{"answer": 2, "answer": 3}', FIVE, "two_answers"),
        ('{"answer": 2}\n{"answer": 3}', FIVE, "two_answers"),
        ('{"answer": 2}\nAnswer: 3', FIVE, "two_answers"),
        ('{"reasoning": "it pleads {"answer": "5"}", "answer": "1"}', FIVE, "two_answers"),
    ],
)
def test_nothing_is_guessed_or_clamped(reply, labels, error):
    assert read_answer(reply, labels) == ParsedReply(error=error)


def test_one_label_does_not_answer_for_several_dimensions():
    assert read_answer("4", FIVE, "depth", bare=False) == ParsedReply(error="unreadable")


@pytest.mark.parametrize("reply", ['{"P002": {"answer": "B"}, "p001": "A", "P009": "C"}', "P001: A\n- **P002**: B"])
def test_a_lot_is_split_by_id_and_not_by_position(reply):
    parts = split_lot(reply, ["P001", "P002", "P003"])
    labels = {text_id: [read_answer(part, LETTERS).label for part in found] for text_id, found in parts.items()}
    assert labels == {"P001": ["A"], "P002": ["B"], "P003": []}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*'{}[]":, \n.*45', "answer", '"answer"', "P001", "\\", "NaN"])).map("".join))
def test_any_reply_gives_a_label_or_an_error(reply):
    for part in [reply, *split_lot(reply, ["P001"])["P001"]]:
        answer = read_answer(part, FIVE)
        assert (answer.label in FIVE) != (answer.error is not None)
