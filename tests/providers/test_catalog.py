import re
from datetime import date
from pathlib import Path
from typing import get_args

import pytest

from otherhand.providers.catalog import PROPOSED, is_retiring, model_warnings, retirement
from otherhand.providers.prices import cost
from otherhand.records.calls import Model, Usage
from otherhand.records.lineage import family_of

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("family", "model_id"), PROPOSED.items())
def test_a_proposed_model_is_priced_and_has_no_retirement_notice(family, model_id):
    assert (family_of(model_id), retirement(model_id)) == (family, None)
    assert cost(Model(model_id), Usage(1, 1))


def test_the_sdks_list_the_proposed_models():
    from anthropic.types import Model as AnthropicModel
    from openai.types import ChatModel

    assert Model(PROPOSED["anthropic"]).name in get_args(get_args(AnthropicModel)[0])
    assert Model(PROPOSED["openai"]).name in get_args(ChatModel)


def test_no_page_template_or_example_tells_users_to_call_a_retiring_model():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/*.toml")]
    pages += ROOT.glob("src/otherhand/templates/*/*.toml")
    in_a_study_file = re.compile(r"^(?:id = |#  ).*", re.MULTILINE)
    named = {
        (page.name, model_id)
        for page in pages
        for line in in_a_study_file.findall(page.read_text(encoding="utf-8"))
        for model_id in re.findall(r"\b(?:anthropic|openai|google|claude-code)/[\w.-]+", line)
    }
    assert len(named) > 5
    assert not [(page, model_id) for page, model_id in named if is_retiring(model_id)]


def test_each_kind_of_notice_is_still_found():
    """If a package rewords its notices, this fails rather than letting every model pass."""
    assert retirement("openai/gpt-5").on == date(2026, 12, 11)
    assert retirement("compatible/openai/gpt-4o").on == date(2027, 1, 14)
    assert retirement("google/gemini-2.5-pro").on == date(2026, 12, 1)
    assert all(map(is_retiring, ("google/gemini-2.0-flash", "anthropic/claude-3-5-sonnet-20241022")))
    assert not any(map(retirement, ("anthropic/claude-opus-9", "claude-code/opus", "vertex/gemini-2.5-pro")))


def test_warnings_name_the_model_and_the_remedy():
    models = {
        "old": Model("openai/gpt-4-32k"),
        "cold": Model("vertex/gemini-3.8-flash", temperature=0),
        "fine": Model("google/gemini-3.5-flash", temperature=0),
    }
    old, cold = model_warnings(models)
    assert old.startswith("models.old: gpt-4-32k is retired: the openai SDK gives 2025-06-06")
    assert cold.startswith("models.cold: gemini-3.8-flash ignores temperature")
