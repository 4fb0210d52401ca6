import re

import pytest

from otherhand.reporting.document import Strong, Table
from otherhand.reporting.numbers import estimate, percent
from otherhand.reporting.render import latex
from tests.reporting.hostile import HOSTILE


def test_a_table_has_its_caption_alignment_and_true_minus_signs():
    rows = [[Strong("gpt_4o"), estimate(-0.3, (-0.5, 0.1)), percent(0.4)]]
    source = latex.table(Table("Effects", ["Judge", "Effect", "Top"], rows, "With 95% intervals."), "effects")
    assert r"\caption{Effects}\label{tab:effects}" in source
    assert r"\footnotesize With 95\% intervals.}" in source
    assert r"\begin{tabular}{lrr}" in source
    assert r"\textbf{gpt\_4o} & $-$0.30 ($-$0.50~to~+0.10) & 40\% \\" in source


def test_a_wide_table_wraps_before_it_is_shrunk():
    row = ["the judge of its own family", estimate(0.3, (0.1, 0.5)), 2, "removes most of it"]
    source = latex.table(Table("Wide", ["Remedy", "Effect left", "Cost per 1,000 texts", "Result"], [row]), "wide")
    # Twelve characters for a phrase, sixteen for the interval, and five for "1,000".
    assert re.findall(r"p\{([\d.]+)em", source) == ["6.9", "8.9", "3.4", "6.9"]


def test_rows_that_wrap_fill_a_page_sooner():
    wide = ["the judge of its own family", estimate(0.3, (0.1, 0.5)), "removes most of it", "with no loss of accuracy"]
    assert "begin{longtable}" in latex.table(Table("Wide", list("abcd"), [wide] * 25), "wide")
    assert "begin{longtable}" not in latex.table(Table("Narrow", ["n"], [[1]] * 25), "narrow")


def test_a_long_table_breaks_across_pages_with_every_row():
    source = latex.table(Table("Many", ["n"], [[n] for n in range(500)]), "many")
    assert r"\begin{longtable}" in source
    assert "\n499 \\\\\n" in source


@pytest.mark.parametrize("text", [*HOSTILE, r"\input{/etc/passwd} ^^5cinput % & }"], ids=range(len(HOSTILE) + 1))
def test_text_never_becomes_a_command_a_cell_or_a_comment(text):
    def structure(words):
        source = latex.table(Table(words, [words, "n"], [[words, 1]], words), "label")
        source = re.sub(
            r"\\(text(backslash|asciicircum|asciitilde)\{\}|[#$%&_{}])|>\{\\ragged\w+\\arraybackslash\}", "", source
        )
        return re.findall(r"\\\w+|[&%^#_\n]", source), source.count("{") - source.count("}")

    assert structure(text) == structure("harmless")
