"""What the meaning checker is asked, and what its reply comes to."""

from otherhand.records.calls import Call, Ending, Reply, Request
from otherhand.stages.answers import read_answer
from otherhand.stages.rewrite.drafting import Comparison
from otherhand.study.folder import Folder

STAGE = "meaning"


class Checker:
    """A local model gets a short question after worked examples: given the full instructions, a small one answers
    that everything is the same."""

    def __init__(self, folder: Folder, name: str) -> None:
        self._name, self._model = name, folder.study.models[name]
        brief = self._model.is_local
        self._prompt = folder.prompt("meaning_brief" if brief else "meaning")
        self._labels = ("Yes", "No") if brief else ("Same", "Changed")
        cases = [case.split("\n") for case in folder.prompt("meaning_examples")().split("\n\n")] if brief else []
        self._examples = tuple((self._prompt(original=a, rewrite=b), answer) for a, b, answer in cases)

    def call(self, comparison: Comparison, slot: str) -> Call:
        prompt = self._prompt(original=comparison.original, rewrite=comparison.rewrite)
        labels = self._labels if self._model.gives_probabilities else ()
        return Call(self._name, Request(prompt, examples=self._examples, labels=labels), slot)

    def verdict(self, reply: Reply) -> bool | None:
        """Whether the meaning is the same. None where the checker did not say, which is neither a pass nor a defect."""
        same, changed = self._labels
        if reply.ending != Ending.COMPLETE:
            return None
        if reply.probabilities:
            return reply.probabilities[same] >= reply.probabilities[changed]
        # The second form lets the word be followed by an explanation, so long as that names no other answer.
        answers = {read_answer(text, self._labels).label for text in (reply.text, f"Answer: {reply.text}")} - {None}
        return answers == {same} if len(answers) == 1 else None
