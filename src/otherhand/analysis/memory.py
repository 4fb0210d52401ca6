"""The refusal of a table whose analysis would not fit in this machine's memory."""

import math
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from otherhand.analysis.effects.observations import MOST_POOLS
from otherhand.analysis.encoding import SELF, SIBLING, Encoded, encode
from otherhand.analysis.settings import Settings
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments

FLOAT = 8
BYTES_A_SCORE = {"additive": 120, "adjusted": 200}
BYTES_A_FACTOR = 5_000
"""A factor of the likelihood has about a dozen values at each of fifty nodes."""
PARAMETERS_A_JUDGE = 6
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_memory(judgments: Judgments, settings: Settings) -> None:
    """Raises InputError where the analysis would need more memory than the machine, or its container, has."""
    tables, limit = encode(judgments), memory_limit()
    additive, whole = (sum(bytes_needed(table, adjusted) for table in tables) for adjusted in (False, True))
    if (needed := whole if "adjusted" in settings.methods else additive) > limit:
        ways = ["a sample of the items", *["one dimension at a time"] * (len(tables) > 1)]
        raise InputError(
            "the table",
            f"would need about {needed / 1e9:,.1f} GB of memory, and this machine has {limit / 1e9:,.1f} GB",
            f"Audit {' or '.join(ways)}{', or use --method additive' if additive <= limit else ''}.",
        )


def bytes_needed(table: Encoded, adjusted: bool) -> float:
    """The sum of the largest arrays. It is meant to be within a factor of two of the peak."""
    scores, judges, writers = len(table.item) * len(table.sides), len(table.judges), len(table.writers)
    own = sum(int(((table.kinship == kin) & (table.readings > 0)).any(axis=1).sum()) for kin in (SELF, SIBLING))
    # Each effect, and each estimate that an effect is made from, has an influence for every cluster.
    influences = FLOAT * len(table.clusters) * 2 * own
    if not adjusted:
        return scores * BYTES_A_SCORE["additive"] + influences
    contrasts = own + writers * (table.rival is None)
    pools = min(writers, max(MOST_POOLS, len(np.unique(table.kinship, axis=1).T)))
    strata = min(scores, writers if table.rival is None else pools**2)
    # Where texts have traits, each judge has a curve for each stratum and each range of the traits.
    factors = strata + (min(scores, 25 * judges * strata) if table.traits else 0)
    parameters = PARAMETERS_A_JUDGE * judges + 2 * (own + writers)
    turns = scores / min(len(set(table.families[0])), scores / len(table.sides) / (int(table.text.max()) + 1))
    arrays = 3 * parameters**2 + (turns + 3 * len(table.clusters) + 3 * parameters) * contrasts
    return scores * BYTES_A_SCORE["adjusted"] + 2 * influences + FLOAT * arrays + BYTES_A_FACTOR * factors


def memory_limit() -> float:
    """In bytes. Infinite where the system does not say."""
    limits = [math.inf]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_text()))
    return min(limits)
