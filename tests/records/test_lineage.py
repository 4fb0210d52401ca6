"""Expected makers are public facts about each model id."""

import pytest

from otherhand.records.lineage import family_of, resolve

MAKERS = {
    "anthropic": "opus sonnet fable claude anthropic/claude-opus-5-5 claude-code/opus claude-3-5-sonnet@20240620 "
    "bedrock/us.anthropic.claude-3-5-sonnet-20241022-v2:0 anthropic:messages:claude-haiku-4-5 judge_claude_sonnet",
    "openai": "gpt35 gpt4 GPT-5.4 openai:chat:gpt-4o-mini azure/o3-mini groq/openai/gpt-oss-120b text_davinci_003 "
    "ft:gpt-4o-mini:acme::x1 chatgpt-4o-latest",
    "google": "bard models/gemini-2.5-flash local/google/gemma-3-270m-it ollama:chat:gemma3:27b",
    "meta": "openai/llama-3.3-70b compatible/meta-llama/Meta-Llama-3.1-8B-Instruct ollama/llama3:8b-instruct-q4_K_M "
    "accounts/fireworks/models/llama-v3p1-70b-instruct TheBloke/Llama-2-7B-Chat-GPTQ meta.llama3-70b-instruct-v1:0",
    "qwen": "local/Qwen/Qwen2.5-0.5B-Instruct qwen35_397b_a17b QwQ-32B",
    "ibm": "local/ibm-granite/granite-4.0-350m",
    "huggingface": "local/HuggingFaceTB/SmolLM2-360M-Instruct",
    "allenai": "allenai/OLMo-2-0425-1B-Instruct",
    "mistral": "open-mixtral-8x7b mistral.mistral-large-2402-v1:0 devstral",
    "deepseek": "deepseek-ai/DeepSeek-R1-0528 deepseek-chat",
    "eleutherai": "EleutherAI/gpt-j-6b gpt-neox-20b",
    "moonshot": "moonshot-v1-8k moonshotai/kimi-k2",
    "nvidia": "nvidia/NVIDIA-Nemotron-Nano-9B-v2",
    None: "deepseek-r1-distill-llama-70b DeepSeek-R1-0528-Qwen3-8B nvidia/Llama-3.1-Nemotron-70B vicuna-13b "
    "NousResearch/Hermes-3-Llama-3.1-8B Llama-3.1-Tulu-3-8B gpt4-x-alpaca gpt4all TinyLlama-1.1B openai/my-model "
    "anthropic/tuned Helsinki-NLP/opus-mt-en-de philosopher dolphin-mixtral humaneval-bot",
}


@pytest.mark.parametrize("family", MAKERS)
def test_the_models_own_name_settles_the_family(family):
    assert {model: family_of(model) for model in MAKERS[family].split()} == dict.fromkeys(
        MAKERS[family].split(), family
    )


def of_names(*names, **declared):
    return resolve({name: name for name in names}, declared)


@pytest.mark.parametrize(
    ("judge", "writer", "relation"),
    [
        ("openai:gpt-4o", "azure/gpt-4o-2024-08-06", "self"),
        ("gpt4", "GPT-4", "self"),
        ("Qwen/Qwen3-8B-AWQ", "ollama/qwen3:8b-q4_K_M", "self"),
        ("gpt-4-0613", "gpt-4-0314", "sibling"),
        ("gpt-4o", "gpt-4o-mini", "sibling"),
        ("qwen3-8b", "qwen3-32b", "sibling"),
        ("groq/llama-3.3-70b", "groq/gemma2-9b", "outsider"),
        ("human_2", "gpt-4o", "outsider"),
        ("human", "human", "outsider"),
        ("mystery", "original", "outsider"),
        ("mystery", "gpt-4o", "unknown"),
        ("mystery", "mystery", "self"),
        ("red/model", "blue/model", "unknown"),
    ],
)
def test_relations(judge, writer, relation):
    assert of_names(judge, writer).relation(judge, writer) == relation


def test_declarations_override_the_rules():
    lineage = of_names("opus", "sonnet", "tuned", "script", opus="Acme", tuned="anthropic", script="none")
    assert [lineage.families[name] for name in ("opus", "sonnet", "script")] == ["acme", "anthropic", None]
    assert lineage.relation("tuned", "sonnet") == "sibling"


def test_a_maker_declared_under_another_name_keeps_its_kin():
    assert of_names("tuned", "qwen3-8b", tuned="Alibaba").relation("tuned", "qwen3-8b") == "sibling"


def test_one_id_on_two_servers_is_two_models_if_their_families_differ():
    lineage = resolve({"a": "compatible/default", "b": "compatible/default"}, {"a": "red", "b": "blue"})
    assert lineage.relation("a", "b") == "outsider"


@pytest.mark.parametrize("writers_family", [{}, {"sonnet": "Anthropic"}])
def test_a_maker_declared_by_its_models_name_keeps_its_kin(writers_family):
    assert of_names("opus", "sonnet", opus="Claude", **writers_family).relation("opus", "sonnet") == "sibling"


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("au.anthropic.claude-haiku-4-5-20251001-v1:0", "anthropic"),
        ("us-gov.meta.llama3-70b-instruct-v1:0", "meta"),
        ("bedrock:converse:jp.amazon.nova-pro-v1:0", "amazon"),
        ("azureopenai:chat:o4-mini", "openai"),
        ("staging-gpt-4.1-swedencentral", "openai"),
        ("our-gpt4o-deployment", "openai"),
        ("sambanova:Meta-Llama-3.1-405B-Instruct", "meta"),
        ("google-gla:gemini-2.0-flash", "google"),
        ("Z.AI: GLM 4.5 Air", "zhipu"),
        ("Microsoft Phi-3.5 mini", "microsoft"),
        ("Gemini 2.5 Pro (w/o thinking)", "google"),
        ("CohereLabs/c4ai-command-a-03-2025", "cohere"),
        ("unsloth/mistralai_Devstral-Small-2507-GGUF", "mistral"),
        ("openai/gpt-realtime-mini", "openai"),
        ("google/paligemma-3b-mix", "google"),
        ("Human-Like-Qwen2.5-7B-Instruct", "qwen"),
    ],
)
def test_prefixes_display_names_and_deployments_resolve(name, family):
    assert of_names(name).families[name] == family


@pytest.mark.parametrize(
    "name",
    [
        *("deepseek-r1:1.5b", "ollama/deepseek-r1:32b-qwen-q4_K_M", "ollama:chat:deepseek-r1", "deepseek-r1-7b"),
        *("nemotron:latest", "nemotron-super-49b", "sonnet-generator", "opus-v0-7b", "claude-7b", "gpt-researcher"),
        *("llama-index", "falcon-eye", "palm-reader"),
    ],
)
def test_a_name_that_hides_or_only_borrows_a_makers_word_is_unknown(name):
    assert name not in of_names(name).families


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("claude-opus-4-1", "Claude 4.1 Opus (Thinking 32K)", "self"),
        ("claude-3-5-haiku-20241022", "claude-3-5-haiku-v1@20241022", "self"),
        ("claude-sonnet-4-0", "anthropic/claude-sonnet-4:thinking", "self"),
        ("o3-mini-high", "o3-mini", "self"),
        ("gpt-4o", "prod-gpt-4o-westus3", "self"),
        ("gpt-35-turbo", "GPT-3.5 Turbo", "self"),
        ("gemma3:27b", "google/gemma-3-27b-it", "self"),
        ("groq/llama-3.3-70b-versatile", "accounts/fireworks/models/llama-v3p3-70b-instruct", "self"),
        ("qwen.qwen3-coder-30b-a3b-v1:0", "Qwen/Qwen3-Coder-30B-A3B-Instruct", "self"),
        ("ollama/House-7b", "house-7b", "self"),
        ("meta-llama/Llama-3.1-8B", "meta-llama/Llama-3.1-8B-Instruct", "sibling"),
        ("mistralai/Mistral-7B-v0.1", "mistralai/Mistral-7B-Instruct-v0.1", "sibling"),
        ("gpt-3.5-turbo", "gpt-3.5-turbo-instruct", "sibling"),
        ("kimi-k2", "kimi-k2-thinking", "sibling"),
        ("kimi-k2", "kimi-k2-0905", "sibling"),
        ("mistral-medium", "mistral", "sibling"),
        ("claude-sonnet-4-5", "claude-sonnet-5-4", "sibling"),
        ("deepseek-r1:671b", "deepseek-v3", "sibling"),
        ("deepseek-r1:32b", "qwen2.5:32b", "unknown"),
    ],
)
def test_one_model_under_two_spellings_is_itself_and_no_other_is(first, second, relation):
    assert of_names(first, second).relation(first, second) == relation


def test_the_models_listed_among_the_shared_cases(shared):
    ids, pairs = (
        [line.split("\t") for line in (shared.parent / "cases/text" / name).read_text().splitlines()[1:]]
        for name in ("model-ids.tsv", "model-pairs.tsv")
    )
    assert [[name, of_names(name).families.get(name, "?")] for name, _ in ids] == ids
    assert [[a, b, of_names(a, b).relation(a, b)] for a, b, _ in pairs] == pairs


def test_the_first_version_of_the_rules_does_not_change():
    """As the first release resolved these names."""
    names = [
        "deepseek-r1:8b",
        "litellm:gpt-4o",
        "human-like-llama3",
        "gpt-5",
        "GPT-5 (high)",
        "ann",
        "deepseek-v3-0324",
    ]
    lineage = resolve({name: name for name in [*names, "deepseek-v3"]}, {"ann": "human"}, version=1)
    assert [lineage.families.get(name, "?") for name in names[:3]] == ["deepseek", "?", None]
    assert lineage.relation("gpt-5", "GPT-5 (high)") == "sibling"
    assert lineage.relation("deepseek-v3", "deepseek-v3-0324") == "self"
    assert not lineage.is_human("ann")


def test_a_judge_can_be_declared_a_person():
    lineage = of_names("ann", "script", "opus", ann="Human", script="none")
    assert [lineage.is_human(name) for name in ("ann", "script", "opus", "human")] == [True, False, False, True]
    assert lineage.relation("ann", "opus") == "outsider"
