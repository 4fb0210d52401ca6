"""The examples in the docs, run page by page. Hosted models are played by a loopback server."""

import json
import random
import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from pydantic import ValidationError
from typer.testing import CliRunner

import otherhand
from otherhand.api.audit import AuditKeywords
from otherhand.cli.app import app
from otherhand.study.schema.study_file import Study
from tests.servers import serve

ROOT = Path(__file__).parents[1]
PAGES = sorted(str(page.relative_to(ROOT)) for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
LOGS = ROOT / "tests/readers/logs/fixtures"
MODELS = {"opus": "anthropic/claude-opus-5-5", "gpt": "openai/gpt-5.4", "gemini": "google/gemini-3.8-flash"}
PUBLIC = {
    "multivac.csv": "multivac/usable.csv",
    "rows.csv": "swap/rows.csv",
    "judgments.csv": "code-feedback/judgments.csv",
}


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M)
    return [(language, block) for language, block in found if language in languages]


def stand_in(model, messages):
    prompt = messages[-1]["content"]
    if "Same or Changed" in prompt:
        return "Same"
    if scale := re.search(r"(?:from low to high|possible answers): (.*)\.", prompt):
        return random.Random(model + prompt).choice(scale[1].split(", "))
    text = re.search(r"<text>\n(.*)\n</text>", prompt, re.S)
    return re.sub(r"\b(the|a|and|of|to|in|is) ", lambda word: f"{word[1].upper()}e ", text[1]) if text else "Sound."


def name_models(study, keys=None):
    source = (study / "study.toml").read_text()
    for role, (key, model_id) in zip(("first", "second", "outsider"), MODELS.items(), strict=True):
        source = source.replace('id = ""', f'id = "{model_id}"\nprice = [1, 2]', 1)
        source = source.replace(role, key) if keys else source
    (study / "study.toml").write_text(source)


def provide(name, page, request):
    """The file or folder that a page takes the reader to have already."""
    if name in PUBLIC:
        shutil.copy(request.getfixturevalue("shared") / PUBLIC[name], name)
    elif name == "raw.csv":  # its start is enough to show that the options are right, and far quicker
        lines = (request.getfixturevalue("shared") / "multivac/raw.csv").read_bytes().splitlines(keepends=True)
        Path(name).write_bytes(b"".join(lines[:2000]))
    elif name in ("study", "my-study"):
        otherhand.init(name)
        name_models(Path(name), keys=True)
        if "publish" in page:
            otherhand.run(name, yes=True)
    elif name == "logs":
        shutil.copytree(LOGS / "inspect/facts", name)
    elif name == "results.json":
        shutil.copy(LOGS / "promptfoo/rubric.json", name)
    elif name == "scores.csv":
        draw, rows = random.Random(0), ((n, writer) for n in range(25) for writer in MODELS)
        lines = (
            f"{n},{writer},gpt,{draw.randint(1, 5)},Answer {n}.,Is it clear?,Question {n}?\n" for n, writer in rows
        )
        Path(name).write_text("item,writer,judge,score,text,rubric,question\n" + "".join(lines))
    elif name in ("original.md", "rewrite.md"):
        Path(name).write_text("We timed 1,080 runs." if name == "original.md" else "There were 1080 timed runs.")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console", "python")])
def test_a_pages_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    with serve(stand_in) as server:
        for maker, url in (
            ("ANTHROPIC", server.root),
            ("OPENAI", server.url),
            ("GOOGLE_GEMINI", f"{server.root}/google"),
        ):
            monkeypatch.setenv(f"{maker}_BASE_URL", url)
            monkeypatch.setenv(f"{maker.removeprefix('GOOGLE_')}_API_KEY", f"dummy-{maker}")
        for language, block in blocks(page, "console", "python"):
            if language == "python":
                for name in re.findall(r'"([\w.-]+)"', block):
                    if not Path(name).exists():
                        provide(name, page, request)
                exec(block, {})
                continue
            for line, shown in re.findall(r"^\$ otherhand (.*)\n((?:[^$].*\n|\n)*)", block, re.M):
                run_example(shlex.split(line.replace("ITEM", "tides"), comments=True), shown, page, request)


def run_example(arguments, shown, page, request):
    if arguments == ["demo"]:
        return  # the tests marked `models` run real local models
    for name in arguments[1 + (arguments[0] == "init") :]:
        if not Path(name).exists():
            provide(name, page, request)
    if arguments[0] == "amend":
        Path(arguments[1], "rubric.md").write_text("Is it clear?")
    done = CliRunner(env={"COLUMNS": "100"}).invoke(app, arguments, input="y\n", catch_exceptions=False)
    assert done.exit_code == (arguments[0] == "check"), done.output
    if arguments[:2] == ["init", "my-study"]:
        name_models(Path("my-study"))
    if "--json" in arguments:
        assert json.loads(done.stdout)
    assert " ".join(shown.split()) in " ".join(done.stdout.split())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")])
def test_a_pages_settings_exist(page):
    for _, block in blocks(page, "toml"):
        if block.startswith("# otherhand.toml"):
            assert tomllib.loads(block).keys() <= {"files", *AuditKeywords.__optional_keys__}
            continue
        try:
            Study.model_validate(tomllib.loads(block))
        except ValidationError as error:
            assert [detail for detail in error.errors() if detail["type"] != "missing"] == []  # noqa: PT017


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", (ROOT / page).read_text(encoding="utf-8"))
    assert [link for link in links if not (ROOT / page).parent.joinpath(link).exists()] == []


def test_the_generated_references_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"
