"""Which items a study takes, and which texts a judge reads in one call.

Every order comes from a hash, so no version of Python or NumPy can change a registered sample.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from otherhand.records.errors import InputError
from otherhand.records.rotation import turns
from otherhand.records.texts import Text
from otherhand.study.schema.study_file import STUDY_FILE
from otherhand.study.schema.writing import SampleSection

T = TypeVar("T")

LEAST_OVERLAP = 30
SMALLEST_CROWD = 5
"""Fewer private items than this in one batch could be told apart by someone who knows the seed and the ids."""


def shuffled(things: Iterable[T], seed: int, purpose: str, key: Callable[[T], str] = str) -> list[T]:
    """An order of its own for each purpose. Adding or removing things leaves the others' order as it was."""
    return sorted(things, key=lambda thing: hashlib.sha256(f"{seed}\0{purpose}\0{key(thing)}".encode()).digest())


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


def overlap_size(items: int, overlap: float) -> int:
    """How many items of a rotation every judge reads."""
    return min(max(round(overlap * items), LEAST_OVERLAP), items) if overlap else 0


def rotation(
    groups: Mapping[str, str | None],
    judges: Sequence[str],
    families: Mapping[str, str | None],
    overlap: float,
    seed: int,
) -> dict[str, str]:
    """The one judge of each item, from each item's group. The items that every judge reads are left out.

    Each group gives its share of those, and the families take its other items in turn.
    """
    members = defaultdict(list)
    for item in shuffled(groups, seed, "rotation"):
        members[groups[item] or ""].append(item)
    depth = {item: (place + 0.5) / len(items) for items in members.values() for place, item in enumerate(items)}
    shared = set(sorted(depth, key=depth.__getitem__)[: overlap_size(len(groups), overlap)])
    alone = (item for items in members.values() for item in items if item not in shared)
    return dict(zip(alone, turns(judges, families), strict=False))


def lots(texts: Iterable[Text], chars: int, seed: int) -> list[list[Text]]:
    """The texts of each call (a lot), up to `chars` characters; a longer text goes alone.

    Each item deals its versions to as many piles, starting one further on than the item before it. So no pile holds
    an item twice, and the writers alternate within each pile, and within every lot cut from it. Each arm has piles of
    its own, or its edit would colour the reading of the other arms.
    """
    versions: dict[tuple[str | None, str], list[Text]] = defaultdict(list)
    for text in sorted(texts, key=lambda text: text.key):
        versions[text.arm, text.item].append(text)
    piles: dict[tuple[str | None, int], list[Text]] = defaultdict(list)
    turns = {item: turn for turn, item in enumerate(shuffled({item for _, item in versions}, seed, "lots"))}
    for arm, item in sorted(versions, key=lambda key: turns[key[1]]):
        for place, text in enumerate(versions[arm, item]):
            piles[arm, (place + turns[item]) % len(versions[arm, item])].append(text)
    return [lot for pile in piles.values() for lot in cut(pile, chars)]


def cut(texts: Iterable[Text], chars: int) -> Iterator[list[Text]]:
    """Consecutive runs of at most `chars` characters."""
    lot: list[Text] = []
    size = 0
    for text in texts:
        length = len(text.body) + len(text.context or "")
        if lot and size + length > chars:
            yield lot
            lot, size = [], 0
        lot.append(text)
        size += length
    if lot:
        yield lot
