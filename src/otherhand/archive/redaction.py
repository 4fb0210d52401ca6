"""A study's account with its private items under codes. Whatever is made from the result is fit to publish.

Everything here is a list of what may pass, so that a field or a column that is added later is withheld by default.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

import polars as pl

from otherhand.archive.agreement import is_prose
from otherhand.archive.codes import LABELS, Privacy
from otherhand.archive.findings_file import Analysis
from otherhand.archive.settings import WITHHELD, public_settings
from otherhand.records.calls import Ending, Event
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import HUMAN, ORIGINAL
from otherhand.records.texts import Exclusion, Rewriting, Text
from otherhand.study.account import LENGTHS, Account, has_versions, judgments_of
from otherhand.study.blinding import Flag
from otherhand.study.sampling import SMALLEST_CROWD
from otherhand.study.schema.study_file import Study

_MODELS = ("judge", "writer", "writer_a", "writer_b")
_PLACES = ("lot", "position")
"""These follow from the seed, the ids and the texts' lengths."""
_OF_A_TEXT = ("markdown", "familiarity", "truth", "self_named")
_COLUMNS = {
    *("item", "cluster", *_MODELS, *LABELS, *LENGTHS, *_PLACES),
    *("score", "fine", "error", "edited", "repeat", "look"),
    *(f"{name}{side}" for name in _OF_A_TEXT for side in ("", "_a", "_b")),
}
_ENDINGS = frozenset(ending.value for ending in Ending)
"""The details of these come from a server, and may give its address."""
_ERRORS = [*_ENDINGS, "unreadable", "off_scale", "two_answers"]
_EVENT_DETAILS = ("model", "by_user", "batch", "retry_failed")
_FIRST_FIGURES = ("rows", "primary", "swap", "effects", "bumps", "rankings", "recognition", "predictions")


def refuse_telling_looks(judgments: Judgments, privacy: Privacy) -> None:
    """The test cannot be recomputed without each item's batch, and a public order tells which ids are in which."""
    if "look" not in judgments.rows.columns:
        return
    private = judgments.rows.filter(~pl.col("item").cast(pl.String).is_in(list(privacy.public)))
    crowds = private.group_by(c for c in ("look", "group") if c in private.columns).agg(pl.col("item").n_unique())
    if (smallest := min(crowds["item"], default=SMALLEST_CROWD)) < SMALLEST_CROWD:
        problem = (
            f"the batch for one interim analysis has only {smallest} of a group's private items, so someone who knows "
            "the items' ids could work out from the seed whose rows those are"
        )
        remedy = "If nobody else can know the ids, publish with --show-looks. In a new study, set order_secret."
        raise InputError("analysis.looks", problem, remedy)


def lengths_withheld(account: Account) -> bool:
    """A study's own ratings always have their texts' lengths."""
    judgments = account.judgments
    return bool(account.private_items) and judgments.kind == "ratings" and "length" not in judgments.rows.columns


def redact(account: Account, privacy: Privacy) -> Account:
    def shown(texts: Iterable[Text]) -> tuple[Text, ...]:
        return tuple(sorted((text for text in texts if text.item in privacy.public), key=lambda text: text.key))

    study, texts = account.study, shown(account.texts)
    private_items = account.sampled - len(privacy.public)
    # What a model says of one text may quote any other in the same call.
    replies_mix = private_items and study.judge.lot_chars
    drafts_mix = bool(private_items and study.rewrite and study.rewrite.lot_chars)
    exclusions = _exclusions(account.exclusions, privacy, all_details=drafts_mix)
    flags = (
        flag if flag.item in privacy.public else Flag(privacy.code(flag.item), flag.writer, WITHHELD)
        for flag in account.flags
    )
    rewriting = account.rewriting and _rewriting(account.rewriting, privacy, texts, exclusions)
    if rewriting and account.rewriting and not drafts_mix:
        rewriting = replace(rewriting, rejected=shown(account.rewriting.rejected))
    return Account(
        title=account.title,
        sampled=account.sampled,
        begun=account.begun,
        included=account.included,
        pending=account.pending,
        exclusions=exclusions,
        flags=tuple(sorted(flags, key=lambda flag: (flag.item, flag.writer))),
        settings=account.settings,
        rewriting=rewriting,
        study=Study.model_validate(public_settings(study)),
        originals=shown(account.originals),
        texts=texts,
        readings=tuple(
            replace(reading, reply="") if replies_mix or reading.error in _ENDINGS else reading
            for reading in sorted(account.readings, key=lambda reading: reading.text.key)
            if reading.text.item in privacy.public
        ),
        judgments=redact_table(account.judgments, privacy, account),
        side_tables={name: redact_table(table, privacy, account) for name, table in account.side_tables.items()},
        # The phrases were found in all of the texts together.
        substitutions=() if private_items else account.substitutions,
        refusals_unchecked=account.refusals_unchecked,
        spend=account.spend,
        events=tuple(map(_event, account.events)),
        private_items=private_items,
    )


def _exclusions(exclusions: Iterable[Exclusion], privacy: Privacy, *, all_details: bool) -> tuple[Exclusion, ...]:
    shown = (
        e
        if e.item in privacy.public and not all_details and _ENDINGS.isdisjoint(e.kinds)
        else Exclusion(privacy.name(e.item), e.writer, e.kinds, WITHHELD, e.group and privacy.label("group", e.group))
        for e in exclusions
    )
    return tuple(sorted(shown, key=lambda exclusion: (exclusion.item, exclusion.writer)))


def _event(event: Event) -> Event:
    """Reasons are left out, since they may quote a server's address or its words; so is the path of a served file."""
    detail = {key: event.detail[key] for key in _EVENT_DETAILS if key in event.detail}
    if "served" in event.detail:
        detail["served"] = PureWindowsPath(event.detail["served"]).name
    return Event(event.at, event.kind, detail)


def _rewriting(
    rewriting: Rewriting, privacy: Privacy, texts: tuple[Text, ...], exclusions: tuple[Exclusion, ...]
) -> Rewriting:
    shares = {text.key: rewriting.changed_shares[text.key] for text in texts if text.key in rewriting.changed_shares}
    outcomes = (replace(outcome, item=privacy.name(outcome.item)) for outcome in rewriting.outcomes)
    return Rewriting(
        items=rewriting.items,
        included=rewriting.included,
        pending=rewriting.pending,
        hands=rewriting.hands,
        exclusions=exclusions,
        meaning_checker=rewriting.meaning_checker,
        texts=texts,
        changed_shares=shares,
        outcomes=tuple(sorted(outcomes, key=lambda outcome: (outcome.item, outcome.writer))),
    )


def redact_table(judgments: Judgments, privacy: Privacy, account: Account) -> Judgments:
    """Sorted by the published names, which for private items is an order that only the secret decides.

    A judge or writer that is in none of the account's tables goes under a code too.
    """
    table = pl.concat([judgments.rows, judgments.failures], how="diagonal").cast({pl.Categorical: pl.String})
    table = table.select(name for name in table.columns if name in _COLUMNS)
    private = ~pl.col("item").is_in(list(privacy.public))
    if table.select(private.any()).item():
        table = _without_fingerprints(table, private, account.study)
    known = {HUMAN, ORIGINAL, *account.study.models}
    known = known.union(*(own.names(*_MODELS) for own in (account.judgments, *account.side_tables.values())))

    def published(column: str, value: str) -> str:
        if column in _MODELS:
            return value if value in known else privacy.code(f"model {value}")
        if column == "cluster":  # numbered in the seeded order
            return privacy.code(f"cluster {value}")
        return privacy.name(value) if column == "item" else privacy.label(column, value)

    error = pl.col("error") if "error" in table.columns else pl.lit(None, pl.String)
    table = table.with_columns(
        *(
            pl.col(column).replace({value: published(column, value) for value in table[column].drop_nulls().unique()})
            for column in ("item", "cluster", *_MODELS, *LABELS)
            if column in table.columns
        ),
        # An earlier table's errors are in someone else's words.
        error=pl.when(private & ~error.is_in(_ERRORS)).then(pl.lit(WITHHELD)).otherwise(error),
    )
    lineage = judgments.lineage
    lineage = replace(
        lineage,
        families={name: family for name, family in lineage.families.items() if name in known},
        models={name: model for name, model in lineage.models.items() if name in known},
        people=lineage.people & known,
    )
    return judgments_of([table], lineage, judgments.scale)


def _without_fingerprints(table: pl.DataFrame, private: pl.Expr, study: Study) -> pl.DataFrame:
    """An exact length or likelihood would confirm a guess at a text that was given to the study."""
    if not has_versions(table):
        table = table.drop(LENGTHS, strict=False)
    if not study.writers:
        table = table.select(pl.exclude("^familiarity.*$"))
    return table.with_columns(pl.when(~private).then(pl.col(name)) for name in _PLACES if name in table.columns)


def redact_figures(analysis: Analysis, privacy: Privacy) -> Analysis:
    """The main figures of an earlier version, which cannot be worked out again from the published rows."""

    def shown(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: shown(entry, name) for name, entry in value.items() if not is_prose(key, name)}
        if isinstance(value, list):
            return [shown(entry, key) for entry in value]
        column = "condition" if key == "baseline" else key
        return privacy.label(column, value) if isinstance(value, str) and column in LABELS else value

    figures = shown({key: figure for key, figure in analysis.figures.items() if key in _FIRST_FIGURES}, "")
    return Analysis(tool=analysis.tool, methods=analysis.methods, build=analysis.build, figures=figures)
