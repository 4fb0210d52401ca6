"""Charts as SVG: a forest plot of estimates, and a heat map of signed values."""

import math
from dataclasses import dataclass
from itertools import groupby
from statistics import median

from otherhand.reporting.document import Forest, HeatMap, Mark, Tile
from otherhand.reporting.numbers import count, decimal, estimate, signed
from otherhand.reporting.render.text import Markup, element, joined, one_line

BLUE, ORANGE, GREY, GREEN, PURPLE, GOLD = "#2f7dc4", "#d4691c", "#85898f", "#189a78", "#b566a8", "#a58a1f"
"""Mid tones, which hold against white and against black. Colour never carries a meaning alone."""

CHARACTER = 6.6
"""About how wide a character is at the charts' font size."""


def canvas(width: float, height: float, title: str, *parts: str, class_: str | None = None) -> Markup:
    return element(
        "svg",
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        width=round(width),
        height=round(height),
        role="img",
        aria_label=title,
        class_=class_,
        fill="currentColor",
        font_family="-apple-system, 'Segoe UI', Inter, Roboto, Arial, sans-serif",
        font_size=12,
    )


def label(text: str, x: float, y: float, room: float, **attributes: str | float | None) -> Markup:
    """Text centred on `y`. It is cut in the middle to fit its room, since models' names differ at both ends."""
    text, most = one_line(text), int(room / CHARACTER + 0.01)
    if len(text) > most:
        text = text[: most // 2] + "…" + text[most // 2 + 1 - most :]
    return element("text", text, x=x, y=y + 4, **attributes)


def line(x1: float, y1: float, x2: float, y2: float, colour: str = "currentColor", **attributes: str | float) -> Markup:
    return element("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, **attributes)


WIDE, HALF, NARROW = 736, 560, 340
MOST_ROWS = 80

_SERIES = (
    (BLUE, "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"),
    (ORANGE, "m-4.5 0l4.5-4.5l4.5 4.5l-4.5 4.5z"),
    (GREY, "m-3.5-3.5h7v7h-7z"),
    (GREEN, "m-4.5 3.5h9l-4.5-8z"),
    (PURPLE, "m-4.5-3.5h9l-4.5 8z"),
    (GOLD, "m-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z"),
)


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    left: float
    right: float

    def x(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return self.left + share * (self.right - self.left)


def draw_forest(chart: Forest, title: str, width: int = WIDE) -> Markup:
    """At the narrow width, labels go above their rows and not beside them."""
    rows: dict[tuple[str, str], list[Mark]] = {}
    for mark in chart.marks:
        rows.setdefault((mark.group, mark.label), []).append(mark)
    shown = list(rows.values())[:MOST_ROWS]
    series = list(dict.fromkeys(mark.series for mark in chart.marks))
    narrow = width <= NARROW
    indent = 12 if any(group for group, _ in rows) else 0
    margin = 0 if narrow else min(width / 3, indent + CHARACTER * max((len(name) for _, name in rows), default=0))
    values = 130 + 16 * chart.digits if len(series) == 1 and not narrow else 0
    axis = _Axis(*_extent([mark for row in shown for mark in row], chart), margin + 18, width - values - 18)

    parts, top = _legend(series, width)
    y = top
    for group, members in groupby(shown, key=lambda row: row[0].group):
        if group:
            parts.append(label(group, 0, y + 14, width, font_weight=600))
            y += 24
        for row in members:
            height = 14 + 10 * len(row)
            if narrow or len(series) > 1:
                parts.append(line(0, y, width, y, opacity=0.12))
            if narrow:
                parts.append(label(row[0].label, 0, y + 12, width))
                y += 15
            else:
                parts.append(label(row[0].label, indent if group else 0, y + height / 2, margin - indent))
            if values:
                text = estimate(row[0].estimate, row[0].ci, chart.digits, sign=chart.reference == 0)
                parts.append(element("text", text, x=width, y=y + height / 2 + 4, text_anchor="end"))
            parts += [_mark(m, y + 12 + 10 * i, axis, series.index(m.series)) for i, m in enumerate(row)]
            y += height
    left_out = f" ({count(len(rows) - len(shown), 'more row')} not drawn)" if len(rows) > len(shown) else ""
    caption = label(chart.axis + left_out, (axis.left + axis.right) / 2, y + 36, width, text_anchor="middle")
    return canvas(
        width, y + 46, title, *_grid(chart, axis, top, y + 4), *parts, caption, class_="narrow" if narrow else "wide"
    )


def _extent(marks: list[Mark], chart: Forest) -> tuple[float, float]:
    """Room for every estimate. An interval far wider than the rest runs off the edge, so as not to squash them."""
    points = [m.estimate for m in marks if m.estimate is not None] + [chart.reference, *(chart.band or ())]
    ends = [end for m in marks if m.ci for end in m.ci if math.isfinite(end)]
    known = [point for point in points if point is not None and math.isfinite(point)] or ends or [0.0]
    low, high = min(known), max(known)
    widths = [m.ci[1] - m.ci[0] for m in marks if m.ci and math.isfinite(m.ci[1] - m.ci[0])]
    reach = max(high - low, 2 * median(widths or [0.0]))
    low, high = max(min([low, *ends]), low - reach), min(max([high, *ends]), high + reach)
    pad = 0.04 * (high - low) or max(0.5, 0.04 * abs(high))
    return low - pad, high + pad


def _grid(chart: Forest, axis: _Axis, top: float, bottom: float) -> list[Markup]:
    parts = [line(axis.left, bottom, axis.right, bottom, opacity=0.6)]
    if chart.band:
        left, right = map(axis.x, chart.band)
        parts.append(element("rect", x=left, y=top, width=right - left, height=bottom - top, opacity=0.07))
    rough = (axis.high - axis.low) / max(4, (axis.right - axis.left) / 55)
    power = math.floor(math.log10(rough))
    step = next(size * 10.0**power for size in (1, 2, 5, 10) if size * 10.0**power >= rough)
    digits = max(0, -math.floor(math.log10(step) + 1e-9))
    for multiple in range(math.ceil(axis.low / step), math.floor(axis.high / step) + 1):
        x, text = axis.x(multiple * step), decimal(multiple * step, digits, sign=chart.reference == 0)
        parts += [line(x, top, x, bottom, opacity=0.08), label(text, x, bottom + 13, 100, text_anchor="middle")]
    if chart.reference is not None:
        parts.append(line(axis.x(chart.reference), top, axis.x(chart.reference), bottom, opacity=0.6))
    return parts


def _legend(series: list[str], width: int) -> tuple[list[Markup], float]:
    """The legend and its height."""
    if len(series) < 2:
        return [], 2
    parts, x, y = [], 0.0, 9.0
    for index, name in enumerate(series):
        room = min(CHARACTER * len(name), width - 16)
        if x and x + 16 + room > width:
            x, y = 0, y + 18
        parts += [_symbol(index, x + 5, y), label(name, x + 16, y, room)]
        x += room + 30
    return parts, y + 16


def _symbol(index: int, x: float, y: float) -> Markup:
    colour, outline = _SERIES[index % len(_SERIES)]
    return element("path", d=f"M{x:.1f} {y:.1f}{outline}", fill=colour)


def _mark(mark: Mark, y: float, axis: _Axis, index: int) -> Markup:
    colour = _SERIES[index % len(_SERIES)][0]
    parts = []
    if mark.ci and not math.isnan(mark.ci[0] - mark.ci[1]):
        parts.append(line(axis.x(mark.ci[0]), y, axis.x(mark.ci[1]), y, colour, stroke_width=1.8))
        for beyond, x, back in ((mark.ci[0] < axis.low, axis.left, 5), (mark.ci[1] > axis.high, axis.right, -5)):
            if beyond:
                arrow = f"M{x + back:.1f} {y - 3.5:.1f}l{-back} 3.5l{back} 3.5"
                parts.append(element("path", d=arrow, fill="none", stroke=colour, stroke_width=1.5))
    if mark.estimate is not None and math.isfinite(mark.estimate):
        parts.append(_symbol(index, axis.x(mark.estimate), y))
    return joined(*parts) if parts else label("not estimable", axis.left + 4, y, 100, font_size=10, opacity=0.65)


MOST_NAMES = 70
_WIDTH = 736
_DEEPEST = 0.75


def draw_heatmap(chart: HeatMap, title: str) -> Markup:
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
