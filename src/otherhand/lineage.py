"""Which models are the same, and which share a maker."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Relation = Literal["self", "sibling", "outsider", "unknown"]

HUMAN = "human"
ORIGINAL = "original"


@dataclass(frozen=True)
class Lineage:
    """The kinship of the judges and writers in one table or study, by the names used there."""

    families: Mapping[str, str | None]
    """None for those who belong to no family. A name that is absent is of unknown lineage."""
    models: Mapping[str, str] = field(default_factory=dict)
    """The model behind a name, so that two spellings of one model count as self. Defaults to the name."""

    def relation(self, judge: str, writer: str) -> Relation:
        if any(name in self.families and self.families[name] is None for name in (judge, writer)):
            return "outsider"
        if self.models.get(judge, judge) == self.models.get(writer, writer):
            return "self"
        if judge not in self.families or writer not in self.families:
            return "unknown"
        return "sibling" if self.families[judge] == self.families[writer] else "outsider"
