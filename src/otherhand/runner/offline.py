"""Replies from the journal alone."""

from collections.abc import Mapping, Sequence

from otherhand.records.calls import Call, Ending, Model, Reply
from otherhand.runner.ledger import Ledger
from otherhand.store.journal import Journal


class OfflineRunner:
    """An `Asker` that makes no call and writes nothing. A call that a run would still ask is `UNSENT`."""

    def __init__(self, journal: Journal, models: Mapping[str, Model]) -> None:
        self._ledger = Ledger(journal, models, writable=False)

    def ask(self, stage: str, calls: Sequence[Call]) -> list[Reply]:
        unsent = Reply(Ending.UNSENT)
        return [job.reply if job.done else unsent for job in self._ledger.jobs(stage, calls)]
