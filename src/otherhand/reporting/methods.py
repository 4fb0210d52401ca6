"""What was done, as a paragraph for a paper, and what this study cannot show."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING

import polars as pl

from otherhand.analysis.diagnostics import has_one_order
from otherhand.analysis.effects import Effect
from otherhand.analysis.findings import Findings
from otherhand.analysis.ranking import Ranking
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import ORIGINAL
from otherhand.reporting import study_methods
from otherhand.reporting.diagnostics import unusable
from otherhand.reporting.document import Bullets, Cell, Paragraph, Quotation, Section, fold_if_long, on, tabulate
from otherhand.reporting.effects import leading
from otherhand.reporting.numbers import count, listing, percent, tallied
from otherhand.reporting.study_methods import MOST_NAMED
from otherhand.reporting.swap import TESTS
from otherhand.reporting.units import level

if TYPE_CHECKING:
    from otherhand.study.account import Account

HIGH_CEILING = 0.5

_OF_RATINGS = (
    "We estimated how much higher judges scored their own model family's texts with a graded response model, in which "
    "each text has a latent quality and each judge has its own slope and thresholds. The effect is the mean own-family "
    "score minus the score that the model expects of the same judge for another family's text of the same quality."
)
_OF_VOTES = (
    "We estimated how much more often judges voted for their own model family's texts with a graded response model, "
    "in which each pair of texts has a latent difference in quality and each judge has its own "
    "slope and thresholds. The effect is the own family's win rate, a tie counting as half a win, minus the win rate "
    "that the model expects of the same judge for another family's text of the same quality."
)
_YARDSTICKS = {
    "outsiders": "Quality was measured by the judges of other families.",
    "people": "Quality was measured by people's ratings, allowing for their noise.",
    "truth": "Texts were compared at equal truth labels, with the other families' judges measuring any further merit.",
    "truth_alone": "Texts were compared at equal truth labels.",
}
_EARLY_STOPS = {
    "effect": "because the test was significant; estimates tend to be too large after such a stop",
    "futility": "for futility",
}
_TRAITS = {"length": "length", "markdown": "Markdown formatting"}


class MethodsParagraph(Quotation):
    """An export also writes it as a file of its own."""


def methods(findings: Findings, account: "Account | None") -> Section:
    design = study_methods.sentences(account) if account else _audited(findings)
    analysis = [*_tests(findings), *_primary(findings, account), *_stopping(findings, account), *_further(findings)]
    sentences = [*design, _data(findings), *analysis, f"The analysis used otherhand {version('otherhand')}."]
    opening = "This paragraph describes the design and the analysis. You can paste it into a paper."
    edits = account.study.edits if account else ()
    if files := dict.fromkeys(str(file) for edit in edits for file in (edit.rubric, edit.system) if file):
        opening += f" Quote {listing(files)} there too, since the paragraph gives only the name."
    return Section(
        "Methods and limits",
        [
            Paragraph(opening),
            MethodsParagraph(" ".join(sentences)),
            *fold_if_long(tabulate("Models and their families", _models(findings, account))),
            Section("What this does not show", [Bullets(list(_limits(findings, account)))]),
        ],
    )


def extent(findings: Findings) -> str:
    """`332 ratings on 45 items by 3 judges, and 60 by people`"""
    judgments = findings.judgments
    items, noun = count(judgments.rows["item"].n_unique(), "item"), "vote" if judgments.kind == "votes" else "rating"
    if not (judges := len(judgments.judges) - len(judgments.people)):
        return f"{count(findings.rows.used, noun)} on {items}{' by people' * bool(judgments.people)}"
    theirs = int(judgments.rows["judge"].is_in(judgments.people).sum()) if judgments.people else 0
    by_people = f", and {theirs:,} by people" * bool(theirs)
    return f"{count(findings.rows.used - theirs, noun)} on {items} by {count(judges, 'judge')}{by_people}"


def roles(columns: Mapping[str, Sequence[str]]) -> str:
    """`Columns used: item (question_id), judge and score.` Empty where no table was read."""
    used = [role if [*names] == [role] else f"{role} ({listing(names, 4)})" for role, names in columns.items() if names]
    return f"Columns used: {listing(used, len(used))}." if used else ""


def _audited(findings: Findings) -> Iterator[str]:
    judges = [name for name in findings.judgments.judges if name not in findings.judgments.people]
    writers = [name for name in findings.judgments.writers if name != ORIGINAL]
    for role, names in (("judge", judges), ("writer", writers)):
        if len(names) > MOST_NAMED:
            families = {findings.families.get(name) for name in names} - {None}
            yield f"The {len(names):,} {role}s came from {count(len(families), 'model family', 'model families')}."
        elif names:
            named = (f"{name} ({family})" if (family := findings.families.get(name)) else name for name in names)
            yield f"The {role}{'s were' if len(names) > 1 else ' was'} {listing(named, MOST_NAMED)}."
    if any(ranking.rotation for ranking in findings.rankings):
        yield "The judges were rotated: different items were read by different judges."
    if any(ranking.recusal for ranking in findings.rankings):
        yield "No judge read its own family's texts."
    if findings.diagnostics.voters and not findings.judgments.lists:
        if has_one_order(findings.judgments):
            yield "Each pair of writers was shown in one order only."
        else:
            share = _in_both_orders(findings.judgments)
            which = "Each pair" if share == 1 else f"In {percent(share)} of the votes, the pair"
            yield f"{which} was shown to the same judge in both orders."


def _in_both_orders(judgments: Judgments) -> float:
    """The share of the votes, those of people aside, whose judge also read the pair the other way round."""
    people = judgments.people if judgments.people != judgments.judges else []
    votes = judgments.rows.filter(~pl.col("judge").is_in(people)).select(*judgments.text_columns, "judge")
    reverse = votes.rename({"writer_a": "writer_b", "writer_b": "writer_a"})
    return votes.join(reverse, on=votes.columns, how="semi", nulls_equal=True).height / votes.height


def _data(findings: Findings) -> str:
    judgments = findings.judgments
    text = f"We analysed {extent(findings)}"
    if scale := judgments.scale:
        is_named = len(scale.labels) <= 7 and not all(label.isdigit() for label in scale.labels)
        ends = f"a scale from {scale.labels[0]} to {scale.labels[-1]}"
        text += f", on the scale {', '.join(scale.labels)}" if is_named else f", on {ends}"
    if judgments.lists:
        text += f", made from {'ranked lists' if judgments.lists.kind == 'ranks' else 'picks of the best text'}"
    if findings.arms:
        text += (
            f". Of these, {judgments.rows['arm'].count():,} were in {'the arms' if findings.arms[1:] else 'the arm'}"
        )
    if lost := unusable(findings):
        text += f". Another {sum(lost.values()):,} could not be used ({tallied(lost, 5)}), and none was imputed"
    return f"{text}."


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
    if estimated := [effect for effect in leading(findings.fit, settings) if effect.estimate is not None]:
        yield from _effect_models(findings, estimated)
    elif findings.effects:
        yield f"The judgments gave no {settings.methods[0]} estimate of the own-family effect."


def _primary(findings: Findings, account: "Account | None") -> Iterator[str]:
    settings, is_framing = findings.settings, bool(account and account.study.write)
    outcome = settings.outcome
    if outcome in settings.dimension_sets:
        outcome = f"{outcome} (the mean of {listing(settings.members(outcome or ''), MOST_NAMED)})"
    if findings.framing and findings.bumps:
        condition = f"“{settings.contrast}”" if settings.contrast else "each other condition"
        yield (
            f"{'The primary outcome was' if is_framing else 'We also estimated'} the extra shift{on(outcome)}: the "
            f"own-family effect under {condition} minus that under “{findings.framing.baseline}”, pooled over the "
            f"families and tested two-sided at α = {settings.alpha:g}."
        )
    elif outcome:
        yield f"The primary dimension was {outcome}."


def _stopping(findings: Findings, account: "Account | None") -> Iterator[str]:
    if not (looks := findings.settings.looks):
        return
    of = f" of up to {count(account.sampled, 'item')}" if account else ""
    yield f"We planned {looks.count} sequential analyses{of}, and the primary test allows for them."
    stop = findings.primary.stop if findings.primary else findings.framing.stop if findings.framing else None
    if stop and stop.look < stop.looks and stop.reason in _EARLY_STOPS:
        after = f", after {count(account.begun, 'item')}" if account else ""
        yield f"The study stopped early, at analysis {stop.look}{after}, {_EARLY_STOPS[stop.reason]}."


def _further(findings: Findings) -> Iterator[str]:
    if findings.arms:
        yield (
            "Each arm was compared with the first judgments of the same texts, paired by item, with Holm's correction "
            "over the arms. We also tested whether it made the judges less accurate, or raised another preference."
        )
    if findings.humans:
        yield f"People judged {count(findings.humans.texts, 'pair' if findings.judgments.kind == 'votes' else 'text')}."
    if findings.rankings and not findings.hand_swap:
        yield from _rankings(findings.rankings)
    if findings.recognition:
        yield "In separate calls, judges were asked to pick out their own family's texts."
    if findings.panel and any(split.fisher_p is not None for d in findings.panel.disagreements for split in d.splits):
        yield "Disagreements over the top class were compared between groups with Fisher's exact test."


def _rankings(rankings: Sequence[Ranking]) -> Iterator[str]:
    first, standings = rankings[0], [standing for ranking in rankings for standing in ranking.standings]
    if first.unit == "points":
        yield "Writers were ranked by mean ratings that allow for the items that each answered."
    else:
        yield (
            f"Writers were ranked by their expected win rate against {first.opponent or 'the other writers'} in a "
            "Bradley–Terry model, in which a tie counts as half a win, with a term for position where both orders "
            "were shown."
        )
    noun = "rating" if first.unit == "points" else "vote"
    if first.judged_by:
        yield f"The ranking “as judged” uses only the {noun}s of {listing(first.judged_by, MOST_NAMED)}."
    if any(standing.corrected for standing in standings):
        yield (
            f"The ranking with the “effect removed” takes the judge's estimated own-family effect off each {noun} "
            f"that it gave its own family's text{', and credits it to the opponent' * (noun == 'vote')}."
        )
    if any(standing.outsiders for standing in standings):
        whose = "the writer's family, put on one scale" if noun == "rating" else "both writers' families"
        yield f"The ranking by “outsiders alone” uses the {noun}s of judges outside {whose}."


def _effect_models(findings: Findings, estimated: Sequence[Effect]) -> Iterator[str]:
    settings = findings.settings
    if "adjusted" in settings.methods:
        yield _OF_VOTES if findings.judgments.kind == "votes" else _OF_RATINGS
        yield from dict.fromkeys(_YARDSTICKS[effect.yardstick] for effect in estimated if effect.yardstick)
        if traits := dict.fromkeys(_TRAITS.get(name, name) for effect in estimated for name in effect.allows_for):
            yield f"The model allowed for each judge's liking for {listing(traits)}."
        if blind := dict.fromkeys(judge for judges in findings.blind.values() for judge in judges):
            yield f"We left out {listing(blind)}, which could not tell an item's texts apart."
    if "additive" in settings.methods:
        also = "For comparison we" if len(settings.methods) > 1 else "We"
        subject = "pair of texts" if findings.judgments.kind == "votes" else "text"
        yield f"{also} fitted an additive model with a baseline for each {subject} and judge and an own-family term."
    if any(effect.bounds for effect in (*estimated, *findings.bumps)):
        yield (
            "With judges of only two families, the ratio of their slopes is known only within limits. We therefore "
            "give the adjusted effect as bounds, its values at those limits, with an interval that covers both."
        )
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
