from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from otherhand.records.texts import Text
from otherhand.study.sampling import lots


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 300), max_size=40), st.integers(2, 4), st.integers(100, 2000), st.integers(0, 99))
def test_lots_keep_versions_apart_and_hands_balanced(lengths, hands, chars, seed):
    texts = [Text(f"i{n}", "x" * length, f"w{hand}") for n, length in enumerate(lengths) for hand in range(hands)]
    cut = lots(texts, chars, seed)
    assert Counter(text for lot in cut for text in lot) == Counter(texts)
    for lot in cut:
        assert len({text.item for text in lot}) == len(lot)
        assert len(lot) == 1 or sum(len(text.body) for text in lot) <= chars
        counts = [sum(text.writer == f"w{hand}" for text in lot) for hand in range(hands)]
        assert max(counts) - min(counts) <= 1


def test_arms_never_share_a_lot():
    texts = [Text(f"i{n}", "x", writer, arm=arm) for n in range(6) for writer in "ab" for arm in (None, "label")]
    assert all(len({text.arm for text in lot}) == 1 for lot in lots(texts, 100, seed=1))
