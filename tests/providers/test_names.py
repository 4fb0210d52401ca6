import pytest

from otherhand.providers.names import is_served_as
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
