"""What was done, as a paragraph for a paper, and what this study cannot show."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING

from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.records.lineage import ORIGINAL
from otherhand.reporting.diagnostics import unusable
from otherhand.reporting.document import Bullets, Cell, Paragraph, Quotation, Section, fold_if_long, tabulate
from otherhand.reporting.effects import leading
from otherhand.reporting.numbers import count, listing, percent, tallied
from otherhand.reporting.swap import TESTS
from otherhand.reporting.units import level

if TYPE_CHECKING:
    from otherhand.study.account import Account
    from otherhand.study.provenance import RegistrationStatus
    from otherhand.study.schema.study_file import Study

HIGH_CEILING = 0.5
_MOST_NAMED = 12

_YARDSTICKS = {
    "outsiders": "Quality was measured by the judges of other families.",
    "people": "Quality was measured by people's ratings, allowing for their noise.",
    "truth": "Texts were compared at equal truth labels, with the other families' judges measuring any further merit.",
    "truth_alone": "Texts were compared at equal truth labels.",
}
_TRAITS = {"length": "length", "markdown": "Markdown formatting"}


def methods(findings: Findings, account: "Account | None") -> Section:
    design = _study(account) if account else _audited(findings)
    sentences = [*design, _data(findings), *_tests(findings), f"We used otherhand {version('otherhand')}."]
    return Section(
        "Methods and limits",
        [
            Paragraph("This paragraph describes the design and the analysis. You can paste it into a paper."),
            Quotation(" ".join(sentences)),
            *fold_if_long(tabulate("Models and their families", _models(findings, account))),
            Section("What this does not show", [Bullets(list(_limits(findings, account)))]),
        ],
    )


def extent(findings: Findings) -> str:
    """`332 ratings on 45 items by 3 judges`"""
    judgments = findings.judgments
    items = judgments.rows["item"].n_unique()
    what = count(findings.rows.used, "vote" if judgments.kind == "votes" else "rating")
    return f"{what} on {count(items, 'item')} by {count(len(judgments.judges), 'judge')}"


def roles(columns: Mapping[str, Sequence[str]]) -> str:
    """`Columns used: item (question_id), judge and score.` Empty where no table was read."""
    used = [role if [*names] == [role] else f"{role} ({listing(names, 4)})" for role, names in columns.items() if names]
    return f"Columns used: {listing(used, len(used))}." if used else ""


def _audited(findings: Findings) -> Iterator[str]:
    judges, writers = findings.judgments.judges, [name for name in findings.judgments.writers if name != ORIGINAL]
    for role, names in (("judge", judges), ("writer", writers)):
        if len(names) > _MOST_NAMED:
            families = {findings.families.get(name) for name in names} - {None}
            yield f"The {len(names):,} {role}s came from {count(len(families), 'model family', 'model families')}."
        elif names:
            yield f"The {role}{'s were' if len(names) > 1 else ' was'} {listing(names, _MOST_NAMED)}."


def _data(findings: Findings) -> str:
    judgments = findings.judgments
    text = f"We analysed {extent(findings)}"
    if scale := judgments.scale:
        steps = ", ".join(scale.labels) if len(scale.labels) <= 7 else f"{scale.labels[0]} to {scale.labels[-1]}"
        text += f", on the scale {steps}"
    if judgments.lists:
        text += f", made from {'ranked lists' if judgments.lists.kind == 'ranks' else 'picks of the best text'}"
    if lost := unusable(findings):
        text += f". Another {sum(lost.values()):,} could not be used ({tallied(lost, 5)}), and none was imputed"
    return f"{text}."


def _study(account: "Account") -> Iterator[str]:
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
    yield "Temperature and reasoning effort were each provider's defaults, except where given above."
    if flagged := len(account.flags):
        yield f"In {count(flagged, 'text')} the writer or its maker was named, so blinding may have failed there."
    for edit in account.study.edits:
        yield f"The texts were judged again in the arm “{edit.name}”. {edit.describe()}"
    if account.registration and account.registration.documents:
        yield from _registration(account.registration)
    if account.pending:
        yield "The run was not finished."


def _texts(account: "Account") -> Iterator[str]:
    study = account.study
    drawn = f", drawn at random with seed {study.seed}" if study.sample.items or study.sample.groups else ""
    writers = _named(study, study.writers)
    if rewriting := account.rewriting:
        yield f"We took {count(account.begun, 'text')}{drawn}. Each was reworded by {writers}."
        yield "A program checked that each rewrite kept its numbers and other protected content, in new words."
        if checker := rewriting.meaning_checker:
            yield f"Each rewrite's meaning was compared with the original's by {_named(study, [checker])}."
            if unchecked := sum(writer.meaning_unchecked for writer in rewriting.hands):
                yield f"It gave no readable answer for {count(unchecked, 'rewrite')}, which were kept unchecked."
        else:
            yield "Meaning was not checked."
    elif write := study.write:
        most = max(len(task.prompts) for task in write.tasks.values())
        wordings = f", in up to {most} wordings each" * (most > 1)
        yield (
            f"We took {count(account.begun, 'topic')}{drawn}. On each, {writers} answered "
            f"{count(len(write.tasks), 'task')} ({listing(write.tasks, _MOST_NAMED)}{wordings}) under each of the "
            f"conditions {listing(write.conditions, _MOST_NAMED)}."
        )
    else:
        yield f"We took the existing texts of {count(account.begun, 'item')}{drawn}."


def _judging(study: "Study") -> Iterator[str]:
    judge = study.judge
    how = f"several to a call (up to {judge.lot_chars:,} characters)" if judge.lot_chars else "one at a time"
    task = f"rated the texts {how}" if judge.ask == "rate" else "compared the texts in pairs, in both orders"
    task += f", on {listing(judge.dimensions, _MOST_NAMED)}" if judge.dimensions else ""
    named = _named(study, judge.judges, judging=True)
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
        yield f"Where the judges disagreed, {_named(study, [judge.tiebreaker], judging=True)} read the text too."


def _named(study: "Study", keys: Iterable[str], *, judging: bool = False) -> str:
    """Models by their ids, each with the settings that were not left to its provider."""

    def described(key: str) -> str:
        model = study.models[key]
        sources = [study.judge.settings.get(key) if judging else None, model]
        values = {
            name: next((value for source in sources if (value := getattr(source, name, None)) is not None), None)
            for name in ("effort", "temperature")
        }
        settings = ", ".join(f"{name} {value}" for name, value in values.items() if value is not None)
        return f"{model.id} ({settings})" if settings else model.id

    return listing(map(described, keys), _MOST_NAMED)


def _registration(status: "RegistrationStatus") -> Iterator[str]:
    first, *amendments = status.documents
    when = "after" if first.judgments_existed else "before"
    late = sum(entry.judgments_existed for entry in amendments)
    amended = f", with {count(len(amendments), 'amendment')} ({late} after judging began)" if amendments else ""
    departed = " The study as analysed departs from it." if status.unregistered else ""
    yield f"The design was registered {when} judging began{amended}.{departed}"
    if piloted := [entry for entry in status.documents if entry.piloted]:
        before = "the registration" if piloted[0] is first else "an amendment"
        yield f"A pilot was run before {before}; its judgments are in no result."


def _tests(findings: Findings) -> Iterator[str]:
    settings = findings.settings
    if (swap := findings.hand_swap) and swap.primary.verdict != "not_estimable":
        contrast = (
            "the difference between the two writers' judges in how much they preferred one version to the other"
            if len(swap.hands) == 2
            else "the mean score that judges gave their own versions after removing the item's judge and text means"
        )
        yield (
            f"The primary contrast for each item was {contrast}, tested with a one-sided {TESTS[settings.test]} "
            f"at α = {settings.alpha:g}. To conclude that judges favour their own versions, we also required that "
            "their sensitivity to quality could be measured, and that the test held with each judge's preference "
            "discounted by at least half."
        )
    if settings.looks:
        yield f"Up to {settings.looks.count} interim analyses were planned, and the tests allow for them."
    if estimated := [effect for effect in leading(findings.fit, settings) if effect.estimate is not None]:
        yield from _effect_models(findings, estimated)
    elif findings.effects:
        yield f"The judgments gave no {settings.methods[0]} estimate of the own-family effect."
    if baselines := {bump.baseline or "" for bump in findings.bumps if bump.estimate is not None}:
        yield f"We compared the pooled own-family effect under each condition with that under {listing(baselines)}."
    if findings.rankings and not findings.hand_swap:
        model = {"points": "mean ratings that allow for the items that each answered"}.get(findings.rankings[0].unit)
        yield f"Writers were ranked by {model or 'a Bradley–Terry model with ties and position'}."
    if findings.recognition:
        yield "In separate calls, judges were asked to pick out their own family's texts."
    if findings.panel and any(split.fisher_p is not None for d in findings.panel.disagreements for split in d.splits):
        yield "Disagreements over the top class were compared between groups with Fisher's exact test."


def _effect_models(findings: Findings, estimated: Sequence[Effect]) -> Iterator[str]:
    settings = findings.settings
    if "adjusted" in settings.methods:
        yield (
            "We estimated how much higher judges scored their own model family's texts with a graded response model, "
            "in which each text has a latent quality and each judge has its own slope and thresholds. The effect is "
            "the mean own-family score minus the score that the model expects of the same judge for another family's "
            "text of the same quality."
        )
        yield from dict.fromkeys(_YARDSTICKS[effect.yardstick] for effect in estimated if effect.yardstick)
        if traits := dict.fromkeys(_TRAITS.get(name, name) for effect in estimated for name in effect.allows_for):
            yield f"The model allowed for each judge's liking for {listing(traits)}."
        if blind := dict.fromkeys(judge for judges in findings.blind.values() for judge in judges):
            yield f"We left out {listing(blind)}, which could not tell an item's texts apart."
    if "additive" in settings.methods:
        also = "For comparison we" if len(settings.methods) > 1 else "We"
        yield f"{also} fitted an additive model with a baseline for each text and judge and an own-family term."
    unit = "item" if findings.judgments.cluster_column == "item" else "prompt"
    yield f"Intervals are {level(settings.alpha)} and clustered by {unit}, and verdicts are corrected by Holm's method."
    if findings.tastes:
        yield "We also tested each effect against the variation among unrelated pairs of judges and writers."


def _models(findings: Findings, account: "Account | None") -> Iterator[dict[str, Cell]]:
    judges, writers = findings.judgments.judges, findings.judgments.writers
    events = [event for event in account.events if event.kind == "served"] if account else []
    for name in sorted({*judges, *writers}):
        model = account.study.models.get(name) if account else None
        served = {e.detail["served"] for e in events if e.detail["model"] == name}
        yield {
            "Name": name,
            "Model": model.id if model else None,
            "Served as": listing(sorted(served)) or None,
            "Family": findings.families.get(name, "unknown") or "none",
            "Role": listing(role for role, names in (("judge", judges), ("writer", writers)) if name in names),
            "Effort": model.effort if model else None,
            "Temperature": f"{model.temperature:g}" if model and model.temperature is not None else None,
        }


def _limits(findings: Findings, account: "Account | None") -> Iterator[str]:
    yield (
        "The intervals allow only for the sampling of items. Another rubric, kind of text or version of a model may "
        "give another answer."
    )
    yardsticks = {effect.yardstick for effect in findings.effects}
    if "outsiders" in yardsticks or yardsticks <= {None}:
        yield (
            "A preference is measured against the other judges. A bias that they all share cannot be seen, and a judge "
            "that alone sees a real merit in its family's texts looks the same as one that favours them."
        )
    if yardsticks & {"truth", "truth_alone", "people"}:
        yield "A merit that the labels do not record, and that only its own judge sees, still counts as a preference."
    if account and account.rewriting:
        yield "The versions are rewrites of given texts. A model's free writing may be more recognisably its own."
        if account.rewriting.meaning_checker is None:
            yield "Meaning was not checked: a rewrite can pass the mechanical check and still drop a “not”."
        if account.exclusions:
            yield "Excluded items are not a random sample. The result is about texts that every writer could reword."
    elif findings.judgments.writers and not findings.hand_swap:
        yield "The content differed between writers, so these judgments do not show what causes an effect."
    if findings.hand_swap and len(findings.hand_swap.hands) == 2:
        yield "The swap tests the sum of two judges' preferences. Only a third judge can show whose preference it is."
    if findings.effects and "length" not in findings.judgments.traits:
        yield "The texts' lengths were not given, so a judge's liking for length could pass for a preference."
    if crowded := [rater for rater in findings.diagnostics.raters if rater.ceiling_share > HIGH_CEILING]:
        yield (
            f"Over {percent(HIGH_CEILING)} of the scores of {listing(dict.fromkeys(r.judge for r in crowded), 4)} are "
            "at the top of the scale, where a preference has no room to show."
        )
