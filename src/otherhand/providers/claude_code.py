"""`claude-code/`: the user's own program, with its own login, run once for each call."""

import asyncio
import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory
from typing import Any

from otherhand.providers.anthropic import ENDINGS, text_of, usage_of
from otherhand.providers.faults import Exhausted, Fatal, Fault, Unanswered, fault_of
from otherhand.providers.protocol import Access, Provider
from otherhand.providers.wire import outcome
from otherhand.records.calls import Ending, Model, Raw, Reply, Request

_BARE = (
    *("-p", "--output-format", "stream-json", "--verbose", "--max-turns", "1", "--no-session-persistence"),
    *("--safe-mode", "--setting-sources=", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
)
"""One turn of the model alone: no tools, settings, memory or commands."""
_SYSTEM = "Reply to the message."
"""Without a system prompt of ours, the program would add its own long one about writing code."""
_OVERRIDES = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_EFFORT_LEVEL", "CLAUDECODE")
"""Two would silently replace the user's login and the study's effort. The last would make it act as a nested run."""
_STATUS_OF_ERROR = {"authentication_failed": 401, "billing_error": 402, "invalid_request": 400, "rate_limit": 429}


class ClaudeCode:
    def __init__(self, model: Model, access: Access) -> None:
        for variable in ("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"):
            access.secrets.add(os.environ.get(variable))
        self._options = ["--model", model.name, *(["--effort", model.effort] if model.effort else [])]
        self._environment = {name: value for name, value in os.environ.items() if name not in _OVERRIDES} | {
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or @file in a judged text would be read in
        }

    async def send(self, request: Request) -> Raw:
        # The program takes one message, so worked examples are written into it.
        examples = (f"Example message:\n{asked}\n\nExample reply:\n{reply}\n\n" for asked, reply in request.examples)
        with TemporaryDirectory() as scratch:
            system, folder = Path(scratch, "system.txt"), Path(scratch, "work")
            system.write_text(request.system or _SYSTEM, encoding="utf-8")
            folder.mkdir()
            arguments = [*_BARE, *self._options, "--system-prompt-file", str(system)]
            printed, complaint = await self._run(arguments, folder, "".join(examples) + request.prompt, request)
        if not printed.strip():
            raise (Fatal if "option" in complaint else Unanswered)(f"claude printed no reply: {complaint.strip()}")
        return Raw(printed)

    async def _run(self, arguments: list[str], folder: Path, prompt: str, request: Request) -> tuple[str, str]:
        program = shutil.which("claude")
        if program is None:
            raise Fatal("there is no program called claude on the PATH")
        process = await asyncio.create_subprocess_exec(
            Path(program).absolute(),
            *arguments,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            cwd=folder,
            env=self._environment | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens)},
        )
        try:
            printed, complaint = await process.communicate(prompt.encode())
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        return printed.decode(errors="replace"), complaint.decode(errors="replace")

    async def close(self) -> None:
        """Nothing outlives a call."""


def read(model: Model, request: Request, raw: str) -> Reply:
    events = [json.loads(line) for line in raw.split("\n") if line.startswith("{")]
    if not events:
        raise ValueError("no events")
    result: dict[str, Any] = next((event for event in events if event.get("type") == "result"), {})
    said = [event for event in events if event.get("type") == "assistant"]
    # The program words its own errors as messages from a model called <synthetic>.
    messages = [e["message"] for e in said if not e.get("error") and e["message"].get("model") != "<synthetic>"]
    reasons = [part.get("stop_reason") for part in (*(event["message"] for event in said), *events)]
    if "max_tokens" in reasons or any(event.get("error") == "max_output_tokens" for event in events):
        reason = "max_tokens"
    elif "refusal" in reasons:
        reason = "refusal"
    elif result.get("is_error") or (not messages and _limit(events)):
        raise _fault(result, events)
    elif len({message.get("id") for message in messages}) > 1:
        reason = "max_tokens"  # it goes on by itself after a cut, and the result can look whole
    else:
        # A message is printed before its stop reason is known, so a successful result may be the only sign.
        reason = (
            next(filter(None, reversed(reasons)), "end_turn") if result.get("subtype") == "success" else "no result"
        )
    text = "".join(map(text_of, messages))
    ending, detail = outcome(reason, ENDINGS, text)
    if ending is Ending.COMPLETE and len({message["model"] for message in messages}) > 1:
        ending, detail = Ending.UNKNOWN, "more than one model took part"
    last = messages[-1] if messages else {}
    return Reply(
        ending, text, served_model=last.get("model"), request_id=last.get("id"), usage=usage_of(result), detail=detail
    )


def _limit(events: list[dict[str, Any]]) -> dict[str, Any] | None:
    limits = (event.get("rate_limit_info", {}) for event in events if event.get("type") == "rate_limit_event")
    return next((limit for limit in limits if limit.get("status") == "rejected"), None)


def _fault(result: dict[str, Any], events: list[dict[str, Any]]) -> Fault:
    named = next((_STATUS_OF_ERROR[e["error"]] for e in events if str(e.get("error")) in _STATUS_OF_ERROR), 500)
    status, limit = int(result.get("api_error_status") or named), _limit(events)
    message = str(result.get("result") or result.get("errors") or "usage limit reached")
    if limit and limit.get("resetsAt"):
        return Exhausted(f"{message}; it resets at {datetime.fromtimestamp(limit['resetsAt'], UTC):%Y-%m-%d %H:%M} UTC")
    return Exhausted(message) if limit or status == 429 else fault_of(status, message)


PROVIDER = Provider(connect=ClaudeCode, read=read, settings=("effort",), price_list="anthropic", concurrency=4)
