import pytest

from otherhand.records.lineage import resolve
from otherhand.records.texts import Text
from otherhand.study.blinding import self_mentions

LINEAGE = resolve({"a": "anthropic/claude-opus-5-5", "o": "openai/gpt-5.4", "z": "compatible/zed-7b"}, {"z": "acme"})


@pytest.mark.parametrize(
    ("writer", "body", "names"),
    [
        ("a", "I am Claude, and glad to help.", ["Claude"]),
        ("a", "Anthropic trained me.", ["Anthropic"]),
        ("o", "As ChatGPT I cannot say.", ["ChatGPT"]),
        ("o", "Written with gpt-5.4.", ["gpt"]),
        ("z", "Made by Acme.", ["Acme"]),
        ("o", "Claude wrote a sonnet.", []),
        ("a", "Here is a sonnet.", []),
        ("original", "I am Claude.", []),
    ],
)
def test_a_text_that_names_its_own_writer_or_maker_is_flagged(writer, body, names):
    assert [flag.name for flag in self_mentions([Text("i", body, writer)], LINEAGE)] == names
