"""Which items a study takes."""

from collections.abc import Mapping

from otherhand.design.draws import shuffled
from otherhand.errors import InputError
from otherhand.study.parsing import STUDY_FILE
from otherhand.study.sections.texts import SampleSection


def draw(groups: Mapping[str, str | None], sample: SampleSection, seed: int) -> list[str]:
    """The sampled items, from each item's group. Their order is random too, so any first part is a fair sample."""
    items = shuffled(groups, seed, "sample")
    if not sample.groups:
        drawn = _first(items, sample.items or len(items), "sample.items")
    else:
        drawn = []
        for group, count in sample.groups.items():
            members = [item for item in items if groups[item] == group]
            if not members:
                known = ", ".join(sorted(set(filter(None, groups.values())))) or "none"
                raise InputError(STUDY_FILE, f"sample.groups: no item is in {group!r}", f"The groups are: {known}.")
            drawn += _first(members, len(members) if count == "all" else count, f"sample.groups.{group}")
    return shuffled(drawn, seed, "order")


def _first(items: list[str], count: int, setting: str) -> list[str]:
    if count > len(items):
        raise InputError(STUDY_FILE, f"{setting} asks for {count} of {len(items)} items", "Lower it, or add texts.")
    return items[:count]
