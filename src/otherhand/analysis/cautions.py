"""What is amiss with a table itself, and would otherwise pass for a finding."""

from collections import defaultdict
from collections.abc import Iterator

from otherhand.records.judgments import Judgments


def cautions(judgments: Judgments) -> Iterator[str]:
    if has_one_order(judgments):
        yield (
            "Each pair of writers appears in one order only. Unless that hides an order drawn at random, a liking for "
            "the first or second place passes for a lead in every ranking here. Judge the pairs in both orders."
        )
    lineage, kin = judgments.lineage, defaultdict[str, dict[str, str]](dict)
    for name in (*judgments.judges, *judgments.writers):
        if (maker := lineage.maker(name)) and (family := lineage.families.get(name)):
            kin[maker].setdefault(family, name)
    for names in (names for names in kin.values() if len(names) > 1):
        apart = " and ".join(f"{name} ({family})" for family, name in names.items())
        yield f"By their names {apart} share a maker, but their families differ, so they count as outsiders."


def has_one_order(judgments: Judgments) -> bool:
    """Whether these are votes in which no two writers were seen both ways round."""
    if judgments.kind == "ratings" or judgments.rows.is_empty():
        return False
    pairs = set(judgments.rows.select("writer_a", "writer_b").unique().rows())
    return not any((second, first) in pairs for first, second in pairs if first != second)
