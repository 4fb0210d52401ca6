"""A proposed study, as the files of its folder."""

import json
from collections.abc import Mapping

import tomlkit

from otherhand.lineage import NO_FAMILY, family_of
from otherhand.planning.second_opinion import Proposal
from otherhand.store.tables import csv_bytes, judgment_table

_NO_RUBRIC = "How well does the text do what was asked? Weigh its accuracy, its helpfulness and its clarity."
_PURPOSE = {
    "second_opinion": """\
# A second opinion. Judges from other families read the texts that yours has graded, and only they are paid for.
title = "Does the judge favour its own family?"
""",
    "swap": """\
# A hand swap. Your judge and an outsider reword the same texts, and each judges both versions blind.
title = "Does the judge favour its own hand?"
""",
}
_MODELS = """
# The judges are proposals. Keep them of different families; each needs its maker's key in the environment.
# A model that is listed only because it wrote some of the texts is never called.
# For a server of your own: id = "compatible/NAME" and base_url = "http://127.0.0.1:8000/v1".
"""


def study_files(proposal: Proposal, rubrics: Mapping[str | None, str | None]) -> dict[str, bytes]:
    texts = ({"text": text.body, **text.to_dict(), "body": None} for text in proposal.texts)
    lines = (json.dumps({k: v for k, v in text.items() if v is not None}, ensure_ascii=False) for text in texts)
    headings = {dimension: f"## {dimension}\n\n" if len(rubrics) > 1 else "" for dimension in rubrics}
    files = {
        "study.toml": _study(proposal, [str(dimension) for dimension in rubrics] if len(rubrics) > 1 else []),
        "texts.jsonl": "\n".join(lines),
        "rubric.md": "\n\n".join(headings[dimension] + (rubric or _NO_RUBRIC) for dimension, rubric in rubrics.items()),
    }
    earlier = {"earlier.csv": csv_bytes(judgment_table(proposal.earlier))} if proposal.earlier else {}
    return {name: f"{content}\n".encode() for name, content in files.items()} | earlier


def _study(proposal: Proposal, dimensions: list[str]) -> str:
    keys = list(proposal.models)
    models = {key: {"id": model_id} for key, model_id in {**proposal.writer_ids, **proposal.models}.items()}
    for key, model in models.items():
        if key in proposal.families and proposal.families[key] != family_of(model["id"]):
            model["family"] = proposal.families[key] or NO_FAMILY
    judge: dict[str, object] = {"judges": keys, "rubric": "rubric.md"}
    judge |= {"scale": list(proposal.scale)} if proposal.scale else {"ask": "compare"}
    judge |= {"earlier": "earlier.csv"} if proposal.earlier else {}
    judge |= {"dimensions": dict.fromkeys(dimensions, "As the rubric says under this name.")} if dimensions else {}
    tables: dict[str, object] = {"models": models, "texts": {"file": "texts.jsonl"}}
    tables |= {"sample": {"items": proposal.items}} if proposal.items < proposal.available else {}
    tables |= {"rewrite": {"writers": keys[:2]}} if proposal.design == "swap" else {}
    tables |= {"judge": judge}
    tables |= {"analysis": {"result_by": list(proposal.earlier_judges)}} if proposal.design != "swap" else {}
    return f"{_PURPOSE[proposal.design]}seed = 1\n{_MODELS}\n{tomlkit.dumps(tables).rstrip()}"
