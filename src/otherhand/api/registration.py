"""`register` and `amend`, and what `run` does about registration."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from otherhand.archive import chain, inputs
from otherhand.archive.chain import Link, Record
from otherhand.archive.changes import changed_files
from otherhand.archive.design_checks import check_commitments
from otherhand.archive.freezing import describe, fit_to_publish, freeze, refuse_changes
from otherhand.archive.frozen import in_force
from otherhand.archive.replay import replay
from otherhand.archive.reviews import review as ask_for_review
from otherhand.archive.status import entries, record_post
from otherhand.planning.plan import refuse_untestable, registered_power
from otherhand.records.errors import InputError
from otherhand.records.files import locked
from otherhand.records.results import Shown
from otherhand.reporting.document import Block
from otherhand.reporting.preregistration import RegisteredDesign, amendment, preregistration
from otherhand.reporting.registration import receipt
from otherhand.reporting.render.markdown import markdown
from otherhand.runner.options import Options
from otherhand.runner.runner import Runner
from otherhand.study.folder import PILOT_FOLDER, Folder, load
from otherhand.study.provenance import RegisteredDocument
from otherhand.study.sources import exposed_order, sample


@dataclass(frozen=True)
class Registered(Shown):
    directory: Path
    file: str | None
    """The newest document. None for a draft, which freezes nothing."""
    sha256: str | None
    """The hash to post."""
    new: bool
    documents: tuple[RegisteredDocument, ...]
    review: str | None = None
    draft: str | None = None

    def screen(self) -> list[Block]:
        return list(receipt(self.directory, self.documents, self.review or self.draft))


def register(
    directory: str | os.PathLike[str],
    *,
    review: str | None = None,
    draft: bool = False,
    posted: str | None = None,
    trust: Sequence[str] = (),
    on_warning: Callable[[str], None] = warnings.warn,
) -> Registered:
    """Freeze a study's design. For one that is registered and unchanged, give its hash again.

    `review` is the key of a model that reads the design first. With `draft`, nothing is frozen, so that you can act on
    what it says. `posted` records where you put the newest hash.
    """
    folder = in_force(load(directory))
    with locked(folder.path):
        links = chain.read(folder.path)
        if links and (review or draft):
            problem = "the study is registered, so it is too late for a review or a draft"
            raise InputError(folder.path, problem, f"Its design is in {chain.REGISTRATION}.")
        if posted is not None and not links:
            raise InputError("--posted", "there is no hash to have posted yet", "Register first, then post the hash.")
        if not links:
            check_commitments(folder, sample(folder))
            refuse_untestable(folder)
            if warning := exposed_order(folder):
                on_warning(warning)
        text = _draft(folder) if review or draft else None
        remarks = _review(folder, text, review, trust) if review and text else None
        if draft:
            return Registered(folder.path, None, None, False, (), remarks, None if review else text)
        enforce(folder)
        if posted is not None:
            record_post(folder.path, links[-1], fit_to_publish("--posted", posted, folder, sample(folder)))
        return registered(folder.path, new=not links, review=remarks)


def enforce(folder: Folder) -> Folder:
    """Register a study that has not been, and stop one that has changed since. Returns the folder as it is to run."""
    folder = in_force(folder)
    refuse_changes(folder, links := chain.read(folder.path))
    if not links:
        add_link(folder, links)
    return folder


def add_link(folder: Folder, links: list[Link], reason: str | None = None) -> None:
    """Write the registration, or the next amendment."""
    last = links[-1] if links else None
    receipts = inputs.receipts(folder, last.record if last else None)
    design = _design(folder, describe(folder, receipts, folder.path / PILOT_FOLDER, last, reason))
    document = amendment(design, links) if links else preregistration(design)
    freeze(folder, receipts, chain.linked(len(links), markdown(document), design.record))


def registered(directory: Path, *, new: bool, review: str | None = None) -> Registered:
    documents = entries(directory, chain.read(directory))
    return Registered(directory, documents[-1].file, documents[-1].sha256, new, documents, review)


def _design(folder: Folder, record: Record) -> RegisteredDesign:
    texts = sample(folder)
    check_commitments(folder, texts)
    replay(folder)  # makes no call, but finds a broken template or table while it can still be put right freely
    return RegisteredDesign(folder, record, texts, registered_power(texts, folder.study))


def _draft(folder: Folder) -> str:
    record = describe(folder, inputs.receipts(folder, None), folder.path / PILOT_FOLDER)
    return markdown(preregistration(_design(folder, record), draft=True))


def _review(folder: Folder, draft: str, model: str, trust: Sequence[str]) -> str:
    if model not in folder.models:
        remedy = f"Name one of {', '.join(folder.models)}, or add the reviewer there."
        raise InputError("--review", f"{model!r} is not under [models]", remedy)
    with Runner(folder.path, {model: folder.models[model]}, Options(trust=tuple(trust))) as runner:
        try:
            return ask_for_review(folder, draft, model, runner)
        finally:
            runner.journal.log("review", model=model)


def amend(directory: str | os.PathLike[str], reason: str, *, note: bool = False) -> Registered:
    """Record how a registered study's files have changed, and why. The next `run` makes the calls that they affect.

    With `note`, record an event that changed no input, such as seeing the results half way.
    """
    folder = in_force(load(directory))
    with locked(folder.path):
        if not (links := chain.read(folder.path)):
            remedy = "Edit it freely: `register`, or the first `run`, freezes it."
            raise InputError(folder.path, "the study is not registered, so there is nothing to amend", remedy)
        if note:
            refuse_changes(folder, links)
        elif not changed_files(folder, links[-1].record):
            remedy = "Edit the study first. To record an event that changed no input, add --note."
            raise InputError(folder.path, f"no input has changed since {links[-1].name}", remedy)
        add_link(folder, links, fit_to_publish("--reason", reason, folder, sample(folder)))
        return registered(folder.path, new=True)
