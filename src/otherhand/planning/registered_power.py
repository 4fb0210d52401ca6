"""The power that a swap's registration states."""

from collections import Counter
from collections.abc import Sequence

from otherhand.analysis.settings import Settings
from otherhand.records.texts import Text
from otherhand.stats.power import StatedPower, power_at
from otherhand.study.schema import Study

_MOST_GROUPS = 4


def registered_power(sample: Sequence[Text], study: Study) -> dict[str, StatedPower]:
    """By case: the whole sample, what may be left of it, and its largest groups. Empty unless a swap is rated."""
    settings = Settings.of(study)
    if not settings.hands or study.judge.ask != "rate":
        return {}
    groups = Counter(sorted(text.group for text in sample if text.group))
    cases = {
        "Every sampled item": (len(sample), settings.looks),
        "If a quarter are excluded": (len(sample) - len(sample) // 4, settings.looks),
        **{f"{name} alone": (size, None) for name, size in groups.most_common(_MOST_GROUPS) if size < len(sample)},
    }
    return {
        case: power_at(items, settings.assumed, settings.test, settings.alpha, looks, len(settings.hands))
        for case, (items, looks) in cases.items()
    }
