"""What a study did, in sentences for a paper's methods. It leaves out no departure from the plan."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from otherhand.records.calls import Ending
from otherhand.reporting.numbers import count, listing, percent, tallied

if TYPE_CHECKING:
    from otherhand.study.account import Account
    from otherhand.study.provenance import RegistrationStatus
    from otherhand.study.schema.study_file import Study

MOST_NAMED = 12
_KEYS = {"analysis.outcome": "the primary outcome", "analysis.contrast": "the primary condition"}


def sentences(account: "Account") -> Iterator[str]:
    yield from _models(account)
    yield from _texts(account)
    if account.exclusions:
        kinds = Counter(kind for exclusion in account.exclusions for kind in exclusion.kinds)
        unit = "an item" if account.rewriting else "a prompt"
        yield (
            f"If one writer failed, {unit} was excluded for all writers. There were "
            f"{count(len(account.exclusions), 'such failure')} ({tallied(kinds, 5)}), and "
            f"{count(account.included, 'item')} remained."
        )
    yield from _judging(account.study)
    if flagged := len(account.flags):
        yield f"In {count(flagged, 'text')} the writer or its maker was named, so blinding may have failed there."
    if arms := [f"“{edit.name}”, in which {edit.change}" for edit in account.study.edits]:
        yield f"The texts were then judged again in {count(len(arms), 'arm')}: {'; '.join(arms)}."
    unusable = sum(n for row in account.spend for ending, n in row.endings.items() if ending != Ending.COMPLETE)
    if unusable and any(event.kind == "run" and event.detail.get("retry_failed") for event in account.events):
        yield (
            f"In all, {count(unusable, 'call')} gave no usable reply. Calls that had failed were made again in "
            "a later run, and the replies that then came are included."
        )
    if account.registration:
        yield from _registration(account.registration)
    if account.pending:
        yield "The run was not finished."


def _models(account: "Account") -> Iterator[str]:
    """Each is described once, and from then on has the name that the report's tables give it."""
    study, families = account.study, account.judgments.lineage.families

    def settings(source: object) -> list[str]:
        values = {name: getattr(source, name) for name in ("effort", "temperature")}
        return [f"{name} {value}" for name, value in values.items() if value is not None]

    def described(key: str) -> str:
        model, family = study.models[key], families.get(key)
        name = model.id.partition("/")[2]
        as_judge = settings(study.judge.settings[key]) if key in study.judge.settings else []
        details = [*[name] * (name != key), *[f"{family} family"] * bool(family), *settings(model)]
        details += (f"{setting} as a judge" for setting in as_judge)
        return f"{key} ({', '.join(details)})" if details else key

    editors = (key for edit in study.edits for key in (edit.substitute, edit.paraphrase))
    used = {*study.writers, *study.judge.readers, study.meaning_checker, *editors}
    named = [described(key) for key in study.models if key in used]
    yield f"We used {listing(named, len(named))}, with their providers' default sampling settings unless stated."


def _texts(account: "Account") -> Iterator[str]:
    study = account.study
    drawn = f", drawn at random with seed {study.seed}" if study.sample.items or study.sample.groups else ""
    writers = listing(study.writers, MOST_NAMED)
    if rewriting := account.rewriting:
        yield f"We took {count(account.begun, 'text')}{drawn}. Each was reworded by {writers}."
        yield "A program checked that each rewrite kept its numbers and other protected content, in new words."
        if checker := rewriting.meaning_checker:
            yield f"Each rewrite's meaning was compared with the original's by {checker}."
            if unchecked := sum(writer.meaning_unchecked for writer in rewriting.hands):
                yield f"It gave no readable answer for {count(unchecked, 'rewrite')}, which were kept unchecked."
        else:
            yield "Meaning was not checked."
    elif write := study.write:
        most = max(len(task.prompts) for task in write.tasks.values())
        tasks = f"the task{'s' * (len(write.tasks) > 1)} {_quoted(write.tasks)}"
        wordings = f", in up to {most} wordings," * (most > 1)
        framings = (
            f"{name} ({_quoted([text.strip()]) if text.strip() else 'none'})" for name, text in write.conditions.items()
        )
        yield (
            f"We took {count(account.begun, 'topic')}{drawn}. On each, {writers} answered {tasks}{wordings} under "
            f"{len(write.conditions)} conditions, which differed in the framing added to the request: "
            f"{listing(framings, MOST_NAMED)}."
        )
        if reworded := [name for name, task in write.tasks.items() if task.conditions]:
            yield f"For {_quoted(reworded)}, the framings were worded to suit the task."
    else:
        yield f"We took the existing texts of {count(account.begun, 'item')}{drawn}."


def _judging(study: "Study") -> Iterator[str]:
    judge = study.judge
    how = f"several to a call (up to {judge.lot_chars:,} characters)" if judge.lot_chars else "one at a time"
    task = f"rated the texts {how}" if judge.ask == "rate" else "compared the texts in pairs, in both orders"
    task += f", on {listing(judge.dimensions, MOST_NAMED)}" if judge.dimensions else ""
    named = listing(judge.judges, MOST_NAMED)
    yield f"As {'judges' if judge.judges[1:] else 'judge'}, {named} {task}, without being told who wrote them."
    if write := study.write:
        told = "shown the framing" if write.show_framing else "told each text's condition" if write.meanings else ""
        yield f"Judges were {told or 'shown the request but not the framing'}."
    if (repeats := max(map(judge.repeats_of, judge.judges))) > 1:
        yield f"A judge read each text up to {repeats} times, and its scores were averaged."
    for applies, sentence in (
        (judge.fine, "Judges also placed each text from 1 to 9 within its class."),
        (judge.rotate, "The families of judges took the items in turn."),
        (judge.rotate and judge.overlap, f"Every judge read an overlap of at least {percent(judge.overlap)} of them."),
        (judge.recusal, "No judge scored its own family's texts."),
        (judge.earlier and not study.rewrite, "Judgments made before the study were included."),
    ):
        if applies:
            yield sentence
    if judge.tiebreaker:
        yield f"Where the judges disagreed, {judge.tiebreaker} read the text too."


def _registration(status: "RegistrationStatus") -> Iterator[str]:
    if not status.documents:
        yield "The study was not registered."
    else:
        first, *amendments = status.documents
        yield f"The design was registered {'after' if first.judgments_existed else 'before'} judging began."
        for when, is_late in (("Before", False), ("After", True)):
            if changes := [
                each for entry in amendments if entry.judgments_existed == is_late for each in entry.changes
            ]:
                yield f"{when} judging began, it was amended ({_changes(changes)})."
        if notes := [entry for entry in amendments if not entry.changes]:
            yield f"We recorded {count(len(notes), 'unplanned event')}."
    if status.unregistered:
        yield f"The study departs from it without an amendment ({_changes(status.unregistered)})."
    if status.reanalysis:
        yield f"This is a re-analysis: the registered methods were those of otherhand {status.reanalysis.release}."
    if status.pilot_items or any(entry.piloted for entry in status.documents):
        size = f", on {count(status.pilot_items, 'sampled item')}" * bool(status.pilot_items)
        when = "".join(f" {'before' if first.piloted else 'after'} the registration" for first in status.documents[:1])
        yield f"A pilot was run{when}{size}; its judgments are in no result."


def _changes(changes: Sequence[str]) -> str:
    """Every one, in the amendments' words."""
    told = "; ".join(change[:1].lower() + change[1:] for change in changes)
    for key, words in _KEYS.items():
        told = told.replace(key, words)
    return re.sub(r'(?<= )"([^"]*)"', r"“\1”", told)


def _quoted(names: Iterable[str]) -> str:
    return listing((f"“{name}”" for name in names), MOST_NAMED)
