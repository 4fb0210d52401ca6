"""Checking a study folder or a bundle, from its stored bytes and with no call."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import polars as pl

from otherhand.analysis.findings import Findings, analyse
from otherhand.analysis.swap.design import Primary
from otherhand.archive import chain, inputs, seals
from otherhand.archive.agreement import OWN_FAMILY, exactly_paired, paired, reanalysis
from otherhand.archive.bundle import SUMS_FILE, sums
from otherhand.archive.chain import REGISTRATION, Link
from otherhand.archive.changes import changed_files
from otherhand.archive.consistency import contradictions
from otherhand.archive.findings_file import RESULTS_FILE, Analysis, StoredResults, analysis_of, read_tables
from otherhand.archive.seals import LINE_ENDS_CHANGED, Damaged
from otherhand.archive.status import entries
from otherhand.records.errors import InputError
from otherhand.records.lineage import NO_FAMILY, resolve
from otherhand.records.results import Result, Shown, unexported
from otherhand.study.folder import JUDGMENTS_FILE, load
from otherhand.study.predictions import Prediction, assess
from otherhand.study.provenance import Reanalysis, RegisteredDocument
from otherhand.study.registered_analysis import settings_of
from otherhand.study.schema.study_file import STUDY_FILE, Study

_MOST_FIGURES = 5


@dataclass(frozen=True)
class Problem(Result):
    file: str
    problem: str


@dataclass(frozen=True)
class Verification(Shown, by="publishing:verification"):
    passed: bool
    """The files are intact, and the figures were either reproduced or made by another version of the method."""
    intact: bool
    """Every file is as it was written."""
    reproduced: bool | None
    """This version gives every stored figure from the rows. None if there are no figures to work out."""
    other_version: Reanalysis | None
    """Set if another version of the method made the stored figures: both sets, and the release that made them."""
    kind: Literal["study", "bundle"]
    problems: tuple[Problem, ...]
    warnings: tuple[str, ...]
    """What a reader must not miss, although the check passed."""
    notes: tuple[str, ...]
    documents: tuple[RegisteredDocument, ...]
    files: int
    """How many were checked against a hash."""
    figures: int
    """How many were worked out again and agree. Across versions, these are the counts and exact tests."""
    sha256: str | None
    """Of a bundle's SHA256SUMS, which covers all the rest."""
    primary: Primary | None
    predictions: tuple[Prediction, ...]
    """These two are as recomputed."""
    findings: Findings | None = unexported(default=None)
    study: Study | None = unexported(default=None)
    """As registered for these results."""


def verify(directory: Path) -> Verification:
    is_study = (directory / STUDY_FILE).exists() or (directory / inputs.ARCHIVE).is_dir()
    if not is_study and not any((directory / name).exists() for name in (SUMS_FILE, RESULTS_FILE, REGISTRATION)):
        raise InputError(directory, "this is neither a study folder nor a bundle", "Name the folder, unpacked.")
    check = _Check(directory)
    check.chain()
    if is_study:
        check.inputs()
    if not is_study or any((directory / name).exists() for name in (RESULTS_FILE, JUDGMENTS_FILE)):
        check.results(is_bundle=not is_study)
    else:
        check.notes.append(f"The study has {'no results yet' if check.links else 'not been registered or run'}.")
    return Verification(
        passed=not check.problems,
        intact=not check.problems or check.findings is not None,
        reproduced=not (check.problems or check.other_version) if check.findings else None,
        other_version=check.other_version,
        kind="study" if is_study else "bundle",
        problems=tuple(Problem(*problem) for problem in check.problems.items()),
        warnings=() if check.problems else tuple(check.warnings),
        notes=() if check.problems else tuple(check.notes),
        documents=check.documents,
        files=len(check.checked),
        figures=check.figures,
        findings=check.findings,
        study=check.study,
        sha256=seals.file_sha256(directory / SUMS_FILE) if not is_study and not check.problems else None,
        primary=check.findings.primary if check.findings else None,
        predictions=check.predictions,
    )


@dataclass
class _Check:
    directory: Path
    problems: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    checked: set[str] = field(default_factory=set)
    links: list[Link] = field(default_factory=list)
    documents: tuple[RegisteredDocument, ...] = ()
    figures: int = 0
    findings: Findings | None = None
    study: Study | None = None
    other_version: Reanalysis | None = None
    predictions: tuple[Prediction, ...] = ()

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except Damaged as damage:
            self.problems.setdefault(damage.place, damage.problem)

    def _hashes(self, digests: Mapping[str, str], since: str) -> None:
        for name, digest in digests.items():
            self.checked.add(name)
            path = self.directory / name
            if not path.is_file() or not path.resolve().is_relative_to(self.directory.resolve()):
                self.problems.setdefault(name, "it is missing")
            elif seals.file_sha256(path) != digest:
                is_converted = seals.sha256(seals.with_other_line_ends(path.read_bytes())) == digest
                self.problems.setdefault(name, LINE_ENDS_CHANGED if is_converted else f"it has changed since {since}")

    def chain(self) -> None:
        with self._noting_damage():
            self.links = chain.read(self.directory)
            self.checked.update(link.name for link in self.links)
            self.documents = entries(self.directory, self.links)

    def inputs(self) -> None:
        if not self.links:
            if not self.problems and (self.directory / inputs.ARCHIVE).is_dir():
                self.problems[REGISTRATION] = "it is missing"
            return
        for link in self.links:
            record = link.record
            self._hashes(record.reviews, f"{link.name} was written")
            with self._noting_damage():
                kept = (*record.inputs.values(), *record.prompts.values(), *record.reviews.values())
                files = inputs.files_of(self.directory, record)
                copies = {inputs.archived_name(digest): digest for digest in (*kept, *files.values())}
                self._hashes(copies, "it was put there")
                if link is self.links[-1]:
                    self._hashes(files, f"{link.name} was written")
        if not self.problems:
            # Only a folder of texts can gain an input without a change to the study file.
            for name in changed_files(load(self.directory), self.links[-1].record):
                self.problems[name] = f"it was added after {self.links[-1].name} was written"

    def results(self, *, is_bundle: bool) -> None:
        with self._noting_damage():
            stored = seals.from_json(StoredResults, self.directory, RESULTS_FILE)
            self.checked.add(RESULTS_FILE)
            # Uploads often drop hidden files, and this one only tells Git to leave line ends alone.
            files = dict(stored.files)
            if not (self.directory / chain.ATTRIBUTES).exists():
                files.pop(chain.ATTRIBUTES, None)
            self._hashes(files, "the results were written")
            if is_bundle:
                self._bundle(stored)
            if not self.problems:
                self._figures(stored, self._link_of(stored, is_bundle=is_bundle))

    def _bundle(self, stored: StoredResults) -> None:
        if not self.problems and seals.read(self.directory, SUMS_FILE) != sums(self.directory, stored.files):
            raise Damaged(SUMS_FILE, f"it is not the list of hashes that {RESULTS_FILE} holds")
        listed = {name.partition("/")[0] for name in (*stored.files, RESULTS_FILE, SUMS_FILE)}
        if others := sorted(p.name for p in self.directory.iterdir() if p.name not in listed and p.name[0] != "."):
            self.warnings.append(
                f"These files are not part of the bundle, and no hash covers them: {', '.join(others)}."
            )

    def _link_of(self, stored: StoredResults, *, is_bundle: bool) -> Link:
        if stored.registration is None:
            problem = "it was written while the study differed from its registration; `otherhand report` writes it anew"
            raise Damaged(RESULTS_FILE, problem)
        link = next((link for link in self.links if link.sha256 == stored.registration), None)
        if link is None:
            lost = f"{chain.name_of(len(self.links) - 1)} or {chain.name_of(len(self.links))}"
            raise Damaged(lost if self.links else REGISTRATION, "the one that the results followed is not here")
        if link is not self.links[-1]:
            if is_bundle:
                raise Damaged(self.links[-1].name, "it was added after the bundle was made")
            self.notes.append(
                f"The results follow {link.name}. The study has not finished a run since its last amendment."
            )
        if not stored.finished:
            self.warnings.append("The run is unfinished, so these results are partial.")
        return link

    def _figures(self, stored: StoredResults, link: Link) -> None:
        """From the rows alone. The tests are the registered study's, not any that the results name."""
        self.study = study = _registered_study(link, stored)
        try:
            rows, side_tables = read_tables(
                stored, {name: (self.directory / name).read_bytes() for name in stored.tables}
            )
            self.findings = analyse(rows, settings_of(study), side_tables)
        except InputError as error:
            raise Damaged(Path(error.place).name, error.problem) from None
        except pl.exceptions.PolarsError:
            raise Damaged(JUDGMENTS_FILE, "it lacks what the registered analysis needs") from None
        self.predictions = assess(study, self.findings, finished=stored.finished).predictions
        now = analysis_of(study, self.findings, finished=stored.finished)
        self.figures = _agreeing(study, stored, now)
        self.other_version = reanalysis(stored, now)
        self.warnings += _surprises(self.other_version, self.findings) if self.other_version else ()
        if stored.reanalysis:
            agreeing = _agreeing(study, stored.reanalysis, now)
            if self.other_version and not reanalysis(stored.reanalysis, now):
                self.notes.append(
                    f"The report shows the re-analysis, and all {agreeing:,} of its figures were reproduced."
                )
            if self.other_version and stored.build is None:
                self.notes.append(
                    f"A later release wrote these files. They keep only the main figures of otherhand {stored.tool}, "
                    "which cannot open them; to check with it, ask the author for the results as it wrote them."
                )


def _surprises(versions: Reanalysis, findings: Findings) -> Iterator[str]:
    if far := [pair.name for pair in versions.figures if pair.is_far_apart]:
        yield (
            f"Do not rely on the stored figure for: {'; '.join(far)}. It is outside the interval that the rows give "
            "now, so either it was edited or the method matters greatly. Check it with otherhand "
            f"{versions.release}."
        )
    if changed := [pair for pair in versions.figures if pair.registered.verdict != pair.now.verdict]:
        are_secondary = (findings.primary or findings.bumps) and all(p.name.startswith(OWN_FAMILY) for p in changed)
        which = "secondary verdicts only" if are_secondary else "these verdicts"
        told = (
            f"{p.name.rstrip('.')}, from {p.registered.verdict_in_words} to {p.now.verdict_in_words}" for p in changed
        )
        yield f"This version's methods change {which}: {'; '.join(told)}."


def _agreeing(study: Study, stored: Analysis, now: Analysis) -> int:
    """How many figures agree. Those that must, and do not, are damage."""
    every, exact = list(paired(stored.figures, now.figures)), list(exactly_paired(stored.figures, now.figures))
    required = exact + every if stored.is_by_this_build else exact
    if wrong := [figure for figure in required if not figure.agrees]:
        told = "; ".join(map(str, wrong[:_MOST_FIGURES]))
        raise Damaged(JUDGMENTS_FILE, f"its rows do not give the figures in {RESULTS_FILE}: {told}")
    if told := "; ".join([*dict.fromkeys(contradictions(study, stored.figures, now.figures))][:_MOST_FIGURES]):
        raise Damaged(RESULTS_FILE, told)
    return len(every if all(figure.agrees for figure in every) else exact)


def _registered_study(link: Link, stored: StoredResults) -> Study:
    """The results may say how to read a table, but may not contradict the registration."""
    study, table = link.study, stored.tables.get(JUDGMENTS_FILE)
    if not table or not stored.tables.keys() <= stored.files.keys() or not {"rows", "effects"} <= stored.figures.keys():
        raise Damaged(RESULTS_FILE, "it leaves out the study's rows or its figures")
    ids = {key: model.id for key, model in study.models.items()}
    declared = {key: model.family or NO_FAMILY for key, model in study.models.items()}
    families = resolve(ids, declared, study.procedure).families
    if table.scale != study.judge.steps or any(table.lineage.families.get(key) != families[key] for key in ids):
        raise Damaged(RESULTS_FILE, f"its scale or its models' families are not those of {link.name}")
    return study
