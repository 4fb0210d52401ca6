"""What calls cost, in US dollars. An unknown price is None, never 0."""

from functools import cache
from typing import TYPE_CHECKING

from otherhand.providers.access import MAKERS, address, is_loopback
from otherhand.records.calls import Model, Request, Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

BATCH_SHARE = 0.5
CHARACTERS_A_TOKEN = 4
_MODEST_CAP = 16_384


def cost(model: Model, usage: Usage, *, batch: bool = False) -> float | None:
    """`batch` halves the price where the provider has a batch service."""
    share = BATCH_SHARE if batch and model.provider in MAKERS else 1
    if model.price is not None:
        return share * (usage.input_tokens * model.price[0] + usage.output_tokens * model.price[1]) / 1e6
    if _is_self_hosted(model):
        return 0.0
    published = _published(model)
    if published is None:
        return None
    import genai_prices

    return share * float(published.calc_price(genai_prices.Usage(**vars(usage)))["total_price"])


def default_max_tokens(model: Model) -> int | None:
    """Room for thinking. A compatible server's own limit is its context, and many refuse a cap that is larger."""
    if model.provider in ("local", "compatible"):
        return None
    return _MODEST_CAP if model.name.startswith("gpt-4") else 32_000


def token_cap(model: Model) -> int | None:
    """The cap that is sent with each call. Wherever there is a price there is one, so that the cost has a bound."""
    return model.max_tokens or default_max_tokens(model) or (_MODEST_CAP if cost(model, Usage(1, 1)) else None)


def sent_text(request: Request) -> str:
    return "\n".join([request.system or "", *(text for turn in request.examples for text in turn), request.prompt])


def estimated_usage(request: Request, reply: str) -> Usage:
    """For a server that reports none."""
    return Usage(len(sent_text(request)) // CHARACTERS_A_TOKEN + 1, len(reply) // CHARACTERS_A_TOKEN + 1)


def highest_cost(model: Model, request: Request, *, batch: bool = False) -> float | None:
    """A bound: a token for each byte sent, all written to the cache, and a reply that runs to the cap."""
    sent = len(f"{sent_text(request)}{request.schema or ''}".encode(errors="replace")) + 500  # the provider's framing
    return cost(model, Usage(sent, token_cap(model) or 0, cache_write_tokens=sent), batch=batch)


def _is_self_hosted(model: Model) -> bool:
    return model.provider == "local" or (model.provider == "compatible" and _on_this_machine(model.base_url or ""))


_on_this_machine = cache(is_loopback)


@cache
def _published(model: Model) -> "ModelPrice | None":
    import genai_prices

    nothing = genai_prices.Usage(input_tokens=0)
    try:
        if model.provider == "compatible":
            return genai_prices.calc_price(nothing, model.name, provider_api_url=address(model)).model_price
        maker = "anthropic" if model.provider == "claude-code" else model.provider
        return genai_prices.calc_price(nothing, model.name, provider_id=maker).model_price
    except LookupError:
        return None
