import re

import pytest

from otherhand.reporting.document import Strong, Table
from otherhand.reporting.numbers import estimate, percent
from otherhand.reporting.render import latex
from tests.reporting.hostile import HOSTILE


def test_a_table_has_its_caption_alignment_and_true_minus_signs():
    rows = [[Strong("gpt_4o"), estimate(-0.3, (-0.5, 0.1)), percent(0.4)]]
    source = latex.table(Table("Effects", ["Judge", "Effect", "Top"], rows, "With 95% intervals."))
    assert r"\caption{Effects. With 95\% intervals.}" in source
    assert r"\begin{tabular}{lrr}" in source
    assert r"\textbf{gpt\_4o} & $-$0.30 ($-$0.50 to +0.10) & 40\% \\" in source


def test_a_long_table_breaks_across_pages_with_every_row():
    source = latex.table(Table("Many", ["n"], [[n] for n in range(500)]))
    assert r"\begin{longtable}" in source
    assert "\n499 \\\\\n" in source


@pytest.mark.parametrize("text", [*HOSTILE, r"\input{/etc/passwd} ^^5cinput % & }"], ids=range(len(HOSTILE) + 1))
def test_text_never_becomes_a_command_a_cell_or_a_comment(text):
    def structure(words):
        source = latex.table(Table(words, [words, "n"], [[words, 1]], words))
        source = re.sub(r"\\(text(backslash|asciicircum|asciitilde)\{\}|[#$%&_{}])|p\{0.4\\linewidth\}", "", source)
        return re.findall(r"\\\w+|[&%^#_\n]", source), source.count("{") - source.count("}")

    assert structure(text) == structure("harmless")
