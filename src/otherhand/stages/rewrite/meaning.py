"""What the meaning checker is asked, and what its reply comes to."""

from otherhand.records.calls import Call, Ending, Reply, Request
from otherhand.stages.answers import read_answer
from otherhand.stages.rewrite.drafting import Comparison
from otherhand.study.folder import Folder

STAGE = "meaning"
SAME, CHANGED = _LABELS = ("Same", "Changed")


class Checker:
    def __init__(self, folder: Folder, name: str) -> None:
        self._name, self._prompt = name, folder.prompt("meaning")
        self._labels = _LABELS if folder.study.models[name].gives_probabilities else ()

    def call(self, comparison: Comparison, slot: str) -> Call:
        prompt = self._prompt(original=comparison.original, rewrite=comparison.rewrite)
        return Call(self._name, Request(prompt, labels=self._labels), slot)


def verdict(reply: Reply) -> bool | None:
    """Whether the meaning is the same. None where the checker did not say, which is neither a pass nor a defect."""
    if reply.ending != Ending.COMPLETE:
        return None
    if reply.probabilities:
        return reply.probabilities[SAME] >= reply.probabilities[CHANGED]
    label = read_answer(f"Answer: {reply.text}", _LABELS).label or read_answer(reply.text, _LABELS).label
    return label == SAME if label else None
