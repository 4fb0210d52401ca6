import genai_prices
import pytest

from otherhand.providers.prices import cost, highest_usage, token_cap
from otherhand.records.calls import Model, Request, Usage

OPUS = Model("anthropic/claude-opus-5-5")


def test_published_prices_count_the_cache_apart():
    usage = Usage(3000, 100, cache_read_tokens=1000, cache_write_tokens=500)
    reference = genai_prices.calc_price(genai_prices.Usage(**vars(usage)), OPUS.name, provider_id="anthropic")
    assert cost(OPUS, usage) == pytest.approx(float(reference.total_price)) != cost(OPUS, Usage(3000, 100))


def test_an_unknown_price_is_not_zero():
    unknown = [Model("openai/no-such-model"), Model("compatible/gpt-5", "https://models.invalid")]
    assert [cost(model, Usage(1, 1)) for model in unknown] == [None, None]
    assert cost(Model("compatible/gpt-oss-20b", "http://localhost:1"), Usage(1, 1)) == 0


def test_only_a_makers_batches_are_half_price():
    priced = [Model(name, price=(2, 10)) for name in ("openai/m", "claude-code/m")]
    assert [cost(model, Usage(10**6, 10**6), batch=True) for model in priced] == [6, 12]


def test_whatever_has_a_price_has_a_cap_and_so_a_highest_cost():
    assert token_cap(Model("compatible/m", "http://localhost:1")) is None
    assert token_cap(Model("compatible/m", "http://localhost:1", price=(1, 1))) == 16_384
    assert cost(OPUS, highest_usage(OPUS, Request("語" * 1000))) > cost(OPUS, Usage(3000, 32_000))  # three bytes each


@pytest.mark.parametrize("name", ["claude-opus-5-5", "anthropic/claude-opus-5-5"])
def test_a_gateway_on_this_machine_passes_on_the_makers_price(name):
    assert cost(Model(f"compatible/{name}", "http://localhost:4000"), Usage(9, 9)) == cost(OPUS, Usage(9, 9))


def test_each_cloud_has_its_prices():
    ids = ("azure/gpt-5.4", "bedrock/us.anthropic.claude-opus-5-5", "vertex/claude-opus-5-5", "vertex/gemini-3.8-flash")
    assert all(cost(Model(model_id), Usage(1, 1)) for model_id in ids)
    assert cost(Model("vertex/gemini-2.5-pro"), Usage(1, 1)) is None  # the list has only its successor's price
