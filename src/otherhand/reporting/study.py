"""What a study adds to a report. An audit never imports this, and so does not wait for the study schema to load."""

from collections.abc import Iterator
from dataclasses import dataclass

from otherhand.analysis.findings import Findings
from otherhand.analysis.predictions import Commitments, assess
from otherhand.pipeline.account import Account
from otherhand.reporting.answer.screen import NOTABLE_LOSS
from otherhand.reporting.document import Prose, Section, Strong
from otherhand.reporting.numbers import count
from otherhand.reporting.sections import commitments, evidence, registration, spend


@dataclass(frozen=True)
class StudyParts:
    findings: Findings
    account: Account

    def assessed(self) -> Commitments:
        return assess(self.account.study, self.findings, finished=not self.account.pending)

    def commitments(self) -> Section:
        return commitments.commitments(self.account.study, self.assessed())

    def cost(self) -> str:
        return spend.total(self.account.spend) if self.account.spend else ""

    def appendices(self) -> list[Section]:
        return [registration.registration(self.account), spend.spend(self.account), evidence.evidence(self.account)]

    def warnings(self) -> Iterator[Prose]:
        account = self.account
        if account.pending:
            yield Strong("This run is unfinished."), f" It still has to make at least {count(account.pending, 'call')}."
        yield from registration.warnings(account)
        if account.rewriting and account.rewriting.meaning_checker is None:
            yield (
                Strong("Meaning was not checked."),
                " A rewrite may have changed what a text says, not just its words.",
            )
        elif account.rewriting and (unchecked := sum(hand.meaning_unchecked for hand in account.rewriting.hands)):
            yield Strong(f"Meaning was not checked in {count(unchecked, 'rewrite')}:"), " the checker gave no answer."
        excluded = len({exclusion.item for exclusion in account.exclusions})
        if excluded > NOTABLE_LOSS * account.begun:
            yield f"Left out for failing in some hand: {excluded:,} of {count(account.begun, 'item')}."
        if flagged := len(account.flags):
            yield f"Blinding may have failed on {count(flagged, 'text')}, where the writer or its maker is named."
