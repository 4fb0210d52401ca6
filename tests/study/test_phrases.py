import re

from otherhand.records.texts import Text
from otherhand.study.phrases import pattern_of, replace_in_prose, typical_phrases


def test_a_writers_habit_is_typical_and_a_topics_words_are_not():
    texts = [
        Text(str(n), f"It is a testament to {topic}.", "a") for n, topic in enumerate(["bees", "fog", "rain", "ice"])
    ]
    texts += [Text(str(n), "It is fine.", "b") for n in range(4)]
    texts += [Text("0", "Lighthouse keepers.", "b", variant=str(n)) for n in range(9)]
    found = typical_phrases(texts, 1)
    assert found == ["a testament to", "it is fine"]


def test_one_writer_has_no_typical_phrases():
    assert typical_phrases([Text(str(n), "It is a testament.", "a") for n in range(9)], 5) == []


def test_protected_spans_and_longer_words_are_left_alone():
    body = (
        'We {0}, "we delve", `delve`, <https://example.org/delve> and delved; self-delve.\n\n'
        "> delve\n\n```\ndelve\n```\n\n| delve |\n|---|\n| delve |\n\n- {0} 3 times\n"
    )
    edited, replaced = replace_in_prose(body.format("delve"), re.compile(pattern_of(["delve"])), lambda _: "dig")
    assert (edited, replaced) == (body.format("dig"), ["delve", "delve"])
