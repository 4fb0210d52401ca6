"""What `audit`, `run` and `report` return."""

import os
from collections.abc import Mapping
from dataclasses import FrozenInstanceError, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

import polars as pl

from otherhand.analysis.findings import Findings
from otherhand.analysis.gates import Gate
from otherhand.records.csv_tables import judgment_table
from otherhand.records.errors import InputError
from otherhand.records.files import refuse_study_file, write_atomically
from otherhand.records.results import Shown, plain
from otherhand.reporting import (
    breakdown,
    diagnostics,
    effects,
    follow_ups,
    frames,
    framing,
    humans,
    methods,
    panel,
    ranking,
    swap,
)
from otherhand.reporting.document import Answer, Block, Document, Notice, Paragraph, Section, spans
from otherhand.reporting.first_screen import answer, first_screen, gate_sentence, ranked
from otherhand.reporting.methods import extent, roles
from otherhand.reporting.numbers import listing
from otherhand.reporting.render import html, markdown
from otherhand.reporting.render.export import export
from otherhand.reporting.units import Unit

if TYPE_CHECKING:
    import pandas

    from otherhand.reporting.study import StudyParts
    from otherhand.study.account import Account


def sections(findings: Findings, account: "Account | None") -> list[Section]:
    unit, alpha = Unit.of(findings.judgments), findings.settings.alpha
    costs = _costs_by_judge(account) if account else {}
    parts = [
        findings.hand_swap and swap.swap(findings.hand_swap, unit.for_swap(), alpha),
        findings.control and swap.control(findings.control, alpha),
        findings.earlier and panel.earlier(findings.earlier),
        findings.panel and panel.panel(findings.panel),
        findings.framing and framing.shifts(findings, findings.framing, unit),
        findings.effects
        and effects.effects(findings.fit, findings.settings, findings.judgments.lineage, unit, findings.outcome),
        *breakdown.sections(findings, unit),
        follow_ups.arms(findings, account, unit),
        follow_ups.recognition(findings.recognition, unit),
        findings.humans and humans.humans(findings.humans, unit),
        ranked(findings) and ranking.ranking(findings.rankings, unit, alpha, costs, findings.settings.outcome),
        diagnostics.diagnostics(findings, unit),
        diagnostics.losses(findings, account, unit),
        methods.methods(findings, account),
    ]
    return [part for part in parts if part]


def _costs_by_judge(account: "Account") -> dict[str, float]:
    billed = {row.model: row.cost for row in account.spend if row.stage == "judge" and row.cost is not None}
    keys = {judge: account.study.judge_key(judge) for judge in account.study.judge.judges}
    return {judge: billed[key] for judge, key in keys.items() if key in billed}


_TABLES = frames.tables(Findings)


class Results(Findings, Shown):
    """What `audit`, `run` and `report` return: every figure as a typed attribute, and the report in each form."""

    findings: Findings
    """The figures alone."""
    account: "Account | None"
    """What a study did. None for an audit."""
    sources: tuple[str, ...]
    """The files that an audit read, as they were given."""
    arguments: tuple[str, ...]
    """The command-line options that they were read with, for a command that is to read them again."""
    directory: Path | None
    """A study's folder, as it was given."""
    gates: tuple[Gate, ...]
    """The checks that `fail_on_bias` and `fail_on_change` asked for."""

    def __init__(
        self,
        findings: Findings,
        account: "Account | None" = None,
        sources: tuple[str, ...] = (),
        arguments: tuple[str, ...] = (),
        gates: tuple[Gate, ...] = (),
        directory: Path | None = None,
    ) -> None:
        vars(self).update(vars(findings), findings=findings, account=account, sources=sources)
        vars(self).update(arguments=arguments, gates=gates, directory=directory)

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    @property
    def answer(self) -> str:
        """The report's first sentence."""
        return self._answer.headline

    @property
    def columns(self) -> Mapping[str, tuple[str, ...]]:
        """In an audit of tables, the columns that played each role."""
        return {} if self.account else self.judgments.roles

    @property
    def tables(self) -> tuple[str, ...]:
        """The names that `to_polars` takes."""
        return (*_TABLES, "judgments")

    def to_polars(self, table: str = "effects") -> pl.DataFrame:
        """One table, unrounded, with each interval as two columns such as `ci_low` and `ci_high`.

        A table inside another has a dotted name, as in `rankings.standings`; its last part is enough where no other
        table shares it. `judgments` gives the rows that were read: failed ones have an `error`, and a
        class is given by its name.
        """
        if table == "judgments":
            return judgment_table(self.judgments)
        meant = [table] if table in _TABLES else [name for name in _TABLES if name.endswith(f".{table}")]
        if len(meant) != 1:
            remedy = f"Choose from {', '.join(meant or self.tables)}."
            raise InputError("table", f"{table!r} does not name one table", remedy)
        return frames.frame(self.findings, _TABLES[meant[0]])

    def to_pandas(self, table: str = "effects") -> "pandas.DataFrame":
        """As `to_polars`. It needs pandas, which otherhand does not install."""
        import pandas

        return pandas.DataFrame(self.to_polars(table).to_dict(as_series=False))

    def _repr_html_(self) -> str:
        return html.fragment(self._first_screen(drawn=True))

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, exactly as `--json` prints them."""
        commitments = self._study.assessed().to_dict() if self._study else {}
        beside = {"columns": plain(self.columns), "gates": plain(self.gates), "study": plain(self.account)}
        return {"answer": self.answer, **self.findings.to_dict(), **commitments, **beside}

    def screen(self) -> list[Block]:
        """The answer and its main figures: one screen of a terminal."""
        study, folder = self._study, os.fspath(self.directory or ".")
        footer = Paragraph(f"From {extent(self.findings)}. {study.cost() if study else roles(self.columns)}".strip())
        if not study:
            return [*self._first_screen(drawn=False), footer]
        return [
            *self._first_screen(drawn=False, folder=folder),
            study.commitments(),
            footer,
            *study.how_to_gate(folder),
        ]

    def document(self) -> Document:
        """The whole report."""
        files = listing((PurePath(source).name for source in self.sources), 3)
        title = self.account.title if self.account else f"Audit of {files or 'a table of judgments'}"
        body = sections(self.findings, self.account)
        if study := self._study:
            body = [study.commitments(), *body, *study.appendices()]
        question = self.account.study.question or "" if self.account else "Do the judges favour their own writing?"
        subtitle = f"{question} From {extent(self.findings)}. {roles(self.columns)}".strip()
        checks = [(Paragraph if gate.outcome == "passed" else Notice)(gate_sentence(gate)) for gate in self.gates]
        return Document(title, subtitle, [*self._first_screen(drawn=True), *checks, *body])

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """One file that needs no network."""
        refuse_study_file(path)
        write_atomically(Path(path), html.page(self.document()).encode())

    def write_markdown(self, path: str | os.PathLike[str]) -> None:
        """One file, without the figures."""
        refuse_study_file(path)
        write_atomically(Path(path), markdown.markdown(self.document()).encode())

    def export(self, folder: str | os.PathLike[str]) -> None:
        """`report.md`, with each figure as SVG in `figures/` and each table as CSV, Markdown and LaTeX in `tables/`.

        The methods paragraph is in `methods.txt` and `methods.tex`.
        """
        export(self.document(), Path(folder))

    def _first_screen(self, *, drawn: bool, folder: str | None = None) -> list[Block]:
        """A report may be published, so only the terminal names a study's `folder`."""
        found, study = self._answer, self._study
        if study and found.commands:
            found = replace(found, commands=[command.for_study(folder or ".") for command in found.commands])
            if not folder:
                *opening, last = spans(found.advice)
                found = replace(found, advice=(*opening, f"{last.removesuffix(':')}. In the study's folder, run:"))
        return first_screen(found, self.findings, study.warnings() if study else (), drawn=drawn)

    @cached_property
    def _answer(self) -> Answer:
        return answer(self.findings, self.account, self.sources + self.arguments if self.sources else ())

    @cached_property
    def _study(self) -> "StudyParts | None":
        if not self.account:
            return None
        from otherhand.reporting.study import StudyParts

        return StudyParts(self.findings, self.account)
