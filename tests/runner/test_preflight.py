import pytest

from otherhand.records.calls import PROBE_TEXT, Ending, Request
from otherhand.records.errors import InputError
from tests.servers import Answer, Error

PROBE = Request(f"Grade this: {PROBE_TEXT}", system="You grade.", schema={"type": "object"})


def answer_the_probe(host, action):
    host.server.preflight = lambda model, messages: action if PROBE_TEXT in messages[-1]["content"] else "Yes"


@pytest.mark.parametrize(
    ("provider", "action", "reason"),
    [
        ("anthropic", Answer("", "refused"), "reasoning_extraction: Not this"),
        ("bedrock claude", Answer("", "refused"), "reasoning_extraction"),
        ("openai", Answer("", "refused"), "I will not"),
        ("google", Answer("", "filtered"), "SAFETY"),
        ("compatible", Answer("half", "cut"), "raise max_tokens"),
        ("compatible", Error(400, "no system role"), "no system role"),
    ],
)
def test_a_refused_or_cut_probe_stops_the_run_with_the_services_reason(host, provider, action, reason):
    answer_the_probe(host, action)
    with pytest.raises(InputError, match=reason):
        host.ask(host.model(provider), "x", probes=[PROBE])
    assert not host.server.calls
    answer_the_probe(host, "3")
    assert host.ask(host.model(provider), "x", probes=[PROBE])[0].text == "echo x"


def test_a_refused_one_word_question_stops_the_run_too(host):
    host.server.preflight = lambda *_: Answer("", "refused")
    with pytest.raises(InputError, match="one-word question"):
        host.ask(host.model(), "x")


def test_the_probe_is_the_real_request_and_is_paid_for_once(host):
    for prompt in "xy":
        host.ask(host.model("openai"), prompt, probes=[PROBE])
    [probe] = [call for call in host.server.preflights if PROBE_TEXT in call.prompt]
    assert (probe.messages[0]["content"], "response_format" in probe.body) == ("You grade.", True)


@pytest.mark.parametrize("context", [(4096, 4096), (4096, 2050), (3000, 1502), (700, 700)], ids=str)
@pytest.mark.parametrize("unit", ["word", "語"])
def test_a_prompt_that_the_server_cut_is_not_scored(host, context, unit):
    host.server.context = context
    replies = host.ask(host.model(), unit * (context[0] - 9), unit * (context[0] + 9), "short")
    assert [reply.ending for reply in replies] == [Ending.COMPLETE, Ending.CUT, Ending.COMPLETE]
    assert "context length" in replies[1].detail
    assert len(host.server.calls) == 3  # it would only be cut again
    assert host.ask(host.model(), unit * (context[0] + 9))[0].ending == Ending.CUT


@pytest.mark.parametrize("answer", [Answer("Yes", usage=(900, 1)), Answer("Yes", without=("usage",))])
def test_a_server_whose_counts_say_nothing_is_not_taken_to_cut(host, answer):
    host.server.respond = host.server.preflight = lambda *_: answer
    assert host.ask(host.model(), "word " * 600)[0].ending == Ending.COMPLETE


def test_a_server_that_refuses_a_long_prompt_cuts_none(host):
    host.server.preflight = lambda model, messages: Error(400) if len(messages[-1]["content"]) > 999 else "Yes"
    assert host.ask(host.model(), "word " * 600)[0].ending == Ending.COMPLETE
