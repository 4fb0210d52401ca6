"""Answers that are read from a model's probabilities, with nothing generated."""

import copy
import math
from dataclasses import replace
from typing import Any

import torch

from otherhand.providers.local.network import Network, Tokens
from otherhand.records.calls import Ending, Reply, Request, Usage

LEAST_MASS = 0.01
"""With less than this on all the labels together, the model was about to say something else."""
_STRIDE = 256
"""Tokens scored at a time, since each takes a row as long as the vocabulary."""


def label_probabilities(network: Network, request: Request) -> Reply:
    """The chance that the reply starts with each label, as written or capitalised, given that it starts with one."""
    spellings = {
        network.encode(spelling): label
        for label in request.labels
        for spelling in (label, label[:1].upper() + label[1:])
    }
    prompt = network.prompt(request)
    if failure := network.overflow(len(prompt) + max(map(len, spellings))):
        return failure
    cache, unread = _begin(network, request, prompt)
    first = network.logits([unread], cache)[0, -1].log_softmax(-1)
    chances = dict.fromkeys(request.labels, 0.0)
    starts: dict[Tokens, float] = {}
    for tokens in sorted(spellings, key=len, reverse=True):
        rest = _log_probability(network, copy.deepcopy(cache), tokens) if tokens[1:] else 0.0
        # A reply of "10" also starts with "1".
        longer = sum(chance for other, chance in starts.items() if other[: len(tokens)] == tokens)
        starts[tokens] = max(math.exp(first[tokens[0]].item() + rest) - longer, 0.0)
        chances[spellings[tokens]] += starts[tokens]
    mass, usage = sum(chances.values()), Usage(len(prompt), 1)
    if not mass >= LEAST_MASS:
        detail = f"the labels together have a probability of {mass:.2g}; try a plainer rubric or a larger model"
        return network.reply(Ending.FAILED, usage, detail=detail)
    probabilities = {label: chance / mass for label, chance in chances.items()}
    return network.reply(
        Ending.COMPLETE, usage, text=max(chances, key=chances.__getitem__), probabilities=probabilities
    )


def likelihood(network: Network, request: Request) -> Reply:
    """The mean log-probability of the continuation's tokens."""
    prompt, tokens = network.prompt(request), network.encode(request.continuation or "")
    if failure := network.overflow(len(prompt) + len(tokens)):
        return failure
    usage = Usage(len(prompt) + len(tokens))
    if not tokens:
        return network.reply(Ending.EMPTY, usage, detail="there is no text to score")
    cache, unread = _begin(network, request, prompt)
    total = _log_probability(network, cache, unread + tokens, given=len(unread))
    return network.reply(Ending.COMPLETE, usage, log_likelihood=total / len(tokens))


def _begin(network: Network, request: Request, prompt: Tokens) -> tuple[Any, Tokens]:
    """A cache that has read any worked examples, and the rest of the prompt. The request alone decides the split."""
    shared = network.common_start(prompt, network.prompt(replace(request, prompt=""))) if request.examples else ()
    return network.start(shared), prompt[len(shared) :]


def _log_probability(network: Network, cache: Any, tokens: Tokens, given: int = 1) -> float:
    """Of all that follows the first `given` tokens."""
    total, read = 0.0, 0
    for start in range(given, len(tokens), _STRIDE):
        wanted = tokens[start : start + _STRIDE]
        end = start + len(wanted) - 1
        scores = network.logits([tokens[read:end]], cache, last=len(wanted))[0].log_softmax(-1)
        total += scores[torch.arange(len(wanted)), list(wanted)].sum().item()
        read = end
    return total
