"""Prompt templates. A study may come from a stranger, so they are rendered in a sandbox."""

import hashlib
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from otherhand.records.errors import InputError

Prompt = Callable[..., str]


@cache
def built_in_prompts(*folder: str) -> dict[str, str]:
    """Each template under `prompts/`, or under this folder of it, by its name without the suffix."""
    paths = sorted(files("otherhand").joinpath("prompts", *folder).iterdir(), key=lambda path: path.name)
    return {path.name.removesuffix(".md"): path.read_text("utf-8") for path in paths if path.name.endswith(".md")}


def delimited(body: str, tag: str = "text") -> str:
    """`body` between tags that it cannot close: if it mentions the tag, the tag takes the body's own hash."""
    if f"/{tag}".casefold() in body.casefold():
        tag += "-" + hashlib.sha256(body.encode()).hexdigest()[:8]
    return f"<{tag}>\n{body}\n</{tag}>"


def compile_prompt(source: str, place: str) -> Prompt:
    def render(**values: object) -> str:
        try:
            return _template(source).render(values).strip()
        except Exception as error:  # a template is a small program, and can fail as any can
            remedy = f"Templates are Jinja; this one can use {', '.join(values)}."
            raise InputError(place, f"the template fails: {error}", remedy) from None

    return render


@lru_cache(maxsize=64)
def _template(source: str) -> Template:
    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.globals.clear()
    environment.filters["delimited"] = delimited
    return environment.from_string(source)
