"""Numbers and lists as a reader sees them. This is the only place that rounds."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self

from otherhand.records.results import Interval

ABSENT = "–"
_USUAL_LEVELS = (0.1, 0.05, 0.025, 0.01)


class Number(str):
    """Rounded text that remembers its value, so that it aligns in a table and is exported in full."""

    value: float | None
    interval: Interval | None

    def __new__(cls, text: str, value: float | None = None, interval: Interval | None = None) -> Self:
        number = super().__new__(cls, text)
        number.value, number.interval = value, interval
        return number


def decimal(value: float | None, digits: int = 2, *, sign: bool = False) -> Number:
    """`0.31`. A value that rounds to zero has no sign."""
    if value is None or math.isnan(value):
        return Number(ABSENT)
    size = "∞" if math.isinf(value) else f"{abs(value):,.{digits}f}"
    prefix = "" if round(value, digits) == 0 else "−" if value < 0 else "+" if sign else ""
    return Number(prefix + size, value)


def signed(value: float | None, digits: int = 2) -> Number:
    """`+0.31`"""
    return decimal(value, digits, sign=True)


def interval(ci: Interval | None, digits: int = 2, *, sign: bool = True) -> Number:
    """`+0.22 to +0.40`"""
    if ci is None:
        return Number(ABSENT)
    return Number(" to ".join(decimal(end, digits, sign=sign) for end in ci), interval=ci)


def estimate(value: float | None, ci: Interval | None, digits: int = 2, *, sign: bool = True) -> Number:
    """`+0.31 (+0.22 to +0.40)`"""
    point = decimal(value, digits, sign=sign)
    return point if ci is None else Number(f"{point} ({interval(ci, digits, sign=sign)})", value, ci)


def percent(share: float | None, digits: int = 0) -> Number:
    """`40%`. Only none reads as 0%, and only all as 100%."""
    if share is None or math.isnan(share):
        return Number(ABSENT)
    shown, step = round(100 * share, digits), 10.0**-digits
    if shown == 0 and share > 0:
        return Number(f"<{decimal(step, digits)}%", share)
    if shown == 100 and share < 1:
        return Number(f">{decimal(100 - step, digits)}%", share)
    return Number(f"{decimal(100 * share, digits)}%", share)


def p_value(p: float | None, *, exact: bool = False) -> Number:
    """`0.22`, `0.0034` or `<0.0001`, for a table. An `exact` test's has four decimals, for those who recompute it."""
    if p is None or math.isnan(p):
        return Number(ABSENT)
    if p < 0.0001:
        return Number("<0.0001", p)
    digits = min(4, max(2, 1 - math.floor(math.log10(p))))
    hides_its_side = round(p, digits) in _USUAL_LEVELS and p not in _USUAL_LEVELS
    return decimal(p, 4 if exact or hides_its_side else digits)


def p_clause(p: float | None, *, exact: bool = False) -> str:
    """`p = 0.22` or `p < 0.0001`, for a sentence."""
    shown = p_value(p, exact=exact)
    return f"p < {shown[1:]}" if shown.startswith("<") else f"p = {shown}"


def dollars(amount: float | None) -> Number:
    """`$12.40`, or `$0.0031` where cents would hide it."""
    if amount is None:
        return Number(ABSENT)
    return Number(f"${decimal(amount, 4 if 0 < amount < 0.1 else 2)}", amount)


def spaced(key: str) -> str:
    """`not estimable`, from `not_estimable`."""
    return key.replace("_", " ")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def count(n: int, noun: str, plural: str | None = None) -> str:
    """`1 item`, `1,200 items`"""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def tallied(counts: Mapping[str, int], most: int | None = None) -> str:
    """`too short: 4; cut: 1`, the commonest first."""
    return "; ".join(f"{spaced(key)}: {number:,}" for key, number in Counter(counts).most_common(most))


def listing(names: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    shown = list(names)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
