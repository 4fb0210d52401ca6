"""Which texts people rate, and under what ids."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from otherhand.design.draws import shuffled
from otherhand.records.texts import Text


def blind_id(text: Text, seed: int) -> str:
    """Starts with a letter, so that no spreadsheet reads it as a number. It changes if the text does."""
    return "t" + hashlib.sha256(f"{seed}\0{text.key}\0{text.body}".encode()).hexdigest()[:12]


def balanced(texts: Sequence[Text], size: int, seed: int) -> list[Text]:
    """At least `size` texts, if there are so many, in a random order.

    A prompt brings its answers by every writer under every condition. Each item gives one prompt before any gives a
    second, since items are what narrows an interval, and tasks take turns.
    """
    prompts: dict[str, dict[tuple[str, str], list[Text]]] = defaultdict(lambda: defaultdict(list))
    for text in texts:
        prompts[text.item][text.variant or "", text.task or ""].append(text)
    queue = [
        ((place - turn) % len(prompts[item]), turn, prompts[item][prompt])
        for turn, item in enumerate(shuffled(prompts, seed, "sheet"))
        for place, prompt in enumerate(sorted(prompts[item]))
    ]
    chosen: list[Text] = []
    for *_, answers in sorted(queue, key=lambda entry: entry[:2]):
        if len(chosen) < size:
            chosen += answers
    return shuffled(chosen, seed, "sheet order", lambda text: text.key)
