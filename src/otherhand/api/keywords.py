"""Errors as Python callers need them. Messages are written once, with the command's options, and reworded here."""

import inspect
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar, get_args, is_typeddict

from otherhand.records.errors import OtherhandError

P = ParamSpec("P")
R = TypeVar("R")

_RENAMED = {"sources": "from", "limits": "limit"}
"""The keywords whose option has another name."""

# A quoted command is left as it is. An option's value is a word that no sentence would have next.
_OPTION = re.compile(
    r"`otherhand [^`]*`|(?<![\w-])--(?P<name>[a-z][a-z-]*)"
    r"(?: (?P<value>(?!(?!none )[a-z]+ |--)(?:'[^']*'|\S*[^\s.,;:)])))?"
)


def naming_keywords(verb: Callable[P, R]) -> Callable[P, R]:
    """`verb`, with errors that say `family={"a": "b"}` where the command line's say `--family a=b`."""

    @wraps(verb)
    def called(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return verb(*args, **kwargs)
        except OtherhandError as error:
            keywords = {_RENAMED.get(name, name).replace("_", "-"): rest for name, *rest in _keywords(verb)}
            error.reword(lambda text: _OPTION.sub(lambda found: _as_keyword(found, keywords), text))
            raise

    return called


def _keywords(verb: Callable[..., Any]) -> Iterator[tuple[str, str, str]]:
    """Each keyword's name, how it is written around `{}` for its value, and its type as text."""
    for name, parameter in inspect.signature(verb).parameters.items():
        yield name, f"{name}={{}}", str(parameter.annotation)
        for kind in (parameter.annotation, *get_args(parameter.annotation)):
            if is_typeddict(kind):
                yield from ((key, f"{key}={{}}", str(hint)) for key, hint in kind.__annotations__.items())
            elif isinstance(kind, type) and is_dataclass(kind):
                yield from ((f.name, f"{kind.__name__}({f.name}={{}})", str(f.type)) for f in fields(kind))


def _as_keyword(found: re.Match[str], keywords: dict[str, list[str]]) -> str:
    if found["name"] == "higher-is-better":
        return f"lower_is_better=False {found['value'] or ''}".rstrip()
    if found["name"] not in keywords:
        return found[0]
    form, kind = keywords[found["name"]]
    value = (found["value"] or "").strip("'")
    if found[0] == found.string:  # The option is the error's place.
        return form.partition("=")[0].rpartition("(")[2]
    if re.search(r"\bbool\b", kind):
        return f"{form.format(True)} {value}".rstrip()
    if not value:
        return form.format("...") if form.endswith(")") else form.partition("=")[0]
    if "Mapping" in kind and "=" in value:
        key, _, value = value.rpartition("=")
        return form.format(json.dumps({key: value}, ensure_ascii=False))
    return form.format(value if re.fullmatch(r"-?[\d.]+", value) else json.dumps(value, ensure_ascii=False))
