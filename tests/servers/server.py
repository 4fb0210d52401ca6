import asyncio
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from aiohttp import web

from otherhand.records.calls import PROBE_TEXT
from tests.servers import anthropic_format, bedrock_format, claude_format, gemini_format, openai_format
from tests.servers.script import Answer, Body, Dribble, Error, Reset, Stall

PROBES = ("Is 7 an odd number?", "Reply with one short JSON object")
ISSUED_TOKEN = "dummy-issued-5b0e93c1d2"


@dataclass(frozen=True)
class Seen:
    model: str
    messages: list[dict]
    """With `role` and `content`, the system prompt first, whatever the format."""
    body: dict
    headers: dict
    batched: bool = False
    path: str = ""

    @property
    def token_cap(self):
        found = re.search(r'(?i)"(CLAUDE_CODE_)?max_?(completion_|output_?)?tokens": "?(\d+)', json.dumps(self.body))
        return found and int(found[3])

    @property
    def prompt(self):
        return self.messages[-1]["content"]


@dataclass
class Batch:
    id: str
    tag: str | None
    bodies: dict[str, dict]
    actions: dict = field(default_factory=dict)
    failure: str | None = None
    """The code with which the whole batch fails. Anthropic's format has none."""


class Server:
    def __init__(self, respond, preflight, latency):
        self.respond, self.preflight, self.latency = respond, preflight, latency
        self.calls: list[Seen] = []
        self.preflights: list[Seen] = []
        self.in_flight = self.most_in_flight = 0
        self.root = self.url = ""
        self.batches: dict[str, Batch] = {}
        self.hold_batches = False
        """While set, no batch ends."""
        self.on_submit = lambda batch: None
        """May return `Reset` to take a batch and lose the answer, or `Error` to refuse it."""
        self.bill: list[tuple[int, int]] = []
        """The input and output tokens of each answer, whether or not it was received."""
        self.obeys_token_cap = False
        """If set, an answer that would use more output tokens than its request allows is cut there."""
        self.context: tuple[int, int] | None = None
        """As Ollama does, a prompt of more tokens than the first number is silently cut to the second."""
        self.is_strict = False
        """If set, each request is held against the SDK's type for it, and what does not fit goes to `mismatches`."""
        self.mismatches: list[str] = []

    def decide(self, seen):
        """What to do with a call, with an answer's defaults filled in."""
        is_probe = seen.prompt.startswith(PROBES) or PROBE_TEXT in seen.prompt
        (self.preflights if is_probe else self.calls).append(seen)
        action = (self.preflight if is_probe else self.respond)(seen.model, seen.messages)
        action = Answer(action) if isinstance(action, str) else action
        if not isinstance(action, Answer):
            return action
        read = sum(_tokens(message["content"]) for message in seen.messages) + 1
        if self.context and read > self.context[0]:
            read = self.context[1]
        usage = action.usage or (read, _tokens(action.text or "") + 1)
        if self.obeys_token_cap and usage[1] > (seen.token_cap or usage[1]):
            action, usage = replace(action, ending="cut"), (usage[0], seen.token_cap)
        self.bill.append(usage)
        return replace(action, served=action.served or seen.model, usage=usage)

    def submit(self, request, wire, tag, bodies, describe, model=None):
        """Run a batch at once. A call that is reset or stalls in one has expired."""
        batch = Batch(f"batch_{len(self.batches)}", tag, bodies)
        action = self.on_submit(batch)
        if isinstance(action, Error):
            return web.json_response(wire.error(action), status=action.status)
        self.batches[batch.id] = batch
        for key, body in reversed(bodies.items()) if not batch.failure else ():  # results come in any order
            batch.actions[key] = self.decide(Seen(model or body["model"], wire.messages(body), body, {}, batched=True))
        if isinstance(action, Reset):
            request.transport.abort()
        return web.json_response(describe(batch, ended=False))

    def batch(self, request):
        if request.match_info["id"] not in self.batches:
            raise web.HTTPNotFound
        return self.batches[request.match_info["id"]]

    async def handle(self, request, wire, model=None):
        body = await request.json()
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.mismatches += wire.check(body) if self.is_strict else ()
        action = self.decide(Seen(model or body["model"], wire.messages(body), body, headers, path=request.path_qs))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(
                action.seconds if isinstance(action, Stall) else self.latency + getattr(action, "delay", 0)
            )
        finally:
            self.in_flight -= 1
        match action:
            case Reset() | Stall():
                request.transport.abort()
                return web.Response()
            case Dribble(seconds):
                await (stream := web.StreamResponse()).prepare(request)
                while True:
                    await stream.write(b" ")
                    await asyncio.sleep(seconds)
            case Error():
                return web.json_response(wire.error(action), status=action.status, headers=action.headers)
            case Body(content):
                text = content if isinstance(content, str) else json.dumps(content)
                return web.Response(text=text, content_type="application/json")
        return wire.response(action, body)


def _tokens(text):
    """One for four characters of ASCII, and one for any other."""
    plain = len(text.encode("ascii", "ignore"))
    return plain // 4 + len(text) - plain


async def _issue_token(request):
    """Where a dummy service account logs in."""
    return web.json_response({"access_token": ISSUED_TOKEN, "expires_in": 3600})


def _agree(model, messages):
    return Answer("Yes", probabilities={"Yes": 0.99, "No": 0.01})


@contextmanager
def serve(respond, *, preflight=_agree, latency=0.0, port=0):
    """`respond(model, messages)` gets the study's calls, and `preflight` the runner's own small ones."""
    server = Server(respond, preflight, latency)
    app = web.Application(client_max_size=2**28)
    for wire in (anthropic_format, bedrock_format, claude_format, gemini_format, openai_format):
        app.add_routes(wire.routes(server))
    app.add_routes([web.post("/token", _issue_token)])
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    async def start():
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()

    asyncio.run_coroutine_threadsafe(start(), loop).result()
    server.root = f"http://127.0.0.1:{runner.addresses[0][1]}"
    server.url = f"{server.root}/v1"
    try:
        yield server
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
