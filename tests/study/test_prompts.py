"""Every word that a model sees comes from a template that a registration freezes."""

import hashlib
import json
import re
from dataclasses import replace

import pytest

from otherhand.fidelity import check
from otherhand.records.texts import Defect
from otherhand.study.conduct import conduct
from otherhand.study.folder import load
from otherhand.study.prompts import built_in_prompts
from otherhand.study.sources import example_calls
from tests.studies import Models, Scripted, write_swap


def slipping(model, messages):
    """Every first rewrite loses its number and is too short, and every first judgment is unreadable."""
    prompt = messages[-1]["content"]
    if "<rubric>" in prompt and "could not be read" not in prompt:
        return "Hard to say."
    return "Too short." if prompt.startswith("Rewrite") and "earlier" not in prompt else Models()(model, messages)


def requests(folder):
    conduct(folder, asker := Scripted(slipping))
    return [call.request for _, call in asker.calls]


@pytest.fixture
def folder(tmp_path):
    return load(write_swap(tmp_path, "http://127.0.0.1:1/v1", 2, ("ann", "bob", "cyd")))


def test_the_words_of_format_1_never_change():
    digest = hashlib.sha256(json.dumps(built_in_prompts("format-1")).encode()).hexdigest()
    assert digest == "54c6092ee1ff38ca76cb3e43279df60b2e64834a8c02224c79f231fd6f46ab65"


def test_rewording_a_defects_message_changes_no_request(folder, monkeypatch):
    before = requests(folder)
    assert any("number: 0 is missing" in request.prompt for request in before)
    monkeypatch.setattr(check, "Defect", lambda kind, _, *facts: Defect(kind, "something is amiss", *facts))
    assert requests(folder) == before


def test_no_word_comes_from_the_code(folder):
    """Each is in a template or in the study's files, but for the writers' own and the keywords of JSON Schema."""
    words = {
        word for request in requests(folder) for word in re.findall("[a-z]+", f"{request.prompt} {request.schema}")
    }
    known = " ".join([*folder.prompts.values(), *(content.decode() for content in folder.inputs.values())])
    schema = {"type", "object", "properties", "string", "enum", "required", "additional", "roperties", "alse"}
    assert words - set(re.findall("[a-z]+", known)) - schema == {"plainly", "frankly"}


def test_a_new_study_asks_for_no_reasoning_and_a_stored_one_keeps_its_form(folder):
    def form(folder):
        return next(call.request for title, call in example_calls(folder) if title == "Judging")

    assert "reasoning" not in repr(form(folder))
    stored = replace(folder, prompts={**folder.prompts, **built_in_prompts("format-1")})
    assert form(stored).prompt.endswith('{"reasoning": "briefly, why", "answer": "one of 1, 2, 3, 4, 5"}')
    assert form(stored).schema["required"] == ["reasoning", "answer"]
