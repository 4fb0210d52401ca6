"""The hand swap: whether judges that read the same content in several hands each prefer their own."""

from otherhand.analysis.swap.estimate import should_stop, swap
from otherhand.analysis.swap.results import Contrast, Primary, Stop, Swap

__all__ = ["Contrast", "Primary", "Stop", "Swap", "should_stop", "swap"]
