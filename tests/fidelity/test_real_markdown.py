"""Seeded properties on model-written Markdown.

The spans are found here by simple line rules of the test's own, so that the check is not asked to confirm itself.
"""

import random
import re
from collections import Counter

import pytest

from otherhand.fidelity.check import check
from otherhand.fidelity.paragraphs import cut
from otherhand.records.texts import Rules

INLINE = {
    "code_span": r"`([^`]+)`",
    "url": r"https?://([\w./-]+\w)",
    "quotation": r'(?<!\w)["“](\w[^"“”`]*\w)[,.]?["”]',
    "number": r"(?<=[a-z] )(\d[\d,.]*\d|\d)(?= [a-z])",
}


@pytest.fixture(scope="module")
def texts(shared):
    return [path.read_text() for path in sorted((shared / "markdown").glob("*.md"))]


def classified(text):
    """Each line with its offset and its kind."""
    fence, offset = None, 0
    for line in text.split("\n"):
        start = line.lstrip()
        if fence:
            fence = None if start.rstrip() == fence else fence
            kind = "code_block" if fence else "other"
        elif opening := re.match("`{3,}", start):
            fence, kind = opening[0], "other"
        elif line.startswith(("    ", "\t")):
            kind = "other"
        else:
            kind = {"|": "table_row", ">": "quotation"}.get(start[:1], "prose")
        yield offset, line, kind
        offset += len(line) + 1


def places(text):
    """For each kind, the offsets just after a letter or digit of one of its spans."""
    found = {}
    for offset, line, kind in classified(text):
        if kind == "prose":
            for inline, pattern in INLINE.items():
                found.setdefault(inline, []).extend(offset + match.end(1) for match in re.finditer(pattern, line))
                line = re.sub(pattern, lambda match: "_" * len(match[0]), line)
        elif kind != "other" and "`" not in line and (word := re.search("[A-Za-z]{3}", line)):
            found.setdefault(kind, []).append(offset + word.end())
    return found


def test_changing_any_protected_span_fails_the_check(texts):
    draw, tried = random.Random(2), Counter()
    for text in texts:
        for kind, offsets in places(text).items():
            for offset in draw.sample(offsets, min(len(offsets), 2 if kind == "url" else 1)):
                changed = text[:offset] + ("90417" if kind == "number" else "zq") + text[offset:]
                assert kind in {defect.kind for defect in check(text, changed).defects}, text[offset - 60 : offset + 20]
                tried[kind] += 1
    assert set(tried) == set(Rules.protect) - {"mention"}  # these texts mention nobody


def test_rewording_only_prose_raises_no_protected_span_defect(texts):
    draw, words = random.Random(3), 0
    for text in texts:
        lines = []
        for _, line, kind in classified(text):
            if kind == "prose" and not re.search(r"""["“”‘`|@]|(?<!\w)'|http|www\.|\]\(""", line):
                line, n = re.subn(r"(?<= )[a-z]{3,}(?=[ ,.])", lambda m: "".join(draw.sample(m[0], len(m[0]))), line)
                words += n
            lines.append(line)
        assert not {defect.kind for defect in check(text, "\n".join(lines)).defects} - {"copied_prose"}
    assert words > 5_000


@pytest.mark.parametrize("sentences", [False, True])
def test_a_text_is_its_parts_in_its_frame(texts, sentences):
    for text in texts:
        layout = cut(text, sentences=sentences)
        assert layout.join(layout.parts).split() == text.split()
        assert "```" not in "".join(layout.parts)
