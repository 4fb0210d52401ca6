"""Whether the model that answered is the one that was asked for."""

import re

from otherhand.providers.registry import provider_of
from otherhand.records.calls import Model
from otherhand.records.lineage import family_of

_PACKAGING = re.compile(
    r"(-(\d{4}-\d\d-\d\d|\d\d-\d\d(\d\d)?|\d{8}|\d{6}|\d{3,4}|latest|preview|instruct|chat|it|hf|free"
    r"|gguf|bin|safetensors|awq|gptq|mlx|b?fp?\d+|int\d|\dbit|i?q\d(-[\dklmsx]{1,3})*|of-\d+|\d{5}))*"
)
"""What may follow a name without making it another model: a date, a file type, a quantisation."""
_PUBLISHERS = {"meta", "google", "nvidia", "ibm", "microsoft", "mistralai", "anthropic", "openai", "c4ai", "ggml"}
"""Words that may precede a name. Any other, such as `Hermes-3`, names a fine-tune."""
_PATH = re.compile(r"[/\\]|--")
_OWNER = re.compile(r"^[A-Za-z-]+_(?=[A-Za-z]+[\d.-])|^([a-z-]+\.){1,2}(?=[a-z]{3})")
"""As in a quantiser's `Qwen_Qwen3-8B`, or Bedrock's `us.anthropic.claude-opus-5-5`."""
_ROUTING = re.compile(r":(nitro|floor|exacto|online|free)$|-v\d+:\d+$|(?<=\d)-v1$")
"""OpenRouter's ways to choose a host, and Bedrock's version of a listing."""


def is_served_as(model: Model, served: str) -> bool:
    """A server may give the name in a path, after its maker's name, or with a date; `gpt-4o-mini` is not `gpt-4o`."""
    provider = provider_of(model)
    if provider.in_process or served == model.name or (provider.has_aliases and not family_of(model.name)):
        return True
    asked = _words(model.name.rstrip("/").rpartition("/")[2])
    if model.provider == "claude-code" or asked.endswith("-latest"):
        version_free = set(asked.split("-")) - {"latest", "1m"}
        if not re.search(r"\d", "".join(version_free)):
            return version_free <= set(_words(served).split("-"))
    stem = re.sub(r"-(latest|free|1m|0)$", "", asked)
    for part in _PATH.split(served):
        before, found, after = _words(part).rpartition(stem)
        is_publisher = not before or (before.endswith("-") and before[:-1] in _PUBLISHERS)
        is_chat_variant = stem.startswith("gpt-") and "chat" in after  # for OpenAI a model of its own
        if found and is_publisher and _PACKAGING.fullmatch(after) and not is_chat_variant:
            return True
    return False


def _words(name: str) -> str:
    bare = _OWNER.sub("", _ROUTING.sub("", name.partition("@")[0]))
    words = "-".join(re.findall(r"[^\W_]+", bare.lower())) or name
    return re.sub(r"claude-(\d(?:-\d)?)-([a-z]+)", r"claude-\2-\1", words)  # OpenRouter serves it version first
