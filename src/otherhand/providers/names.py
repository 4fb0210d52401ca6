"""Whether the model that answered is the one that was asked for."""

import re

from otherhand.records.calls import Model

_PACKAGING = re.compile(
    r"(-(\d{4}-\d\d-\d\d|\d\d-\d\d(\d\d)?|\d{8}|\d{6}|\d{3,4}|latest|preview|instruct|chat|it|hf|free"
    r"|gguf|bin|safetensors|awq|gptq|mlx|b?fp?\d+|int\d|\dbit|i?q\d(-[\dklmsx]{1,3})*|of-\d+|\d{5}))*"
)
"""What may follow a name without making it another model: a date, a file type, a quantisation."""


def is_served_as(model: Model, served: str) -> bool:
    """A server may give the name in a path, after its maker's name, or with a date; `gpt-4o-mini` is not `gpt-4o`."""
    asked = _words(model.name.rstrip("/").rpartition("/")[2])
    if model.provider == "local" or served == model.name:
        return True
    if model.provider == "claude-code" or asked.endswith("-latest"):
        version_free = set(asked.split("-")) - {"latest", "1m"}
        if not re.search(r"\d", "".join(version_free)):
            return version_free <= set(_words(served).split("-"))
    stem = re.sub(r"-(latest|free|1m|0)$", "", asked)
    for part in re.split(r"[/\\]", served):
        before, found, after = _words(part).rpartition(stem)
        if found and before[-1:] in ("", "-") and "distill" not in before and _PACKAGING.fullmatch(after):
            return True
    return False


def _words(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower().partition("@")[0])) or name
