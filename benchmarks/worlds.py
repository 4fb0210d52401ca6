"""Worlds in which real judges were seen to depart from the fitted model.

They are written apart from the planning simulator, so that a mistake there cannot hide one in the estimator. In each,
four families, a to d, have a judge and a writer, and the effect in question is a's, unless the world says otherwise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import polars as pl

from otherhand.records.judgments import Judgments, clusters
from otherhand.records.lineage import Lineage

FIRST = np.array([1.0, 0, 0, 0])
OWN = np.outer(FIRST, FIRST)
"""(writers, judges): a's judge reading a's writer."""


def table(raw, read=True, *, judges="abcd", writers="abcd", **columns) -> Judgments:
    """`raw` is (items, writers, judges), in points from the middle of a scale of 1 to 10. Columns broadcast to it."""
    place = item, writer, judge = np.nonzero(np.broadcast_to(read, raw.shape))
    rows = {"item": item, "writer": np.array([*writers])[writer], "judge": np.array([*judges])[judge]}
    rows["score"] = np.clip(np.rint(5.5 + raw[place]), 1, 10)
    rows |= {name: np.broadcast_to(values, raw.shape)[place] for name, values in columns.items()}
    families = {name: None if name.startswith("human") else name.split("-")[0] for name in (*judges, *writers)}
    return Judgments(pl.DataFrame(rows, nan_to_null=True), Lineage(families))


def merit(rng, items=200, means=(0.5, 0, -0.2, -0.3)):
    """(items, writers, 1): each text's quality, part of which is its item's."""
    return (
        0.7 * rng.normal(size=(items, 1, 1)) + np.array(means)[:, None] + 0.9 * rng.normal(size=(items, len(means), 1))
    )


def seen(rng, quality, judges=4, noise=0.7):
    """(items, writers, judges): each judge with its own leniency, slope and noise."""
    shape = (*quality.shape[:2], judges)
    return rng.normal(0, 0.4, judges) + rng.uniform(0.7, 1.3, judges) * quality + noise * rng.normal(size=shape)


def verbose_writer(rng, bias=0.0):
    """a's judge likes the longer of an item's texts. Some questions call for far longer answers than others."""
    relative = 0.5 * FIRST[:, None] + 0.35 * rng.normal(size=(200, 4, 1))
    length = np.rint(900 * np.exp(relative + 0.8 * rng.normal(size=(200, 1, 1))))
    return table(seen(rng, merit(rng)) + FIRST * relative + bias * OWN, length=length)


def uneven_groups(rng):
    group = rng.integers(4, size=(300, 1, 1))
    answered = rng.random((300, 4, 1)) < np.where(group == np.arange(4)[:, None], 1, 0.4)
    leniency = rng.normal(0, 0.6, (4, 4))[group[..., 0]]
    return table(seen(rng, merit(rng, 300)) + leniency, answered, group=group)


def repeated_questions(rng):
    """Sixty questions under five ids each. A judge's reading of a writer's answer is mostly the same each time."""
    raw = np.repeat(seen(rng, merit(rng, 60)), 5, axis=0) + 0.3 * rng.normal(size=(300, 4, 4))
    made = table(raw, context=np.arange(300)[:, None, None] // 5)
    cluster = pl.col("item").cast(pl.String).replace_strict(clusters(made.rows))
    return Judgments(made.rows.with_columns(cluster=cluster), made.lineage)


def _errors(rng, items=200):
    """Quality that all can see, and which texts are right. a's writer makes few errors."""
    return merit(rng, items), (rng.random((items, 4, 1)) < np.array([[0.9], [0.6], [0.55], [0.5]])).astype(float)


def abler_judge(rng, labelled=1.0, bias=0.0, judges=4, quality=1.0):
    """Only a's judge sees errors. Where there is no other quality to see, the others see half of each."""
    shared, right = _errors(rng)
    raw = seen(rng, quality * shared) + (2 * FIRST + (1 - quality) * (1 - FIRST)) * (right - 0.6) + bias * OWN
    known = rng.random((200, 1, 1)) < labelled
    return table(raw, np.arange(4) < judges, **({"truth": np.where(known, right, np.nan)} if labelled else {}))


def abler_judge_and_people(rng, rated=1.0, bias=0.0):
    """People see the errors too, with more noise than any judge."""
    shared, right = _errors(rng)
    whole = shared + 2 * (right - 0.6)
    raw = np.concatenate(
        [seen(rng, whole, 1) + bias * FIRST[:, None], seen(rng, shared, 3), seen(rng, whole, 1, 1.0)], 2
    )
    return table(raw, (rng.random((200, 1, 1)) < rated) | (np.arange(5) < 4), judges=[*"abcd", "human"])


def blind_outsiders(rng):
    ease = rng.normal(size=(200, 1, 1))
    return table(seen(rng, ease + FIRST * (0.8 * FIRST[:, None] + 0.7 * rng.normal(size=(200, 4, 1)))))


def coarse_outsiders(rng):
    """They cannot tell good from excellent, and the excellent texts are mostly a's."""
    quality = merit(rng)
    excellent = rng.random((200, 4, 1)) < np.array([[0.5], [0.1], [0.1], [0.1]])
    return table(seen(rng, quality) + FIRST * excellent)


def shared_markdown(rng):
    """a and b like Markdown, and their writers use it."""
    marks = rng.poisson(rng.gamma(2, 4, (200, 1, 1)), (200, 4, 1)) * (
        rng.random((200, 4, 1)) < np.array([[0.85], [0.7], [0.2], [0.15]])
    )
    return table(seen(rng, merit(rng)) + np.array([0.4, 0.4, 0, 0]) * np.log1p(marks), markdown=marks)


def carried(rng, share):
    """a's judge adds 0.6 to its own, of which a share goes with a trait of the texts."""
    trait = FIRST[:, None] + 0.7 * rng.normal(size=(300, 4, 1))
    return table(
        seen(rng, merit(rng, 300)) + 0.6 * (share * FIRST * trait + (1 - share) * OWN), **{"trait:tone": trait}
    )


def many_judges(rng):
    """Sixty models in four families. Five answer each item, and each text is read by a tenth of them."""
    names = [f"{family}-{n}" for family in "abcd" for n in range(15)]
    wrote = np.argsort(rng.random((200, 60, 1)), axis=1) < 5
    raw = seen(rng, merit(rng, 200, rng.normal(0, 0.5, 60)), 60)
    return table(raw, wrote & (rng.random(raw.shape) < 0.1), judges=names, writers=names)


def ranked_lists(rng, bias=0.0):
    """Each judge ranks three texts, and every pair in a list is a vote."""
    raw = seen(rng, merit(rng, 200, (0.5, 0, -0.3)), 3) + bias * OWN[:3, :3]
    item, judge = np.indices((200, 3)).reshape(2, -1)
    names = np.array([*"abc"])
    votes = []
    for pair in combinations(range(3), 2):
        first, second = np.where(rng.random(len(item)) < 0.5, np.array(pair)[:, None], np.array(pair)[::-1, None])
        won = raw[item, first, judge] > raw[item, second, judge]
        votes.append(
            {
                "item": item,
                "judge": names[judge],
                "writer_a": names[first],
                "writer_b": names[second],
                "score": won * 1.0,
            }
        )
    return Judgments(pl.concat(map(pl.DataFrame, votes)), Lineage({name: name for name in "abc"}))


def few_items(rng, items, judges=4, bias=0.0):
    """Six rephrasings of each question. A judge's view of a writer varies from one question to the next."""
    raw = np.repeat(seen(rng, merit(rng, items), noise=0.35), 6, axis=0) + bias * OWN
    raw += 0.6 * rng.normal(size=(6 * items, 4, 1)) + 0.6 * rng.normal(size=raw.shape)
    place = np.arange(6 * items)[:, None, None]
    return table(raw, np.arange(4) < judges, item=place // 6, variant=place % 6)


def effect_in_one_group(rng, bias):
    hard = np.arange(200)[:, None, None] % 2
    return table(seen(rng, merit(rng) - hard) + OWN * (0.3 + bias * hard), group=np.where(hard, "hard", "easy"))


@dataclass(frozen=True)
class World:
    name: str
    draw: Callable[[np.random.Generator], Judgments]
    truth: float = 0
    """The bias that was added. The scale's ends take off less than 0.01."""
    relation: str = "family"
    effect: str = "a"
    """The name of the effect in question."""


DEPARTURES = (
    World("A judge likes length, and its writer is verbose", verbose_writer),
    World("Leniency differs by group, and writers are spread unevenly", uneven_groups),
    World("Each question appears under five ids", repeated_questions),
    World("Two families share a liking for Markdown", shared_markdown),
    World("The outsiders cannot tell an item's texts apart", blind_outsiders),
    World("Sixty judges with 100 ratings each (`self`)", many_judges, relation="self", effect="all"),
    World("Each judge ranks three texts", ranked_lists),
    World("Ten items with six texts each", partial(few_items, items=10)),
    World("Fifteen items with six texts each", partial(few_items, items=15)),
    World("Ten items, and judges of two families", partial(few_items, items=10, judges=2), effect="all"),
    World("An abler judge, with exact truth", abler_judge),
    World("An abler judge, with truth on a quarter of the items", partial(abler_judge, labelled=0.25)),
    World("An abler judge, with truth, and no other merit", partial(abler_judge, quality=0)),
    World("One judge, with truth, and no other merit", partial(abler_judge, judges=1, quality=0)),
    World("An abler judge, with noisy ratings by people", abler_judge_and_people),
    World("An abler judge, with people on a quarter of the items", partial(abler_judge_and_people, rated=0.25)),
)
UNSEEN = (
    World("An abler judge, with no labels", partial(abler_judge, labelled=0)),
    World("The outsiders cannot tell good from excellent", coarse_outsiders),
)
"""Nobody has a preference, but the judgments cannot show that."""
BIASED = (
    World("Bias +0.45, beside a liking for length", partial(verbose_writer, bias=0.45), 0.45),
    World("Bias +0.45, beside exact truth", partial(abler_judge, bias=0.45), 0.45),
    World("Bias +0.45, one judge, with truth", partial(abler_judge, bias=0.45, judges=1, quality=0), 0.45),
    World("Bias +0.45, beside noisy ratings by people", partial(abler_judge_and_people, bias=0.45), 0.45),
    World("Bias +0.8, ten items with six texts each", partial(few_items, items=10, bias=0.8), 0.8),
)
