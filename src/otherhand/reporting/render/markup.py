"""The one place where text becomes HTML or SVG."""

from html import escape

from otherhand.reporting.render.text import visible


class Markup(str):
    """Already escaped."""


def element(tag: str, *children: str, **attributes: str | float | None) -> Markup:
    """Children and attribute values are escaped. `class_` is written `class`, and `font_size` `font-size`."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for name, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{tag}{written}>{joined(*children)}</{tag}>")


def joined(*parts: str) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else _escaped(part) for part in parts))


def _escaped(text: str) -> str:
    # Braces and dollars too, for a page that is served through a template engine.
    return escape(visible(text)).replace("{", "&#123;").replace("$", "&#36;")


def _attribute(value: str | float) -> str:
    return _escaped(value) if isinstance(value, str) else f"{round(value, 2):g}"
