"""A swap's judgments as arrays: which judges stand for which writer, and which scores make up D."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from otherhand.analysis.arrays import factorise
from otherhand.analysis.contrasts import with_nulls
from otherhand.analysis.encoding import encode
from otherhand.analysis.inference import Floats, Integers
from otherhand.analysis.panel import ClassCount, class_of
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.looks import Stop
from otherhand.analysis.swap.signs import Alternative, Test, sign_test
from otherhand.analysis.swap.stated_power import StatedPower
from otherhand.analysis.swap.verdict import Decision, Guard, decide, own_preferences
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.results import Interval, Result, Verdict
from otherhand.records.scale import Scale

Role = Literal["self", "sibling", "reference"]

_WRITERS = pl.col("^writer(_[ab])?$")


@dataclass(frozen=True)
class Contrast(Result):
    """One difference for each item, summed up. These figures do not allow for interim analyses."""

    group: str | None
    positive: int
    negative: int
    ties: int
    sign_p: float
    sign_flip_p: float
    alternative: Alternative
    items: int
    mean: float | None
    ci: Interval | None
    """None where the differences do not vary."""
    dimension: str | None = None
    judge: str | None = None
    """Set where the difference is one judge's d."""
    hand: str | None = None
    """The writer that a positive d prefers: over the other writer, or over the mean of the others."""
    reference: str | None = None
    """Set where this reference judge's d has been taken off the judge's."""


@dataclass(frozen=True)
class Primary(Result):
    """The registered one-sided test of D. With interim analyses, its p-value, estimate and interval allow for them."""

    test: Test
    p_value: float | None
    verdict: Verdict
    items: int = 0
    estimate: float | None = None
    """The mean of D, in rating points."""
    ci: Interval | None = None
    guards: tuple[Guard, ...] = ()
    """Their weights are in the order of the writers."""
    reason: str | None = None
    """A sentence on why the verdict is `differs` or `not_estimable`."""
    power: StatedPower | None = None
    """At the items left, for a null result on a scale. Scores between its steps get `detectable` alone."""
    detectable: float | None = None
    """The mean D that this many items would detect with 80% power, given how much D varied."""
    stop: Stop | None = None
    items_needed: int | None = None
    """After `inconclusive` or `differs`: the items in all for an 80% chance of `favours`, if D averages `sought`."""
    sought: float | None = None
    """After `differs`, the estimate. Otherwise the margin or else the assumed effect, if above the estimate."""


@dataclass(frozen=True)
class SwapJudge(Result):
    judge: str
    role: Role
    """`self` and `sibling` judges stand for their writer. A reference judge wrote none of the versions."""
    hands: tuple[str, ...]
    """The writers that it stands for in D. A reference judge stands for any that has no judge of its own."""
    sibling_of: tuple[str, ...]


@dataclass(frozen=True)
class Swap(Result):
    """Each list of contrasts runs over all items first (`group` is None), then group by group."""

    hands: tuple[str, ...]
    primary: Primary
    swap: tuple[Contrast, ...] = ()
    """D. With more than two writers: the mean of the own cells, once the item's judge and text means are removed."""
    judges: tuple[SwapJudge, ...] = ()
    preferences: tuple[Contrast, ...] = ()
    """Each judge's d, two-sided."""
    references: tuple[Contrast, ...] = ()
    """Each writer's judge's d for that writer, less a reference judge's: the split of D."""
    top_class: tuple[Contrast, ...] = ()
    """D on whether a text got the top class."""
    dimensions: tuple[Contrast, ...] = ()
    """D on each dimension. Everything else is on the registered outcome, or else on their mean."""
    class_counts: tuple[ClassCount, ...] = ()
    incomplete: int = 0
    """Items that were judged, but lack a judgment that D needs."""
    notes: tuple[str, ...] = ()


def roles(judges: Sequence[str], hands: Sequence[str], lineage: Lineage) -> tuple[SwapJudge, ...]:
    """A writer's judge is its own model; failing that, a sibling of that writer alone; failing that, the references.

    A reference judge gives the baseline that the missing judge would have given, so D still shows the preference of the
    judges that are there. It stands in only if some writer has a judge of its own.
    """
    selves = {judge: [hand for hand in hands if lineage.relation(judge, hand) == "self"] for judge in judges}
    selves |= {judge: [judge] for judge in judges if judge in hands}  # one model may write twice, with other settings
    with_self = {own[0] for own in selves.values() if len(own) == 1}
    assigned = []
    for judge in judges:
        siblings = tuple(hand for hand in hands if lineage.relation(judge, hand) == "sibling")
        role: Role = "reference"
        stands_for: tuple[str, ...] = ()
        if len(selves[judge]) == 1:
            role, stands_for = "self", tuple(selves[judge])
        elif len(siblings) == 1 and siblings[0] not in with_self:
            role, stands_for = "sibling", siblings
        assigned.append(SwapJudge(judge, role, stands_for, siblings))
    absent = tuple(hand for hand in hands if not any(hand in judge.hands for judge in assigned))
    if len(absent) == len(hands):
        return tuple(assigned)
    return tuple(replace(judge, hands=absent) if judge.role == "reference" else judge for judge in assigned)


def role_notes(judges: Sequence[SwapJudge]) -> list[str]:
    notes = []
    for judge in judges:
        hands, siblings = " and ".join(judge.hands), " and ".join(judge.sibling_of)
        if judge.role == "sibling":
            notes.append(f"{hands} did not judge, so its sibling {judge.judge} stands in. D is about the family.")
        if judge.role == "reference" and hands:
            notes.append(
                f"No judge is related to {hands} alone, so the reference judge {judge.judge} stands in. "
                "D shows only the other judges' preference for their own versions."
            )
        if judge.role == "reference" and siblings:
            notes.append(f"The reference judge {judge.judge} is a sibling of {siblings}, so it may share their taste.")
    return notes


@dataclass(frozen=True)
class Blocks:
    """A block is an item in one task, condition and dimension: all that stays the same while the writer changes."""

    scores: Floats
    """(blocks, judges, writers): the mean over repeats. NaN unless the judge scored every version."""
    tops: Floats
    """Likewise, how often the score was in the top class."""
    item: Integers
    """(blocks,)"""
    dimension: NDArray[np.object_]
    """(blocks,)"""
    looks: Integers
    """(items,) The interim analysis at which each came in."""
    groups: dict[str, list[int]]
    """The items of each group."""
    items: list[str]
    """Their ids."""

    def by_item(self, values: Floats) -> Floats:
        """Each item's mean over those of its blocks that have no NaN; NaN where it has none."""
        whole = ~np.isnan(values).any(axis=tuple(range(1, values.ndim)))
        return _means(values[whole], (self.item[whole],), (len(self.looks),))


def blocks_of(judgments: Judgments, settings: Settings, judges: Sequence[str]) -> Blocks:
    """Of the registered outcome, or else every dimension. For votes, a version's score is the share that it won."""
    hands = settings.hands
    votes, wanted = judgments.kind == "votes", [pl.col("judge").is_in(judges), pl.all_horizontal(_WRITERS.is_in(hands))]
    if settings.outcome:
        wanted.append(pl.col("dimension").is_in(settings.members(settings.outcome)))
    shape = (len(judges), len(hands), len(hands) if votes else 2)
    parts, item, dimension = [np.empty((0, *shape))], [np.empty(0, dtype=int)], []
    for table in encode(judgments, *wanted):
        block, example = factorise(table.item, table.version)
        judge = np.array([judges.index(name) for name in table.judges])[table.judge]
        sides = np.array([hands.index(name) for name in table.writers])[np.array(table.sides)]
        values = table.score if votes else _score_and_top(table.rows, judgments.scale)
        parts.append(_means(values, (block, judge, *sides), (len(example), *shape)[: 2 + len(sides)]))
        item.append(table.item[example])
        dimension += [table.dimension] * len(example)
    means = np.concatenate(parts)
    scores, tops = (_win_shares(means), np.full(means.shape[:-1], np.nan)) if votes else np.moveaxis(means, -1, 0)
    partial = np.isnan(scores).any(axis=2)
    scores[partial] = tops[partial] = np.nan

    rows = with_nulls(judgments.rows.filter(*wanted), ["group"])
    items = rows.group_by("item").agg(
        pl.when(pl.col("group").n_unique() == 1).then(pl.col("group").first()).cast(pl.String),
        look=(pl.col("look").max() if "look" in rows else pl.lit(1)).cast(pl.Int64),
    )
    items = items.sort("item").with_row_index()  # in the order of the encoding's codes
    groups = dict(items.drop_nulls("group").group_by("group").agg("index").sort("group").iter_rows())
    codes = factorise(np.concatenate(item))[0]
    return Blocks(
        scores, tops, codes, np.array(dimension, dtype=object), items["look"].to_numpy(), groups, [*items["item"]]
    )


def _means(values: Floats, index: tuple[Integers, ...], shape: tuple[int, ...]) -> Floats:
    """The mean of the values' rows at each place of an array of this shape; NaN where there are none."""
    sums, counts = np.zeros((*shape, *values.shape[1:])), np.zeros(shape)
    np.add.at(sums, index, values)
    np.add.at(counts, index, 1)
    return np.asarray((sums.T / np.where(counts, counts, np.nan).T).T)


def _score_and_top(ratings: pl.DataFrame, scale: Scale | None) -> Floats:
    """(ratings, 2): the fine score where there is one, and whether the rating is in the top class."""
    top = class_of(pl.col("score"), scale) == len(scale.labels) - 1 if scale else pl.lit(np.nan)
    return ratings.select(pl.coalesce("fine", "score") if "fine" in ratings else "score", top=top).to_numpy()


def _win_shares(votes: Floats) -> Floats:
    """(blocks, judges, writers), from the mean votes by the writers shown first and second.

    The two orders count equally, so that a liking for first place cancels. A vote in one order only will do if the
    order was drawn at random, but not if one writer tended to go first.
    """
    hands = votes.shape[-1]
    rivals = ~np.eye(hands, dtype=bool)
    orders = np.stack([votes[..., rivals], 1 - votes.swapaxes(2, 3)[..., rivals]])  # (2, blocks, judges, pairs)
    seen = ~np.isnan(orders)
    shown_first = (1.0 * seen[0] - seen[1])[:, seen.any(axis=(0, 1))].T
    lopsided = any(sign_test(shown, "two_sided") < 0.05 / len(shown_first) for shown in shown_first)
    counts = seen.sum(axis=0)
    shares = np.nansum(orders, axis=0) / np.where(counts > lopsided, counts, np.nan)
    return np.asarray(shares.reshape(*votes.shape[:3], hands - 1).mean(axis=-1))


@dataclass(frozen=True)
class SwapDesign:
    blocks: Blocks
    judges: tuple[SwapJudge, ...]
    hands: tuple[str, ...]
    settings: Settings
    votes: bool

    def of_hands(self, scores: Floats) -> Floats:
        """(blocks, each writer's judge, writers). A writer's several judges are averaged, and all must be there."""
        members = [[hand in judge.hands for judge in self.judges] for hand in self.hands]
        missing = np.full((len(scores), len(self.hands)), np.nan)
        return np.stack([scores[:, own].mean(axis=1) if any(own) else missing for own in members], axis=1)

    def contrast(self, scores: Floats) -> Floats:
        return np.asarray(own_preferences(self.of_hands(scores)).sum(axis=1))

    @property
    def item_contrasts(self) -> Floats:
        """(items,): each one's D. NaN where a judgment that it needs is missing."""
        return self.blocks.by_item(self.contrast(self.blocks.scores))

    @cached_property
    def batches(self) -> list[Floats]:
        """The scores of the items with every judgment that D needs, look by look; no batch if there are none."""
        scores = self.blocks.by_item(self.of_hands(self.blocks.scores))
        whole = ~np.isnan(scores).any(axis=(1, 2))
        looks = self.blocks.looks if self.settings.looks else np.ones(len(scores), dtype=np.int64)
        return [scores[whole & (looks == look)] for look in range(1, looks[whole].max(initial=0) + 1)]

    @cached_property
    def decision(self) -> Decision:
        return decide(self.batches, self.settings.test, self.settings.alpha, self.settings.looks, votes=self.votes)


def design_of(judgments: Judgments, settings: Settings) -> SwapDesign:
    """A writer with no judge at all is left out, if two others remain."""
    hands = settings.hands
    names = _judges(judgments, hands)
    judges = roles(names, hands, judgments.lineage)
    judged = tuple(hand for hand in hands if any(hand in judge.hands for judge in judges))
    if 2 <= len(judged) < len(hands):
        return design_of(judgments, replace(settings, hands=judged))
    return SwapDesign(blocks_of(judgments, settings, names), judges, hands, settings, judgments.kind == "votes")


def _judges(judgments: Judgments, hands: Sequence[str]) -> list[str]:
    """Those asked about the versions. One whose every call failed still counts, or another would take its place."""
    in_hands = pl.any_horizontal(_WRITERS.is_in(hands))
    tables = (table for table in (judgments.rows, judgments.failures) if {"writer", "writer_a"} & {*table.columns})
    asked = {judge for table in tables for judge in table.filter(in_hands)["judge"].unique().drop_nulls()}
    return sorted(asked - set(tiebreak_judges(judgments)))
