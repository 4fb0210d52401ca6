"""Requests held against the SDKs' own request types, so that a mock cannot agree with our code by mistake."""

import types
import typing
from collections import abc
from functools import cache
from typing import NotRequired, Required

from typing_extensions import get_type_hints, is_typeddict

_hints = cache(lambda kind: get_type_hints(kind, include_extras=True))


def mismatches(value, kind, place="body"):
    """How JSON differs from a `TypedDict` of the openai or anthropic SDK. Pydantic would let unknown keys through."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (Required, NotRequired, typing.Annotated):
        return mismatches(value, arguments[0], place)
    if origin in (typing.Union, types.UnionType):
        tries = (mismatches(value, option, place) for option in arguments)
        return [] if [] in tries else [f"{place} fits none of its types"]
    if is_typeddict(kind) and isinstance(value, dict):
        hints = _hints(kind)
        required = {name for name, hint in hints.items() if typing.get_origin(hint) is Required}
        wrong = [f"{place}.{name} is unknown or missing" for name in (value.keys() - hints) | (required - value.keys())]
        return wrong or [m for name, inner in value.items() for m in mismatches(inner, hints[name], f"{place}.{name}")]
    if origin in (list, abc.Iterable, abc.Sequence) and isinstance(value, list):
        return [found for inner in value for found in mismatches(inner, arguments[0], f"{place}[]")]
    if origin is typing.Literal:
        fits = value in arguments
    elif origin in (dict, abc.Mapping):
        fits = isinstance(value, dict)
    else:
        plain = isinstance(kind, type) and not is_typeddict(kind)
        fits = plain and isinstance(value, (int, float) if kind is float else kind)
    return [] if fits else [f"{place} is no {kind}"]
