"""`claude-code/`: the user's own program, with its own login, run once for each call."""

import asyncio
import os
import shutil
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory

from otherhand.providers.prices import token_cap
from otherhand.providers.protocol import Fatal, Transient
from otherhand.records.calls import Model, Raw, Request

_BARE = (
    *("-p", "--output-format", "stream-json", "--verbose", "--max-turns", "1", "--no-session-persistence"),
    *("--safe-mode", "--setting-sources=", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
)
"""One turn of the model alone: no tools, settings, memory or commands."""
_SYSTEM = "Reply to the message."
"""Without a system prompt of ours, the program would add its own long one about writing code."""
_OVERRIDES = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_EFFORT_LEVEL")
"""Each would silently replace what the user chose: the login, and the study's effort."""


class ClaudeCode:
    def __init__(self, model: Model, timeout: float) -> None:
        self._timeout = timeout
        self._options = ["--model", model.name, *(["--effort", model.effort] if model.effort else [])]
        self._environment = {name: value for name, value in os.environ.items() if name not in _OVERRIDES} | {
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(token_cap(model)),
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
            printed, complaint = await self._run(arguments, folder, "".join(examples) + request.prompt)
        if not printed.strip():
            raise (Fatal if "option" in complaint else Transient)(f"claude printed no reply: {complaint.strip()}")
        return Raw(printed)

    async def _run(self, arguments: list[str], folder: Path, prompt: str) -> tuple[str, str]:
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
            env=self._environment,
        )
        try:
            printed, complaint = await asyncio.wait_for(process.communicate(prompt.encode()), self._timeout)
        except TimeoutError:
            raise Transient(f"claude gave no reply in {self._timeout:g} s") from None
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        return printed.decode(errors="replace"), complaint.decode(errors="replace")

    async def close(self) -> None:
        """Nothing outlives a call."""
