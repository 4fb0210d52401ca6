"""What `publish` and `lookup` print."""

import shlex

from otherhand.publishing.bundle import SUMS_FILE, Published
from otherhand.publishing.codes import SECRET_FILE, Lookup
from otherhand.reporting.document import Block, Code, Command, Lead, Notice, Paragraph
from otherhand.reporting.numbers import count
from otherhand.reporting.sections.blocks import tabulate
from otherhand.reporting.sections.registration import WITHOUT_LENGTHS


def publication(result: Published) -> list[Block]:
    items = f"{count(result.public_items, 'public item')} and {result.private_items:,} private"
    blocks: list[Block] = [Lead(f"The bundle is in {result.directory}, with {items}.")]
    if result.private_items:
        secret = ("Private items go under codes. Keep the study's ", Code(SECRET_FILE), " to yourself: ")
        blocks.append(Paragraph((*secret, "with it, ", Code("otherhand lookup"), " finds one author's rows.")))
    if result.lengths_withheld:
        blocks.append(Notice(f"Lengths are withheld. {WITHOUT_LENGTHS}"))
    return [
        *blocks,
        Paragraph("This hash covers every file in it:"),
        Command(f"{result.sha256}  {SUMS_FILE}"),
        Paragraph("Anyone can check it, offline:"),
        Command(shlex.join(["otherhand", "verify", str(result.directory)])),
    ]


def looked_up(result: Lookup) -> list[Block]:
    hidden = ("item", "scale", "judge_family", "writer_family", "writer_a_family", "writer_b_family")
    rows = [
        {name: None if value is None else str(value) for name, value in row.items() if name not in hidden}
        for row in result.rows
    ]
    excluded = [Paragraph(f"It was excluded, in {e.writer}'s hand: {e.detail}") for e in result.exclusions]
    return [Lead(f"{result.item} is published as {result.published_as}."), *tabulate("Its rows", rows), *excluded]
