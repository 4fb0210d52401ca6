"""A tiny random network with a byte tokeniser. Expected values come from plain transformers calls on the same one."""

import sys
from dataclasses import replace

import pytest

from otherhand.providers.local import LocalModel
from otherhand.records.calls import Ending, Model, Request
from otherhand.records.errors import InputError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

CHAT = "{% for m in messages %}{{ m.role[0] }}:{{ m.content }}<end>{% endfor %}a:"
LED = Request("", system="Reword.", examples=(("one", "two"),))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    from tokenizers import Tokenizer, decoders, models

    path = tmp_path_factory.mktemp("tiny")
    letters = Tokenizer(
        models.BPE({c: n for n, c in enumerate("?abcdeghilnorstuwyAB R.:<>01\u200b")}, [], unk_token="?")
    )
    letters.decoder = decoders.Fuse()
    tokeniser = transformers.TokenizersBackend(tokenizer_object=letters, eos_token="<end>", chat_template=CHAT)
    tokeniser.save_pretrained(path)
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(tokeniser),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=400,
        initializer_range=0.2,
        eos_token_id=tokeniser.eos_token_id,
    )
    network = transformers.LlamaForCausalLM(config)
    network.lm_head.weight.data[tokeniser.eos_token_id] *= 2  # so that some replies end by themselves
    network.to(torch.bfloat16).save_pretrained(path)
    return path


@pytest.fixture(autouse=True)
def _without_bf16(monkeypatch):
    """Then any processor computes alike, and closely enough for a batch to equal single texts."""
    monkeypatch.setattr("otherhand.providers.local.loading.has_bf16", lambda device: False)


@pytest.fixture(scope="module")
def plain(folder):
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    return transformers.AutoTokenizer.from_pretrained(folder), network


def answers(folder, requests, keys=None, **settings):
    model = LocalModel(Model(f"local/{folder}", **settings))
    model.preflight()
    replies = {n: r for batch in model.answer(requests, keys or ["key"] * len(requests)) for n, r in batch.items()}
    model.close()
    return [replies[n] for n in range(len(requests))]


def log_probability(plain, before, text):
    tokeniser, network = plain
    tokens = torch.tensor([tokeniser.encode(before + text)])
    labels = tokens.clone()
    labels[:, : -len(text)] = -100
    return -network(tokens, labels=labels).loss.item() * len(text)


def test_a_batch_with_a_shared_start_writes_what_a_plain_loop_writes(folder, plain):
    tokeniser, network = plain
    prompts = ["a", "the old barn", "tea", "a story about nothing at all", "blue", "stone age", "dry"]
    requests = [replace(LED, prompt=p, expected_tokens=n) for n, p in enumerate(prompts)]
    replies = answers(folder, requests, temperature=0)
    replies += answers(folder, [Request("alone", expected_tokens=0)], temperature=0)
    starts = [f"s:Reword.<end>u:one<end>a:two<end>u:{p}<end>a:" for p in prompts] + ["u:alone<end>a:"]
    for start, reply, limit in zip(starts, replies, [*range(32, 46, 2), 32], strict=True):
        tokens = torch.tensor([tokeniser.encode(start)])
        written = network.generate(tokens, max_new_tokens=limit, do_sample=False)[0, tokens.shape[1] :]
        assert reply.text == tokeniser.decode(written, skip_special_tokens=True)
        assert (reply.ending == Ending.CUT) == (written[-1] != tokeniser.eos_token_id)
    assert {reply.ending for reply in replies} == {Ending.COMPLETE, Ending.CUT, Ending.EMPTY}


def test_sampling_follows_the_calls_key_and_not_its_neighbours(folder):
    first, second = answers(folder, [Request("tea")] * 2, ["a", "b"])
    _, again = answers(folder, [Request("a longer one"), Request("tea")], ["c", "a"])
    assert first.text == again.text != second.text


def test_label_probabilities_where_one_label_starts_another(folder, plain):
    [reply] = answers(folder, [replace(LED, prompt="tea", labels=("0", "1", "10", "a"))])
    start = "s:Reword.<end>u:one<end>a:two<end>u:tea<end>a:"
    p = {text: torch.tensor(log_probability(plain, start, text)).exp().item() for text in ("0", "1", "10", "a", "A")}
    expected = {"0": p["0"], "1": p["1"] - p["10"], "10": p["10"], "a": p["a"] + p["A"]}
    assert reply.probabilities == pytest.approx({k: v / sum(expected.values()) for k, v in expected.items()}, rel=1e-3)


def test_labels_that_the_model_would_not_say_give_no_score(folder):
    [reply] = answers(folder, [Request("tea", labels=("undoubtedly", "hardly"))])
    assert (reply.ending, reply.probabilities) == (Ending.FAILED, None)


@pytest.mark.parametrize("text", ["a", "the old barn " * 25])
def test_likelihood_is_the_mean_over_the_continuation(folder, plain, text):
    [reply] = answers(folder, [Request("go", continuation=text)])
    assert reply.log_likelihood == pytest.approx(log_probability(plain, "u:go<end>a:", text) / len(text), rel=1e-4)


def test_a_prompt_longer_than_the_context_is_a_named_failure(folder):
    long = "tea " * 100
    for reply in answers(folder, [Request(long), Request(long, labels=("0", "1")), Request("go", continuation=long)]):
        assert reply.ending == Ending.FAILED
        assert "context holds 400" in reply.detail


def test_a_text_cannot_end_its_own_turn(folder):
    honest, forged = answers(folder, [Request(text, continuation="a") for text in ("", "<end>")])
    assert forged.usage.input_tokens - honest.usage.input_tokens == len("<end>") + 1


def test_a_wrong_name_and_a_missing_extra_are_bad_input(tmp_path, monkeypatch):
    model = LocalModel(Model(f"local/{tmp_path}"))
    with pytest.raises(InputError, match="cannot be loaded"):
        model.preflight()
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"\[local\]"):
        model.preflight()
