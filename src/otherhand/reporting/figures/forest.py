"""Estimates and intervals, a row for each label."""

import math
from dataclasses import dataclass
from itertools import groupby
from statistics import median

from otherhand.reporting.charts import Forest, Mark
from otherhand.reporting.figures.canvas import BLUE, CHARACTER, GOLD, GREEN, GREY, ORANGE, PURPLE, canvas, label, line
from otherhand.reporting.numbers import count, decimal, estimate
from otherhand.reporting.render.markup import Markup, element, joined

WIDE, NARROW = 736, 340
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


def draw(chart: Forest, title: str, width: int = WIDE) -> Markup:
    """At the narrow width, labels go above their rows and not beside them."""
    rows: dict[tuple[str, str], list[Mark]] = {}
    for mark in chart.marks:
        rows.setdefault((mark.group, mark.label), []).append(mark)
    shown = list(rows.values())[:MOST_ROWS]
    series = list(dict.fromkeys(mark.series for mark in chart.marks))
    narrow = width < WIDE
    indent = 12 if any(group for group, _ in rows) else 0
    margin = 0 if narrow else min(250, indent + CHARACTER * max((len(name) for _, name in rows), default=0))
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
