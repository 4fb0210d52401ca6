"""What a call costs the client, and how near `run` comes to a server's rate.

The baseline is a full Inspect evaluation of the same prompts against the same server. `--inspect` names a Python that
has inspect_ai and openai; `make benchmarks` sets one up.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import ROOT, measure, print_table
from benchmarks.ratings import score, tray_in, write_study
from tests.servers import serve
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


def transports(calls: int = 2000) -> Iterator[list[str]]:
    """The SDK's two HTTP clients alone, with none of otherhand."""
    with serve(lambda model, messages: "3", latency=LATENCY) as server:
        for name, kind in (
            ("httpx, the default", "DefaultAsyncHttpxClient"),
            ("aiohttp, as used", "DefaultAioHttpClient"),
        ):
            taken = subprocess.check_output([sys.executable, "-c", TRANSPORT, server.url, kind, str(calls)])
            yield [name, f"{float(taken):.2f}"]


def against_inspect(scratch: Path, calls: int, python: str) -> Iterator[list[str]]:
    arrivals: list[float] = []

    def judge(model: str, messages: list[dict]) -> str:
        arrivals.append(time.perf_counter())
        return str(score(model, tray_in(messages[-1]["content"])))

    def row(client: str, *arguments: object) -> tuple[list[str], float]:
        arrivals.clear()
        measured, ideal = measure(*arguments), calls * LATENCY / CONCURRENCY
        assert len(arrivals) == calls
        rates = f"{ideal / (arrivals[-1] - arrivals[0] + LATENCY):.0%}", f"{ideal / measured.seconds:.0%}"
        return [f"{calls:,}", client, f"{1000 * measured.cpu_seconds / calls:.2f}", *rates], measured.cpu_seconds

    with serve(judge, latency=LATENCY) as server:
        ours, our_cpu = row(
            "otherhand run", *command("run", write_study(scratch / f"{calls}", server.url, calls), "--json")
        )
        samples = scratch / f"{calls}.jsonl"
        samples.write_text("".join(json.dumps({"input": call.prompt, "target": "3"}) + "\n" for call in server.calls))
        theirs, their_cpu = row("Inspect", python, "-c", INSPECT, samples, server.url, scratch / "logs", CONCURRENCY)
    yield [*ours, f"{our_cpu / their_cpu:.3f}"]
    yield [*theirs, "1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", default=ROOT / ".venv/inspect/bin/python", metavar="PYTHON")
    parser.add_argument("--calls", type=int, nargs="*", default=[2_000, 20_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Calls", "Client", "CPU ms a call", "Of the ideal rate, while calling", "Whole process", "CPU ratio"],
            (row for calls in options.calls for row in against_inspect(Path(scratch), calls, options.inspect)),
        )
    print_table(["The openai SDK's HTTP client", "CPU ms a call"], transports())


if __name__ == "__main__":
    main()
