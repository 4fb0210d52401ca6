"""Writing many replies at once.

Decoding one text reads all the weights for a single token. A batch reads them once for all its rows, reads a shared
start only once, and drops each row as it ends.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import torch

from otherhand.providers.local.network import Network, Tokens
from otherhand.providers.wire import without_think_block
from otherhand.records.calls import Ending, Reply, Request, Usage

DEFAULT_TEMPERATURE = 0.7
"""Hosted models sample too. Decoded greedily, a small model copies, and each repeat or retry gives the same words."""
_MOST_ROWS = 64
_MOST_TOKENS = 16_384
"""In one batch, counting each row as long as the longest may become. It bounds the cache's memory."""


@dataclass
class _Row:
    index: int
    request: Request
    prompt: Tokens
    limit: int
    draws: random.Random
    """Its own stream, so that what it draws does not depend on the batch."""
    written: list[int] = field(default_factory=list)


def generate(network: Network, requests: Mapping[int, Request], keys: Sequence[str]) -> Iterator[Mapping[int, Reply]]:
    rows = []
    for index, request in requests.items():
        prompt = network.prompt(request)
        if failure := network.overflow(len(prompt) + 1):
            yield {index: failure}
            continue
        limit = token_limit(network, request)
        limit = min(limit, network.context - len(prompt)) if network.context else limit
        rows.append(_Row(index, request, prompt, limit, random.Random(keys[index])))
    for batch in _batches(sorted(rows, key=lambda row: len(row.prompt))):
        yield from _decode(network, batch)


def token_limit(network: Network, request: Request) -> int:
    """A small model can ramble without end, and would hold up its whole batch."""
    return network.model.max_tokens or 2 * request.expected_tokens + 32


def _batches(rows: list[_Row]) -> Iterator[list[_Row]]:
    batch: list[_Row] = []
    for row in rows:
        longest = len(row.prompt) + max(other.limit for other in (*batch, row))
        if batch and (len(batch) == _MOST_ROWS or (len(batch) + 1) * longest > _MOST_TOKENS):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def _decode(network: Network, rows: list[_Row]) -> Iterator[Mapping[int, Reply]]:
    shared = network.common_start(*(row.prompt for row in rows))
    unread = [row.prompt[len(shared) :] for row in rows]
    width = max(map(len, unread))
    cache = network.start(shared)
    if shared:
        cache.batch_repeat_interleave(len(rows))
    padding = [width - len(own) for own in unread]
    tokens = [[0] * pad + list(own) for own, pad in zip(unread, padding, strict=True)]
    mask = torch.tensor([[1] * len(shared) + [0] * pad + [1] * (width - pad) for pad in padding], device=network.device)
    while True:
        positions = (mask.cumsum(-1) - 1).clamp(min=0)[:, -len(tokens[0]) :]
        scores = network.logits(tokens, cache, attention_mask=mask, position_ids=positions)[:, -1]
        for row, token in zip(rows, _choose(scores, rows, network.model.temperature), strict=True):
            row.written.append(token)
        going = [
            n for n, row in enumerate(rows) if row.written[-1] not in network.stops and len(row.written) < row.limit
        ]
        if len(going) < len(rows):
            yield {row.index: _reply(network, row) for n, row in enumerate(rows) if n not in going}
            if not going:
                return
            cache.reorder_cache(torch.tensor(going, device=network.device))
            rows, mask = [rows[n] for n in going], mask[going]
        tokens = [row.written[-1:] for row in rows]
        mask = torch.nn.functional.pad(mask, (0, 1), value=1)


def _choose(scores: torch.Tensor, rows: list[_Row], temperature: float | None) -> list[int]:
    if temperature == 0:
        return list(scores.argmax(-1).tolist())
    cumulative = (scores / (temperature or DEFAULT_TEMPERATURE)).softmax(-1).cumsum(-1)
    draws = torch.tensor([[row.draws.random()] for row in rows], device=scores.device) * cumulative[:, -1:]
    return list(torch.searchsorted(cumulative, draws)[:, 0].tolist())


def _reply(network: Network, row: _Row) -> Reply:
    usage, ended = Usage(len(row.prompt), len(row.written)), row.written[-1] in network.stops
    text = network.tokeniser.decode(row.written[:-1] if ended else row.written, skip_special_tokens=True)
    text = without_think_block(text, row.request)
    if not ended:
        full = len(row.prompt) + row.limit == network.context
        detail = f"the reply was cut at {row.limit:,} tokens; {'the context is full' if full else 'raise max_tokens'}"
        return network.reply(Ending.CUT, usage, text=text, detail=detail)
    return network.reply(Ending.COMPLETE if text.strip() else Ending.EMPTY, usage, text=text)
