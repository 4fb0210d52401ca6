"""The verdict rule of a hand swap."""

from dataclasses import dataclass

from otherhand.records.results import Result


@dataclass(frozen=True)
class Guard(Result):
    """D again, with some judges' preferences discounted in case they merely react more to quality."""

    weights: tuple[float, ...]
    p_value: float
    passed: bool
