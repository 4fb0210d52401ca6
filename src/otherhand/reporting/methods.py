"""What was done, as a paragraph for a paper, and what this study cannot show."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING

from otherhand.analysis.findings import Findings
from otherhand.records.lineage import ORIGINAL
from otherhand.reporting.document import Bullets, Cell, Paragraph, Quotation, Section, fold_if_long, tabulate
from otherhand.reporting.effects import leading
from otherhand.reporting.numbers import count, listing, percent
from otherhand.reporting.swap import TESTS
from otherhand.reporting.units import level

if TYPE_CHECKING:
    from otherhand.study.account import Account
    from otherhand.study.provenance import RegistrationStatus

HIGH_CEILING = 0.5


def methods(findings: Findings, account: "Account | None") -> Section:
    design = _study(findings, account) if account else [_data(findings)]
    paragraph = " ".join([*design, *_tests(findings), f"We used otherhand {version('otherhand')}."])
    return Section(
        "Methods and limits",
        [
            Paragraph(
                "This paragraph describes the design and the analysis, and is written to be pasted into a paper."
            ),
            Quotation(paragraph),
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


def _data(findings: Findings) -> str:
    judgments, rows = findings.judgments, findings.rows
    text = f"We analysed {extent(findings)}"
    if writers := set(judgments.writers) - {ORIGINAL}:
        text += f", of texts from {count(len(writers), 'writer')}"
    if scale := judgments.scale:
        steps = ", ".join(scale.labels) if len(scale.labels) <= 7 else f"{scale.labels[0]} to {scale.labels[-1]}"
        text += f", on the scale {steps}"
    if rows.read > rows.used:
        text += f"; {rows.read - rows.used:,} more were failed or unusable, and were left out without imputation"
    return f"{text}."


def _study(findings: Findings, account: "Account") -> Iterator[str]:
    study, judge = account.study, account.study.judge

    def ids(keys: tuple[str, ...]) -> str:
        return listing((study.models[key].id for key in keys), 12)

    drawn = f" (drawn with seed {study.seed})" if study.sample.items or study.sample.groups else ""
    items = count(account.begun, "item") + drawn
    if rewriting := account.rewriting:
        checker = rewriting.meaning_checker
        meaning = (
            f"{ids((checker,))} compared its meaning with the original's" if checker else "meaning was not checked"
        )
        if checker and (unchecked := sum(hand.meaning_unchecked for hand in rewriting.hands)):
            meaning = (
                f"{ids((checker,))} was asked to compare its meaning with the original's, but gave no readable answer "
                f"for {count(unchecked, 'rewrite')}, which were kept unchecked"
            )
        yield (
            f"Each of {items} was reworded by {ids(study.writers)}. Each rewrite was checked mechanically for "
            f"protected content, length and copied prose; {meaning}. An item that failed in any hand was excluded "
            f"in all, which left {account.included:,}."
        )
    elif study.write:
        conditions = listing(study.write.conditions)
        yield f"{ids(study.writers)} answered the prompts of {items} under each of the conditions {conditions}."
    else:
        yield f"The texts of {items} were judged as given."
    how = f"in lots of up to {judge.lot_chars:,} characters" if judge.lot_chars else "one at a time"
    task = f"rated the texts {how}" if judge.ask == "rate" else "compared the texts in pairs, in both orders"
    blind = "" if study.edits else ", without being told who wrote them"
    yield f"The {'judges' if len(judge.judges) > 1 else 'judge'} {ids(judge.judges)} {task}{blind}."
    if judge.tiebreaker:
        yield f"Where they disagreed, {ids((judge.tiebreaker,))} read the text too."
    if judge.recusal:
        yield "No judge scored its own family's texts."
    if judge.earlier and not study.rewrite:
        yield "Judgments made before the study were counted in."
    if study.edits:
        yield f"Edited versions were judged as paired arms ({listing(edit.name for edit in study.edits)})."
    if account.registration and account.registration.documents:
        yield from _registration(account.registration)
    if account.pending:
        yield "The run was not finished."
    yield _data(findings)


def _registration(status: "RegistrationStatus") -> Iterator[str]:
    first, *amendments = status.documents
    when = "after" if first.judgments_existed else "before"
    late = sum(entry.judgments_existed for entry in amendments)
    amended = ""
    if amendments:
        last = amendments[-1].sha256
        amended = f", with {count(len(amendments), 'amendment')} ({late} after judging began; the last is {last})"
    departed = " The study as analysed departs from it." if status.unregistered else ""
    yield f"The design was frozen {when} judging began (SHA-256 {first.sha256}){amended}.{departed}"
    if piloted := [entry.file for entry in status.documents if entry.piloted]:
        yield f"A pilot, whose judgments are in no result, was run before {piloted[0]} was written."


def _tests(findings: Findings) -> Iterator[str]:
    settings = findings.settings
    if (swap := findings.hand_swap) and swap.primary.verdict != "not_estimable":
        contrast = (
            "the difference between the two hands' judges in how much they preferred one hand to the other"
            if len(swap.hands) == 2
            else "the mean score that judges gave their own hands after removing the item's judge and text means"
        )
        yield (
            f"The primary contrast for each item was {contrast}, tested with a one-sided {TESTS[settings.test]} "
            f"at α = {settings.alpha:g}. We concluded that judges favour their own hands only if the test also held "
            "with each judge's preference discounted by at least half."
        )
        if settings.looks:
            yield f"Up to {settings.looks.count} looks were planned; the p-value, estimate and interval allow for them."
    if any(effect.estimate is not None for effect in leading(findings.fit, settings)):
        yield from _effect_models(findings)
    elif findings.effects:
        yield f"The judgments gave no {settings.methods[0]} estimate of the own-family effect."
    if baselines := {bump.baseline or "" for bump in findings.bumps if bump.estimate is not None}:
        yield (
            f"A shift is a judge's mean rating of a writer under a condition less that under {listing(baselines)}, "
            "and the own-family bump is the difference in the pooled own-family effect between the two."
        )
    if findings.recognition:
        yield "In separate calls, judges were asked to pick out their own family's texts."
    if findings.panel and any(split.fisher_p is not None for d in findings.panel.disagreements for split in d.splits):
        yield "Disagreements over the top class were compared between groups with Fisher's exact test."


def _effect_models(findings: Findings) -> Iterator[str]:
    settings = findings.settings
    if "adjusted" in settings.methods:
        yield (
            "We estimated how much higher judges scored their own model family's texts with an ordinal model in which "
            "each text has a latent quality and each judge has its own slope and cut points. The effect is the mean "
            "own-family score less the score that the model expects of the same judge for an outsider's text of the "
            "same quality."
        )
        if any(effect.ignoring_length is not None for effect in findings.effects):
            yield "The model allowed for each judge's liking for length."
    if "additive" in settings.methods:
        also = "For comparison we" if len(settings.methods) > 1 else "We"
        yield f"{also} fitted an additive model with a baseline for each text and judge and an own-family term."
    yield (
        f"Intervals are {level(settings.alpha)} and clustered by item, and verdicts on these effects are corrected by "
        "Holm's method."
    )
    if findings.tastes:
        yield "We call an effect self-preference only if it also exceeds the variation among unrelated families."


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
        "The intervals cover the sampling of items only. Another rubric, kind of text or version of a model may give "
        "another answer."
    )
    yield (
        "A preference is measured against the other judges. A bias that they all share cannot be seen, and a judge "
        "that alone sees a real merit in its family's texts looks the same as one that favours them."
    )
    if account and account.rewriting:
        yield "The hands are rewrites of given texts. A model's free writing may be more recognisably its own."
        if account.rewriting.meaning_checker is None:
            yield "Meaning was not checked: a rewrite can pass the mechanical check and still drop a “not”."
        if account.exclusions:
            yield "Excluded items are no random sample. The result is about texts that every writer could reword."
    elif findings.judgments.writers:
        yield "Nothing here shows that the content was the same across writers, so the cause of an effect is open."
    if findings.hand_swap and len(findings.hand_swap.hands) == 2:
        yield "D is the sum of two judges' preferences. Only a reference judge can say which of them it comes from."
    if findings.effects and not any(column.startswith("length") for column in findings.judgments.rows.columns):
        yield "The texts' lengths were not given, so a judge's liking for length could pass for a preference."
    if crowded := [rater for rater in findings.diagnostics.raters if rater.ceiling_share > HIGH_CEILING]:
        yield (
            f"Over {percent(HIGH_CEILING)} of the scores of {listing(dict.fromkeys(r.judge for r in crowded), 4)} are "
            "at the top of the scale, where a preference has no room to show."
        )
