"""A loaded model: requests as tokens, and tokens as next-token scores."""

import copy
from collections.abc import Sequence
from inspect import signature
from itertools import chain, takewhile
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import DynamicCache, DynamicLayer

from otherhand.providers.local.loading import load, served_name
from otherhand.records.calls import Ending, Model, Reply, Request, Usage

Tokens = tuple[int, ...]


class Network:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.tokeniser, self.module = load(model)
        self.device = self.module.device
        self.context: int | None = getattr(self.module.config.get_text_config(), "max_position_embeddings", None)
        stops = self.module.generation_config.eos_token_id
        self.stops = {*(stops if isinstance(stops, list) else [stops]), self.tokeniser.eos_token_id} - {None}
        self._served = served_name(model)
        self._controls = [token.content for token in self.tokeniser.added_tokens_decoder.values() if token.special]
        # Sharing a start leaves padding in mid-sequence, which only full attention can mask out exactly.
        self._can_share = all(type(layer) is DynamicLayer for layer in self.start(()).layers)
        # Transformers renamed it, and a model passes over a name that it does not know without a word.
        self._cache_name = "cache" if "cache" in signature(self.module.forward).parameters else "past_key_values"
        self._start: tuple[Tokens, Any] = ((), None)

    def free(self) -> None:
        del self.module, self._start
        if self.device.type == "cuda":
            torch.cuda.empty_cache()

    def encode(self, text: str) -> Tokens:
        """As plain text, even where it spells one of the model's control tokens."""
        return tuple(self.tokeniser.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False))

    def prompt(self, request: Request) -> Tokens:
        turns = [self._defused(text) for text in chain(*request.examples, [request.prompt])]
        system = [self._defused(request.system)] if request.system else []
        if not self.tokeniser.chat_template:
            return tuple(self.tokeniser.encode("\n\n".join([*system, *turns, ""]), verbose=False))
        try:
            text = self._chat(system, turns)
        except TemplateError:  # some templates refuse a system turn
            text = self._chat([], ["\n\n".join([*system, turns[0]]), *turns[1:]])
        return tuple(self.tokeniser.encode(text, add_special_tokens=False, verbose=False))

    def common_start(self, *prompts: Tokens) -> Tokens:
        """What can be read once for them all. Each keeps at least one token of its own."""
        alike = takewhile(lambda column: len(set(column)) == 1, zip(*(p[:-1] for p in prompts), strict=False))
        return tuple(column[0] for column in alike) if self._can_share else ()

    def start(self, shared: Tokens) -> Any:
        """A cache of the caller's own that has read `shared`."""
        if not shared:
            return DynamicCache(config=self.module.config)
        if self._start[0] != shared:
            self._start = (shared, self.start(()))
            self.logits([shared], self._start[1])
        return copy.deepcopy(self._start[1])

    def logits(self, rows: Sequence[Sequence[int]], cache: Any, last: int = 1, **inputs: Any) -> torch.Tensor:
        """Scores for the token after each of the `last` ones in each row. `cache` goes on from there."""
        tokens = torch.tensor(rows, device=self.device)
        with torch.no_grad():
            output = self.module(tokens, use_cache=True, logits_to_keep=last, **{self._cache_name: cache}, **inputs)
        return output.logits[:, -last:].float()

    def overflow(self, tokens: int) -> Reply | None:
        """The failure, if this many tokens do not fit. A prompt is never cut to make it fit."""
        if self.context is None or tokens <= self.context:
            return None
        detail = f"the prompt needs {tokens:,} tokens, and the model's context holds {self.context:,}"
        return self.reply(Ending.FAILED, Usage(), detail=f"{detail}; use shorter texts or another model")

    def reply(self, ending: Ending, usage: Usage, **fields: Any) -> Reply:
        return Reply(ending, served_model=self._served, usage=usage, **fields)

    def _chat(self, system: list[str], turns: list[str]) -> str:
        messages = [{"role": "system", "content": text} for text in system]
        messages += [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return str(self.tokeniser.apply_chat_template(messages, **options))

    def _defused(self, text: str) -> str:
        """A text that spells a control token could end its own turn. A zero-width space keeps it text."""
        for control in self._controls:
            text = text.replace(control, f"{control[0]}\u200b{control[1:]}")
        return text
