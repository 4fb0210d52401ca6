"""Whether a study with interim analyses needs more items."""

from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import baseline_of, bumps_so_far
from otherhand.analysis.swap.design import design_of
from otherhand.records.judgments import Judgments


def should_stop(judgments: Judgments, settings: Settings) -> bool:
    """`judgments` are those of the batches so far, in a swap or a framing study."""
    if settings.hands:
        design = design_of(judgments, settings)
        return bool(design.batches) and design.decision.settled
    baseline = baseline_of(judgments, settings)
    stop = bumps_so_far(judgments, settings, baseline)[1] if baseline else None
    return stop is not None and stop.reason != "unfinished"
