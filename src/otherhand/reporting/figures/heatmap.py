"""Signed values on a grid. The sign is printed in each tile, so that colour is not needed to read it."""

from otherhand.reporting.charts import HeatMap, Tile
from otherhand.reporting.figures.canvas import BLUE, CHARACTER, ORANGE, canvas, label, line
from otherhand.reporting.numbers import signed
from otherhand.reporting.render.markup import Markup, element

MOST_NAMES = 70
_WIDTH = 736
_DEEPEST = 0.75


def draw(chart: HeatMap, title: str) -> Markup:
    rows = {name: index for index, name in enumerate(chart.rows[:MOST_NAMES])}
    columns = {name: index for index, name in enumerate(chart.columns[:MOST_NAMES])}
    tiles = [tile for tile in chart.tiles if tile.row in rows and tile.column in columns]
    # The colours span nine tenths of the tiles: a few thinly judged ones would otherwise wash out the rest.
    sizes = sorted(abs(tile.value) for tile in tiles)
    full = max(sizes[len(sizes) * 9 // 10] if sizes else 0, chart.large) or 1.0

    roomy = len(columns) <= 12
    font = 1 if roomy else 0.75
    room = min(190.0, CHARACTER * max(map(len, [*rows, *columns, chart.row_title])))
    left = room * font + 8
    widest = max(60.0, min(96.0, 8 + CHARACTER * max(map(len, columns), default=0)))
    across = min(widest, max(10.0, (_WIDTH - left - 30) / max(1, len(columns))))
    down = 32.0 if roomy else min(across, 18.0)
    level = all(CHARACTER * len(name) < across for name in columns)
    top = 40 if level else 26 + room * font * (0.7 if roomy else 1)

    parts = [label(name, left - 8, top + (i + 0.5) * down, room, text_anchor="end") for name, i in rows.items()]
    for name, index in columns.items():
        x = left + (index + 0.5) * across
        turn = None if level else f"rotate({-45 if roomy else -90} {x:.1f} {top - 9:.1f})"
        parts.append(label(name, x, top - 9, room, text_anchor="middle" if level else None, transform=turn))
    names = element("g", *parts, font_size=12 * font)
    parts = [
        label(chart.column_title, left, 8, 200, font_weight=600),
        label(chart.row_title, left - 8, top - 9, 200, text_anchor="end", font_weight=600),
    ]
    for tile in sorted(tiles, key=lambda tile: tile.outlined):
        box = left + columns[tile.column] * across, top + rows[tile.row] * down, across, down
        parts += _tile(tile, box, full, chart.digits)

    bottom = top + len(rows) * down + 12
    if not roomy:
        for index, share in enumerate((-1, -0.5, 0, 0.5, 1)):
            parts += _tile(Tile("", "", share * full), (left + 52 * index, bottom, 52, 20), full, chart.digits)
        bottom += 26
    if len(chart.rows) > len(rows) or len(chart.columns) > len(columns):
        parts.append(label(f"Only the first {MOST_NAMES} names on each side are drawn.", left, bottom + 8, _WIDTH))
        bottom += 20
    width = left + len(columns) * across + (room * 0.7 if roomy and not level else 4)
    return canvas(width, bottom, title, names, *parts, class_="large" if width > 480 else None)


def _tile(tile: Tile, box: tuple[float, float, float, float], full: float, digits: int) -> list[Markup]:
    x, y, width, height = box
    square = element(
        "rect",
        x=x + 0.5,
        y=y + 0.5,
        width=width - 1,
        height=height - 1,
        fill=BLUE if tile.value > 0 else ORANGE,
        fill_opacity=0.04 + _DEEPEST * min(1, abs(tile.value) / full),
        stroke="currentColor" if tile.outlined else None,
    )
    x, y = x + width / 2, y + height / 2
    if width >= 44:
        weight = 700 if tile.outlined else None
        return [square, label(signed(tile.value, digits), x, y, 100, text_anchor="middle", font_weight=weight)]
    return [square, line(x - 2, y, x + 2, y)] if tile.value < 0 else [square]
