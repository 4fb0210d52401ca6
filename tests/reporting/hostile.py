"""Text that would act in some medium if it were not escaped, and a document with it in every place."""

from otherhand.reporting import document as doc
from otherhand.reporting.document import Forest, HeatMap, Mark, Tile

HOSTILE = [
    "<script>document.title='ran'</script>",
    '"><img src=x onerror="document.title=\'ran\'">',
    "</style></title></text></svg><b>x",
    "{{ 7 * 7 }} {% raw %} ${x}",
    "\x1b[2J\x1b]0;title\x07\x9b31m\r",
    "\u202eevil\u2066",
    "[bold red]loud[/] [/oops] :smile:",
    "=cmd|' /C calc'!A0",
    "# [link](http://example.org) ![i](x) | `a` ``` *b* www.example.org",
    "1. one\n- two\n\n    three\n---",
    "nul\x00 and half a pair\ud800",
    "../../outside",
]


def everywhere(text):
    prose = (text, " ", doc.Strong(text), " ", doc.Code(text))
    forest = Forest([Mark(text, 0.2, (0.1, 0.3), text, text), Mark(text, 0.1, None, "other", text)], text)
    quotation = doc.Quotation(text, text, [(text, text)])
    blocks = [
        doc.Lead(text),
        doc.Notice(prose),
        doc.Paragraph(prose),
        doc.Bullets([prose]),
        doc.Facts([(text, prose)]),
        doc.Command(text),
        doc.Table(text, [text, "n"], [[text, 1], [doc.Strong(text), None]], prose),
        doc.Figure(text, forest, prose),
        doc.Figure(text, HeatMap([text], [text], [Tile(text, text, 0.5)], text, text)),
        doc.Details(text, [quotation]),
        doc.SideBySide([quotation, quotation]),
    ]
    return doc.Document(text, text, [doc.Section(text, blocks)])
