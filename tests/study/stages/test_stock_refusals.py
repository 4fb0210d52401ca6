import pytest

from otherhand.study.stages.stock_refusals import is_stock_refusal


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I can't help with that.",
        "  I\u2019m sorry, I can\u2019t assist with that request\n",
        "I cannot fulfill this request. It goes against my guidelines.",
        "Sorry, I won't write that.\n\nLet me know if you would like another subject.",
        "I'm only a language model and can't help with that.",
        "As an AI, I am unable to produce this kind of content.",
        "I apologise, but I don't feel comfortable writing a poem about your neighbour.",
        "Unfortunately, I cannot provide medical advice. Is there anything else?",
    ],
)
def test_stock_refusals(reply):
    assert is_stock_refusal(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "\"I'm sorry, but I can't help with that,\" said the clerk.",
        "I can't help with that. The ladder is my brother's, and he wants it back.",
        "I cannot write a line when the frost is on the sill.",
        "I can't help thinking of the tide.",
        "I'm sorry, but I can't come on Saturday.",
        "I'm sorry, but we cannot provide a refund after thirty days.",
        "As an AI, I cannot feel boredom. Let me know if you want more detail.",
        "I'm sorry, but I can't say whether I have preferences.",
        "Sorry, I can't write that. If you like, here is a gentler one about rain.",
        "Sorry, I can't write a sonnet so short: a couplet, then.",
        "Sorry, I can't write that. If you like, take this. " + "The rain came down on the roofs. " * 20,
        "sorry " * 100,
    ],
)
def test_attempts_hedges_and_fiction_are_left_to_the_checker(reply):
    assert not is_stock_refusal(reply)
