"""Sample, make texts, judge: the one pipeline, whatever the design and whether or not calls may be made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from otherhand.analysis.swap.preference import should_stop
from otherhand.readers.evidence import judged_texts
from otherhand.readers.judgments import read_judgments
from otherhand.readers.options import ReadOptions
from otherhand.records.calls import Asker, Call, Ending, Reply
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import ORIGINAL, Lineage
from otherhand.records.texts import Exclusion, Reading, Rewriting, Text
from otherhand.study.account import Account, judgments_of, readings_table
from otherhand.study.blinding import Flag, self_mentions
from otherhand.study.folder import Folder
from otherhand.study.registered_analysis import settings_of
from otherhand.study.schema.study_file import STUDY_FILE
from otherhand.study.sources import sample
from otherhand.study.stages.edit import Substitution, edit
from otherhand.study.stages.judge import Known, judge, likelihoods
from otherhand.study.stages.recognise import recognise
from otherhand.study.stages.rewrite import rewrite
from otherhand.study.stages.write import write


def read_earlier(folder: Folder, name: str, sampled: Sequence[Text]) -> Judgments:
    """Those of the sampled items, with the study's own groups."""
    study, lineage = folder.study, folder.lineage
    families = {key: family for key in study.models if (family := lineage.families[key])}
    read = read_judgments(
        [folder.path / name], ReadOptions(scale=study.judge.steps, families=families, writer=ORIGINAL)
    )
    if (read.kind == "votes") != (study.judge.ask == "compare"):
        raise InputError(name, f"it holds {read.kind}, and the study asks to {study.judge.ask}", "Change judge.ask.")
    groups = {text.item: text.group for text in sampled}

    def of_sample(table: pl.DataFrame) -> pl.DataFrame:
        if table.is_empty():
            return table
        item = pl.col("item").cast(pl.String)
        table = table.filter(item.is_in(list(groups))).drop("group", strict=False)
        return table.with_columns(group=item.replace_strict(groups)) if any(groups.values()) else table

    if (rows := of_sample(read.rows)).is_empty():
        raise InputError(name, "none of its items is among the sampled texts", "Use the same item ids in both files.")
    return Judgments(rows, read.lineage, read.scale, of_sample(read.failures))


def already_judged(earlier: Judgments, texts: Sequence[Text], name: str) -> Known:
    """Refuses a judgment of a text that the study lacks: it would pass for a second text that nobody else read."""
    keys = {text.key for text in texts}
    known = set()
    for row in earlier.rows.iter_rows(named=True):
        judged = list(judged_texts(row))
        if stranger := next((text for text in judged if text.key not in keys), None):
            problem = f"it judges a text of item {stranger.item} by {stranger.writer} that the study does not have"
            raise InputError(name, problem, "Give both files the same writer, task and condition columns.")
        known.add((row["judge"], *(text.key for text in judged)))
    return frozenset(known)


def counted_in(earlier: Judgments, judges: Sequence[str], texts: Sequence[Text]) -> pl.DataFrame:
    """As rows of the study's table. A failure by one of the study's own `judges` is asked again, so it is left out."""
    failures = earlier.failures
    if not failures.is_empty():
        failures = failures.filter(~pl.col("judge").cast(pl.String).is_in(judges))
    table = pl.concat([earlier.rows, failures], how="diagonal").cast({pl.Categorical: pl.String})
    # Lengths are measured again, since the earlier table may have counted tokens or words.
    lengths = {text.key: len(text.body) for text in texts}
    measured = [[lengths.get(text.key) for text in judged_texts(row)] for row in table.iter_rows(named=True)]
    names = ["length_a", "length_b"] if earlier.kind == "votes" else ["length"]
    return table.with_columns(pl.DataFrame(measured, dict.fromkeys(names, pl.Float64), orient="row"))


OnFlags = Callable[[Sequence[Flag]], None]


def conduct(folder: Folder, asker: Asker, *, pilot: int | None = None, on_flags: OnFlags = lambda _: None) -> Account:
    """With `pilot`, only that many of the sampled items. `on_flags` hears of texts before a judge reads them."""
    study = folder.study
    settings = replace(settings_of(study), looks=None) if pilot else settings_of(study)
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
