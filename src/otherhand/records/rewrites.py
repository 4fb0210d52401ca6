"""What a rewrite must keep, and what the rewriting stage made."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from otherhand.records.results import Result, unexported
from otherhand.records.texts import Exclusion, Text

SpanKind = Literal["number", "url", "code_block", "code_span", "table_row", "quotation", "mention"]
DefectKind = Literal[SpanKind, "length", "copied_prose", "preamble", "layout", "meaning"]


@dataclass(frozen=True)
class Rules:
    """The settings of the rewrite check."""

    protect: tuple[SpanKind, ...] = get_args(SpanKind)
    min_length: float = 0.6
    max_length: float = 1.5
    max_copied: float = 0.35
    ngram: int = 6


@dataclass(frozen=True)
class Defect(Result):
    kind: DefectKind
    detail: str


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
    """Every included item in every hand."""
    changed_shares: Mapping[str, float] = unexported()
    """By `Text.key`."""
