"""Small calls that show, before a study is paid for, whether a model will answer it and read its prompts whole."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from otherhand.providers.access import is_third_party
from otherhand.providers.faults import Exhausted, Fatal, Rejected, Transient, Unreachable
from otherhand.providers.prices import is_paid
from otherhand.providers.wire import indistinct_labels, is_only_a_label, sent_text
from otherhand.records.calls import Ending, Reply, Request
from otherhand.records.errors import InputError
from otherhand.runner.lane import PROBE_TRIES, SIMPLE_QUESTION, Lane, remedy_for
from otherhand.runner.ledger import Job

_DECLINED = (Ending.REFUSED, Ending.FILTERED)
_SMALLEST_CONTEXT = 512
_FILLER = " word"
"""At least one token for any tokeniser."""


class Preflight:
    def __init__(self, lane: Lane) -> None:
        self._lane, self._model, self._place = lane, lane.model, f"models.{lane.name}"
        self._simple_reply: Reply | None = None
        self._longest_tried = _SMALLEST_CONTEXT

    async def run(self, probes: Sequence[Request]) -> None:
        """A one-word question with the model's real settings, then `probes`: the study's own requests, about a harmless
        text. One that the journal shows to have worked is not sent again."""
        try:
            self._simple_reply = await self._reply_to(SIMPLE_QUESTION)
            self._check_settings_held(self._simple_reply)
            await self._prepare_for(probes)
            for probe in probes:
                reply = await self._reply_to(probe)
                if reply.ending is Ending.CUT:  # once may be chance
                    reply = await self._reply_to(probe)
                if reply.ending in (*_DECLINED, Ending.CUT):
                    raise self._stopped("the study's own request, tried on a harmless text", reply, remedy_for(reply))
        except (Unreachable, Rejected, Fatal) as fault:
            raise self._lane.explain(fault) from None
        except Exhausted as fault:
            self._lane.stop(self._lane.explain(fault))
        except Transient:
            pass  # the server is there, and the real calls will show whether it works

    async def prepare(self, jobs: Sequence[Job]) -> None:
        """Check that the model can give what a stage's calls ask of it."""
        requests = [job.call.request for job in jobs]
        await self._prepare_for(requests)
        if is_third_party(self._model):
            await self._try_length(max(map(_most_tokens, requests)))

    async def _reply_to(self, request: Request) -> Reply:
        job = self._lane.probe_job(request)
        return job.reply if job.reply.ending is Ending.COMPLETE else await self._lane.ask(job, PROBE_TRIES)

    def _check_settings_held(self, reply: Reply) -> None:
        is_label = reply.ending is Ending.COMPLETE and is_only_a_label(reply.text, SIMPLE_QUESTION.labels)
        if self._model.probabilities and is_label and reply.probabilities is None:
            problem = f"{self._model.id} gives no label probabilities"
            raise InputError(self._place, problem, "Remove probabilities = true.")
        if reply.ending is Ending.CUT and not reply.text and is_paid(self._model):
            raise InputError(self._place, "thinking used up the token cap on a one-word question", "Raise max_tokens.")
        if reply.ending in _DECLINED:
            raise self._stopped("a one-word question", reply, "Name another model, or check the service's filters. ")

    def _stopped(self, asked: str, reply: Reply, remedy: str) -> InputError:
        problem = f"{self._model.name} gave no answer to {asked}: {self._lane.describe_reply(reply)}"
        return InputError(self._place, problem, f"{remedy}None of the study's calls was made in this run.")

    async def _prepare_for(self, requests: Sequence[Request]) -> None:
        for labels in {request.labels for request in requests} if self._model.probabilities else ():
            if alike := indistinct_labels(labels):
                problem = f"a first token cannot tell the label {alike[0]!r} from another"
                raise InputError(self._place, problem, "Use other labels, or remove probabilities = true.")
        schema = next((request.schema for request in requests if request.schema), None)
        if schema and self._lane.takes_schemas is None:
            await self._try_schema(schema)

    async def _try_schema(self, schema: Mapping[str, Any]) -> None:
        """A model that takes no schema goes without, since the prompt asks for the same shape."""
        lane = self._lane
        lane.takes_schemas = True
        job = lane.probe_job(Request("Reply with one short JSON object, with any values.", schema=schema))
        try:
            if not job.replies:
                await lane.ask(job, PROBE_TRIES)
        except (Rejected, Transient) as fault:
            if isinstance(fault, Transient) and not self._simple_reply:
                return  # nothing shows that the schema was the trouble
            await lane.check_health()
            lane.takes_schemas = False
            lane.shared.ledger.journal.log("no_structured_output", model=lane.name, reason=lane.describe(fault))

    async def _try_length(self, tokens: int) -> None:
        """Ollama silently cuts a prompt that is too long, always to the same length, which depends on its version and
        settings. A prompt of a known length shows that length. A server that refuses it cuts nothing."""
        if tokens <= self._longest_tried:
            return
        self._longest_tried = tokens
        question = SIMPLE_QUESTION.prompt
        padded = replace(SIMPLE_QUESTION, prompt=f"{question}\n{_FILLER * tokens}\n{question}", max_tokens=16)
        with suppress(Rejected, Transient):
            read = (await self._lane.ask(self._lane.probe_job(padded), PROBE_TRIES)).usage.input_tokens
            # A server that gives every prompt the same count, or none, shows nothing.
            shortest = self._simple_reply.usage.input_tokens if self._simple_reply else 0
            if max(shortest, _SMALLEST_CONTEXT // 4) < read < tokens:
                self._lane.shared.ledger.note_prompt_limit(self._lane.name, read)


def _most_tokens(request: Request) -> int:
    """A token for each digit, mark and byte outside ASCII, and one for two letters: twice what English prose takes."""
    text = sent_text(request).encode(errors="replace")
    others = len(text.translate(None, b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ "))
    return others + (len(text) - others) // 2 + 64  # and the chat template's own
