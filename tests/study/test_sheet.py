from collections import Counter
from dataclasses import replace
from itertools import product

from otherhand.records.texts import Text
from otherhand.study.sheets import balanced, blind_id

TEXTS = [Text(str(n), "words", w, task=t, condition=c) for n, w, t, c in product(range(30), "ab", "xyz", "pq")]


def test_a_sheet_is_even_over_writers_conditions_and_tasks_and_spread_over_items():
    subjects = [(text,) for text in TEXTS]
    chosen = balanced(subjects, 118, seed=1)
    assert set(Counter((text.writer, text.condition, text.task) for (text,) in chosen).values()) == {10}
    assert len({text.item for (text,) in chosen}) == 30
    assert chosen == balanced(subjects[::-1], 118, seed=1)


def test_an_id_changes_with_the_text():
    assert len({blind_id((text,), 1) for text in [*TEXTS, replace(TEXTS[0], body="others")]}) == len(TEXTS) + 1
