"""The traps of each wire format, on bodies written out by hand from the SDKs' types."""

import json
from typing import get_args

import pytest

from otherhand.providers import anthropic
from otherhand.providers import chat as chat_format
from otherhand.providers.faults import Exhausted, Fatal, RateLimited, Rejected, Transient, Unanswered, fault_of
from otherhand.providers.replies import read
from otherhand.records.calls import Ending, Model, Raw, Request, Usage
from tests.servers import Answer, anthropic_format, claude_format

ANSWER = Answer("R", served="m", usage=(5, 2))


def reply_to(provider, body, prompt="x"):
    return read(Model(f"{provider}/m"), Request(prompt), Raw(body if isinstance(body, str) else json.dumps(body)))


def chat(content="R", finish_reason="stop", **more):
    return {
        "choices": [{"message": {"content": content, "reasoning_content": "N"}, "finish_reason": finish_reason}],
        **more,
    }


@pytest.mark.parametrize(
    "content", ["R", "<think>N?</think>\nR", "N?</think>R", [{"type": "thinking"}, {"type": "text", "text": "R"}]]
)
def test_a_bare_compatible_reply_is_read_without_its_reasoning(content):
    reply = reply_to("compatible", chat(content))
    assert (reply.ending, reply.text, reply.usage) == (Ending.COMPLETE, "R", Usage())


def test_unfinished_reasoning_is_no_answer_and_a_quoted_tag_is_no_reasoning():
    assert reply_to("compatible", chat("<think>R")).ending == Ending.EMPTY
    assert reply_to("compatible", chat("Close it with </think>."), "End on </think>").text == "Close it with </think>."


@pytest.mark.parametrize("reason", [None, "abort", "error", "repetition", "tool_calls"])
def test_other_finish_reasons_are_unknown_endings(reason):
    assert reply_to("compatible", chat(finish_reason=reason)).ending == Ending.UNKNOWN


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ({"error": {"code": 429, "message": "slow down"}}, RateLimited),
        ({"error": {"code": 402, "message": "no credits"}}, Exhausted),
        ({"error": "upstream broke"}, Transient),
        ({"choices": [{"error": {"code": 502}, "message": {"content": "R"}, "finish_reason": "stop"}]}, Transient),
        ({"choices": None}, Transient),
        (chat("\ud83d"), Transient),
        (chat(model=7), Transient),
        ([], Transient),
    ],
)
def test_errors_inside_http_200(body, fault):
    with pytest.raises(fault):
        reply_to("compatible", body)


@pytest.mark.parametrize(
    ("words", "tokens_read", "ending"),
    [
        (3000, 3500, "complete"),
        (3000, 1025, "cut"),
        (4000, 4096, "cut"),
        (3000, 4096, "complete"),
        (3000, 10, "complete"),
    ],
)
def test_a_prompt_that_the_server_cut_short(words, tokens_read, ending):
    assert reply_to("compatible", chat(usage={"prompt_tokens": tokens_read}), "word " * words).ending == ending


def test_reasoning_that_is_counted_outside_the_completion_is_output():
    usage = {"prompt_tokens": 10, "completion_tokens": 100, "total_tokens": 410}  # as xAI reports it
    assert reply_to("compatible", chat(usage=usage)).usage == Usage(10, 400)


def test_the_responses_api_is_used_for_the_models_that_the_sdk_lists_only_there():
    from openai.types import ChatModel, ResponsesModel

    only_there = get_args(get_args(ResponsesModel)[-1])
    assert {chat_format.path(Model(f"openai/{name}")) for name in only_there} == {"/responses"}
    plain = [name for name in get_args(ChatModel) if "-pro" not in name and "codex" not in name]
    assert {chat_format.path(Model(f"openai/{name}")) for name in plain} == {"/chat/completions"}


def test_the_check_of_requests_can_fail():
    good = {"model": "m", "max_tokens": 1, "messages": [{"role": "user", "content": "x"}]}
    assert not anthropic_format.check(good)
    for wrong in ({"effort": "low"}, {"output_config": {"effort": "some"}}, {"messages": [{"role": "user"}]}):
        assert anthropic_format.check(good | wrong)


def test_an_anthropic_stream_that_breaks_off_or_ends_in_an_error():
    events = list(anthropic_format.events(ANSWER))
    assert reply_to("anthropic", anthropic_format.stream(events[:-1])).ending == Ending.UNKNOWN
    with pytest.raises(Transient, match="overloaded"):
        reply_to(
            "anthropic",
            anthropic_format.stream([*events[:-2], {"type": "error", "error": {"type": "overloaded_error"}}]),
        )


def test_anthropic_counts_cached_input_apart_and_a_full_context_is_a_cut():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20, "output_tokens": 2}
    message = anthropic_format.message(ANSWER) | {"usage": usage, "stop_reason": "model_context_window_exceeded"}
    reply = reply_to("anthropic", message)
    assert (reply.ending, reply.usage) == (Ending.CUT, Usage(125, 2, 100, 20))


def test_anthropic_is_told_to_cache_only_what_calls_share():
    rubric, model = "Long rubric. " * 200, Model("anthropic/m")
    shared, rest = anthropic.body(model, Request(f"{rubric}text", shared_prefix=len(rubric)))["messages"][0]["content"]
    assert (shared["text"], "cache_control" in shared, rest) == (rubric, True, {"type": "text", "text": "text"})
    assert "cache_control" in anthropic.body(model, Request("text", system=rubric))["system"][0]
    assert "cache_control" not in str(anthropic.body(model, Request(f"{rubric}text")))


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ({"promptFeedback": {"blockReason": "OTHER"}}, "filtered"),
        ({"candidates": [{"finishReason": "RECITATION"}]}, "filtered"),
        ({"candidates": [{"finishReason": "STOP"}]}, "empty"),
        ({"candidates": [{"finishReason": "CONTINUATION", "content": {"parts": [{"text": "R"}]}}]}, "cut"),
    ],
)
def test_gemini_endings(body, ending):
    assert reply_to("google", body).ending == ending


def test_geminis_429_is_a_rate_limit_unless_the_quota_is_daily():
    body = {"message": "You exceeded your current quota", "details": [{"quotaId": "PerMinute"}, {"retryDelay": "17s"}]}
    fault = fault_of(429, json.dumps(body))
    assert (type(fault), fault.wait) == (RateLimited, 17)


@pytest.mark.parametrize(
    ("status", "body", "fault"),
    [
        (503, "", Transient),
        (504, "", Unanswered),
        (413, "", Rejected),
        (403, "", Rejected),
        (400, '{"reason": "API_KEY_INVALID"}', Fatal),
    ],
)
def test_statuses(status, body, fault):
    assert type(fault_of(status, body)) is fault


def claude_says(**message):
    return {"type": "assistant", "message": anthropic_format.message(ANSWER) | message}


@pytest.mark.parametrize(
    "earlier",
    [claude_says(stop_reason="max_tokens"), claude_says() | {"error": "max_output_tokens"}, claude_says(id="msg_0")],
)
def test_claude_code_going_on_after_a_cut_is_a_cut(earlier):
    assert reply_to("claude-code", claude_format.printed([earlier, *claude_format.events(ANSWER)])).ending == Ending.CUT


def test_claude_code_switching_model_or_dying_gives_no_complete_reply():
    events = list(claude_format.events(ANSWER))
    for broken in ([claude_says(model="another"), *events], events[:-1]):
        assert reply_to("claude-code", claude_format.printed(broken)).ending == Ending.UNKNOWN


def test_claude_codes_usage_limit_says_when_it_resets():
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 86_400}}
    events = [limit, claude_says(model="<synthetic>"), {"type": "result", "subtype": "success"}]
    with pytest.raises(Exhausted, match="1970-01-02 00:00"):
        reply_to("claude-code", claude_format.printed(events))
