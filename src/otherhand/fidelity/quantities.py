"""Numbers, however their digits and spaces are written, and the currencies and units beside them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import regex

from otherhand.fidelity.spans import NUMBER

Fault = tuple[str, Literal["missing", "added"]]

# Each unit's symbols, in which case matters, and its words, which may be plural. One spelling may stand for two units.
_CURRENCIES = {
    "dollar": ("$ US$ USD", "dollar|美元|ドル"),
    "euro": ("€ EUR", "euro|欧元|ユーロ"),
    "sterling": ("£ GBP", "pound|pfund|英镑"),
    "yen": ("¥ JPY", "yen|円|日元"),
    "yuan": ("¥ CNY RMB", "yuan|元"),
    "rupee": ("₹ INR Rs", "rupee"),
    "franc": ("CHF", "franc|franken"),
    "won": ("₩ KRW", "원"),
    "rouble": ("₽ RUB", "ro?uble"),
    "cent": ("¢", "cent"),
    **{code: (code, code) for code in ("CAD", "AUD", "NZD", "HKD", "SGD", "SEK", "NOK", "DKK", "PLN", "BRL", "MXN")},
}
_PREFIXES = {"n": "nano", "μ": "micro", "m": "milli", "c": "centi", "": "", "k": "kilo", "M": "mega", "G": "giga"}
_PREFIXES |= {"T": "tera"}
_METRIC = (
    ("m", "met(?:er|re)n?", "n μ m c - k"),
    ("g", "gram(?:me?)?", "μ m - k"),
    ("l", "lit(?:er|re)n?", "m -"),
    ("s", "second", "n μ m -"),
    ("W", "watt", "m - k M G"),
    ("Wh", "watt.hour", "- k M G T"),
    ("Hz", "hertz", "- k M G"),
    ("V", "volt", "m - k"),
    ("B", "byte", "k M G T"),
    ("bps", "bits per second", "k M G"),
)
_MEASURES = {
    **{
        prefix + symbol: (prefix + symbol, _PREFIXES[prefix] + word)
        for symbol, word, prefixes in _METRIC
        for prefix in prefixes.replace("-", "").split(" ")
    },
    "s": ("s", "sec(?:ond)?|sekunden?|秒"),
    "l": ("l L", "lit(?:er|re)n?"),
    "ml": ("ml mL", "millilit(?:er|re)n?"),
    "kB": ("kB KB", "kilobyte"),
    "km": ("km", "kilomet(?:er|re)n?|公里"),
    "kg": ("kg", "kilo(?:gram(?:me?)?)?|公斤"),
    "km/h": ("km/h kph", "kilomet(?:er|re)s (?:per|an) hour"),
    "mph": ("mph", "miles (?:per|an) hour"),
    "mile": ("mi", "mile|meilen?"),
    "foot": ("ft", "foot|feet"),
    "inch": ("", "inch(?:es)?"),
    "lb": ("lb lbs", "pound"),
    "oz": ("oz", "ounce"),
    "tonne": ("", "ton|tonnen?"),
    "gallon": ("gal", "gallon"),
    "celsius": ("°C ℃", "(?:degrees )?(?:celsius|centigrade)|degree|grad"),
    "fahrenheit": ("°F ℉", "(?:degrees )?fahrenheit|degree"),
    "minute": ("", "min|minuten?|分钟"),
    "hour": ("h", "hr|hour|stunden?|heure|hora|小时"),
    "day": ("", "day|tag(?:en?)?|jour|día|天"),
    "week": ("", "week|wochen?|semaine|semana"),
    "month": ("", "month|monat(?:en?)?|mois|meses"),
    "year": ("", "yr|year|jahr(?:en?)?|año"),
}
_SCALES = {"thousand": "thousand|tausend", "million": "million(?:en)?|mio", "billion": "billion|milliarden?|mrd"}
_SCALES |= {"trillion": "trillion"}

_UNITS = _CURRENCIES | _MEASURES
_WORDS = {name: regex.compile(f"(?i)(?:{words})s?") for name, (_, words) in _UNITS.items()}
SYMBOLS = sorted({symbol for symbols, _ in _UNITS.values() for symbol in symbols.split()}, key=len, reverse=True)
_SPELLINGS = sorted((words for _, words in _UNITS.values()), key=len, reverse=True)
_END = r"(?![\p{Latin}\d])"
_UNIT = rf"(?:(?i:(?:{'|'.join(_SPELLINGS)})s?){_END}|(?:{'|'.join(map(regex.escape, SYMBOLS))}){_END}|\p{{Sc}})"
_CODES = "|".join(s for symbols, _ in _CURRENCIES.values() for s in symbols.split() if s.isalpha())
_BEFORE = regex.compile(rf"(?r)(\p{{Sc}}|\b(?:{_CODES})) ?")
_AFTER = regex.compile(rf"[ -]?(?:(?P<scale>(?i:{'|'.join(_SCALES.values())}))s?{_END}\.? ?)?(?P<unit>{_UNIT})?")
_ANYWHERE = regex.compile(rf"\p{{Sc}}|(?<![\p{{Latin}}']){_UNIT}")

_PLAIN = str.maketrans("\u00a0\u202f\u2009\u2007％٪٫٬＄￥￡＋－µ", "    %%.,$¥£+-μ")
_OTHER_DIGIT = regex.compile(r"(?![0-9])\d")
_WIDE_POINT = regex.compile(r"(?<=[０-９])(?:[．：／]|，(?=[０-９]{3}(?!\d)))(?=[０-９])")
_GROUPED = regex.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})++(?!\d)")
_PERCENT = regex.compile(r"(?i)(?<=\d)[ -](?:per ?cent|prozent|pour cent|por ciento)\b")
_NO_PART_OF_THE_VALUE = regex.compile(r"[\s\p{Sc}]")


@dataclass
class Quantities:
    text: str
    numbers: dict[str, str] = field(default_factory=dict)
    """Each number's value -> how it was first written."""
    units: dict[tuple[str, str], dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """A number's value and `unit` or `scale` -> each unit that it has -> the two as written."""
    exact: dict[frozenset[str], str] = field(default_factory=dict)
    """The currencies, and the units given by a symbol, which a rewrite may neither drop nor add."""


def differences(original: Sequence[str], rewrite: Sequence[str]) -> list[Fault]:
    """The numbers that only one of two texts has, and those whose unit was changed. Each text is given as passages."""
    before, after = _read(original), _read(rewrite)
    return list(dict.fromkeys([*_only_in(before, after, "missing"), *_only_in(after, before, "added")]))


def _only_in(one: Quantities, other: Quantities, fault: Literal["missing", "added"]) -> Iterator[Fault]:
    yield from ((written, fault) for value, written in one.numbers.items() if value not in other.numbers)
    for key, units in one.units.items():
        if key in other.units and units.keys().isdisjoint(other.units[key]):
            yield next(iter(units.values())), fault
    # A unit may move away from its number, as in "5 to 10 km" for "5 km to 10 km", or be spelt out.
    if lone := {units: written for units, written in one.exact.items() if units not in other.exact}:
        mentioned = {unit for units in (*other.exact, *map(_meanings, _ANYWHERE.findall(other.text))) for unit in units}
        yield from ((written, fault) for units, written in lone.items() if units.isdisjoint(mentioned))


def _read(passages: Sequence[str]) -> Quantities:
    text = _WIDE_POINT.sub(lambda mark: unicodedata.normalize("NFKC", mark[0]), "\n\n".join(passages))
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], 0)), text.translate(_PLAIN))
    text = _PERCENT.sub("%", text)
    found = Quantities(text := _GROUPED.sub(lambda groups: groups[0].replace(" ", "\u00a0"), text))
    for number in NUMBER.finditer(text):
        value = _NO_PART_OF_THE_VALUE.sub("", number[0])
        found.numbers.setdefault(value, number[0])
        lead, tail = _BEFORE.match(text, endpos=number.start()), _AFTER.match(text, number.end())
        assert tail is not None
        # The s of "1990s" is no second.
        unit = None if tail[0] == "s" or value.endswith("%") else tail["unit"]
        start, end = lead.start() if lead else number.start(), tail.end() if unit or tail["scale"] else number.end()
        written = text[start:end].strip()
        if tail["scale"]:
            scale = next(name for name, words in _SCALES.items() if regex.fullmatch(words, tail["scale"], regex.I))
            found.units[value, "scale"].setdefault(scale, written)
        for spelling in filter(None, (lead and lead[1], *regex.findall(r"\p{Sc}", number[0]), unit)):
            meanings = _meanings(spelling)
            found.units[value, "unit"] |= dict.fromkeys(meanings, written)
            if spelling in SYMBOLS or meanings.isdisjoint(_MEASURES):
                found.exact.setdefault(meanings, written)
    return found


@lru_cache(maxsize=1024)
def _meanings(spelling: str) -> frozenset[str]:
    """A currency sign that is not listed stands for itself."""
    known = [
        name for name, (symbols, _) in _UNITS.items() if spelling in symbols.split() or _WORDS[name].fullmatch(spelling)
    ]
    return frozenset(known or [spelling])
