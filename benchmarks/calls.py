"""What a call costs the client, how near `run` comes to a server's rate, and how long a resume takes.

The baseline is a full Inspect evaluation of the same prompts against the same server. `--inspect` names a Python that
has inspect_ai and openai; `make benchmarks` sets one up.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.audit_speed import measure
from benchmarks.ratings import score, tray_in, write_study
from otherhand.records.calls import Call, Raw, Reply
from otherhand.runner.journal import Journal
from otherhand.runner.ledger import Ledger
from otherhand.study.conduct import conduct
from otherhand.study.folder import load
from otherhand.study.sources import called_models
from tests.servers import Answer, serve
from tests.servers.openai_format import completion
from tests.studies import command

LATENCY = 0.05
CONCURRENCY = 32

INSPECT = """
import json, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import generate

samples, url, logs, concurrency = sys.argv[1:]
task = Task(dataset=json_dataset(samples), solver=generate(), scorer=match())
[log] = eval(task, model="openai-api/loopback/ann", model_base_url=url, model_args={"api_key": "dummy"},
             max_connections=int(concurrency), log_dir=logs, display="none")
print(json.dumps({"completed": log.results.completed_samples}))
"""

TRANSPORT = """
import asyncio, sys, time, httpx2, openai
url, kind, calls = sys.argv[1:]

async def main():
    sdk = openai.AsyncOpenAI(api_key="dummy", base_url=url, http_client=getattr(openai, kind)(trust_env=False))
    body = {"model": "ann", "messages": [{"role": "user", "content": "word " * 200}]}

    async def work(left):
        for _ in left:
            await sdk.post(f"{url}/chat/completions", cast_to=httpx2.Response, body=body)

    await work(range(2))
    left, started = iter(range(int(calls))), time.process_time()
    await asyncio.gather(*(work(left) for _ in range(32)))
    print(1000 * (time.process_time() - started) / int(calls))
    await sdk.close()

asyncio.run(main())
"""


def transports(calls: int = 2000) -> Iterator[str]:
    """The SDK's two HTTP clients alone, with none of otherhand."""
    with serve(lambda model, messages: "3", latency=LATENCY) as server:
        for name, kind in (
            ("httpx, the default", "DefaultAsyncHttpxClient"),
            ("aiohttp, as used", "DefaultAioHttpClient"),
        ):
            taken = subprocess.check_output([sys.executable, "-c", TRANSPORT, server.url, kind, str(calls)])
            yield f"| {name} | {float(taken):.2f} |"


def against_inspect(scratch: Path, calls: int, python: str) -> Iterator[str]:
    arrivals: list[float] = []

    def judge(model: str, messages: list[dict]) -> str:
        arrivals.append(time.perf_counter())
        return str(score(model, tray_in(messages[-1]["content"])))

    def row(client: str, *arguments: object) -> tuple[str, float]:
        arrivals.clear()
        measured, ideal = measure(*arguments), calls * LATENCY / CONCURRENCY
        assert len(arrivals) == calls
        rates = f"{ideal / (arrivals[-1] - arrivals[0] + LATENCY):.0%} | {ideal / measured.seconds:.0%}"
        return f"| {calls:,} | {client} | {1000 * measured.cpu_seconds / calls:.2f} | {rates} |", measured.cpu_seconds

    with serve(judge, latency=LATENCY) as server:
        ours, our_cpu = row(
            "otherhand run", *command("run", write_study(scratch / f"{calls}", server.url, calls), "--json")
        )
        samples = scratch / f"{calls}.jsonl"
        samples.write_text("".join(json.dumps({"input": call.prompt, "target": "3"}) + "\n" for call in server.calls))
        theirs, their_cpu = row("Inspect", python, "-c", INSPECT, samples, server.url, scratch / "logs", CONCURRENCY)
    yield f"{ours} {our_cpu / their_cpu:.3f} |"
    yield f"{theirs} 1 |"


class Filler:
    """Writes the journal of a finished run, without the wait for a server."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.calls = ledger, []

    def ask(self, stage: str, calls: Sequence[Call]) -> list[Reply]:
        self.calls += calls
        replies = []
        for job in self.ledger.jobs(stage, calls):
            text = str(score(job.call.model, tray_in(job.call.request.prompt)))
            body = completion(Answer(text, served=job.call.model, usage=(300, 1)), {})
            replies.append(self.ledger.keep(job, Raw(json.dumps(body))))
        return replies


def resume(scratch: Path, calls: int) -> str:
    with serve(lambda model, messages: "1") as server:
        folder = load(write_study(scratch / f"resume-{calls}", server.url, calls))
        measure(*command("register", folder.path, "--json"))
        with Journal(folder.path, writable=True) as journal:
            filler = Filler(Ledger(journal, called_models(folder), writable=True))
            conduct(folder, filler)
            started = time.process_time()
            filler.ledger.jobs("judge", filler.calls)
            lookup = time.process_time() - started
        whole = measure(*command("run", folder.path, "--json"))
        assert not server.calls + server.preflights
    return f"| {calls:,} | {lookup:.2f} | {whole.cpu_seconds:.1f} | {whole.seconds:.1f} | {whole.megabytes:,.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", default=".venv/inspect/bin/python", metavar="PYTHON")
    parser.add_argument("--calls", type=int, nargs="*", default=[2_000, 20_000])
    parser.add_argument("--resume", type=int, nargs="*", default=[20_000, 200_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print("| Calls | Client | CPU ms a call | Of the ideal rate, while calling | Whole process | CPU ratio |")
        print("|---:|---|---:|---:|---:|---:|")
        for calls in options.calls:
            print(*against_inspect(Path(scratch), calls, options.inspect), sep="\n", flush=True)
        print("\n| The openai SDK's HTTP client | CPU ms a call |\n|---|---:|", *transports(), sep="\n", flush=True)
        print("\n| Calls in the journal | Finding their replies, CPU s | All of `run`, CPU s | Wall s | Peak MB |")
        print("|---:|---:|---:|---:|---:|")
        for calls in options.resume:
            print(resume(Path(scratch), calls), flush=True)


if __name__ == "__main__":
    main()
