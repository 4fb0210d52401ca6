"""Local rewriting against a plain transformers loop: the stage's own first requests, greedy, in CPU seconds.

Both sides have the same weights, precision, prompts and limits, and neither is timed while it loads.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import torch

from benchmarks.common import print_table
from benchmarks.rewriting import WRITERS, short_answers, study
from otherhand.providers.local.generation import generate, token_limit
from otherhand.providers.local.network import Network
from otherhand.records.calls import Ending, Model, Reply
from otherhand.study.stages.rewrite import rewrite

WRITER = "smollm"
WORK = {"sentence": 64, "text": 20}


class Recording:
    def __init__(self):
        self.requests = []

    def ask(self, stage, calls):
        self.requests += [call.request for call in calls if call.model == WRITER]
        return [Reply(Ending.UNSENT)] * len(calls)


def plain_loop(network, requests) -> int:
    written = 0
    for request in requests:
        prompt = torch.tensor([network.prompt(request)], device=network.device)
        limit = token_limit(network, request)
        output = network.module.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=limit)
        written += output.shape[1] - prompt.shape[1]
    return written


def ours(network, requests) -> int:
    batches = generate(network, dict(enumerate(requests)), [""] * len(requests))
    return sum(reply.usage.output_tokens for batch in batches for reply in batch.values())


def rows() -> Iterator[list[str]]:
    torch.set_num_threads(1)
    network = Network(Model(f"local/{WRITERS[WRITER]}", temperature=0))
    for unit, count in WORK.items():
        with tempfile.TemporaryDirectory() as scratch:
            rewrite(short_answers(), study(Path(scratch), f'unit = "{unit}"'), asker := Recording())
        network.logits([network.prompt(asker.requests[0])], network.start(()))  # pages the weights in
        seconds, tokens = [], []
        for side in (plain_loop, ours):
            start = time.process_time()
            tokens.append(side(network, asker.requests[:count]))
            seconds.append(time.process_time() - start)
        cells = [cell for taken, n in zip(seconds, tokens, strict=True) for cell in (f"{taken:.1f}", f"{n:,}")]
        yield [f"{count} {unit}s", *cells, f"{seconds[0] / seconds[1]:.1f}"]


if __name__ == "__main__":
    print_table(["Work", "Plain loop, s", "Tokens", "Ours, s", "Tokens", "Times as fast"], rows())
