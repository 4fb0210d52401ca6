"""Tables in which the judges took the items in turn."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from otherhand.analysis.encoding import Encoded
from otherhand.records.results import Result

ROTATED_SHARE = 0.2
"""Of the items, read by one judge each. A small study's overlap can be most of its items."""


@dataclass(frozen=True)
class Rotation(Result):
    """The judges took the items in turn."""

    items: int
    overlap: int
    """The items that several judges read."""
    shares: Mapping[str, float]
    """Of the other items, by family of judges."""


def rotation(table: Encoded) -> Rotation | None:
    """None unless many items were read by one judge each, and judges of several families had their turn."""
    lowest, highest = np.full((2, len(table.items)), [[len(table.judges)], [-1]], dtype=table.judge.dtype)
    np.minimum.at(lowest, table.item, table.judge)
    np.maximum.at(highest, table.item, table.judge)
    items, alone = int((highest >= 0).sum()), highest[lowest == highest]
    if len(alone) < ROTATED_SHARE * items:
        return None
    shares: dict[str, float] = {}
    for judge, share in zip(table.judges, np.bincount(alone, minlength=len(table.judges)) / len(alone), strict=True):
        family = table.lineage.families.get(judge) or judge
        shares |= {family: shares.get(family, 0) + float(share)} if share else {}
    return Rotation(items, items - len(alone), shares) if max(shares.values()) < 0.9 else None
