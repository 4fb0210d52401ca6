"""AMENDMENT_N.md. Like the registration it is published, so a change to the texts shows only as a change of hash."""

from collections.abc import Sequence
from pathlib import Path

from otherhand.registration.chain import Link
from otherhand.reporting.document import Bullets, Code, Document, Paragraph, Quotation, Section
from otherhand.reporting.preregistration.document import Design, inputs, prompt_names, prompts, sample, written
from otherhand.reporting.preregistration.planned_tests import stated_power
from otherhand.study.schema import Study


def amendment(design: Design, earlier: Sequence[Link]) -> Document:
    folder, record, last = design.folder, design.record, earlier[-1]
    changed = [name for name, digest in record.inputs.items() if last.record.inputs.get(name) != digest]
    before = prompt_names(Study.model_validate(last.record.settings))
    quoted = [
        Quotation(body, f"{name}, as it now is")
        for name, body in prompts(folder).items()
        if name not in before or Path(name).as_posix() in changed
    ]
    return Document(
        f"Amendment {len(earlier)}: {folder.study.title}",
        written(record),
        [
            Paragraph(("It amends ", Code(last.name), ", whose SHA-256 is ", Code(last.sha256), ".")),
            Section("Why", [Paragraph(record.reason or "")]),
            Section("What changed", [Bullets([(Code(change),) for change in record.changes]), *quoted]),
            Section("What is done again", [Paragraph(_REDONE)]),
            sample(design),
            stated_power(design.power),
            Section("Inputs", inputs(record.inputs)),
        ],
    )


_REDONE = (
    "Every call whose request or model settings have changed is made again, in every hand, whether its earlier reply "
    "passed or failed. So no writer or judge gets the better of two tries, and the results are those of the amended "
    "design run from the start. Other calls keep their replies. The replaced replies stay in the study's journal."
)
