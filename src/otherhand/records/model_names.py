"""What a model's name says: its maker, and which model it is under any host's spelling.

Version 1 of the rules is kept for the studies that were registered with it. Version 2 adds to it.
"""

import re
from functools import lru_cache
from typing import NamedTuple

VERSION = 2

# How the names of each maker's models begin, once written as words: `Qwen2.5-7B` is `qwen 2 5 7 b`.
LINES = {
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
_ADDED_LINES = {
    "cohere": "|command (text|nightly|xlarge)",
    "google": "|(med|pali|shield|recurrent|translate)gemma",
    "mistral": "|voxtral|mathstral",
    "qwen": "|tongyi|codeqwen",
}
_LINE = {
    version: {family: re.compile(rf"\b({names}{added.get(family, '')})\b") for family, names in LINES.items()}
    for version, added in ((1, {}), (2, _ADDED_LINES))
}

HOSTS = (
    "azure|azure ?openai|azure ai|aws|bedrock|aws bedrock|sagemaker|vertex|vertex ?ai|gcp|groq|ollama|openrouter"
    "|together|together ?ai|fireworks|fireworks ?ai|deepinfra|cerebras|sambanova|replicate|hyperbolic|nebius|novita"
    "|anyscale|baseten|cloudflare|databricks|snowflake|watsonx|github|litellm|portkey|vllm|sglang|lm ?studio"
    "|llama ?cpp|local|compatible|self hosted"
)
"""Services and programs that serve other makers' models."""
_FIRST_PREFIXES = (
    "openai|anthropic|google|meta|nvidia|ibm|amazon|cohere|ai 21|xai|moonshot|databricks|azure|bedrock|vertex|groq"
    "|ollama|openrouter|together|chat|completion|responses|messages|ft|us|eu|apac|global|open|judge|grader"
)
_DEPLOYMENT = "prod|production|dev|staging|my|our|deployment|deploy|endpoint"
_PREFIX = {
    1: re.compile(rf"^({_FIRST_PREFIXES}) "),
    2: re.compile(
        rf"^({_FIRST_PREFIXES}|{HOSTS}|{_DEPLOYMENT}|ai|jp|au|ca|gov|gla|genai|converse|invoke|hf|huggingface"
        r"|alibaba|dashscope|microsoft|moonshotai|mistralai|zai|z ai|x ai|zhipu|zhipuai|allenai|baidu|tencent"
        r"|bytedance|xiaomi|c 4 ai|human like|mistral(?= (ai|\w+[sx]tral|mistral)\b)|meta llama(?= (meta )?llama)"
        r"|(?P<maker>deepseek|qwen|minimax)(?= (ai )?(?P=maker)\b)) "
    ),
}
_PACKAGING = re.compile(
    r"(?<![a-z0-9])(i?q\d(_[a-z0-9]{1,2})*|(mx|nv)?(fp|bf|int|f)(4|8|16|32)|\d+-?bit|w\da\d+"
    r"|awq|gptq|gguf|bnb|mlx|hf|latest|free|v\d:\d)(?![a-z0-9])"
)
_DATE = re.compile(r"(?<=[-_@ ])(20\d\d-?\d\d-?\d\d|\d\d-20\d\d|\d\d-\d\d|[012]\d\d\d)(?![a-z0-9])")

# Trained from one maker's weights on another's writing, so the name cannot settle the family.
_MIXED = re.compile(r"\b(distil\w*|merged?|slerp|alpaca|vicuna|hermes|dolphin|\w*orca|tulu|wizard\w*|sonar|zephyr)\b")
# The sizes at which these names stand for a distilled Qwen or Llama; sizes in names whose maker publishes none; and
# programs that are named after a model.
_NOT_THE_MAKERS = re.compile(
    r"deepseek r 1 (?!671 )(\d+ )+b\b|nemotron .*\b(49|51|70|253) b\b"
    r"|(claude|opus|sonnet|haiku|fable|chatgpt|gpt [345]|gemini(?!.* flash)) (.* )?\d+ b\b"
    r"|(gpt|llama) (researcher|engineer|pilot|index|cpp|factory|writer|generator|detector|zero|jt)\b"
)
_DEFAULT_TAG = re.compile(r"(ollama.*[/:](deepseek-r1|nemotron)|(deepseek-r1|nemotron):latest)$")
# Words in everyday use, which name a model only if a number or a variant follows.
_ORDINARY = "opus|sonnet|haiku|fable|palm|bard|falcon|phi|granite|aya|codex|pythia|jurassic"
_EFFORT = "(no |non )?(thinking|think|reasoning)|nothink(ing)?|minimal|low|medium|high|xhigh|effort|search"
_REGION = r"(east|west|north|south|central)+(us|europe)|(sweden|france|uk|japan|canada|australia)(central|south|east)"
_VARIANT = re.compile(
    rf"\d+|[a-z]|{_EFFORT}|{_DEPLOYMENT}|mini|nano|micro|tiny|small|large|xl|xxl|lite|light|pro|plus|max|ultra|super"
    "|premier|turbo|flash|fast|air|instant|preview|exp|experimental|beta|new|old|base|instruct|it|chat|text|code|coder"
    "|codex|math|vision|vl|omni|audio|moe|oss|neo|neox|next|nemo|scout|maverick|guard|expanse|reasoner|versatile|mamba"
    "|multimodal|opus|sonnet|haiku|fable|judge|grader|model|davinci|bison"
)
_SETTING = re.compile(rf"\s*(\(({_EFFORT}|with(out)? .*|\d+k|[ ,:=-])+\)|\bwith(out)? .*|:({_EFFORT}|online|nitro)$)")
_SUFFIX = re.compile(rf"( ({_DEPLOYMENT}|judge|grader|({_REGION})( \d)?))+$")
_EFFORT_SUFFIX = re.compile(rf"( ({_EFFORT})( \d+ k)?)+$")
_TUNED = re.compile(r" (instruct( turbo)?|it|chat|versatile|instant)\b")


class ModelName(NamedTuple):
    family: str | None
    stem: str
    """The name as words, without host, packaging, settings or date."""
    date: str


@lru_cache(maxsize=4096)
def parse(model_id: str, version: int = VERSION) -> ModelName:
    """The host never settles the family: `openai/llama-3` is Meta's."""
    model_id = model_id.lower()
    if version > 1:
        model_id = _SETTING.sub("", re.sub(r"\bw/o?\s*", "with ", model_id[-200:])).replace("(", " ")
    name = _PACKAGING.sub("", model_id.rstrip("/").rpartition("/")[2][:200])
    date = re.sub(r"\D", "", "".join(_DATE.findall(name)))
    name = words_of(_DATE.sub("", name))
    while _PREFIX[version].match(name) and not name.startswith("moonshot v"):
        name = _PREFIX[version].sub("", name)
    found = [family for family, line in _LINE[version].items() if line.search(name)]
    if len(found) != 1 or not _LINE[version][found[0]].match(name) or _MIXED.search(name):
        return ModelName(None, name, date)
    if version == 1:
        return ModelName(found[0], name, date)
    ordinary = re.match(rf"(?:{_ORDINARY}) (\w+)", name)
    if _NOT_THE_MAKERS.match(name) or _DEFAULT_TAG.search(model_id) or (ordinary and not is_variant(ordinary[1])):
        return ModelName(None, name, date)
    return _in_one_spelling(found[0], _SUFFIX.sub("", name), date[-4:] if date[:2] == "20" else date)


def _in_one_spelling(family: str, name: str, date: str) -> ModelName:
    # Elsewhere `thinking` or `medium` names other weights, as in `kimi-k2-thinking` and `mistral-medium`.
    if re.match(r"claude|opus|sonnet|haiku|fable|gemini|grok|o \d|gpt ([4-9]|oss)", name):
        name = _EFFORT_SUFFIX.sub("", name)
    if family == "anthropic":
        words = re.sub(r" v \d$" if date else r" v(?= \d)", "", name).removesuffix(" 0").split()
        name = " ".join(["claude", *sorted((word for word in words if word != "claude"), key=str.isdigit)])
    elif family == "openai":
        name = re.sub(r"^gpt 35\b", "gpt 3 5", name)
    elif family != "deepseek":
        name = re.sub(r"^llama v (\d) p ", r"llama \1 ", _TUNED.sub("", name))
    # With these makers' open weights, the undated name is the first release, not an alias for the latest.
    if date and (family in ("deepseek", "moonshot", "zhipu") or (family == "qwen" and re.search(r"\d b\b", name))):
        return ModelName(family, f"{name} {date}", "")
    return ModelName(family, name, date)


def words_of(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", name.lower()))


def is_variant(word: str) -> bool:
    """Whether a word is one that makers add to the name of a line: a number, a size or a setting."""
    return bool(_VARIANT.fullmatch(word))


def is_model(name: str) -> bool:
    """Whether a name is a known maker's model and nothing more, as `gpt-4o-mini` is and `gpt-4o_tokens` is not."""
    family, stem, _ = parse(name)
    return family is not None and all(map(is_variant, _LINE[VERSION][family].sub("", stem).split()))


def mentions_model(name: str) -> bool:
    return any(line.search(words_of(name)) for line in _LINE[VERSION].values())
