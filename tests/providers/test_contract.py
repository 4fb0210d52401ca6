"""What holds for every provider: each real SDK against a loopback server, and Claude Code against a stand-in."""

import json
import logging

import pytest

from otherhand.records.calls import Ending, Request, Usage
from otherhand.records.errors import InputError, Paused
from otherhand.runner.journal import Journal
from tests.servers import Answer, Body, Dribble, Error, Reset
from tests.servers.hosts import KEY, NAMES

OVER_HTTP = [name for name in NAMES if name != "claude-code"]
FILTER_ONLY = ("bedrock", "google", "vertex")
FILTERING = (*FILTER_ONLY, "azure", "openai", "openai responses")
every_provider = pytest.mark.parametrize("provider", NAMES)


@every_provider
def test_a_complete_reply_comes_with_its_model_usage_and_id(host, provider):
    text = "Grüße\u2028😀\ndata: not an event"
    host.script(Answer(text, usage=(11, 7)))
    [reply] = host.ask(host.model(provider), Request("Héllo", system="Be brief."))
    assert (reply.ending, reply.text, reply.usage) == (Ending.COMPLETE, text, Usage(11, 7))
    assert reply.served_model == (None if provider == "bedrock" else NAMES[provider])  # Converse names none
    assert reply.request_id in ("req_1", "msg_1")
    assert [turn["content"] for turn in host.server.calls[0].messages] == ["Be brief.", "Héllo"]


@pytest.mark.parametrize("provider", OVER_HTTP)
def test_examples_go_as_turns_and_nothing_unset_is_sent(host, provider):
    host.ask(host.model(provider), Request("c", examples=(("a", "b"),)))
    [call] = host.server.calls
    assert [(turn["role"], turn["content"]) for turn in call.messages] == [
        ("user", "a"),
        ("assistant", "b"),
        ("user", "c"),
    ]
    assert not [word for word in ("temperature", "effort", "thinking", "logprobs") if word in json.dumps(call.body)]


@pytest.mark.parametrize(
    ("provider", "expected"),
    [
        ("anthropic", {"max_tokens": 77, "temperature": 0.0, "output_config": {"effort": "low"}}),
        ("openai", {"max_completion_tokens": 77, "temperature": 0.0, "reasoning_effort": "low"}),
        ("azure", {"max_completion_tokens": 77, "temperature": 0.0, "reasoning_effort": "low"}),
        ("openai responses", {"max_output_tokens": 77, "reasoning": {"effort": "low"}, "store": False}),
        ("bedrock", {"inferenceConfig": {"maxTokens": 77, "temperature": 0.0}, "outputConfig": {"effort": "low"}}),
        ("bedrock claude", {"max_tokens": 77, "temperature": 0.0, "output_config": {"effort": "low"}}),
        ("compatible", {"max_tokens": 77, "temperature": 0.0, "reasoning_effort": "low"}),
        (
            "google",
            {
                "generationConfig": {
                    "maxOutputTokens": 77,
                    "temperature": 0.0,
                    "thinkingConfig": {"thinking_level": "LOW"},
                }
            },
        ),
    ],
)
def test_settings_are_sent_as_set_in_the_preflight_too(host, provider, expected):
    host.ask(host.model(provider, max_tokens=77, temperature=0.0, effort="low"), "x")
    for call in (*host.server.preflights, *host.server.calls):
        assert {name: call.body[name] for name in expected} == expected


@pytest.mark.parametrize("provider", OVER_HTTP)
def test_a_schema_is_sent(host, provider):
    host.ask(host.model(provider), Request("x", schema={"type": "object", "title": "verdict"}))
    assert "verdict" in json.dumps(host.server.calls[0].body)


@every_provider
def test_only_a_known_normal_stop_with_text_is_complete(host, provider):
    answers = {"cut": Answer("R", "cut"), "empty": Answer(None), "odd": Answer("R", "abort"), "junk": Body("{oops")}
    host.server.respond = lambda model, messages: answers[messages[-1]["content"]]
    cut, empty, odd, junk = host.ask(host.model(provider), *answers)
    assert [r.ending for r in (cut, empty, odd, junk)] == [Ending.CUT, Ending.EMPTY, Ending.UNKNOWN, Ending.FAILED]
    assert "max_tokens" in cut.detail
    assert len(host.server.calls) == 3 * 3 + 4  # three replies to each call, and four billed tries where there is none


@pytest.mark.parametrize(
    ("provider", "ending"),
    [(name, "refused") for name in NAMES if name not in FILTER_ONLY] + [(name, "filtered") for name in FILTERING],
)
def test_a_refusal_after_partial_text_is_final(host, provider, ending):
    host.script(Answer("R", ending))
    assert [reply.ending for reply in host.ask(host.model(provider), "x")] == [ending]
    assert len(host.server.calls) == 1


@every_provider
def test_transient_faults_are_retried_by_the_runner_alone(host, provider):
    host.script(Error(500), Error(529), Reset(), "R")
    assert [reply.text for reply in host.ask(host.model(provider), "x")] == ["R"]
    assert len(host.server.calls) == 4


@every_provider
def test_a_call_that_never_ends_is_abandoned_and_asked_again(host, provider):
    host.ask(host.model(provider), "preflighted")
    host.script(Dribble(), "R")
    assert [reply.text for reply in host.ask(host.model(provider), "x", timeout=0.3)] == ["R"]


@every_provider
def test_a_call_that_fails_on_its_own_is_failed_after_seven_tries(host, provider):
    host.script(Error(500, "boom"))
    [reply] = host.ask(host.model(provider), "x")
    assert (reply.ending, reply.text, len(host.server.calls)) == (
        Ending.FAILED,
        "",
        4 if provider == "claude-code" else 7,
    )  # whose errors come with a run that may be billed
    assert "boom" in reply.detail


@every_provider
@pytest.mark.parametrize("status", [400, 401, 403, 404])
def test_a_wrong_parameter_key_or_name_stops_the_run_before_any_spending(host, provider, status):
    host.server.preflight = lambda model, messages: Error(status, "no such thing")
    with pytest.raises(InputError, match=r"models\.m: .*no such thing"):
        host.ask(host.model(provider), "x")
    assert (len(host.server.preflights), host.server.calls) == (1, [])


@pytest.mark.parametrize(
    ("provider", "error"),
    [
        ("anthropic", Error(429, "enforced_spend_limit_reached")),
        ("anthropic", Error(400, "Your credit balance is too low")),
        ("anthropic", Error(400, "You have reached your specified API usage limits")),
        ("claude-code", Error(429, "Come back later")),
        ("compatible", Error(402)),
        ("compatible", Error(429, headers={"retry-after": "7200"})),
        ("google", Error(429, details=({"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]},))),
        ("openai", Error(429, type="insufficient_quota")),
    ],
)
def test_a_used_up_quota_pauses_at_once_and_is_no_attempt(host, provider, error):
    host.script(error, "R")
    with pytest.raises(Paused, match=r"quota.*Run again"):
        host.ask(host.model(provider), "x")
    assert len(host.server.calls) == 1
    assert [reply.text for reply in host.ask(host.model(provider), "x")] == ["R"]


@pytest.mark.parametrize("provider", [name for name in NAMES if name != "bedrock"])
def test_a_change_of_served_model_pauses_and_its_reply_is_not_used(host, provider):
    host.script(Answer("new", served=f"{NAMES[provider]}-20270101"), "old")
    with pytest.raises(Paused, match="served model has changed"):
        host.ask(host.model(provider), "x")
    assert [reply.text for reply in host.ask(host.model(provider), "x")] == ["old"]


@pytest.mark.parametrize("provider", ["azure", "compatible", "google", "openai", "openai responses", "vertex"])
def test_label_probabilities_where_the_api_gives_them(host, provider):
    host.script(Answer("R", probabilities={"R": 0.5, " r": 0.1, "S": 0.2, "The": 0.2}))
    [reply] = host.ask(host.model(provider, probabilities=True), Request("x", labels=("N", "S", "R")))
    assert reply.probabilities == pytest.approx({"N": 0, "S": 0.25, "R": 0.75})  # 0.2 and 0.6 of the labels' 0.8


@pytest.mark.parametrize("provider", OVER_HTTP)
def test_the_key_reaches_the_server_and_no_file_log_or_message(host, provider, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("MY_KEY", KEY)
    model = host.model(provider, **{"api_key_env": "MY_KEY"} if provider == "compatible" else {})
    host.script(Error(400, f"bad {KEY}"), Answer(f"I saw {KEY}"), Error(402, f"{KEY} is broke"), Error(401, f"{KEY}?"))
    told = repr(host.ask(model, "a", "b", concurrency=1, trust=["MY_KEY"]))
    for kind in (Paused, InputError):
        with pytest.raises(kind) as raised:
            host.ask(model, "c", trust=["MY_KEY"])
        told += str(raised.getrepr(style="native"))
    assert KEY in str(host.server.calls[0].headers)
    assert "[key]" in told
    assert KEY not in told + caplog.text
    assert not [path for path in host.folder.iterdir() if KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize("provider", OVER_HTTP)
def test_a_redirect_is_not_followed(host, provider):
    host.server.preflight = lambda model, messages: Error(
        307, headers={"location": f"{host.server.url}/chat/completions"}
    )
    with pytest.raises(InputError, match="307"):
        host.ask(host.model(provider), "x")
    assert len(host.server.preflights) == 1


@every_provider
def test_a_dropped_connection_counts_at_its_highest_cost_and_a_refused_call_at_none(host, provider):
    host.script(Error(429 if provider != "claude-code" else 400), "R")
    model = host.model(provider, price=(0, 1000), max_tokens=1000)
    host.ask(model, "refused")
    host.script(Reset(), "R")
    host.ask(model, "dropped")
    with Journal(host.folder) as journal:
        assert [(spend.calls, spend.cost) for spend in journal.spend() if spend.stage == "unanswered"] == [(1, 1)]


@pytest.mark.parametrize("provider", OVER_HTTP)
def test_extra_fields_and_headers_go_with_every_request(host, provider):
    host.server.is_strict = False
    tables = {"generationConfig": {"seed": 3}, "inferenceConfig": {"topP": 0.5}, "provider": {"only": ["groq"]}}
    host.ask(host.model(provider, max_tokens=77, body=tables, headers={"X-Title": "our study"}), "x")
    for call in (*host.server.preflights, *host.server.calls):
        assert all(call.body[name].items() >= fields.items() for name, fields in tables.items())
        assert (call.token_cap, call.headers["x-title"]) == (77, "our study")


@pytest.mark.parametrize("provider", OVER_HTTP)
def test_one_moderated_text_fails_alone(host, provider):
    host.server.respond = lambda model, messages: Error(403, "flagged") if messages[-1]["content"] == "b" else "R"
    assert [reply.ending for reply in host.ask(host.model(provider), "a", "b")] == [Ending.COMPLETE, Ending.FAILED]


@pytest.mark.parametrize("name", ["gpt-5.6-sol", "gpt-6-cyber"])
def test_openai_models_that_charge_for_cache_writes_cache_only_the_rubric(host, name):
    rubric = "Long rubric. " * 200
    host.ask(host.model("openai", id=f"openai/{name}"), Request(f"{rubric}text", shared_prefix=len(rubric)))
    [call] = host.server.calls
    shared, rest = (call.body.get("messages") or call.body["input"])[0]["content"]
    assert (shared["text"], "prompt_cache_breakpoint" in shared, "prompt_cache_breakpoint" in rest) == (
        rubric,
        True,
        False,
    )
    assert call.body["prompt_cache_options"] == {"mode": "explicit"}


def test_openais_reasoning_models_get_their_own_token_field_on_any_server(host):
    host.ask(host.model(id="compatible/gpt-5.4", max_tokens=77), "x")
    assert host.server.calls[0].body["max_completion_tokens"] == 77


def test_the_journal_keeps_the_request_and_the_raw_reply(host):
    host.ask(host.model("openai"), "the question")
    with Journal(host.folder) as journal:
        assert [(spend.stage, spend.calls) for spend in journal.spend()] == [("judge", 1), ("preflight", 1)]
    kept = (host.folder / "journal.sqlite").read_bytes()
    assert all(word in kept for word in (b"the question", b"system_fingerprint", b"req_1"))
