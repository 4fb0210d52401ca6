import math
from xml.etree import ElementTree

import pytest

from otherhand.reporting.document import Forest, HeatMap, Mark, Tile
from otherhand.reporting.render import figures
from otherhand.reporting.render.figures import BLUE


def nodes(svg, tag):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


@pytest.mark.parametrize("width", [figures.WIDE, figures.NARROW])
def test_an_interval_ends_at_the_ticks_of_its_values(width):
    svg = figures.draw_forest(Forest([Mark("a", 0.1, (-0.2, 0.4))], "points"), "title", width)
    ticks = {node.text: node.get("x") for node in nodes(svg, "text")}
    (drawn,) = (node for node in nodes(svg, "line") if node.get("stroke") == BLUE)
    assert (drawn.get("x1"), drawn.get("x2")) == (ticks["−0.2"], ticks["+0.4"])


@pytest.mark.parametrize(
    "marks",
    [
        [],
        [Mark("none", None)],
        [Mark("zero", 0.0, (0.0, 0.0))],
        [Mark("open", 1.0, (-math.inf, math.inf)), Mark("nan", math.nan, (math.nan, math.nan))],
        [Mark("huge", 1e12, (1e12, 1e12))],
        [Mark("tiny", 1e-17, (0.0, 2e-17))],
    ],
)
@pytest.mark.parametrize("reference", [0.0, None])
def test_degenerate_estimates_stay_on_the_canvas(marks, reference):
    svg = figures.draw_forest(Forest(marks, "points", reference), "title")
    assert all(0 <= float(node.get(end)) <= figures.WIDE for node in nodes(svg, "line") for end in ("x1", "x2"))


def test_rows_that_are_not_drawn_are_counted():
    assert "20 more rows not drawn" in figures.draw_forest(
        Forest([Mark(str(n), n) for n in range(100)], "points"), "title"
    )


def test_a_heat_map_shows_signs_without_colour():
    names = [str(n) for n in range(30)]
    tiles = [Tile("0", "0", 0.5, outlined=True), Tile("0", "1", -0.25), Tile("1", "0", -0.1)]
    small, large = (
        figures.draw_heatmap(HeatMap(names[:n], names[:n], tiles, "Judge", "Writer"), "title") for n in (2, 30)
    )
    assert {"+0.50", "−0.25"} <= {node.text for node in nodes(small, "text")}
    assert len(nodes(large, "line")) == 2
    assert sum(node.get("stroke") is not None for node in nodes(large, "rect")) == 1
