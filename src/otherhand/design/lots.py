"""Which texts a judge reads in one call."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from otherhand.design.draws import shuffled
from otherhand.records.texts import Text


def lots(texts: Iterable[Text], chars: int, seed: int) -> list[list[Text]]:
    """Lots of at most `chars` characters; a longer text goes alone.

    Each item deals its versions to as many piles, starting one further on than the item before it. So no pile holds
    an item twice, and the hands alternate within each pile, and within every lot cut from it. Each arm has piles of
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
