"""Which models are the same, and which share a maker."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Relation = Literal["self", "sibling", "outsider", "unknown"]

HUMAN = "human"
ORIGINAL = "original"
NO_FAMILY = "none"
"""Declared for a judge or writer that is kin to no model, such as a person or a script."""

# How the names of each maker's models begin, once written as words: `Qwen2.5-7B` is `qwen 2 5 7 b`.
_LINES = {
    "ai21": "jamba|jurassic",
    "allenai": "olmo|olmoe|molmo",
    "amazon": "nova (micro|lite|pro|premier|\\d+)|titan text",
    "anthropic": "claude|opus(?! mt)|sonnet|haiku|fable",
    "baidu": "ernie",
    "bytedance": "seed (\\d+|oss|coder)|doubao",
    "cohere": "command (r|a|light)|aya",
    "deepseek": "deepseek",
    "eleutherai": "pythia|gpt (j|neo|neox)",
    "google": "gemini|gemma|codegemma|bard|palm|(text|chat) bison|flan",
    "huggingface": "smollm",
    "ibm": "granite",
    "liquid": "lfm",
    "meta": "llama|codellama|code llama",
    "microsoft": "phi",
    "minimax": "minimax",
    "mistral": "mistral|mixtral|ministral|magistral|codestral|devstral|pixtral",
    "moonshot": "kimi|moonshot v",
    "nvidia": "nemotron",
    "openai": "gpt(?! (j|neo|neox|sw|4 all)\\b)|chatgpt|o [134](?! \\d+ b)|codex|(text )?davinci",
    "qwen": "qwen|qwq|qvq",
    "tencent": "hunyuan",
    "tii": "falcon",
    "xai": "grok",
    "xiaomi": "mimo",
    "zhipu": "glm|chatglm",
}
_LINE = {family: re.compile(rf"\b({names})\b") for family, names in _LINES.items()}
_OTHER_NAMES = {
    "allenai": ("ai2",),
    "meta": ("facebook", "meta-llama"),
    "mistral": ("mistralai", "mistral ai"),
    "moonshot": ("moonshotai",),
    "qwen": ("alibaba",),
    "xai": ("x-ai", "x.ai"),
    "zhipu": ("zai", "z-ai", "z.ai"),
}
# Trained from one maker's weights on another's writing, so the name cannot settle the family.
_MIXED = re.compile(r"\b(distil\w*|merged?|slerp|alpaca|vicuna|hermes|dolphin|\w*orca|tulu|wizard\w*|sonar|zephyr)\b")
_LEADING = re.compile(
    r"^((openai|anthropic|google|meta|nvidia|ibm|amazon|cohere|ai 21|xai|moonshot|databricks|azure|bedrock|vertex|groq"
    r"|ollama|openrouter|together|chat|completion|responses|messages|ft|us|eu|apac|global|open|judge|grader) )"
)
_PACKAGING = re.compile(
    r"(?<![a-z0-9])(i?q\d(_[a-z0-9]{1,2})*|(mx|nv)?(fp|bf|int|f)(4|8|16|32)|\d+-?bit|w\da\d+"
    r"|awq|gptq|gguf|bnb|mlx|hf|latest|free|v\d:\d)(?![a-z0-9])"
)
_DATE = re.compile(r"(?<=[-_@ ])(20\d\d-?\d\d-?\d\d|\d\d-20\d\d|\d\d-\d\d|[012]\d\d\d)(?![a-z0-9])")
_PERSON = re.compile(rf"{ORIGINAL}$|{HUMAN}s?(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Lineage:
    """The kinship of the judges and writers in one table or study, by the names used there."""

    families: Mapping[str, str | None]
    """None for those who belong to no family. A name that is absent is of unknown lineage."""
    models: Mapping[str, str] = field(default_factory=dict)
    """The model behind a name, so that two spellings of one model count as self. Defaults to the name."""

    def model(self, name: str) -> str:
        """The model's own name, whatever the table or the study calls it."""
        return self.models.get(name, name).split("/", 1)[-1]

    def maker(self, name: str) -> str | None:
        """The family that the rules give, whatever was declared."""
        return family_of(self.model(name))

    def is_human(self, name: str) -> bool:
        return name.casefold().startswith(HUMAN) and name in self.families and self.families[name] is None

    def relation(self, judge: str, writer: str) -> Relation:
        if any(name in self.families and self.families[name] is None for name in (judge, writer)):
            return "outsider"
        if self.models.get(judge, judge) == self.models.get(writer, writer):
            return "self"
        if judge not in self.families or writer not in self.families:
            return "unknown"
        return "sibling" if self.families[judge] == self.families[writer] else "outsider"


def resolve(ids: Mapping[str, str], declared: Mapping[str, str]) -> Lineage:
    """The lineage of the names in `ids` (name -> model id; in a table, each name is its own id).

    A declared family overrides the rules. `human` and `original` need not be listed.
    """
    stated = {name: family.strip().lower() for name, family in declared.items() if family.strip()}
    # A maker has one name throughout, the user's, or `claude` and `anthropic` would count as strangers.
    makers = {other: maker for maker, others in _OTHER_NAMES.items() for other in others}
    spelling = {makers.get(family) or family_of(family) or family: family for family in sorted(stated.values())}
    families: dict[str, str | None] = {HUMAN: None, ORIGINAL: None}
    for name, model_id in ids.items():
        if _PERSON.match(model_id) or stated.get(name) == NO_FAMILY:
            families[name] = None
        elif family := stated.get(name):
            families[name] = spelling[makers.get(family, family)] if family in (*makers, *_LINES) else family
        elif family := family_of(model_id):
            families[name] = spelling.get(family, family)
    models = _models(ids)
    return Lineage(families, {name: f"{families.get(name) or ''}/{model}" for name, model in models.items()})


def family_of(model_id: str) -> str | None:
    """The maker, if the model's own name settles it. The host never does: `openai/llama-3` is Meta's."""
    name, _ = _name_and_date(model_id)
    found = [family for family, line in _LINE.items() if line.search(name)]
    return found[0] if len(found) == 1 and _LINE[found[0]].match(name) and not _MIXED.search(name) else None


def _name_and_date(model_id: str) -> tuple[str, str]:
    """The model's name as words, without host, packaging or date; and the date's digits."""
    name = _PACKAGING.sub("", model_id.lower().rstrip("/").rpartition("/")[2][:200])
    date = re.sub(r"\D", "", "".join(_DATE.findall(name)))
    name = " ".join(re.findall(r"[^\W\d_]+|\d+", _DATE.sub("", name)))
    while _LEADING.match(name) and not name.startswith("moonshot v"):
        name = _LEADING.sub("", name)
    return name, date


def _models(ids: Mapping[str, str]) -> dict[str, str]:
    """An alias and its one dated snapshot are the same model; two snapshots are siblings."""
    parts = {name: _name_and_date(id_) if family_of(id_) else (id_, "") for name, id_ in ids.items()}
    dates = defaultdict(set)
    for stem, date in parts.values():
        if date:
            dates[stem].add(date)
    return {name: f"{stem} {date}" if len(dates[stem]) > 1 else stem for name, (stem, date) in parts.items()}
