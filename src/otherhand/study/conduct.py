"""Sample, make texts, judge: the one pipeline, whatever the design and whether or not calls may be made."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from otherhand.analysis.stopping import should_stop
from otherhand.records.calls import Asker, Call, Ending, Reply
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments
from otherhand.records.texts import Exclusion, Reading, Rewriting, Text
from otherhand.study.account import Account, described, judgments_of, readings_table
from otherhand.study.blinding import Flag, self_mentions
from otherhand.study.earlier import already_judged, counted_in, read_earlier
from otherhand.study.folder import Folder
from otherhand.study.registered_analysis import settings_of
from otherhand.study.sampling import rotation
from otherhand.study.schema.study_file import STUDY_FILE
from otherhand.study.sources import sample
from otherhand.study.stages.edit import Substitution, edit
from otherhand.study.stages.judge import Judging, likelihoods
from otherhand.study.stages.questions import Revise
from otherhand.study.stages.recognise import recognise
from otherhand.study.stages.rewrite import rewrite
from otherhand.study.stages.write import write

OnFlags = Callable[[Sequence[Flag]], None]


def conduct(
    folder: Folder,
    asker: Asker,
    *,
    pilot: int | None = None,
    on_flags: OnFlags = lambda _: None,
    revise: Revise = lambda reading: reading,
) -> Account:
    """With `pilot`, only that many of the sampled items. `on_flags` hears of texts before a judge reads them."""
    study, counting = folder.study, _Counting(asker)
    settings = replace(settings_of(study), looks=None) if pilot else settings_of(study)
    sampled = sample(folder)
    items = list(dict.fromkeys(text.item for text in sampled))[:pilot]
    sampled = _of_items(sampled, items)

    earlier = read_earlier(folder, sampled)
    names = {text.writer for text in sampled}.union(earlier.judges if earlier else ())
    lineage = folder.lineage_with(sorted(names), earlier.lineage.families if earlier else {})
    lineage = replace(lineage, people=earlier.lineage.people) if earlier else lineage
    if unknown := set(settings.result_by).difference(study.judge.judges, earlier.judges if earlier else ()):
        problem = f"analysis.result_by names {min(unknown)}, which judges nothing here"
        raise InputError(STUDY_FILE, problem, "Name a judge of the study, or of its earlier judgments.")
    work = _Work(Judging(folder, lineage, counting, revise=revise), counting, on_flags)
    if study.judge.rotate:
        groups = {text.item: text.group for text in sampled}
        work.judging.turns = rotation(groups, study.judge.judges, lineage.families, study.judge.overlap, study.seed)
    if earlier and study.texts and not study.rewrite:
        work.judging.known = already_judged(earlier, sampled, str(study.judge.earlier))
        work.tables.append(counted_in(earlier, study.judge.readers, sampled))

    begun = 0
    for look, size in enumerate(settings.looks.sizes(len(items)) if settings.looks else [len(items)], 1):
        sources = _of_items(sampled, items[begun:size])
        texts, begun = work.make(sources), size
        if not settings.looks:
            work.judge([*texts, *work.arms(texts)], sources)
            break
        work.looks |= dict.fromkeys((text.item for text in sources), look)
        work.judge(texts, sources)
        if counting.unsent or should_stop(work.judgments(), settings):
            break
    written = [text for text in work.texts if text.arm is None]
    # Arms play no part in the decision to stop, and a writer's typical phrases need all of its texts.
    if settings.looks and (arms := work.arms(written)):
        work.judge(arms)

    side_tables = {"earlier": earlier} if earlier and study.rewrite else {}
    local = [key for key in study.writers if study.models[key].is_local and study.judge.likelihood_control]
    for name, readings in (
        ("control", work.likelihoods("control", [(key, text) for key in local for text in written])),
        ("recognition", recognise(written, folder, lineage, counting, revise)),
    ):
        if readings:
            side_tables[name] = judgments_of([readings_table(readings, pairs=bool(readings[0].second))], lineage)
    judgments = work.judgments(work.familiarity())

    return Account(
        title=study.title,
        sampled=len(items),
        begun=begun,
        included=len({text.item for text in work.texts}),
        pending=counting.unsent,
        exclusions=tuple(work.exclusions),
        flags=tuple(work.flags),
        settings=settings,
        rewriting=Rewriting.combined(work.rewritings) if work.rewritings else None,
        study=study,
        originals=tuple(work.originals),
        texts=tuple(work.texts),
        readings=tuple(work.readings),
        judgments=judgments,
        side_tables=side_tables,
        substitutions=tuple(work.substitutions),
        refusals_unchecked=work.refusals_unchecked,
    )


def _of_items(texts: Sequence[Text], items: Iterable[str]) -> list[Text]:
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
    """What has been made so far. A study with interim analyses adds to it a batch of items at a time."""

    judging: Judging
    asker: _Counting
    on_flags: OnFlags
    looks: dict[str, int] = field(default_factory=dict)
    """The number of the interim analysis at which each item came in."""
    originals: list[Text] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)
    refusals_unchecked: int = 0
    rewritings: list[Rewriting] = field(default_factory=list)
    substitutions: list[Substitution] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    tables: list[pl.DataFrame] = field(default_factory=list)

    @property
    def folder(self) -> Folder:
        return self.judging.folder

    def make(self, sources: Sequence[Text]) -> Sequence[Text]:
        """The texts to judge: rewritten, written, or as given."""
        study, texts = self.folder.study, sources
        if study.rewrite:
            self.rewritings.append(rewriting := rewrite(sources, self.folder, self.asker))
            self.originals += sources
            self.exclusions += rewriting.exclusions
            texts = rewriting.texts
        elif study.write:
            writing = write(sources, study.write, self.folder, self.asker)
            self.exclusions += writing.exclusions
            self.refusals_unchecked += writing.unchecked
            texts = writing.texts
        if flags := self_mentions(texts, self.judging.lineage):
            self.on_flags(flags)
            self.flags += flags
        return texts

    def arms(self, texts: Sequence[Text]) -> Sequence[Text]:
        """Empty while some texts are still to come."""
        if self.asker.unsent:
            return ()
        editing = edit(texts, self.folder, self.asker)
        self.substitutions += editing.substitutions
        return editing.texts

    def judge(self, texts: Sequence[Text], sources: Sequence[Text] = ()) -> None:
        readings = self.judging.judge(texts, sources)
        self.texts += texts
        self.readings += readings
        table = readings_table(readings, pairs=self.folder.study.judge.ask == "compare")
        if self.looks:
            table = table.with_columns(look=pl.col("item").replace_strict(self.looks, return_dtype=pl.Int32))
        self.tables.append(table)

    def likelihoods(self, stage: str, asked: Sequence[tuple[str, Text]]) -> list[Reading]:
        return likelihoods(stage, asked, self.originals, self.folder, self.asker)

    def familiarity(self) -> list[Reading]:
        """How likely each local judge finds each text, as written, that it judged."""
        study = self.folder.study
        wanted = study.judge.familiarity and study.procedure > 1
        local = {key for key in study.judge.readers if wanted and study.models[key].is_local}
        written = {text for text in self.texts if text.arm is None} if local else set()
        judged = ((r.judge, text) for r in self.readings if r.judge in local for text in (r.text, r.second or r.text))
        return self.likelihoods("familiarity", [pair for pair in dict.fromkeys(judged) if pair[1] in written])

    def judgments(self, familiarity: Sequence[Reading] = ()) -> Judgments:
        study, tables = self.folder.study, self.tables
        if study.procedure > 1:
            flagged = {flag.item for flag in self.flags}
            tables = [described(tables, [*self.originals, *self.texts], flagged, familiarity)]
        return judgments_of(tables, self.judging.lineage, study.judge.steps)
