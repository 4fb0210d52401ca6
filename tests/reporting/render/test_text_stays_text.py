"""A document of hostile text must have the same structure, in every medium, as one of harmless text."""

import csv
import re
from html.parser import HTMLParser
from io import StringIO
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from otherhand.reporting.document import Document, Paragraph, Quotation
from otherhand.reporting.render import html, terminal
from otherhand.reporting.render.export import export
from otherhand.reporting.render.markdown import markdown
from otherhand.reporting.render.text import one_line, visible
from tests.reporting.hostile import HOSTILE, everywhere

ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
each_text = pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def markdown_page(document):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown(document)))


@each_text
def test_html(text):
    source = html.page(everywhere(text))
    page, harmless = Page(source), Page(html.page(everywhere("harmless")))
    assert page.tags == harmless.tags
    assert page.attributes <= harmless.attributes | {"transform", "class", "data-label"}
    assert visible(text) in page.text
    assert not ACTIVE.search(source)
    assert not re.search(r"\{\{|\{%|\$\{", source)


@each_text
def test_markdown(text):
    page, harmless = markdown_page(everywhere(text)), markdown_page(everywhere("harmless"))
    assert [tag for tag in page.tags if tag != "code"] == [tag for tag in harmless.tags if tag != "code"]
    assert markdown_page(Document("", "", [Paragraph(text)])).text.strip() == one_line(text).strip()
    assert not ACTIVE.search(markdown(everywhere(text)))


def test_markdown_quotes_exactly():
    body = "Say:\n```\n{{ x }} *y*\n```\n    end"
    assert markdown_page(Document("", "", [Quotation(body)])).text.strip() == body


@each_text
def test_terminal(text):
    console = Console(file=StringIO(), width=110, force_terminal=True, color_system="standard")
    terminal.show(everywhere(text).blocks, console)
    without_our_styles = re.sub(r"\x1b\[[\d;]*m", "", console.file.getvalue())
    assert not ACTIVE.search(without_our_styles)
    assert terminal.as_text([Paragraph(text)]) == one_line(text)


@each_text
def test_exports(text, tmp_path):
    export(everywhere(text), tmp_path / "out")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) == 6
    for path in files:
        assert path.is_relative_to(tmp_path / "out")
        content = path.read_text(encoding="utf-8")
        assert not ACTIVE.search(content)
        if path.suffix == ".svg":
            tags = {node.tag.rpartition("}")[2] for node in ElementTree.fromstring(content).iter()}
            assert tags <= {"svg", "g", "text", "line", "path", "rect"}
        if path.suffix == ".csv":
            assert not any(
                cell.startswith(("=", "+", "-", "@")) for row in csv.reader(StringIO(content)) for cell in row
            )


def test_other_scripts_are_untouched():
    text = "שלום 中文 👩‍🔬 naïve\n\tnext"
    assert visible(text) == text
