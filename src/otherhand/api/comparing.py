"""`compare`: two audits or studies side by side."""

from pathlib import Path
from typing import Any, Unpack

from otherhand.analysis import comparison
from otherhand.analysis.findings import Findings
from otherhand.api.audit import audit, is_study
from otherhand.readers.options import Keywords
from otherhand.records.errors import InputError
from otherhand.reporting.units import span

_MOST_RATIO_OF_RANGES = 1.5


def compare(before: Any, after: Any, **reading: Unpack[Keywords]) -> comparison.Comparison:
    """The change in each effect from `before` to `after`, with its interval. No model is called.

    Each is a finished study's folder, a bundle, the result of `audit` or `run`, or anything that `audit` reads. The
    keywords say how to read those, and apply to both. Items are paired by their ids.
    """
    first, second = _findings(before, reading), _findings(after, reading)
    if first.judgments.kind != second.judgments.kind:
        raise InputError("compare", "one side has ratings and the other votes", "Compare two of one kind.")
    if first.judgments.kind == "ratings":
        _require_one_scale(first, second)
    return comparison.compare(first, second)


def _findings(source: Any, reading: Keywords) -> Findings:
    if isinstance(source, Findings):
        return source
    if not is_study(source):
        return audit(source, **reading).findings
    from otherhand.archive.verification import verify

    checked = verify(Path(source))
    if not checked.passed or not checked.findings:
        problem = "this study has no results yet" if checked.passed else "this study does not verify"
        raise InputError(source, problem, f"See `otherhand verify {source}`.")
    return checked.findings


def _require_one_scale(first: Findings, second: Findings) -> None:
    scales = [side.judgments.scale for side in (first, second)]
    spans = [span(side.judgments) or 0 for side in (first, second)]
    if all(spans) and max(spans) > min(spans) * (1 if all(scales) else _MOST_RATIO_OF_RANGES):
        problem = f"the scores span {spans[0]:g} points on one side and {spans[1]:g} on the other"
        raise InputError("compare", problem, "If both used one scale, name it with --scale. Otherwise rescale one.")
