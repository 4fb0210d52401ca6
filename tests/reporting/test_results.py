import copy
import json
import re
import subprocess
import sys
from dataclasses import FrozenInstanceError, replace

import numpy as np
import polars as pl
import pytest

from otherhand.analysis.findings import analyse
from otherhand.analysis.settings import Settings
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.reporting.render.html import page
from otherhand.reporting.render.terminal import as_text
from otherhand.reporting.results import Results
from tests.reporting.examples import audit, judgments, renamed, said
from tests.reporting.hostile import HOSTILE


def test_the_findings_are_attributes_of_a_frozen_result():
    results = audit()
    assert results.effects is results.findings.effects
    assert "effects" in dir(results)
    assert copy.copy(results).rows.used == 60 * 16
    with pytest.raises(AttributeError, match="'Results' object has no attribute 'efects'"):
        _ = results.efects
    with pytest.raises(FrozenInstanceError):
        results.sources = ()


def test_json_has_the_public_keys_at_its_top():
    document = json.loads(json.dumps(audit().to_dict(), allow_nan=False))
    assert {"rows", "effects", "primary", "swap", "shifts"} <= document.keys()
    assert said(audit()).startswith(document["answer"])


def test_an_audit_does_not_load_what_only_a_study_needs():
    code = "import sys, otherhand.reporting.results; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "jinja2", "markdown_it"} & set(loaded)


def test_the_terminal_gets_one_screen():
    assert len(as_text(audit().screen(), width=80).splitlines()) <= 40


def test_a_notebook_gets_the_answer_and_a_figure_without_styles():
    fragment = audit()._repr_html_()
    assert "Is there a preference?" in fragment
    assert fragment.count("<svg") == 1
    assert "<style" not in fragment


def test_the_same_judgments_in_another_order_give_the_same_bytes(tmp_path):
    shuffled = replace(judgments(), rows=judgments().rows.sample(fraction=1, shuffle=True, seed=2))
    audit().write_html(tmp_path / "a.html")
    Results(analyse(shuffled, Settings()), sources=audit().sources).write_html(tmp_path / "b.html")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_the_exported_markdown_finds_its_figures_and_the_csv_has_the_estimates(tmp_path):
    audit().export(tmp_path)
    links = re.findall(r"!\[.*\]\((.*)\)", (tmp_path / "report.md").read_text("utf-8"))
    assert len(links) == 4
    assert sorted(tmp_path / link for link in links) == sorted((tmp_path / "figures").iterdir())
    effect = next(e for e in audit().effects if (e.name, e.method, e.relation) == ("A", "adjusted", "family"))
    row = pl.read_csv(tmp_path / "tables/own-family-effects.csv").filter(Judges="A")
    assert row.select("Adjusted", "Adjusted low", "Adjusted high").row(0) == (effect.estimate, *effect.ci)


def test_hostile_names_do_nothing():
    results = renamed([HOSTILE[0], HOSTILE[3], HOSTILE[4], HOSTILE[6]])
    for markup in (page(results.document()), results._repr_html_()):
        assert not re.search("<script|{{|\x1b", markup)
    assert "\x1b" not in repr(results)
    assert "[bold red]loud[/]" in said(results)


def test_a_judge_that_never_varies_is_named():
    flat = judgments().rows.with_columns(score=pl.when(pl.col("judge") == "d1").then(3).otherwise("score"))
    assert "Every score from d1 is the same" in said(Results(analyse(replace(judgments(), rows=flat), Settings())))


def test_no_judgments_is_no_result():
    results = Results(analyse(replace(judgments(), rows=judgments().rows.clear(), dropped={"cut": 9}), Settings()))
    assert said(results).startswith("There are no usable judgments")
    assert "9 of 9 judgments" in page(results.document())


def test_every_cell_of_55_judges_on_many_dimensions_stays_under_five_megabytes():
    names = [f"some-maker/a-model-with-a-long-name-{n}" for n in range(55)]
    rows = pl.DataFrame({"item": ["i", "j"]})
    for column in ("judge", "writer"):
        rows = rows.join(pl.DataFrame({column: names}), how="cross")
    rows = rows.with_columns(score=np.random.default_rng(0).integers(1, 6, rows.height))
    lineage = Lineage({name: f"family-{n % 11}" for n, name in enumerate(names)})
    findings = analyse(Judgments(rows, lineage), Settings(("additive",)))
    leanings = [replace(cell, dimension=str(n), points=-0.1) for n in range(8) for cell in findings.fit.leanings]
    source = page(Results(replace(findings, fit=replace(findings.fit, leanings=leanings))).document())
    assert len(source.encode()) < 5_000_000
    assert "6 more dimensions" in source
