"""The texts that judges read, how they were rewritten, and what judges said of them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from statistics import fmean
from typing import Any, Literal, Self, get_args

from otherhand.records.calls import Ending
from otherhand.records.errors import InputError
from otherhand.records.lineage import ORIGINAL
from otherhand.records.results import Result, unexported


@dataclass(frozen=True)
class Text(Result):
    """One version of an item."""

    item: str
    body: str
    writer: str = ORIGINAL
    group: str | None = None
    task: str | None = None
    variant: str | None = None
    condition: str | None = None
    arm: str | None = None
    edited: bool | None = None
    """In an arm, whether the edit changed this text."""
    context: str | None = None
    """What the judge is shown beside the text: the question it answers, a reference answer, an author label."""

    @property
    def key(self) -> str:
        """Tells this text from every other in the study. Never shown to a model."""
        return json.dumps([self.item, self.writer, self.task, self.variant, self.condition, self.arm])


@dataclass(frozen=True)
class Exclusion(Result):
    """One writer's failure, which excludes the item (in a framing study, the one prompt) for every writer."""

    item: str
    writer: str
    kinds: tuple[str, ...]
    """Kinds of defect, or how the writer's last reply ended. Safe to publish."""
    detail: str
    """May quote the text."""
    group: str | None = None


SpanKind = Literal["number", "url", "code_block", "code_span", "table_row", "quotation", "mention"]
DefectKind = Literal[SpanKind, "name", "phrase", "length", "copied_prose", "preamble", "layout", "meaning"]


@dataclass(frozen=True)
class Rules:
    """The settings of the rewrite check."""

    protect: tuple[SpanKind, ...] = get_args(SpanKind)
    min_length: float = 0.6
    max_length: float = 1.5
    max_copied: float = 0.35
    ngram: int = 6
    protect_names: bool = True
    """Fail a rewrite that drops or changes a proper name. Version 1 never does."""
    version: int = 2
    """A registered study keeps the version of the check that it began with."""

    def __post_init__(self) -> None:
        for kind in set(self.protect) - set(get_args(SpanKind)):
            raise InputError(
                "protect", f"{kind!r} cannot be protected", f"Choose from {', '.join(get_args(SpanKind))}."
            )
        if not 0 <= self.min_length <= 1 <= self.max_length:
            raise InputError("min_length and max_length", "the range must include 1", "Try 0.6 and 1.5.")
        if not 0 <= self.max_copied <= 1:
            raise InputError("max_copied", f"{self.max_copied} is not a share", "Give a number from 0 to 1.")
        if not 2 <= self.ngram <= 20:
            raise InputError("ngram", f"{self.ngram} is out of range", "Give a number of words from 2 to 20.")


@dataclass(frozen=True)
class Defect(Result):
    kind: DefectKind | Ending
    """An ending where the writer gave no usable reply."""
    detail: str = field(compare=False)
    """For people. A writer is told of the defect by the template `defect.md`, from `kind`, `case` and `values`."""
    case: str = field(default="", metadata={"exported": False})
    values: Mapping[str, Any] = field(default_factory=dict, hash=False, metadata={"exported": False})


@dataclass(frozen=True)
class RewriteRecord(Result):
    """How one writer fared on one item."""

    item: str
    writer: str
    passed: bool
    repaired: bool
    meaning_rejected: bool
    meaning_checked: bool
    reused: bool = False
    """An earlier study made the rewrite."""


@dataclass(frozen=True)
class Hand(Result):
    """How one writer fared. An item that it passed may still be excluded for another writer's failure."""

    writer: str
    passed_first: int
    repaired: int
    failed: int
    changed_share: float | None
    """The mean, over its included texts, of the share of words that are its own and not the original's."""
    meaning_rejected: int
    """Items in which the checker found a changed meaning at least once."""
    meaning_checked: int
    """Included texts whose meaning the checker confirmed."""
    meaning_unchecked: int
    """Included texts with no checker, or with no readable answer from it."""


@dataclass(frozen=True)
class Rewriting(Result):
    items: int
    included: int
    pending: int
    """Items that wait for a call not yet made. They are neither included nor excluded."""
    hands: tuple[Hand, ...]
    exclusions: tuple[Exclusion, ...]
    meaning_checker: str | None
    """None if meaning was not checked."""
    texts: tuple[Text, ...] = unexported()
    """Every writer's version of every included item."""
    changed_shares: Mapping[str, float] = unexported()
    """By `Text.key`."""
    rejected: tuple[Text, ...] = unexported(default=())
    """Each writer's last draft of the excluded items, where it made one."""
    outcomes: tuple[RewriteRecord, ...] = unexported(default=())

    @classmethod
    def combined(cls, parts: Sequence[Self]) -> Self:
        """Several batches of one study's items, as one."""
        texts = tuple(text for part in parts for text in part.texts)
        shares = {key: share for part in parts for key, share in part.changed_shares.items()}

        def total(hands: Sequence[Hand]) -> Hand:
            writer = hands[0].writer
            own = [shares[text.key] for text in texts if text.writer == writer]
            counts = {f.name: sum(getattr(hand, f.name) for hand in hands) for f in fields(Hand) if f.type is int}
            return Hand(writer=writer, changed_share=fmean(own) if own else None, **counts)

        return cls(
            items=sum(part.items for part in parts),
            included=sum(part.included for part in parts),
            pending=sum(part.pending for part in parts),
            hands=tuple(map(total, zip(*(part.hands for part in parts), strict=True))),
            exclusions=tuple(exclusion for part in parts for exclusion in part.exclusions),
            meaning_checker=parts[0].meaning_checker,
            texts=texts,
            changed_shares=shares,
            rejected=tuple(text for part in parts for text in part.rejected),
            outcomes=tuple(outcome for part in parts for outcome in part.outcomes),
        )


@dataclass(frozen=True)
class Reading:
    """What a judge made of a text, or of a pair. It has a score or an error, never both."""

    judge: str
    text: Text
    second: Text | None = None
    """The other text of a pair, shown after `text`. The score is then 1 if `text` won, 0 if it lost, 0.5 for a tie."""
    dimension: str | None = None
    repeat: int = 1
    score: float | None = None
    error: str | None = None
    """How the reply ended, or `unreadable`, `off_scale` or `two_answers`. Never quotes the text."""
    reply: str = ""
    """The judge's words about this text."""
    fine: float | None = None
    """The score, moved by up to 4/9 of a step by the text's place within its class."""
    lot: int | None = None
    """Which of this judge's calls showed the text, counting from 1."""
    position: int | None = None
    """Its place among the texts of that call, counting from 1."""

    @property
    def pending(self) -> bool:
        return self.error == Ending.UNSENT
