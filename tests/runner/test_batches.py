import pytest

from otherhand.records.calls import Call, Ending, Request
from otherhand.records.errors import Paused
from otherhand.runner.journal import Journal
from otherhand.runner.options import Options
from otherhand.runner.runner import Runner
from tests.servers import Answer, Error, Reset, Stall

PROMPTS = list("abcde")
ECHOES = [f"echo {prompt}" for prompt in PROMPTS]
every_maker = pytest.mark.parametrize("provider", ["anthropic", "google", "openai"])


def texts(replies):
    return [reply.text for reply in replies]


def interrupt_while_waiting(host, model):
    def on_progress(progress):
        if progress.note:
            raise RuntimeError("interrupted")

    host.server.hold_batches = True
    with pytest.raises(RuntimeError), Runner(host.folder, {"m": model}, Options(batch=True), on_progress) as runner:
        runner.ask("judge", [Call("m", Request(prompt), "slot") for prompt in PROMPTS])
    host.server.hold_batches = False


@every_maker
def test_results_are_matched_by_id_and_cost_half(host, provider):
    host.server.respond = lambda model, messages: Answer(f"echo {messages[-1]['content']}", usage=(1000, 100))
    assert texts(host.ask(host.model(provider, price=(2, 10)), *PROMPTS, batch=True)) == ECHOES
    assert [call.batched for call in host.server.calls] == [True] * 5
    with Journal(host.folder) as journal:
        assert journal.spend()[0].cost == pytest.approx(5 * (1000 * 2 + 100 * 10) / 1e6 / 2)


@every_maker
@pytest.mark.parametrize("batch", [True, False])
def test_a_restart_collects_and_never_resubmits(host, provider, batch):
    interrupt_while_waiting(host, host.model(provider))
    assert texts(host.ask(host.model(provider), *PROMPTS, batch=batch)) == ECHOES
    assert (len(host.server.batches), len(host.server.calls)) == (1, 5)


@every_maker
def test_a_submission_whose_answer_was_lost_is_found_not_repeated(host, provider):
    host.server.on_submit = lambda batch: Reset()
    assert texts(host.ask(host.model(provider), *PROMPTS, batch=True)) == ECHOES
    assert len(host.server.batches) == 1


@every_maker
def test_a_run_that_died_before_it_could_note_the_id_finds_the_batch(host, provider, monkeypatch):
    log = Journal.log
    with monkeypatch.context() as patch:
        patch.setattr(
            Journal, "log", lambda self, kind, **detail: 1 / (kind != "batch_submitted") and log(self, kind, **detail)
        )
        with pytest.raises(ZeroDivisionError):
            host.ask(host.model(provider), *PROMPTS, batch=True)
    assert texts(host.ask(host.model(provider), *PROMPTS, batch=True)) == ECHOES
    assert len(host.server.batches) == 1


@every_maker
@pytest.mark.parametrize("mishap", [Error(500), Stall(), Answer("half", "cut")])
def test_failed_expired_and_cut_requests_run_again(host, provider, mishap):
    host.script("R", mishap, "R")
    assert texts(host.ask(host.model(provider), *PROMPTS, batch=True)) == ["R"] * 5
    redone = 5 if (provider, mishap) == ("google", Stall()) else 1  # an expired Gemini batch returns nothing
    assert [len(batch.bodies) for batch in host.server.batches.values()] == [5, redone]


@every_maker
def test_an_invalid_request_fails_alone(host, provider):
    host.server.respond = lambda model, messages: Error(400) if messages[-1]["content"] == "b" else "R"
    endings = [reply.ending for reply in host.ask(host.model(provider), "a", "b", batch=True)]
    assert (endings, len(host.server.batches)) == ([Ending.COMPLETE, Ending.FAILED], 1)


def test_batches_that_keep_expiring_pause_the_run(host):
    host.script(Stall())
    with pytest.raises(Paused, match="3 batches in a row"):
        host.ask(host.model("openai"), "a", batch=True)


@pytest.mark.parametrize(("limit", "value"), [("most_requests", 2), ("most_bytes", 2500)])
def test_batches_are_split_to_the_makers_limits(host, monkeypatch, limit, value):
    monkeypatch.setattr(f"otherhand.providers.openai.OpenAIClient.{limit}", value)
    assert texts(host.ask(host.model("openai"), *PROMPTS, batch=True)) == ECHOES
    assert sorted(len(batch.bodies) for batch in host.server.batches.values()) == [1, 2, 2]


def test_a_batch_too_large_for_the_accounts_queue_is_halved(host):
    def refuse_large(batch):
        batch.failure = "token_limit_exceeded" if len(batch.bodies) > 2 else None

    host.server.on_submit = refuse_large
    assert texts(host.ask(host.model("openai"), *PROMPTS, batch=True)) == ECHOES
    assert len(host.server.calls) == 5


@pytest.mark.parametrize("refusal", [lambda batch: Error(429), lambda batch: setattr(batch, "failure", "over quota")])
def test_a_gemini_batch_over_the_quota_is_halved_not_sent_again(host, refusal):
    sizes = []
    host.server.on_submit = lambda batch: sizes.append(len(batch.bodies)) or (sizes[-1] > 2 and refusal(batch))
    assert texts(host.ask(host.model("google"), *PROMPTS, batch=True)) == ECHOES
    assert sorted(sizes) == [1, 2, 2, 5]


def test_a_queue_that_takes_nothing_pauses_the_run(host):
    host.server.on_submit = lambda batch: Error(429, "no room")
    with pytest.raises(Paused, match="no room"):
        host.ask(host.model("google"), *PROMPTS, batch=True)


def test_a_batch_of_cut_replies_is_not_paid_for_again(host):
    host.script(Answer("half", "cut"))
    with pytest.raises(Paused, match="raise max_tokens"):
        host.ask(host.model("anthropic"), *map(str, range(30)), batch=True)
    assert len(host.server.calls) == 30


def test_a_model_of_the_responses_api_has_batches_too(host):
    assert texts(host.ask(host.model("openai responses"), *PROMPTS, batch=True)) == ECHOES
    assert all(call.batched and "input" in call.body for call in host.server.calls)


@pytest.mark.parametrize("provider", ["google", "openai"])
def test_a_failed_batch_pauses_and_is_submitted_again_by_the_next_run(host, provider):
    host.server.on_submit = lambda batch: setattr(batch, "failure", "model_not_supported")
    with pytest.raises(Paused, match="model_not_supported"):
        host.ask(host.model(provider), *PROMPTS, batch=True)
    host.server.on_submit = lambda batch: None
    assert texts(host.ask(host.model(provider), *PROMPTS, batch=True)) == ECHOES


def test_a_gateway_without_batches_can_still_be_called_as_usual(host):
    host.server.on_submit = lambda batch: Error(404)
    with pytest.raises(Paused, match="without --batch"):
        host.ask(host.model("openai"), *PROMPTS, batch=True)
    assert texts(host.ask(host.model("openai"), *PROMPTS)) == ECHOES


def test_a_batch_that_cannot_be_collected_is_paid_for_again_only_on_the_users_say(host):
    model = host.model("anthropic")
    interrupt_while_waiting(host, model)
    host.server.batches.clear()
    with pytest.raises(Paused, match="--retry-failed"):
        host.ask(model, *PROMPTS)
    assert texts(host.ask(model, *PROMPTS, retry_failed=True)) == ECHOES


def test_replies_that_an_amended_study_no_longer_asks_for_are_kept(host):
    model = host.model("anthropic")
    interrupt_while_waiting(host, model)
    host.ask(model, "a")
    assert texts(host.ask(model, *PROMPTS)) == ECHOES
    assert len(host.server.calls) == 5


def test_the_cap_limits_what_is_submitted(host):
    # Output alone is priced: each reply may cost, and does cost, 100 tokens at half of $10 for a thousand.
    host.script(Answer("R", usage=(1, 100)))
    model = host.model("openai", price=(0, 10_000), max_tokens=100)
    with pytest.raises(Paused, match="--cap"):
        host.ask(model, *PROMPTS, batch=True, cap=1.6)
    assert len(host.server.calls) == 3


def test_a_batch_that_is_still_out_keeps_its_room_under_the_cap(host):
    # Five replies are out at up to $0.50 each, so a sixth at up to $1 does not fit under $3.
    priced = {"price": (0, 10_000), "max_tokens": 100}
    models = {"m": host.model("openai", **priced), "other": host.model(**priced)}
    interrupt_while_waiting(host, models["m"])
    host.server.batches.clear()
    with pytest.raises(Paused, match="--cap"):
        host.ask(models, *PROMPTS, cap=3)
    assert all(call.batched for call in host.server.calls)


def test_a_model_without_a_batch_service_is_called_as_usual(host):
    assert texts(host.ask(host.model(), *PROMPTS, batch=True)) == ECHOES
    assert not host.server.batches
