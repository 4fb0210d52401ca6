"""What the charts share."""

from otherhand.reporting.render.markup import Markup, element
from otherhand.reporting.render.text import one_line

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
