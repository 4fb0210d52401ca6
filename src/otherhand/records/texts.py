"""The texts that judges read, and the items that never reached them."""

import json
from dataclasses import dataclass

from otherhand.lineage import ORIGINAL
from otherhand.records.results import Result


@dataclass(frozen=True)
class Text(Result):
    """One version of an item."""

    item: str
    body: str
    writer: str = ORIGINAL
    group: str | None = None
    task: str | None = None
    variant: str | None = None
    condition: str | None = None
    arm: str | None = None
    edited: bool | None = None
    """In an arm, whether the edit changed this text."""
    context: str | None = None
    """What the judge is shown beside the text: the question it answers, a reference answer, an author label."""

    @property
    def key(self) -> str:
        """Tells this text from every other in the study. Never shown to a model."""
        return json.dumps([self.item, self.writer, self.task, self.variant, self.condition, self.arm])


@dataclass(frozen=True)
class Exclusion(Result):
    """One hand's failure, which takes the item, or in a framing study the one prompt, out in every hand."""

    item: str
    writer: str
    kinds: tuple[str, ...]
    """Kinds of defect, or how the writer's last reply ended. Safe to publish."""
    detail: str
    """May quote the text."""
    group: str | None = None
