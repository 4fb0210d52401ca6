"""What `audit`, `run` and `report` return."""

import os
from dataclasses import dataclass, fields
from pathlib import Path, PurePath
from typing import Any

from otherhand.analysis.findings import Findings
from otherhand.analysis.predictions import Commitments, assess
from otherhand.pipeline.account import Account
from otherhand.records.results import plain
from otherhand.report.answer.parts import Answer
from otherhand.report.answer.screen import answer, opening
from otherhand.report.contents import sections
from otherhand.report.document import Block, Document, Paragraph
from otherhand.report.export import export
from otherhand.report.numbers import listing
from otherhand.report.render import html, markdown, terminal
from otherhand.report.sections.commitments import commitments
from otherhand.report.sections.methods import extent
from otherhand.report.sections.spend import total
from otherhand.store.files import write_atomically

_FINDINGS = frozenset(field.name for field in fields(Findings))


@dataclass(frozen=True, repr=False)
class Results:
    """The findings, ready to show. Their fields are attributes of this too: `results.effects`, `results.primary`."""

    findings: Findings
    account: Account | None = None
    """What a study did. None for an audit."""
    sources: tuple[str, ...] = ()
    """The files that an audit read, as they were given."""
    arguments: tuple[str, ...] = ()
    """The command-line options that they were read with, for a command that is to read them again."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self.findings, name) if name in _FINDINGS else object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_FINDINGS]

    def __repr__(self) -> str:
        return terminal.as_text(self.screen())

    def _repr_html_(self) -> str:
        answer = self._answer()
        return html.fragment([*opening(answer, self.findings, self.account), *(answer.figure or answer.table)])

    @property
    def commitments(self) -> Commitments | None:
        """How a study's predictions came out, and the sentences that it promised for this outcome."""
        account = self.account
        return assess(account.study, self.findings, finished=not account.pending) if account else None

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, exactly as `--json` prints them."""
        study = {**(plain(self.commitments) or {}), "study": plain(self.account)}
        return {"answer": self._answer().headline, **self.findings.to_dict(), **study}

    def screen(self) -> list[Block]:
        """The answer and its main figures: one screen of a terminal."""
        answer = self._answer()
        spent = f" {total(self.account.spend)}" if self.account and self.account.spend else ""
        footer = Paragraph(f"From {extent(self.findings)}.{spent}")
        promised = (
            [commitments(self.account.study, assessed)] if self.account and (assessed := self.commitments) else []
        )
        return [*opening(answer, self.findings, self.account), *answer.table, *promised, footer]

    def document(self) -> Document:
        """The whole report."""
        answer = self._answer()
        files = listing((PurePath(source).name for source in self.sources), 3)
        title = self.account.title if self.account else f"Audit of {files or 'a table of judgments'}"
        blocks = [
            *opening(answer, self.findings, self.account),
            *answer.figure,
            *sections(self.findings, self.account, self.commitments),
        ]
        return Document(title, f"Do the judges favour their own writing? From {extent(self.findings)}.", blocks)

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """One file that needs no network."""
        write_atomically(Path(path), html.page(self.document()).encode())

    def write_markdown(self, path: str | os.PathLike[str]) -> None:
        """One file, without the figures."""
        write_atomically(Path(path), markdown.markdown(self.document()).encode())

    def export(self, folder: str | os.PathLike[str]) -> None:
        """`report.md`, with every figure as SVG in `figures/` and every table as CSV and Markdown in `tables/`."""
        export(self.document(), Path(folder))

    def _answer(self) -> Answer:
        return answer(self.findings, self.account, self.sources + self.arguments if self.sources else ())
