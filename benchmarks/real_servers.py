"""A small study through real llama.cpp, Ollama and LiteLLM, each with prompts that are longer than the context.

    micromamba create -p llama -c conda-forge llama.cpp
    micromamba create -p ollama -c conda-forge ollama   # apart, or it loads llama.cpp's libraries and crashes
    python -m venv gateway && gateway/bin/pip install 'litellm[proxy]'
    python -m benchmarks.real_servers llama/bin/llama-server ollama/bin/ollama gateway/bin/litellm

All listen on loopback, and the gateway's key is a dummy. The model is tiny, so the scores mean nothing. The check
fails if a text that did not fit gets a score, if none that fits does, or if the key reaches a file.
"""

import argparse
import csv
import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from huggingface_hub import snapshot_download

from benchmarks.common import print_table
from tests.studies import command

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 1000
"""Not a usual size, so that only measuring can show where a prompt is cut."""
KEY = "sk-dummy-gateway-0123456789"
FITS = ["Water the seedlings in the morning.", "Keep the lid ajar on warm days."]
TOO_LONG = ["Turn each tray a little so that the stems grow straight. " * 90, "苗には朝のうちに水をやります。" * 50]
TEMPLATE = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
OFFLINE = {"OLLAMA_NO_CLOUD": "1", "DO_NOT_TRACK": "1"} | {
    f"LITELLM_LOCAL_{what}": "True"
    for what in ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@contextmanager
def running(arguments: list[object], port: int, environment: dict[str, str], log: Path) -> Iterator[str]:
    with log.open("w") as output:
        process = subprocess.Popen(
            [*map(str, arguments)], env=environment, stdout=output, stderr=output, cwd=log.parent
        )
    try:
        while process.poll() is None:
            with socket.socket() as knock:
                if knock.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        else:
            sys.exit(log.read_text()[-2000:])
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def check(name: str, folder: Path, model: str, environment: dict[str, str], *options: object) -> list[str]:
    folder.mkdir()
    (folder / "study.toml").write_text(
        f'[models.small]\n{model}\nfamily = "north"\ntemperature = 0\nmax_tokens = 200\n'
        '[models.other]\nid = "local/never-called"\nfamily = "south"\n[texts]\nfile = "texts.jsonl"\n'
        '[judge]\njudges = ["small"]\nrubric = "rubric.md"\nscale = ["No", "Yes"]\n'
    )
    (folder / "rubric.md").write_text("Is the text about plants? Explain in five words.")
    texts = [
        {"item": f"{kind} {number}", "writer": writer, "text": f"{text} Tray {tray}."}
        for kind, bodies in (("fits", FITS), ("long", TOO_LONG))
        for number, text in enumerate(bodies)
        for tray, writer in enumerate(("small", "other"))
    ]
    (folder / "texts.jsonl").write_text("".join(json.dumps(text) + "\n" for text in texts))
    run = command("run", folder, "--concurrency", 1, *options)
    done = subprocess.run(run, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{name}: {done.stderr}")
    with (folder / "judgments.csv").open(encoding="utf-8-sig") as table:
        ends = Counter((row["item"][:4], row["error"] or "scored") for row in csv.DictReader(table))
    fits, long = (", ".join(f"{n} {end}" for (of, end), n in ends.items() if of == kind) for kind in ("fits", "long"))
    leaked = any(KEY.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())
    if not ends["fits", "scored"] or ends["long", "scored"] or leaked:
        sys.exit(f"{name}: the check failed. Texts that fit: {fits}. Texts that do not: {long}. Key leaked: {leaked}.")
    return [name, fits, long]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for program in ("llama_server", "ollama", "litellm"):
        parser.add_argument(program, type=lambda path: Path(path).absolute())
    options = parser.parse_args()
    weights = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors", "merges.txt"])
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # None of the user's own keys or settings reaches these programs.
        bare = OFFLINE | {"HOME": str(scratch), "PATH": "/usr/bin:/bin", "PYTHONPATH": ":".join(sys.path)}

        def start(name: str, arguments: list[object], port: int, environment: dict[str, str]) -> str:
            environment = {key: value for key, value in environment.items() if key != "PYTHONPATH"}
            return stack.enter_context(running(arguments, port, environment, scratch / f"{name}.log"))

        ollama, port = options.ollama, free_port()
        settings = bare | {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_CONTEXT_LENGTH": str(CONTEXT)}
        at_ollama = start("ollama", [ollama, "serve"], port, settings)
        shutil.copytree(weights, scratch / "weights", ignore=shutil.ignore_patterns("onnx", "runs"))
        (scratch / "Modelfile").write_text(f'FROM ./weights\nTEMPLATE """{TEMPLATE}"""\nPARAMETER num_thread 1\n')
        create = [ollama, "create", "small", "-f", scratch / "Modelfile"]
        subprocess.run(create, env=settings, check=True, capture_output=True)
        gguf = max((scratch / ".ollama/models/blobs").iterdir(), key=lambda blob: blob.stat().st_size)

        port = free_port()
        flags = f"--host 127.0.0.1 --port {port} -c {CONTEXT} -np 1 -t 1 --alias small --chat-template chatml --offline"
        at_llama = start("llama", [options.llama_server, "-m", gguf, *flags.split()], port, bare)

        route = {"model": "hosted_vllm/small", "api_base": f"{at_ollama}/v1", "api_key": "dummy"}
        config = {"model_list": [{"model_name": "small", "litellm_params": route}]}
        config |= {"general_settings": {"master_key": KEY}, "litellm_settings": {"telemetry": False}}
        (scratch / "litellm.yaml").write_text(json.dumps(config))
        port = free_port()
        flags = f"--host 127.0.0.1 --port {port} --config litellm.yaml"
        gateway = start("litellm", [options.litellm, *flags.split()], port, bare)

        keys = bare | dict.fromkeys(("GATEWAY_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"), KEY)
        keys |= {"OPENAI_BASE_URL": f"{gateway}/v1", "ANTHROPIC_BASE_URL": gateway}
        at, price = 'id = "compatible/small"\nbase_url = "{}/v1"'.format, "price = [3, 15]"
        routes = {
            "llama.cpp": at(at_llama),
            "Ollama": at(at_ollama),
            "LiteLLM to Ollama, `compatible/`": f'{at(gateway)}\napi_key_env = "GATEWAY_KEY"\n{price}',
            "LiteLLM to Ollama, `openai/`": f'id = "openai/small"\n{price}',
            "LiteLLM to Ollama, `anthropic/`": f'id = "anthropic/small"\n{price}',
        }
        rows = (check(name, scratch / f"study-{n}", routes[name], keys, "--cap", 1) for n, name in enumerate(routes))
        print_table(["Server", "Texts that fit", "Texts that do not"], rows)


if __name__ == "__main__":
    main()
