import pytest

from otherhand.providers.served_names import is_served_as
from otherhand.records.calls import Model


@pytest.mark.parametrize(
    ("asked", "served", "same"),
    [
        ("openai/gpt-5", "gpt-5-2025-08-07", True),
        ("openai/gpt-4", "gpt-4-0613", True),
        ("anthropic/claude-sonnet-4-0", "claude-sonnet-4-20250514", True),
        ("google/gemini-flash-latest", "gemini-2.5-flash-preview-09-2025", True),
        ("google/gemini-2.5-pro", "models/gemini-2.5-pro-001", True),
        ("claude-code/opus", "claude-opus-5-5", True),
        ("compatible/llama-3.3-70b", "/models/Meta-Llama-3.3-70B-Instruct-Q4_K_M.gguf", True),
        ("compatible/llama3", "llama3:latest", True),
        ("compatible/org/small", "org/small@main", True),
        ("compatible/org/small", "/cache/models--org--small/snapshots/0a1b", True),
        ("compatible/anthropic/claude-sonnet-4.6", "anthropic/claude-4.6-sonnet-20260217", True),
        ("compatible/meta-llama/llama-3.3-70b-instruct:nitro", "meta-llama/llama-3.3-70b-instruct", True),
        ("compatible/qwen3-8b", "Qwen_Qwen3-8B-Q4_K_M.gguf", True),
        ("bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5-20251001", True),
        ("vertex/claude-opus-4-5@20251101", "claude-opus-4-5-20251101", True),
        ("azure/our-judge", "gpt-5.4-2026-03-05", True),
        ("azure/gpt-4o", "gpt-5.4-2026-03-05", False),
        ("bedrock/us.anthropic.claude-opus-5-5", "claude-sonnet-5-5", False),
        ("compatible/llama-3.1-8b", "NousResearch/Hermes-3-Llama-3.1-8B", False),
        ("compatible/llama-3.1-8b", "dolphin-llama-3.1-8b", False),
        ("openai/gpt-5", "gpt-5-chat-latest", False),
        ("openai/gpt-4o", "gpt-4o-mini", False),
        ("openai/gpt-5", "gpt-5.1-2025-11-13", False),
        ("anthropic/claude-opus-5", "claude-opus-5-5", False),
        ("claude-code/opus", "claude-sonnet-5", False),
        ("compatible/llama-3.3-70b", "llama-3.1-8b", False),
        ("compatible/llama-70b", "deepseek-r1-distill-llama-70b", False),
        ("compatible/llama", "tinyllama", False),
    ],
)
def test_served_names(asked, served, same):
    assert is_served_as(Model(asked), served) is same
