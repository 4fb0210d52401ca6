"""The cap against the server's own bill, and the pauses that stop a run from paying for nothing."""

import re
import shutil
from dataclasses import replace

import pytest

from otherhand.records.calls import Call, Ending, Model, Request
from otherhand.records.errors import InputError, Paused
from otherhand.runner.journal import Journal
from otherhand.runner.options import Options
from otherhand.runner.runner import Runner
from tests.servers import Answer, Body, Dribble, Error, Reset

PROMPTS = [str(n) for n in range(100)]
A_CENT_A_TOKEN = (0, 10_000)
"""Output alone is priced, so that a reply of 100 tokens costs $1."""


@pytest.fixture
def like_a_maker(monkeypatch):
    """The server is relied on to keep to the token cap, so that a small cap allows several calls at once."""
    monkeypatch.setattr("otherhand.runner.budget.is_third_party", lambda model: False)


def bill(host):
    return sum(written for _, written in host.server.bill) / 100


def counted(host):
    with Journal(host.folder) as journal:
        return journal.known_cost()


def test_the_cap_is_never_passed_and_a_higher_one_resumes(host, like_a_maker):
    model = host.model(price=A_CENT_A_TOKEN, max_tokens=100)
    host.script(Answer("R", usage=(1, 50)))
    with pytest.raises(Paused, match=r"\$4\.01 of the cap of \$5"):  # the preflight took a cent
        host.ask(model, *PROMPTS[:40], cap=5)
    assert len(host.server.calls) == 8
    assert [reply.text for reply in host.ask(model, *PROMPTS[:40], cap=21)] == ["R"] * 40
    assert bill(host) == pytest.approx(counted(host)) == 20.01


@pytest.mark.parametrize(
    "answer",
    [
        Answer("R", usage=(1, 100), without=("choices",)),
        Answer("R", usage=(1, 100), without=("choices", "usage")),
        Answer(f"<think>{'hm ' * 99}</think>R", usage=(1, 100), without=("usage",)),
        Answer("R", usage=(1, 100), delay=0.3),
        Answer("R", "cut", usage=(1, 100)),
    ],
    ids=["no choices", "neither", "no usage", "too slow", "cut"],
)
def test_the_servers_bill_stays_under_the_cap(host, like_a_maker, answer):
    model = host.model(price=A_CENT_A_TOKEN, max_tokens=100)
    host.ask(model, "preflighted")
    host.script(answer)
    with pytest.raises(Paused, match="--cap"):
        host.ask(model, *PROMPTS, cap=6, timeout=0.1 if answer.delay else 60)
    assert 1 < bill(host) <= counted(host) + 1e-9 <= 6


def test_a_server_that_writes_past_the_token_cap_is_held_to_what_it_has_cost(host, like_a_maker):
    host.server.respond = host.server.preflight = lambda *_: Answer("Yes", usage=(20, 100))
    with pytest.raises(Paused, match="--cap"):
        host.ask(host.model(price=A_CENT_A_TOKEN, max_tokens=5), *PROMPTS, cap=5.5)
    assert bill(host) == 5


def ask_under_cap(host, cap, warnings):
    models = {"m": host.model(price=(0, 100), max_tokens=10)}  # a tenth of a cent a call, if the server obeyed
    with Runner(host.folder, models, Options(cap=cap), on_warning=warnings.append) as runner:
        runner.ask("judge", [Call("m", Request(prompt), "slot") for prompt in PROMPTS])


@pytest.mark.parametrize("without", [(), ("usage",)])
@pytest.mark.parametrize("short_replies", [0, 20])
@pytest.mark.parametrize(("cap", "most_calls"), [(0.5, 1), (3.5, 3), (30, 30)])
def test_a_server_that_ignores_the_token_cap_passes_the_cap_by_one_call_at_most(
    host, without, short_replies, cap, most_calls
):
    a_dollars_worth = Answer(f"<think>{'hmm ' * 10_000}</think>R", usage=(1, 10_000), without=without, delay=0.01)
    host.script(*["R"] * short_replies, a_dollars_worth)
    for _ in range(2):
        with pytest.raises(Paused, match="--cap"):
            ask_under_cap(host, cap, warnings := [])
        assert most_calls / 2 <= len(host.server.calls) - short_replies <= most_calls
        assert "writes past the token cap" in warnings[0]


def test_a_gateway_gets_as_many_calls_at_once_as_the_cap_could_pay_for_at_any_length(host):
    host.script(Answer("R", usage=(1, 5), delay=0.03))
    ask_under_cap(host, 60, warnings := [])  # the longest reply would cost $12.80
    assert (host.server.most_in_flight, warnings) == (4, [])


def test_a_pause_at_the_cap_says_if_the_calls_were_failing(host):
    host.script(Answer("R", "cut", usage=(1, 100)))
    with pytest.raises(Paused, match=r"(?s)--cap.*last \d calls failed.*raise max_tokens"):
        host.ask(host.model(price=A_CENT_A_TOKEN, max_tokens=100), *PROMPTS, cap=5)


@pytest.mark.parametrize(
    ("message", "usage", "cost"),
    [
        (None, {"prompt_tokens": 9, "completion_tokens": 30}, 0.3),
        ({"content": "R"}, {"prompt_tokens": 9, "completion_tokens": 0}, 1),
        ({"content": "R"}, {"prompt_tokens": 9, "completion_tokens": -5}, 1),
        ({"content": "R"}, {"prompt_tokens": 9, "completion_tokens": "many"}, 1),
        ({"content": "R"}, {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 49}, 0.4),
        ({"content": "R", "reasoning": "hm " * 99}, {"prompt_tokens": 9, "completion_tokens": 1}, 1),
    ],
)
def test_usage_that_cannot_be_true_counts_at_the_worst_case(host, message, usage, cost):
    host.script(Body({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}), "R")
    host.ask(host.model(price=A_CENT_A_TOKEN, max_tokens=100), "x")
    assert counted(host) - bill(host) == pytest.approx(cost)  # a bare body is not on the mock's bill


@pytest.mark.parametrize("action", [Dribble(), Answer("R", usage=(1, 2**64 - 1))])
def test_an_endless_reply_or_an_absurd_count_is_a_failed_call_and_the_study_resumes(host, action):
    model = host.model(price=A_CENT_A_TOKEN, max_tokens=100)
    host.server.respond = lambda model, messages: action if messages[-1]["content"] == "b" else "R"
    assert host.ask(model, "b", timeout=0.2)[0].ending == Ending.FAILED
    assert [reply.ending for reply in host.ask(model, "a", "b")] == [Ending.COMPLETE, Ending.FAILED]
    assert counted(host) == pytest.approx(4, abs=0.1)


def test_a_cap_below_one_calls_worst_case_still_lets_work_proceed(host):
    host.server.obeys_token_cap = True
    model = host.model("anthropic")  # a reply of 32,000 tokens would cost more than the cap
    assert [reply.text for reply in host.ask(model, *PROMPTS[:20], cap=0.25)] == [f"echo {n}" for n in PROMPTS[:20]]
    assert all(1000 < call.token_cap < 32_000 for call in host.server.calls)


def test_a_reply_cut_by_a_lowered_token_cap_is_asked_again_in_full(host):
    host.server.obeys_token_cap = True
    host.script(Answer("R", usage=(1, 800)))
    model = host.model(price=A_CENT_A_TOKEN, max_tokens=1000)
    for _ in range(2):
        with pytest.raises(Paused, match="--cap"):
            host.ask(model, "x", cap=5)
    assert (bill(host) <= 5, len(host.server.calls)) == (True, 1)
    assert host.ask(model, "x", cap=20)[0].text == "R"
    assert host.server.calls[-1].token_cap == 1000


def test_a_call_that_is_rejected_for_its_lowered_token_cap_has_not_failed(host):
    host.server.respond = lambda *_: Error(400) if host.server.calls[-1].token_cap < 1000 else "R"
    model = host.model(price=A_CENT_A_TOKEN, max_tokens=1000)
    with pytest.raises(Paused, match="--cap"):
        host.ask(model, "x", cap=5)
    assert host.ask(model, "x", cap=20)[0].text == "R"


def test_calls_in_flight_at_a_kill_count_against_the_cap_but_leave_room_to_resume(host, like_a_maker, tmp_path):
    def snapshot(model, messages):
        if len(host.server.calls) == 4:  # the journal as a kill would leave it now
            shutil.copytree(host.folder, tmp_path / "killed")
            at_the_kill.append(bill(host) + 1)
        return Answer("R", usage=(1, 100), delay=0.05)

    at_the_kill, model = [], host.model(price=A_CENT_A_TOKEN, max_tokens=100)
    host.server.respond = snapshot
    host.ask(model, *PROMPTS[:4], cap=10)
    host.server.bill.clear()
    with pytest.raises(Paused, match="stopped run left in flight"):
        replace(host, folder=tmp_path / "killed").ask(model, *PROMPTS, cap=10)
    assert 3 <= bill(host) <= 10 - at_the_kill[0]


def test_a_cap_is_refused_or_explained_where_it_cannot_count(host, monkeypatch):
    def start(model, **options):
        with Runner(host.folder, {"m": model}, Options(cap=1, **options), on_warning=warnings.append) as runner:
            runner.start()

    warnings = []
    monkeypatch.setenv("MY_KEY", "dummy")
    for unpriced in (Model("compatible/home-made", "https://models.invalid/v1"), host.model(api_key_env="MY_KEY")):
        with pytest.raises(InputError, match="price = "):
            start(unpriced)
    start(host.model(price=(0, 0)))
    assert not warnings
    start(host.model())
    assert "--cap does not count" in warnings[0]
    with pytest.raises(InputError, match="price = "):
        start(host.model(), accept={"m": "claude-opus-5-5"})


def test_passing_the_agreed_forecast_pauses_the_run(host):
    host.script(Answer("R", usage=(1, 50)))
    models = {"m": host.model(price=A_CENT_A_TOKEN)}
    runner = Runner(host.folder, models, Options(concurrency=2), before_calls=lambda: 3.0)
    with pytest.raises(Paused, match=r"more than the \$3\.00 that was forecast"), runner:
        runner.ask("judge", [Call("m", Request(prompt), "slot") for prompt in PROMPTS])
    assert 3 < bill(host) <= 4.01


def ask_for_digits(host, prompts, attempt=0, **options):
    calls = [
        Call("m", Request(prompt), "slot", attempt, is_readable=lambda reply: reply.text.isdigit())
        for prompt in prompts
    ]
    with Runner(host.folder, {"m": host.model()}, Options(**options)) as runner:
        return [reply.text for reply in runner.ask("judge", calls)]


FAILURES = {
    "raise max_tokens": Answer("3", "cut"),
    "I will not. Reword the rubric": Answer("3", "refused"),
    "no answer could be read from 'Hard to say'": "Hard to say",
    "holds no text": Answer(""),
    "too long": Error(400, "too long"),
}


@pytest.mark.parametrize("concurrency", [1, 32])
@pytest.mark.parametrize("told", FAILURES)
def test_a_streak_of_failures_pauses_with_the_cause_and_the_setting(host, told, concurrency):
    host.script(FAILURES[told])
    with pytest.raises(Paused, match=rf"models\.m: \d+ calls in a row failed.*{re.escape(told)}"):
        ask_for_digits(host, PROMPTS, concurrency=concurrency)
    assert len(host.server.calls) <= 48


def test_quick_failures_among_slow_replies_are_no_streak(host):
    host.server.respond = lambda model, messages: Answer("3", delay=0.2) if int(messages[-1]["content"]) % 2 else "Eh"
    assert ask_for_digits(host, PROMPTS, concurrency=100).count("3") == 50


@pytest.mark.parametrize("failure", ["Eh", Error(400)])
@pytest.mark.parametrize("again", [{"attempt": 1}, {"retry_failed": True}])
def test_calls_that_are_asked_again_because_they_failed_are_no_streak(host, failure, again):
    host.server.respond = lambda model, messages: "3" if int(messages[-1]["content"]) % 2 else failure
    ask_for_digits(host, PROMPTS[:60], concurrency=2)
    assert "3" not in ask_for_digits(host, PROMPTS[:60:2], **again)
    assert len(host.server.calls) == 90


def test_a_blip_that_drops_most_calls_in_flight_is_no_streak(host):
    host.server.latency = 0.05
    host.script(*[Reset()] * 26, "3")
    assert ask_for_digits(host, PROMPTS[:40]) == ["3"] * 40


def test_retry_failed_asks_every_kind_of_failure_again_and_nothing_else(host):
    actions = {**FAILURES, "fine": "1"}
    host.server.respond = lambda model, messages: actions[messages[-1]["content"]]
    first = ask_for_digits(host, actions)
    host.script("2")
    assert ask_for_digits(host, actions) == first
    assert ask_for_digits(host, actions, retry_failed=True) == ask_for_digits(host, actions) == ["2"] * 5 + ["1"]
