"""What calls cost, in US dollars. An unknown price is None, never 0."""

import re
from functools import cache
from typing import TYPE_CHECKING

from otherhand.providers.access import is_loopback
from otherhand.providers.registry import provider_of
from otherhand.providers.wire import CHARACTERS_A_TOKEN, sent_text
from otherhand.records.calls import Ending, Model, Reply, Request, Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

BATCH_SHARE = 0.5
_MODEST_CAP = 16_384
_FRAMING = 500
"""Tokens that a provider may add to a prompt."""
_LONGEST_TOKEN = 20
"""No tokeniser averages this many characters a token, so a count that would need it is not believed."""
_SHORT_TOKEN = 3
"""Bytes, as in figures, code or Chinese."""
_LONGEST_NAME = 200
_CLOSED = re.compile(
    r"(?:^|[/.:])((?:claude-|(?:opus|sonnet|haiku)$|gemini-|grok-|chatgpt-|gpt-?[3-9]|o[134](?:-|$))[^/]*)$",
    re.IGNORECASE,
)


def closed_model(name: str) -> str | None:
    """The maker's name for a model whose weights are not published, so that a server of your own can only relay it."""
    found = _CLOSED.search(name)
    return found[1] if found and not re.search(r"distill|gguf|\d[bm]\b", name, re.IGNORECASE) else None


@cache
def is_paid(model: Model) -> bool:
    """Whether a call may cost money. Gateways run on this machine too, so the address alone does not settle it."""
    if model.price is not None:
        return any(model.price)
    if provider_of(model).in_process:
        return False
    return bool(not is_loopback(model.base_url or "") or model.api_key_env or closed_model(model.name))


def cost(model: Model, usage: Usage, *, batch: bool = False) -> float | None:
    """`batch` halves the price where the provider has a batch service."""
    if not is_paid(model):
        return 0.0
    share = BATCH_SHARE if batch and provider_of(model).has_batches else 1
    if model.price is not None:
        return share * (usage.input_tokens * model.price[0] + usage.output_tokens * model.price[1]) / 1e6
    published = _published(model)
    if published is None:
        return None
    import genai_prices

    return share * float(published.calc_price(genai_prices.Usage(**vars(usage)))["total_price"])


def default_max_tokens(model: Model) -> int | None:
    return provider_of(model).max_tokens(model.name)


@cache
def token_cap(model: Model) -> int | None:
    """The cap that is sent with each call. Wherever there is a price there is one, so that the cost has a bound."""
    return model.max_tokens or default_max_tokens(model) or (_MODEST_CAP if cost(model, Usage(1, 1)) else None)


def estimated_usage(request: Request, reply: str) -> Usage:
    """A typical count, for forecasts."""
    return Usage(len(sent_text(request)) // CHARACTERS_A_TOKEN + 1, len(reply) // CHARACTERS_A_TOKEN + 1)


def highest_usage(model: Model, request: Request) -> Usage:
    """A bound: a token for each byte sent, all written to the cache, and a reply that runs to the token cap."""
    sent = len(f"{sent_text(request)}{request.schema or ''}".encode(errors="replace")) + _FRAMING
    return Usage(sent, request.max_tokens or token_cap(model) or 0, cache_write_tokens=sent)


def billed_usage(model: Model, request: Request, reply: Reply, body: str) -> Usage:
    """The reply's own counts. One that is missing, or too small for the text, is replaced by its worst case.

    That is the token cap, unless the `body`, with any thinking that it shows, is too long to have kept to it.
    """
    usage, text = reply.usage, reply.text
    may_be_silent = not text and reply.ending in (Ending.REFUSED, Ending.FILTERED, Ending.EMPTY)
    input_holds = usage.input_tokens > len(sent_text(request)) // _LONGEST_TOKEN and min(vars(usage).values()) >= 0
    output_holds = usage.output_tokens > len(text) // _LONGEST_TOKEN or (may_be_silent and input_holds)
    if input_holds and output_holds:
        return usage
    worst = highest_usage(model, request)
    written = usage.output_tokens if output_holds else worst.output_tokens
    if not output_holds and (shown := _bytes_written(text, body)) > CHARACTERS_A_TOKEN * written:
        written = shown // _SHORT_TOKEN
    read = usage if input_holds else worst
    return Usage(read.input_tokens, written, read.cache_read_tokens, read.cache_write_tokens)


def _bytes_written(text: str, body: str) -> int:
    """Whatever its format, a body's long strings are the model's words, and its short ones are names and ids."""
    strings = re.findall(r'"(?:[^"\\]++|\\.)*+"', body)
    long = sum(len(string.encode(errors="replace")) for string in strings if len(string) > _LONGEST_NAME)
    return max(long, len(text.encode(errors="replace")))


@cache
def _published(model: Model) -> "ModelPrice | None":
    import genai_prices

    nothing = genai_prices.Usage(input_tokens=0)
    try:
        if model.base_url and not is_loopback(model.base_url):
            found = genai_prices.calc_price(nothing, model.name, provider_api_url=model.base_url)
        elif price_list := provider_of(model).price_list:
            found = genai_prices.calc_price(nothing, model.name, provider_id=price_list)
        elif model.base_url and (name := closed_model(model.name)):
            found = genai_prices.calc_price(nothing, name)  # a gateway passes on the maker's price
        else:
            return None
    except LookupError:
        return None
    # The list gives the Gemini API's price, which for a retired model is that of its cheaper successor.
    vertex_differs = "Vertex AI pricing is separate" in (found.model.price_comments or "")
    return None if vertex_differs and model.provider == "vertex" else found.model_price
