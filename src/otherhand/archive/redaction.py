"""A study's account with its private items under codes. Whatever is made from the result is fit to publish.

Everything here is a list of what may pass, so that a field or a column that is added later is withheld by default.
"""

import hmac
import secrets
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import polars as pl

from otherhand.archive.frozen import public_settings
from otherhand.records.calls import Ending, Event
from otherhand.records.errors import InputError
from otherhand.records.files import write_atomically
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.lineage import HUMAN, ORIGINAL, Lineage
from otherhand.records.results import Shown
from otherhand.records.texts import Exclusion, Rewriting, Text
from otherhand.study.account import LENGTHS, Account, has_versions, judgments_of
from otherhand.study.blinding import Flag
from otherhand.study.schema.study_file import Study

SECRET_FILE = "codes.secret"
_SECRET_BYTES = 32
_CODE_DIGITS = 14
"""Two of a million items then share a code less than once in 100,000 studies."""


@dataclass(frozen=True)
class Lookup(Shown, by="registration:looked_up"):
    item: str
    published_as: str
    rows: tuple[Mapping[str, object], ...]
    exclusions: tuple[Exclusion, ...]


class Codes:
    """A keyed hash of the id. The key is random and stays in the study folder, so seed and order give nothing away."""

    def __init__(self, directory: Path, *, create: bool = False) -> None:
        path = directory / SECRET_FILE
        if create and not path.exists():
            write_atomically(path, secrets.token_hex(_SECRET_BYTES).encode())
            path.chmod(0o600)
        if not path.exists():
            raise InputError(path, "this is missing, so no item has a code", "`otherhand publish` makes it.")
        self._secret = path.read_bytes().strip()
        if len(self._secret) < 2 * _SECRET_BYTES:
            raise InputError(path, "the secret has been cut short", "Restore it, or delete it to draw new codes.")

    def __call__(self, name: str) -> str:
        # The prefix keeps a spreadsheet from reading a code as a number.
        return "x" + hmac.digest(self._secret, name.encode(), "sha256").hex()[:_CODE_DIGITS]


WITHHELD = "withheld"

_COLUMNS = {
    *("item", "writer", "writer_a", "writer_b", "judge", "score", "error"),
    *("group", *VERSION_COLUMNS, "edited", "dimension", "repeat", "look", *LENGTHS),
}
_ENDINGS = frozenset(ending.value for ending in Ending)
"""The details of these come from a server, and may give its address."""
_ERRORS = [*_ENDINGS, "unreadable", "off_scale", "two_answers"]
_SMALLEST_CROWD = 5
_EVENT_DETAILS = ("model", "by_user", "batch", "retry_failed")


@dataclass(frozen=True)
class Privacy:
    public: Collection[str]
    """The ids that may be shown."""
    code: Callable[[str], str]

    def name(self, item: str) -> str:
        return item if item in self.public else self.code(item)


def refuse_telling_looks(judgments: Judgments, privacy: Privacy) -> None:
    """The test cannot be recomputed without each item's look, and the seed decides which ids fall in which."""
    if "look" not in judgments.rows.columns:
        return
    private = judgments.rows.filter(~pl.col("item").cast(pl.String).is_in(list(privacy.public)))
    crowds = private.group_by(c for c in ("look", "group") if c in private.columns).agg(pl.col("item").n_unique())
    if (smallest := min(crowds["item"], default=_SMALLEST_CROWD)) < _SMALLEST_CROWD:
        problem = (
            f"one look has only {smallest} of a group's private items, so someone who knows the items' ids could "
            "narrow down whose rows those are from the seed"
        )
        raise InputError("analysis.looks", problem, "If nobody else can know the ids, publish with --show-looks.")


def lengths_withheld(account: Account) -> bool:
    """A study's own ratings always have their texts' lengths."""
    judgments = account.judgments
    return bool(account.private_items) and judgments.kind == "ratings" and "length" not in judgments.rows.columns


def redact(account: Account, privacy: Privacy) -> Account:
    def shown(texts: Iterable[Text]) -> tuple[Text, ...]:
        return tuple(sorted((text for text in texts if text.item in privacy.public), key=lambda text: text.key))

    study, texts = account.study, shown(account.texts)
    private_items = account.sampled - len(privacy.public)
    # What a model says of one text in a lot may quote any other.
    replies_mix = private_items and study.judge.lot_chars
    defects_mix = bool(private_items and study.rewrite and study.rewrite.lot_chars)
    exclusions = _exclusions(account.exclusions, privacy, all_details=defects_mix)
    flags = (
        flag if flag.item in privacy.public else Flag(privacy.code(flag.item), flag.writer, WITHHELD)
        for flag in account.flags
    )
    return Account(
        title=account.title,
        sampled=account.sampled,
        begun=account.begun,
        included=account.included,
        pending=account.pending,
        exclusions=exclusions,
        flags=tuple(sorted(flags, key=lambda flag: (flag.item, flag.writer))),
        settings=account.settings,
        rewriting=_rewriting(account.rewriting, texts, exclusions) if account.rewriting else None,
        study=Study.model_validate(public_settings(study)),
        originals=shown(account.originals),
        texts=texts,
        readings=tuple(
            replace(reading, reply="") if replies_mix or reading.error in _ENDINGS else reading
            for reading in sorted(account.readings, key=lambda reading: reading.text.key)
            if reading.text.item in privacy.public
        ),
        judgments=redact_table(account.judgments, privacy, study.models),
        side_tables={name: redact_table(table, privacy, study.models) for name, table in account.side_tables.items()},
        # The phrases were found in all of the texts together.
        substitutions=() if private_items else account.substitutions,
        spend=account.spend,
        events=tuple(map(_event, account.events)),
        registration=account.registration,
        private_items=private_items,
    )


def _exclusions(exclusions: Iterable[Exclusion], privacy: Privacy, *, all_details: bool) -> tuple[Exclusion, ...]:
    shown = (
        e
        if e.item in privacy.public and not all_details and _ENDINGS.isdisjoint(e.kinds)
        else Exclusion(privacy.name(e.item), e.writer, e.kinds, WITHHELD, e.group)
        for e in exclusions
    )
    return tuple(sorted(shown, key=lambda exclusion: (exclusion.item, exclusion.writer)))


def _event(event: Event) -> Event:
    """Reasons are left out, since they may quote a server's address or its words; so is the path of a served file."""
    detail = {key: event.detail[key] for key in _EVENT_DETAILS if key in event.detail}
    if "served" in event.detail:
        detail["served"] = PureWindowsPath(event.detail["served"]).name
    return Event(event.at, event.kind, detail)


def _rewriting(rewriting: Rewriting, texts: tuple[Text, ...], exclusions: tuple[Exclusion, ...]) -> Rewriting:
    shares = {text.key: rewriting.changed_shares[text.key] for text in texts if text.key in rewriting.changed_shares}
    return Rewriting(
        items=rewriting.items,
        included=rewriting.included,
        pending=rewriting.pending,
        hands=rewriting.hands,
        exclusions=exclusions,
        meaning_checker=rewriting.meaning_checker,
        texts=texts,
        changed_shares=shares,
    )


def redact_table(judgments: Judgments, privacy: Privacy, models: Collection[str]) -> Judgments:
    """Sorted by the published names, which for private items is an order that only the secret decides."""
    table = pl.concat([judgments.rows, judgments.failures], how="diagonal").cast({pl.Categorical: pl.String})
    table = table.select(name for name in table.columns if name in _COLUMNS)
    private = ~pl.col("item").is_in(list(privacy.public))
    if table.select(private.any()).item() and not has_versions(table):
        table = table.drop(LENGTHS, strict=False)
    for column in {"task", "variant"} & set(table.columns):
        # A label that only one item has is as good as its id.
        alone = table.filter(private, pl.col("item").n_unique().over(column) == 1)[column].drop_nulls().unique()
        table = table.with_columns(
            pl.col(column).replace({label: privacy.code(f"{column} {label}") for label in alone})
        )
    error = pl.col("error") if "error" in table.columns else pl.lit(None, pl.String)
    table = table.with_columns(
        item=pl.col("item").replace({item: privacy.name(item) for item in table["item"].unique()}),
        # An earlier table's errors are in someone else's words.
        error=pl.when(private & ~error.is_in(_ERRORS)).then(pl.lit(WITHHELD)).otherwise(error),
    )
    names = {HUMAN, ORIGINAL, *models}.union(*(table[c] for c in table.columns if c.startswith(("judge", "writer"))))
    lineage = Lineage(
        {name: family for name, family in judgments.lineage.families.items() if name in names},
        {name: model for name, model in judgments.lineage.models.items() if name in names},
    )
    return judgments_of([table], lineage, judgments.scale)
