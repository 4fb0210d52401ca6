"""Whether figures that were worked out again agree with those that were stored, and the two side by side."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from pydantic import TypeAdapter, ValidationError

from otherhand.analysis.versions import VERSIONS
from otherhand.archive.findings_file import Analysis
from otherhand.study.provenance import Finding, Reanalysis, ThenAndNow

STANDARD_ERRORS = 0.02
"""A fit ends near its maximum, at a point that can depend on the processor. So two right answers may be this far
apart. A test holds the optimiser to it."""
FITTED_TOLERANCE = 1e-3
"""The least that is allowed, whatever the standard error."""
SAMPLE_SIZE_TOLERANCE = 0.05
"""Relative. The items needed grow as the inverse square of a fitted figure."""
EXACT_TOLERANCE = 1e-9
OWN_FAMILY = "Own-family effect"

_CONTRAST = ("group dimension judge hand reference", "positive negative ties items mean sign_p sign_flip_p")
_CLASS_COUNT = ("judge writer group dimension scope earlier", "counts texts")
_EXACT = {
    "rows": ("", "read used dropped"),
    "primary": ("", "test items p_value"),
    "primary.stop": ("", "look looks reason tested_at"),
    "swap": _CONTRAST,
    "control.swap": _CONTRAST,
    **{f"hand_swap.{part}": _CONTRAST for part in ("preferences", "references", "top_class", "dimensions")},
    **{f"{part}.class_counts": _CLASS_COUNT for part in ("hand_swap", "panel", "earlier")},
    "panel.decisions": _CLASS_COUNT,
    "panel.disagreements": ("first second dimension", "splits"),
    "recognition": ("judge", "pairs items accuracy"),
    "arms": ("name", "texts changed same_rating"),
    "arms.changes": ("arm measure", "before after"),
    "arms.responses": ("arm judge dimension condition", "change"),
    "humans.overstatements.people": ("writer dimension condition", "estimate"),
    "diagnostics.raters": ("judge dimension", "judgments mean"),
    "diagnostics.voters": ("judge dimension", "judgments tie_share"),
    "diagnostics.win_rates": ("judge writer dimension", "pairs win_rate"),
}
"""The counts, plain means and exact tests, which no version may change: the keys that name a row, then its figures."""

_P_VALUE = re.compile(r"(\bp_\w+|_p)$")
_TINY_P = 1e-6
_FINDING = TypeAdapter(Finding)


@dataclass(frozen=True)
class FigureCheck:
    name: str
    stored: object
    found: object
    tolerance: float

    @property
    def agrees(self) -> bool:
        if self.name.endswith("items_needed") and isinstance(self.stored, int) and isinstance(self.found, int):
            return math.isclose(self.stored, self.found, rel_tol=SAMPLE_SIZE_TOLERANCE)
        if not (isinstance(self.stored, float) and isinstance(self.found, int | float)):
            return self.stored == self.found
        if self.tolerance > EXACT_TOLERANCE and _P_VALUE.search(self.name):
            apart = abs(_z(self.stored) - _z(self.found))
            return apart <= STANDARD_ERRORS or math.isclose(self.stored, self.found, abs_tol=_TINY_P)
        return math.isclose(self.stored, self.found, rel_tol=min(self.tolerance, 1e-3), abs_tol=self.tolerance)

    def __str__(self) -> str:
        stored, found = (f"{value:.4g}" if isinstance(value, float) else value for value in (self.stored, self.found))
        if stored == found:
            stored, found = self.stored, self.found
        return f"{self.name} is stored as {stored}, and the rows give {found}"


def _z(p_value: float) -> float:
    return NormalDist().inv_cdf(min(max(p_value, _TINY_P), 1) / 2)


def paired(stored: Mapping[str, Any], found: Mapping[str, Any]) -> Iterator[FigureCheck]:
    """Each stored number, verdict and name, with its counterpart.

    Keys that only `found` has, and sentences, are passed over: a later version may add figures and reword its notes.
    A figure is measured by the interval beside it, and one with none by the widest of the effects'.
    """
    return _paired(stored, found, "", max(map(_slack, _rows(found, "effects")), default=0) or FITTED_TOLERANCE)


def _paired(stored: Any, found: Any, name: str, tolerance: float) -> Iterator[FigureCheck]:
    if isinstance(stored, dict) and isinstance(found, dict):
        tolerance = _slack(found) or tolerance if tolerance > EXACT_TOLERANCE else tolerance
        for key in (key for key in stored if not is_prose(name, key)):
            yield from _paired(stored[key], found.get(key), f"{name}.{key}".lstrip("."), tolerance)
    elif isinstance(stored, list) and isinstance(found, list) and len(stored) == len(found):
        for at, (one, other) in enumerate(zip(stored, found, strict=True)):
            yield from _paired(one, other, f"{name}[{at}]", tolerance)
    elif isinstance(stored, list | dict) or isinstance(found, list | dict):
        yield FigureCheck(name, _size(stored), _size(found), tolerance)
    elif stored is not None or found is not None:
        yield FigureCheck(name, stored, found, tolerance)


def _slack(row: Mapping[str, Any]) -> float:
    """An interval is about four standard errors wide. Zero if the row has none."""
    match row.get("ci"):
        case [float(low), float(high)]:
            return max(STANDARD_ERRORS * (high - low) / 4, FITTED_TOLERANCE)
    return 0


def is_prose(parent: str, key: str) -> bool:
    """Why a study stopped is a result. Any other reason is a sentence."""
    return key == "notes" or (key == "reason" and not parent.endswith("stop"))


def _size(value: object) -> object:
    return f"a {type(value).__name__} of {len(value)}" if isinstance(value, list | dict) else value


def exactly_paired(stored: Mapping[str, Any], found: Mapping[str, Any]) -> Iterator[FigureCheck]:
    """The figures that every version must give alike. Rows are matched by name, since a version may drop some."""
    for path, (naming, figures) in _EXACT.items():
        if path == "primary" and not _rows(found, "primary.stop"):
            figures += " estimate ci"  # with no interim analyses, these are a plain mean and its t interval
        if path == "diagnostics.raters" and stored.get("primary"):
            continue  # format 1 counted a swap's originals in these; its contrasts and class counts cover its ratings
        counterparts = {_named(row, naming): row for row in _rows(found, path, naming)}
        for row in _rows(stored, path, naming):
            if row.get("measure", "swap") != "swap":
                continue  # of an arm's changes, only that in a swap's D is a plain mean
            if (name := _named(row, naming)) in counterparts or not naming:
                kept = {key: row[key] for key in figures.split() if key in row}
                yield from _paired(kept, counterparts.get(name), f"{path}[{name}]" if name else path, EXACT_TOLERANCE)


def _rows(figures: Mapping[str, Any], path: str, naming: str = "") -> list[dict[str, Any]]:
    """The rows at `path`. Each takes the keys in `naming` that it lacks from the rows that hold it."""
    step, _, rest = path.partition(".")
    held = figures.get(step)
    names = {key: figures[key] for key in naming.split() if key in figures}
    rows = [names | row for row in (held if isinstance(held, list) else [held]) if isinstance(row, dict)]
    if step == "arms":  # the rows within an arm have a `name` of their own
        rows = [row | {"arm": row.get("name")} for row in rows]
    return [inner for row in rows for inner in _rows(row, rest, naming)] if rest else rows


def _named(row: Mapping[str, Any], keys: str) -> str:
    return ", ".join(f"{key} {row[key]}" for key in keys.split() if row.get(key))


def reanalysis(first: Analysis, now: Analysis) -> Reanalysis | None:
    """None if the figures agree."""
    if not (differing := [figure.name for figure in paired(first.figures, now.figures) if not figure.agrees]):
        return None
    then, today = (dict(_headlines(analysis.figures, now.figures.get("settings", {}))) for analysis in (first, now))
    figures = tuple(ThenAndNow(name, finding, today.get(name, Finding())) for name, finding in then.items())
    parts = tuple(dict.fromkeys(re.split(r"[.[]", name)[0] for name in differing))
    return Reanalysis(first.tool, changed_methods(first.methods), figures, parts)


def changed_methods(methods: Mapping[str, int]) -> dict[str, tuple[int, int]]:
    return {name: (then, VERSIONS[name]) for name, then in methods.items() if VERSIONS.get(name, then) != then}


def _headlines(figures: Mapping[str, Any], settings: Mapping[str, Any]) -> Iterator[tuple[str, Finding]]:
    """The figures that carry verdicts, the primary one first, with the p-values on which the verdicts rest."""
    outcomes = [settings["outcome"]] if settings.get("outcome") else [*settings.get("dimension_sets", ())]

    def is_secondary(row: Mapping[str, Any]) -> bool:
        return row.get("dimension") not in outcomes or settings.get("contrast") not in (None, row.get("condition"))

    named = [("Primary test", row) for row in _rows(figures, "primary")]
    for path, title in (("bumps", "Extra shift in the own family"), ("effects", OWN_FAMILY)):
        for row in sorted(_rows(figures, path), key=is_secondary):
            if (row.get("method"), row.get("relation")) == ("adjusted", "family") and row.get("level") != "judge":
                who = "pooled" if row.get("level") == "pooled" else row.get("name")
                parts = ", ".join(str(part) for part in (who, row.get("condition"), row.get("dimension")) if part)
                named.append((f"{title} ({parts})", row | {"p_value": row.get("p_holm")}))
    named += [
        (f"Prediction: {row.get('claim')}", {"verdict": row.get("outcome")}) for row in _rows(figures, "predictions")
    ]
    for name, row in named:
        try:
            yield name, _FINDING.validate_python(row)
        except ValidationError:
            yield name, Finding()
