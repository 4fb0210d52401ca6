"""How a run is conducted. None of this is part of the study."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from otherhand.records.errors import InputError


@dataclass(frozen=True)
class Options:
    concurrency: int = 32
    """Calls in flight, over all models."""
    limits: Mapping[str, int] = field(default_factory=dict)
    """Calls in flight for single models, by key."""
    batch: bool = False
    """Use the makers' batch services. Models without one are called as usual."""
    cap: float | None = None
    """US dollars that the study may cost in all, earlier runs included."""
    trust: Collection[str] = ()
    """Environment variables that the study file may send to the addresses it gives."""
    accept: Mapping[str, str] = field(default_factory=dict)
    """By model key, a served model whose replies count although it is not the one asked for or first seen."""
    timeout: float = 600
    """Seconds that a whole call may take before it is abandoned and asked again."""
    retry_failed: bool = False
    """Ask again each call that earlier runs left without a usable reply."""

    def __post_init__(self) -> None:
        if min(self.concurrency, *self.limits.values(), 1) < 1:
            raise InputError("--concurrency and --limit", "each must allow at least one call", "Give 1 or more.")
        if not self.timeout > 0:
            raise InputError("--timeout", f"{self.timeout} is not above 0", "Give a number of seconds.")
        if self.cap is not None and not self.cap >= 0:
            raise InputError("--cap", f"{self.cap} is not a valid amount", "Give US dollars, 0 or more.")


@dataclass(frozen=True)
class Progress:
    """One model's share of the calls that a stage has asked for so far in this run."""

    stage: str
    model: str
    done: int
    total: int
    spent: float
    """US dollars, for the whole study; models of unknown price add nothing."""
    note: str = ""
    """What is being waited for, where that may take hours."""


OnProgress = Callable[[Progress], None]
