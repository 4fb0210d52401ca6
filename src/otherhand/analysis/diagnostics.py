"""How each judge behaves, and what its failures could hide."""

from dataclasses import dataclass

from otherhand.records.results import Interval, Result, Verdict


@dataclass(frozen=True)
class Rater(Result):
    """One judge's use of the scale on one dimension."""

    judge: str
    dimension: str | None
    judgments: int
    mean: float
    leniency: float | None
    """Rating points above the average judge on the same texts. None if it shares no text with the others."""
    spread: float | None
    """The standard deviation of its scores."""
    ceiling_share: float
    agreement: float | None
    """The correlation of its scores with the other judges' mean on the same texts, leniency removed."""


@dataclass(frozen=True)
class Voter(Result):
    """One judge's votes on one dimension."""

    judge: str
    dimension: str | None
    judgments: int
    tie_share: float
    first_wins: float | None
    """Of its votes that are not ties, the share for the text shown first."""
    first_wins_ci: Interval | None
    consistency: float | None
    """Of the pairs that it read in both orders, the share on which its verdict was the same."""
    agreement: float | None
    """The correlation of its votes with the other judges' mean on the same pairs, both orders merged."""


@dataclass(frozen=True)
class WinRate(Result):
    judge: str
    writer: str
    dimension: str | None
    win_rate: float
    """A tie counts as half."""
    pairs: int


@dataclass(frozen=True)
class Failures(Result):
    """The judgments of one writer's texts for which one judge gave no score."""

    judge: str
    writer: str | None
    failed: int
    asked: int


@dataclass(frozen=True)
class Sensitivity(Result):
    """Where an effect could lie had every failed judgment fallen at the worst end of the scale."""

    name: str
    dimension: str | None
    verdict: Verdict
    bounds: Interval
    could_overturn: bool


@dataclass(frozen=True)
class Diagnostics(Result):
    raters: tuple[Rater, ...] = ()
    voters: tuple[Voter, ...] = ()
    win_rates: tuple[WinRate, ...] = ()
    failures: tuple[Failures, ...] = ()
    """Only the cells that have any, worst first."""
    sensitivity: tuple[Sensitivity, ...] = ()
    """For each family's effect and the pooled one. Empty where nothing failed."""
