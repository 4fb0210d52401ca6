import pytest

from otherhand.reporting.document import Table
from otherhand.reporting.numbers import estimate
from otherhand.reporting.render.terminal import as_text

NAME = "meta-llama/llama-3.3-70b-instruct"
FIGURE = estimate(0.31, (0.22, 0.4))
TABLE = Table("Scores", ["Writer", "As judged", "With the effect removed"], [[NAME, FIGURE, FIGURE]])


@pytest.mark.parametrize("width", range(45, 100, 3))
def test_no_name_or_interval_is_broken(width):
    text = as_text([TABLE], width)
    assert NAME in text
    assert text.count("(+0.22 to +0.40)") == 2
    assert max(map(len, text.splitlines())) <= width


def test_a_table_that_cannot_fit_becomes_a_list():
    assert f"- Writer: {NAME}\n  As judged: {FIGURE}" in as_text([TABLE], 50)
