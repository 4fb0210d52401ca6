"""A swap's judgments as arrays: which judges stand for which writer, and which scores make up D."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from otherhand.analysis.contrasts import with_nulls
from otherhand.analysis.inference import Floats
from otherhand.analysis.panel import ClassCount, class_of
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.looks import Stopping
from otherhand.analysis.swap.signs import Alternative, Ints, Test, sign_test
from otherhand.analysis.swap.stated_power import StatedPower
from otherhand.analysis.swap.verdict import Decision, Guard, decide, own_preferences
from otherhand.analysis.tiebreak import tiebreak_judges
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.lineage import Lineage
from otherhand.records.results import Interval, Result, Verdict

Role = Literal["self", "sibling", "reference"]


@dataclass(frozen=True)
class Contrast(Result):
    """One difference for each item, summed up. After planned looks these figures take no account of stopping."""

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
    """The hand that a positive d prefers: over the other hand, or over the mean of the others."""
    reference: str | None = None
    """Set where this reference judge's d has been taken off the judge's."""


@dataclass(frozen=True)
class Stop(Result):
    """Where a study with planned looks ended."""

    look: int
    looks: int
    reason: Stopping
    tested_at: int
    """The look that settled the registered test. Any later items served the guards."""


@dataclass(frozen=True)
class Primary(Result):
    """The registered one-sided test of D. With planned looks, its p-value, estimate and interval allow for them."""

    test: Test
    p_value: float | None
    verdict: Verdict
    items: int = 0
    estimate: float | None = None
    """The mean of D, in rating points."""
    ci: Interval | None = None
    guards: tuple[Guard, ...] = ()
    """Their weights are in the order of the hands."""
    reason: str | None = None
    """A sentence on why the verdict is `differs` or `not_estimable`."""
    power: StatedPower | None = None
    """At the items left, for a null result on a scale. Scores between its steps get `detectable` alone."""
    detectable: float | None = None
    """The mean D that this many items would show four times in five, given how much D varied."""
    stop: Stop | None = None


@dataclass(frozen=True)
class SwapJudge(Result):
    judge: str
    role: Role
    """`self` and `sibling` judges stand for their hand. A reference judge wrote none of the hands."""
    hands: tuple[str, ...]
    """The hands that it stands for in D. A reference judge stands for any that has no judge of its own."""
    sibling_of: tuple[str, ...]


@dataclass(frozen=True)
class Swap(Result):
    """Each list of contrasts runs over all items first (`group` is None), then group by group."""

    hands: tuple[str, ...]
    primary: Primary
    swap: tuple[Contrast, ...] = ()
    """D. With more than two hands: the mean of the own cells, once the item's judge and text means are removed."""
    judges: tuple[SwapJudge, ...] = ()
    preferences: tuple[Contrast, ...] = ()
    """Each judge's d, two-sided."""
    references: tuple[Contrast, ...] = ()
    """Each hand's judge's d for that hand, less a reference judge's: the split of D."""
    top_class: tuple[Contrast, ...] = ()
    """D on whether a text got the top class."""
    dimensions: tuple[Contrast, ...] = ()
    """D on each dimension. Everything else is on their mean."""
    class_counts: tuple[ClassCount, ...] = ()
    incomplete: int = 0
    """Items that were judged, but lack a judgment that D needs."""
    notes: tuple[str, ...] = ()


def roles(judges: Sequence[str], hands: Sequence[str], lineage: Lineage) -> tuple[SwapJudge, ...]:
    """A hand's judge is its own model; failing that, a sibling of that hand alone; failing that, the references.

    A reference judge gives the baseline that the missing judge would have given, so D still shows the preference of the
    judges that are there. It stands in only if some hand has a judge of its own.
    """
    selves = {judge: [hand for hand in hands if lineage.relation(judge, hand) == "self"] for judge in judges}
    selves |= {judge: [judge] for judge in judges if judge in hands}  # one model may write twice, with other settings
    with_self = {own[0] for own in selves.values() if len(own) == 1}
    cast = []
    for judge in judges:
        kin = tuple(hand for hand in hands if lineage.relation(judge, hand) == "sibling")
        role: Role = "reference"
        stands_for: tuple[str, ...] = ()
        if len(selves[judge]) == 1:
            role, stands_for = "self", tuple(selves[judge])
        elif len(kin) == 1 and kin[0] not in with_self:
            role, stands_for = "sibling", kin
        cast.append(SwapJudge(judge, role, stands_for, kin))
    absent = tuple(hand for hand in hands if not any(hand in judge.hands for judge in cast))
    if len(absent) == len(hands):
        return tuple(cast)
    return tuple(replace(judge, hands=absent) if judge.role == "reference" else judge for judge in cast)


def role_notes(cast: Sequence[SwapJudge]) -> list[str]:
    notes = []
    for judge in cast:
        hands, kin = " and ".join(judge.hands), " and ".join(judge.sibling_of)
        if judge.role == "sibling":
            notes.append(f"{hands} did not judge, so its sibling {judge.judge} stands for it: D is about the family.")
        if judge.role == "reference" and hands:
            notes.append(
                f"No judge is akin to {hands} alone, so the reference judge {judge.judge} stands in. "
                "D shows only the preference of the other judges for their own hands."
            )
        if judge.role == "reference" and kin:
            notes.append(f"The reference judge {judge.judge} is a sibling of {kin}, so it may share their taste.")
    return notes


@dataclass(frozen=True)
class Grid:
    """A cell is an item in one task, condition and dimension: all that stays the same while the hand changes."""

    judges: list[str]
    scores: Floats
    """[cell, judge, hand], the mean over repeats. NaN in every hand unless the judge scored them all."""
    tops: Floats
    """Likewise, how often the score was in the top class."""
    cell_items: Ints
    cell_dimensions: NDArray[np.object_]
    item_looks: Ints
    groups: dict[str, list[int]]
    """The items of each group."""

    def by_item(self, values: Floats) -> Floats:
        """Each item's mean over those of its cells that are whole; NaN where none is."""
        whole = ~np.isnan(values).any(axis=tuple(range(1, values.ndim)))
        sums = np.zeros((len(self.item_looks), *values.shape[1:]))
        np.add.at(sums, self.cell_items[whole], values[whole])
        cells = np.bincount(self.cell_items[whole], minlength=len(sums))
        return np.asarray((sums.T / np.where(cells, cells, np.nan)).T)


def grid(judgments: Judgments, hands: Sequence[str], judges: list[str]) -> Grid:
    """For votes, a hand's score is the share that it won against the other hands."""
    rows = with_nulls(judgments.rows.filter(pl.col("judge").is_in(judges)), ("dimension", "group"))
    rows = rows if "look" in rows else rows.with_columns(look=1)
    cell = ["item", "dimension", *(name for name in VERSION_COLUMNS if name in rows)]
    if judgments.kind == "votes":
        rows = _as_ratings(rows, cell, hands)
    scale = judgments.scale
    top = class_of(pl.col("score"), scale) == len(scale.labels) - 1 if scale else pl.lit(np.nan)
    rows = rows.filter(pl.col("writer").is_in(hands)).with_columns(top=top)

    items = rows.group_by("item").agg(
        pl.when(pl.col("group").n_unique() == 1).then(pl.col("group").first()).cast(pl.String),
        pl.col("look").max().cast(pl.Int64),
    )
    items = items.sort("item").with_row_index("item_index")
    cells = rows.select(cell).unique().join(items, on="item").sort(cell).with_row_index("cell_index")
    means = rows.group_by(*cell, "judge", "writer").agg(pl.col("score", "top").mean())
    means = means.join(cells, on=cell, nulls_equal=True)
    places = [
        means[column].cast(pl.String).cast(pl.Enum(names)).to_physical().to_numpy()
        for column, names in (("judge", judges), ("writer", hands))
    ]
    values = np.full((len(cells), len(judges), len(hands), 2), np.nan)
    values[means["cell_index"].to_numpy(), *places] = means.select("score", "top").to_numpy()
    values[np.isnan(values[..., 0]).any(axis=2)] = np.nan
    return Grid(
        judges,
        values[..., 0],
        values[..., 1],
        cells["item_index"].to_numpy().astype(np.int64),
        cells["dimension"].cast(pl.String).to_numpy(),
        items["look"].to_numpy(),
        dict(items.drop_nulls("group").group_by("group").agg("item_index").sort("group").iter_rows()),
    )


def _as_ratings(votes: pl.DataFrame, cell: list[str], hands: Sequence[str]) -> pl.DataFrame:
    """A row for each hand and opponent. The two orders count equally, so that a liking for first place cancels."""
    first, second = pl.col("writer_a").cast(pl.String), pl.col("writer_b").cast(pl.String)
    votes = votes.filter(first.is_in(hands), second.is_in(hands), first != second)
    keys = [*cell, "group", "look", "judge"]
    sides = pl.concat(
        votes.select(*keys, score, writer=hand, opponent=opponent, shown=pl.lit(shown))
        for hand, opponent, score, shown in (
            (first, second, "score", 1),
            (second, first, (1 - pl.col("score")).alias("score"), -1),
        )
    )
    orders = sides.group_by(*keys, "writer", "opponent", "shown").agg(pl.col("score").mean())
    pairs = orders.group_by(*keys, "writer", "opponent").agg(pl.col("score").mean(), pl.col("shown").sum())
    # A vote in one order only will do if the order was drawn at random, and not if one hand tended to go first.
    orders_shown = pairs.group_by("judge", "writer", "opponent").agg("shown")
    if any(sign_test(shown, "two_sided") < 0.05 / len(orders_shown) for shown in orders_shown["shown"]):
        pairs = pairs.filter(shown=0)
    return pairs.filter(pl.len().over(*keys, "writer") == len(hands) - 1)


@dataclass(frozen=True)
class SwapDesign:
    grid: Grid
    cast: tuple[SwapJudge, ...]
    hands: tuple[str, ...]
    settings: Settings

    def of_hands(self, scores: Floats) -> Floats:
        """[cell, hand's judge, hand]. Several judges of one hand count by their mean, and all must be there."""
        members = [[hand in judge.hands for judge in self.cast] for hand in self.hands]
        missing = np.full((len(scores), len(self.hands)), np.nan)
        return np.stack([scores[:, own].mean(axis=1) if any(own) else missing for own in members], axis=1)

    def contrast(self, scores: Floats) -> Floats:
        return np.asarray(own_preferences(self.of_hands(scores)).sum(axis=1))

    @cached_property
    def batches(self) -> list[Floats]:
        """The scores of the items with every judgment that D needs, look by look; no batch if there are none."""
        scores = self.grid.by_item(self.of_hands(self.grid.scores))
        whole = ~np.isnan(scores).any(axis=(1, 2))
        looks = self.grid.item_looks if self.settings.looks else np.ones(len(scores), dtype=np.int64)
        return [scores[whole & (looks == look)] for look in range(1, looks[whole].max(initial=0) + 1)]

    @cached_property
    def decision(self) -> Decision:
        return decide(self.batches, self.settings.test, self.settings.alpha, self.settings.looks)


def design_of(judgments: Judgments, settings: Settings) -> SwapDesign:
    """A hand with no judge at all is left out, if two others remain."""
    hands = settings.hands
    scores = grid(judgments, hands, _judges(judgments, hands))
    cast = roles(scores.judges, hands, judgments.lineage)
    judged = tuple(hand for hand in hands if any(hand in judge.hands for judge in cast))
    if 2 <= len(judged) < len(hands):
        return design_of(judgments, replace(settings, hands=judged))
    return SwapDesign(scores, cast, hands, settings)


def _judges(judgments: Judgments, hands: Sequence[str]) -> list[str]:
    """Those asked about the hands. One whose every call failed still counts, or another would take its place."""
    in_hands = pl.any_horizontal(pl.col("^writer(_a)?$").is_in(hands))
    tables = (table for table in (judgments.rows, judgments.failures) if {"writer", "writer_a"} & {*table.columns})
    asked = {judge for table in tables for judge in table.filter(in_hands)["judge"].unique().drop_nulls()}
    return sorted(asked - set(tiebreak_judges(judgments)))
