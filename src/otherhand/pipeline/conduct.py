"""Sample, make texts, judge: the one pipeline, whatever the design and whether or not calls may be made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from otherhand.analysis.settings import Settings
from otherhand.analysis.swap import should_stop
from otherhand.design.blinding import Flag, self_mentions
from otherhand.errors import InputError
from otherhand.lineage import Lineage
from otherhand.pipeline.account import Account
from otherhand.pipeline.earlier import already_judged, counted_in, read_earlier
from otherhand.pipeline.sources import sample
from otherhand.pipeline.tables import judgments_of, readings_table
from otherhand.records.calls import Asker, Call, Ending, Reply
from otherhand.records.readings import Reading
from otherhand.records.rewrites import Rewriting
from otherhand.records.texts import Exclusion, Text
from otherhand.stages.edit import Substitution, edit
from otherhand.stages.judge import Known, judge
from otherhand.stages.likelihood import likelihoods
from otherhand.stages.recognise import recognise
from otherhand.stages.rewrite import rewrite
from otherhand.stages.write import write
from otherhand.study.folder import Folder
from otherhand.study.parsing import STUDY_FILE

OnFlags = Callable[[Sequence[Flag]], None]


def conduct(folder: Folder, asker: Asker, *, pilot: int | None = None, on_flags: OnFlags = lambda _: None) -> Account:
    """With `pilot`, only that many of the sampled items. `on_flags` hears of texts before a judge reads them."""
    study = folder.study
    settings = replace(Settings.of(study), looks=None) if pilot else Settings.of(study)
    sampled = sample(folder)
    items = list(dict.fromkeys(text.item for text in sampled))[:pilot]
    sampled = _of_items(sampled, items)

    earlier = read_earlier(folder, study.judge.earlier, sampled) if study.judge.earlier else None
    names = {text.writer for text in sampled}.union(earlier.judges if earlier else ())
    lineage = folder.lineage_with(sorted(names), earlier.lineage.families if earlier else {})
    if strangers := set(settings.result_by).difference(study.judge.judges, earlier.judges if earlier else ()):
        problem = f"analysis.result_by names {min(strangers)}, which judges nothing here"
        raise InputError(STUDY_FILE, problem, "Name a judge of the study, or of its earlier judgments.")
    work = _Work(folder, _Counting(asker), lineage, on_flags)
    if earlier and study.texts and not study.rewrite:
        work.known = already_judged(earlier, sampled, str(study.judge.earlier))
        work.tables.append(counted_in(earlier, study.judge.readers, sampled))

    begun = 0
    for look, size in enumerate(settings.looks.sizes(len(items)) if settings.looks else [len(items)], 1):
        table = work.judge(_of_items(sampled, items[begun:size]))
        work.tables.append(table.with_columns(look=look) if settings.looks else table)
        begun, judgments = size, judgments_of(work.tables, work.lineage, study.judge.steps)
        if work.asker.unsent or (settings.looks and should_stop(judgments, settings)):
            break

    side_tables = {"earlier": earlier} if earlier and study.rewrite else {}
    originals = tuple(_of_items(sampled, items[:begun])) if study.rewrite else ()
    unedited = [text for text in work.texts if text.arm is None]
    for name, readings in (
        ("control", likelihoods(unedited, originals, folder, work.asker) if study.judge.likelihood_control else []),
        ("recognition", recognise(unedited, folder, work.lineage, work.asker)),
    ):
        if readings:
            side_tables[name] = judgments_of([readings_table(readings, pairs=bool(readings[0].second))], work.lineage)

    return Account(
        title=study.title,
        sampled=len(items),
        begun=begun,
        included=len({text.item for text in work.texts}),
        pending=work.asker.unsent,
        exclusions=tuple(work.exclusions),
        flags=tuple(work.flags),
        settings=settings,
        rewriting=Rewriting.combined(work.rewritings) if work.rewritings else None,
        study=study,
        originals=originals,
        texts=tuple(work.texts),
        readings=tuple(work.readings),
        judgments=judgments,
        side_tables=side_tables,
        substitutions=tuple(work.substitutions),
    )


def _of_items(texts: Sequence[Text], items: Sequence[str]) -> list[Text]:
    wanted = set(items)
    return [text for text in texts if text.item in wanted]


@dataclass
class _Counting:
    asker: Asker
    unsent: int = 0

    def ask(self, stage: str, calls: Sequence[Call]) -> list[Reply]:
        replies = self.asker.ask(stage, calls)
        self.unsent += sum(reply.ending == Ending.UNSENT for reply in replies)
        return replies


@dataclass
class _Work:
    """What has been made so far. A study with planned looks adds to it a batch of items at a time."""

    folder: Folder
    asker: _Counting
    lineage: Lineage
    on_flags: OnFlags
    known: Known = frozenset()
    texts: list[Text] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)
    rewritings: list[Rewriting] = field(default_factory=list)
    substitutions: list[Substitution] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    tables: list[pl.DataFrame] = field(default_factory=list)

    def judge(self, sources: Sequence[Text]) -> pl.DataFrame:
        texts = self._make(sources)
        if flags := self_mentions(texts, self.lineage):
            self.on_flags(flags)
        editing = edit(texts, self.folder, self.asker) if not self.asker.unsent else None
        texts += editing.texts if editing else ()
        readings = judge(texts, sources, self.folder, self.lineage, self.asker, self.known)
        self.texts += texts
        self.flags += flags
        self.substitutions += editing.substitutions if editing else ()
        self.readings += readings
        return readings_table(readings, pairs=self.folder.study.judge.ask == "compare")

    def _make(self, sources: Sequence[Text]) -> list[Text]:
        study = self.folder.study
        if study.rewrite:
            self.rewritings.append(rewriting := rewrite(sources, self.folder, self.asker))
            self.exclusions += rewriting.exclusions
            return list(rewriting.texts)
        if study.write:
            writing = write(sources, study.write, study.seed, self.asker)
            self.exclusions += writing.exclusions
            return list(writing.texts)
        return list(sources)
