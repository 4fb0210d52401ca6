"""Rotation: all of an item's texts go to one judge, and the families of judges share the items equally.

A judge's leniency cancels within an item, so the mean over items estimates the whole panel's at one call a text.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

from otherhand.records.errors import InputError
from otherhand.records.lineage import family_of

OVERLAP = 0.15
"""The share of items that every judge reads, so that the own-family effect can still be estimated."""


def assign(item: str | int, judges: Sequence[str], *, family: Mapping[str, str] | None = None, seed: int = 0) -> str:
    """The judge of `item` in a rotation.

    Each family gets an equal share of the items on average, and splits it among its judges. The choice is a hash of the
    item's id, so it stays the same when items are added or `judges` is reordered; `7` and `"7"` are one item. `family`
    names the family of a judge whose name does not give it; without one, such a judge is a family by itself.
    """
    families = _by_family(judges, family or {})
    chosen = max(families, key=lambda name: _draw(seed, "family", item, name))
    return max(families[chosen], key=lambda name: _draw(seed, "judge", item, name))


def judges_of(
    item: str | int,
    judges: Sequence[str],
    overlap: float = OVERLAP,
    *,
    family: Mapping[str, str] | None = None,
    seed: int = 0,
) -> tuple[str, ...]:
    """The judge that `assign` gives, followed by all the others for a share `overlap` of the items."""
    if not 0 <= overlap <= 1:
        raise InputError("overlap", f"{overlap} is not a share", "Give a number from 0 to 1.")
    first = assign(item, judges, family=family, seed=seed)
    others = [judge for judge in dict.fromkeys(judges) if judge != first]
    return (first, *others) if _draw(seed, "overlap", item) < overlap else (first,)


def turns(judges: Sequence[str], family: Mapping[str, str | None]) -> Iterator[str]:
    """An endless order in which families alternate, and so do the judges of each: exact balance for a known sample."""
    for members in cycle([cycle(members) for members in _by_family(judges, family).values()]):
        yield next(members)


def _by_family(judges: Sequence[str], declared: Mapping[str, str | None]) -> dict[str, list[str]]:
    if isinstance(judges, str) or not judges or not all(isinstance(judge, str) and judge for judge in judges):
        raise InputError("judges", f"{judges!r} is not a list of models' names", "Give one name for each judge.")
    families: dict[str, list[str]] = {}
    for judge in sorted(set(judges)):
        families.setdefault((declared.get(judge) or family_of(judge) or judge).lower(), []).append(judge)
    return families


def _draw(*key: str | int) -> float:
    """A number from 0 to 1 that depends on `key` alone."""
    digest = hashlib.sha256(json.dumps([str(part) for part in key]).encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48
