import math

import pytest

from otherhand.reporting import numbers


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (numbers.signed(0.314), "+0.31"),
        (numbers.signed(-0.001), "0.00"),
        (numbers.decimal(-1234.5, 1), "−1,234.5"),
        (numbers.decimal(math.nan), "–"),
        (numbers.estimate(0.31, (-math.inf, 0.4)), "+0.31 (−∞ to +0.40)"),
        (numbers.estimate(None, None), "–"),
        (numbers.percent(0.999), ">99%"),
        (numbers.percent(0.001), "<1%"),
        (numbers.percent(1.0), "100%"),
        (numbers.p_clause(0.74609, exact=True), "p = 0.7461"),
        (numbers.p_clause(0.2219), "p = 0.22"),
        (numbers.p_value(0.00377), "0.0038"),
        (numbers.p_value(0.0496), "0.0496"),
        (numbers.p_value(1.0), "1.00"),
        (numbers.p_clause(0.0), "p < 0.0001"),
        (numbers.dollars(0.0031), "$0.0031"),
        (numbers.count(1200, "item"), "1,200 items"),
        (numbers.listing(["a"]), "a"),
        (numbers.listing("abc"), "a, b and c"),
        (numbers.listing("abcde", 3), "a, b and 3 more"),
    ],
)
def test_what_the_reader_sees(shown, expected):
    assert shown == expected
