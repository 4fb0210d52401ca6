import asyncio
import os
import sqlite3
import subprocess
import sys
import threading
import time
from dataclasses import replace
from unittest.mock import Mock

import pytest

from otherhand.records.calls import Call, Ending, Model, Reply, Request
from otherhand.records.errors import InputError, Paused
from otherhand.runner.journal import Journal
from otherhand.runner.ledger import OfflineRunner
from otherhand.runner.runner import Runner
from tests.servers import Answer, Body, Error, serve

PROMPTS = [str(n) for n in range(40)]
SHAPED = Request("x", schema={"type": "object"})


def texts(replies):
    return [reply.text for reply in replies]


def replayed(host, model, *prompts):
    with Journal(host.folder) as journal:
        return OfflineRunner(journal, {"m": model}).ask("judge", [Call("m", Request(p), "slot") for p in prompts])


def test_replies_come_in_order_and_the_journal_replays_them(host):
    replies = host.ask(host.model(), *PROMPTS)
    assert texts(replies) == [f"echo {prompt}" for prompt in PROMPTS]
    assert replayed(host, host.model(), *PROMPTS, "new") == [*replies, Reply(Ending.UNSENT)]


def test_a_run_with_nothing_to_ask_needs_no_call_key_or_sdk(host):
    host.ask(host.model("openai"), "x")
    program = f"""
import sys, pathlib
from otherhand.records.calls import *
from otherhand.runner.runner import Runner
with Runner(pathlib.Path(sys.argv[1]), {{"m": {host.model("openai")!r}}}, before_calls=sys.exit) as runner:
    print(runner.ask("judge", [Call("m", Request("x"), "slot")])[0].text, {{"openai", "aiohttp"}} & set(sys.modules))
"""
    bare = {"PYTHONPATH": os.pathsep.join(sys.path)}
    ran = subprocess.run([sys.executable, "-c", program, host.folder], env=bare, capture_output=True, text=True)
    assert ran.stdout == "echo x set()\n"


def test_a_reply_is_shared_only_by_wholly_equal_calls(host):
    call, model = Call("m", Request("x"), "slot"), host.model()
    others = [replace(call, **change) for change in ({"slot": "again"}, {"attempt": 1}, {"model": "twin"})]
    with Runner(host.folder, {"m": model, "twin": model}) as runner:
        runner.ask("judge", [call, call, *others, replace(call, request=Request("x", system="s"))])
    assert len(host.server.calls) == 5
    host.ask(replace(model, temperature=1), "x")
    assert len(host.server.calls) == 6


def test_what_cannot_change_a_reply_does_not_void_it(host):
    host.ask(host.model("openai"), "x")
    host.ask(host.model("openai", price=(1, 1), max_tokens=32_000), Request("x", expected_tokens=99, shared_prefix=1))
    assert len(host.server.calls) == 1


def test_it_works_where_a_loop_is_running(host):
    async def notebook_cell():
        return host.ask(host.model(), "x")

    assert texts(asyncio.run(notebook_cell())) == ["echo x"]


@pytest.mark.parametrize(("options", "most"), [({}, 32), ({"concurrency": 9}, 9), ({"limits": {"a": 3, "b": 4}}, 7)])
def test_calls_in_flight_are_limited_in_all_and_by_model(host, options, most):
    host.server.latency = 0.002 * most
    host.ask({"a": host.model(), "b": host.model()}, *PROMPTS[:most], **options)
    assert 1 < host.server.most_in_flight <= most


def test_retry_after_is_obeyed(host):
    times = []
    host.server.respond = lambda *_: times.append(time.monotonic()) or (len(times) > 1 and "R") or limit
    limit = Error(429, headers={"retry-after": "0.2"})
    assert texts(host.ask(host.model(), "x")) == ["R"]
    assert times[1] - times[0] >= 0.2


def test_concurrency_adapts_to_a_rate_limit(host):
    host.server.latency = 0.003
    host.server.respond = lambda *_: Error(429) if host.server.in_flight >= 3 else "R"
    assert texts(host.ask(host.model(), *map(str, range(150)))) == ["R"] * 150
    assert len(host.server.calls) < 2 * 150  # at a steady 32, nine calls in ten would be turned away


def test_a_server_that_is_down_pauses_the_run_before_any_other_is_paid(host):
    with serve(lambda *_: "R") as gone:
        pass
    with pytest.raises(Paused, match=r"models\.down: .*not answering"):
        host.ask({"up": host.model(), "down": host.model(base_url=gone.url)}, "x")
    assert not host.server.calls


def test_no_call_is_starved_by_a_tight_rate_limit(host):
    host.server.respond = lambda *_: Error(429) if len(host.server.calls) % 6 else "R"
    assert texts(host.ask(host.model(), *PROMPTS[:16])) == ["R"] * 16


def test_an_outage_that_ends_after_a_calls_sixth_try_does_not_fail_it(host):
    host.script(*[Error(503)] * 6, "R")
    assert texts(host.ask(host.model(), "x")) == ["R"]


def test_a_call_that_alone_is_always_rate_limited_fails_alone(host):
    host.server.respond = lambda model, messages: Error(429) if messages[-1]["content"] == "b" else "R"
    assert [reply.ending for reply in host.ask(host.model(), "a", "b")] == [Ending.COMPLETE, Ending.FAILED]


@pytest.mark.parametrize("outage", [Error(503), Error(429), Body("<html>Back soon</html>")])
def test_an_outage_in_mid_run_fails_no_call(host, outage):
    host.ask(host.model(), "first")
    host.server.respond = host.server.preflight = lambda *_: outage
    with pytest.raises(Paused, match=r"not answering|in a row"):
        host.ask(host.model(), *PROMPTS[:8])
    host.script("R")
    assert texts(host.ask(host.model(), *PROMPTS[:8])) == ["R"] * 8


def test_a_failed_call_is_asked_again_only_on_request(host):
    host.script(Error(400), "R")
    assert [host.ask(host.model(), "x")[0].ending for _ in range(2)] == [Ending.FAILED] * 2
    assert texts(host.ask(host.model(), "x", retry_failed=True)) == texts(replayed(host, host.model(), "x")) == ["R"]


def test_the_bound_on_cut_replies_holds_across_runs(host):
    host.script(Answer("half", "cut"), Error(402), Answer("half", "cut"))
    with pytest.raises(Paused):
        host.ask(host.model(), "x")
    assert replayed(host, host.model(), "x")[0].ending == Ending.UNSENT
    assert host.ask(host.model(), "x")[0].ending == Ending.CUT
    assert len(host.server.calls) == 3 + 1


def test_one_models_quota_lets_the_others_finish(host):
    host.server.respond = lambda model, messages: Error(402) if model == "gpt-5.4" else "R"
    with pytest.raises(Paused, match=r"models\.broke"):
        host.ask({"broke": host.model("openai"), "m": host.model()}, *PROMPTS)
    assert texts(replayed(host, host.model(), *PROMPTS)) == ["R"] * 40
    with Journal(host.folder) as journal:
        assert journal.events()[-1].kind == "paused"


def test_another_model_behind_the_name_is_refused_until_the_user_accepts_it(host):
    host.server.respond = host.server.preflight = lambda *_: Answer("R", served="qwen-7b")
    with pytest.raises(InputError, match="--accept m=qwen-7b"):
        host.ask(host.model(), "x")
    host.ask(host.model(), "x", accept={"m": "qwen-7b"})
    assert texts(replayed(host, host.model(), "x")) == ["R"]


def test_a_change_of_host_is_a_change_of_model(host):
    host.server.preflight = lambda *_: Answer("Yes", host="Groq")
    host.script(Answer("R", host="Together"))
    with pytest.raises(Paused, match=r"host has changed.*--accept 'm=llama-3.3-70b via Together'"):
        host.ask(host.model(), "x")
    assert replayed(host, host.model(), "x")[0].ending == Ending.UNSENT
    host.ask(host.model(), "x", accept={"m": "llama-3.3-70b via Together"})
    host.script(Answer("R", host="Nebius"))
    assert texts(host.ask(host.model(), "x", "y", accept={"m": "llama-3.3-70b"})) == ["R", "R"]
    assert len(host.server.calls) == 2


def test_a_server_without_structured_output_is_sent_no_schema(host):
    host.server.preflight = lambda *_: Error(400) if "response_format" in host.server.preflights[-1].body else "Yes"
    assert texts(host.ask(host.model(), SHAPED)) == ["echo x"]
    assert "response_format" not in host.server.calls[0].body


def test_probabilities_are_refused_where_they_cannot_be_had(host):
    with pytest.raises(InputError, match="cannot tell the label '1'"):
        host.ask(host.model(probabilities=True), Request("x", labels=("1", "2", "10")))
    host.server.preflight = lambda *_: "Yes"
    with pytest.raises(InputError, match="no label probabilities"):
        host.ask(host.model("openai", probabilities=True), "x")


def test_progress_counts_earlier_runs_and_their_spend(host):
    model, seen = host.model(price=(0, 1e6)), []
    host.server.respond = host.server.preflight = lambda *_: Answer("R", usage=(1, 2))
    host.ask(model, "a")
    with Runner(host.folder, {"m": model}, on_progress=seen.append) as runner:
        runner.ask("judge", [Call("m", Request(prompt), "slot") for prompt in "ab"])
    assert [(p.done, p.total, p.spent) for p in seen] == [(1, 2, 4), (2, 2, 6)]  # $2 a call, the preflight included


def test_a_reply_is_kept_even_if_reading_it_crashes(host, monkeypatch):
    host.ask(host.model(), "first")
    with monkeypatch.context() as patch, Runner(host.folder, {"m": host.model()}) as runner:
        runner.start()
        patch.setattr("otherhand.runner.ledger.read", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            runner.ask("judge", [Call("m", Request("x"), "slot")])
    assert (texts(host.ask(host.model(), "x")), len(host.server.calls)) == (["echo x"], 2)
    with Journal(host.folder) as journal:
        assert journal.spend()[0].calls == 2


def test_a_full_disk_stops_the_run_and_it_resumes(host, monkeypatch):
    prompts, connect = [f"{n} {'x' * 2000}" for n in range(60)], sqlite3.connect

    def small_disk(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 30")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", small_disk)
        with pytest.raises(Paused, match="disk is full"):
            host.ask(host.model(), *prompts, concurrency=4)
    assert texts(host.ask(host.model(), *prompts)) == [f"echo {prompt}" for prompt in prompts]
    assert len(host.server.calls) <= 60 + 4


def test_a_local_failure_waits_for_the_remote_calls_in_flight(host, monkeypatch):
    sent = threading.Event()
    host.server.respond, host.server.latency = lambda *_: sent.set() or "R", 0.05
    broken = Mock(**{"answer.side_effect": lambda *_: sent.wait() / 0})
    monkeypatch.setattr("otherhand.providers.local.LocalModel", lambda model: broken)
    with pytest.raises(ZeroDivisionError):
        host.ask({"m": host.model(), "small": Model("local/small")}, "x")
    assert texts(replayed(host, host.model(), "x")) == ["R"]


def test_local_models_take_turns_in_memory_and_each_batch_is_journalled(tmp_path, monkeypatch):
    loaded = set()

    class Local:
        def __init__(self, model):
            self.name = model.name

        def preflight(self):
            pass

        def answer(self, requests, keys):
            loaded.add(self.name)
            for index, request in enumerate(requests):
                if (self.name, request.prompt) == ("b", "2"):
                    raise KeyboardInterrupt
                yield {index: Reply(Ending.COMPLETE, " ".join(loaded))}

        def close(self):
            loaded.discard(self.name)

    monkeypatch.setattr("otherhand.providers.local.LocalModel", Local)
    models = {name: Model(f"local/{name}") for name in "ab"}
    calls = [Call(name, Request(prompt), "slot") for prompt in "12" for name in "ab"]
    with pytest.raises(KeyboardInterrupt), Runner(tmp_path, models) as runner:
        runner.ask("judge", calls)
    with Journal(tmp_path) as journal:
        assert texts(OfflineRunner(journal, models).ask("judge", calls)) == ["a", "b", "a", ""]
    assert not loaded
