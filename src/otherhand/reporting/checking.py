"""What `check` prints."""

from otherhand.fidelity.check import Check
from otherhand.reporting.document import Block, Bullets, Facts, Lead
from otherhand.reporting.numbers import count, decimal, percent


def check_blocks(result: Check) -> list[Block]:
    figures = Facts(
        [
            ("Length against the original", decimal(result.length_ratio)),
            ("Prose copied", percent(result.copied_share)),
            ("Share reworded", percent(result.changed_share)),
        ]
    )
    if result.passed:
        return [Lead("The rewrite passes. Its meaning was not checked."), figures]
    defects = Bullets([f"{defect.kind}: {defect.detail}" for defect in result.defects])
    return [Lead(f"The rewrite fails, with {count(len(result.defects), 'defect')}."), defects, figures]
