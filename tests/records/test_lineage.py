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
