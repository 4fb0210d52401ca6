"""The whole pipeline on two small real models. Their words differ between processors, so only invariants are held."""

import shutil
from importlib.resources import files

import pytest

from otherhand.api.running import run
from otherhand.fidelity.check import check

STUDY = """
[models.smollm]
id = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
[models.granite]
id = "local/ibm-granite/granite-4.0-350m"
[texts]
file = "texts.jsonl"
[sample]
items = 6
[rewrite]
writers = ["smollm", "granite"]
unit = "sentence"
retries = 2
[judge]
judges = ["smollm", "granite"]
rubric = "rubric.md"
prompt = "prompt.md"
scale = ["No", "Yes"]
likelihood_control = true
"""


@pytest.mark.models
def test_a_swap_on_two_real_models(tmp_path):
    shutil.copytree(files("otherhand") / "templates" / "demo", tmp_path, dirs_exist_ok=True)
    (tmp_path / "study.toml").write_text(STUDY)
    results = run(tmp_path)
    account = results.account
    originals = {text.item: text.body for text in account.originals}
    assert account.included >= 2
    assert all(check(originals[text.item], text.body).passed for text in account.texts)
    scores = account.judgments.rows["score"]
    assert len(scores) == 4 * account.included
    assert 0 < scores.min() < scores.max() < 1
    assert len(account.side_tables["control"].rows) == len(scores)
    assert (tmp_path / "report.html").is_file()

    calls = []
    again = run(tmp_path, on_progress=calls.append)
    assert not calls
    assert again.to_dict()["primary"] == results.to_dict()["primary"]
