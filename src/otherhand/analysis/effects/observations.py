"""One dimension's judgments as arrays, with one score for each judge and text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from otherhand.analysis.effects.absorbed import Absorbed
from otherhand.analysis.encoding import combined, dummies, factorise, places_among, run_starts
from otherhand.analysis.inference import Floats, Integers
from otherhand.records.judgments import VERSION_COLUMNS
from otherhand.records.lineage import Lineage

Mask = NDArray[np.bool_]
EVERY_KIND = slice(None)


@dataclass(frozen=True)
class Kinds:
    """The sorts of observation. Those of one kind have the same regressors in every model, length apart."""

    judge: Integers
    writer: Integers
    rival: Integers | None
    """For votes, the other side."""
    condition: Integers
    position: Integers
    """For votes, 1 if the writer came first, -1 if second, and 0 if the judge saw both orders."""


@dataclass(frozen=True)
class Observations:
    """Sorted by text, then by the judge's family. Repeats are averaged, since they share the judge's error.

    A vote is the share won by `writer` against `rival`, over both orders. Each pair is here twice, once from each
    side, which makes every model fitted to them symmetric; both copies are in one item, so no interval narrows.
    """

    lineage: Lineage
    judges: list[str]
    writers: list[str]
    conditions: list[str]
    items: int
    kinds: Kinds
    item: Integers
    text: Integers
    kind: Integers
    score: Floats
    length: Floats | None
    """A row for the writer's text, and for votes another for the rival's."""

    @classmethod
    def of(cls, rows: pl.DataFrame, lineage: Lineage, items: pl.Series) -> Self:
        votes = "writer_a" in rows.columns
        rows = _from_both_sides(rows) if votes else rows
        judges = sorted(rows["judge"].unique(), key=lambda judge: (camp(lineage, judge), judge))
        writers = sorted(rows["writer"].unique())
        names = {c: sorted(rows[c].unique().drop_nulls()) for c in VERSION_COLUMNS if c in rows.columns}
        names |= {"writer": writers, "rival": writers} if votes else {"writer": writers}
        version = {c: places_among(rows[c], pl.Series(n, dtype=pl.Categorical)) for c, n in names.items()}
        judge, item = (
            places_among(rows["judge"], pl.Series(judges, dtype=pl.Categorical)),
            places_among(rows["item"], items),
        )
        text = combined(item, factorise(*version.values())[0])

        key = combined(text, judge)
        order = np.argsort(key)
        starts = run_starts(key[order])
        first = order if len(starts) == len(order) else order[starts]

        def mean(column: str) -> Floats:
            values = rows[column].to_numpy()[order]
            if len(starts) == len(order):
                return values
            return np.asarray(np.add.reduceat(values, starts) / np.diff(starts, append=len(order)))

        columns = {"judge": judge[first]} | {
            c: version[c][first] for c in ("writer", "rival", "condition") if c in names
        }
        if votes:
            columns["position"] = np.rint(mean("position")).astype(np.int32) + 1
        kind, example = factorise(*columns.values())
        of_kind = {name: codes[example].astype(np.int64) for name, codes in columns.items()}
        none = np.zeros(len(example), dtype=np.int32)
        position = of_kind["position"] - 1 if votes else none
        kinds = Kinds(
            of_kind["judge"], of_kind["writer"], of_kind.get("rival"), of_kind.get("condition", none), position
        )
        lengths = [mean(c) for c in ("length", "rival_length") if c in rows.columns]
        length = np.array(lengths) if len(lengths) == 1 + votes else None
        conditions = names.get("condition", [])
        score = mean("score")
        return cls(
            lineage, judges, writers, conditions, len(items), kinds, item[first], text[first], kind, score, length
        )

    def only(self, kinds: Mask) -> Self:
        """The same codes, and the scores of these kinds alone."""
        if kinds.all():
            return self
        kept = kinds[self.kind]
        length = None if self.length is None else self.length[:, kept]
        columns = {name: getattr(self, name)[kept] for name in ("item", "text", "kind", "score")}
        return replace(self, length=length, **columns)

    def among_siblings(self) -> Self:
        """Where all judges are of one family: that family's texts, with each model as a family of its own."""
        models = self.lineage.models
        kin = self.own if self.kinds.rival is None else self.own & (self.kinship[0, self.kinds.rival] >= 0)
        apart = Lineage({name: models.get(name, name) for name in self.judges + self.writers}, models)
        return replace(self.only(kin), lineage=apart)

    @cached_property
    def judge(self) -> Integers:
        return self.kinds.judge.astype(np.min_scalar_type(len(self.judges)))[self.kind]

    @cached_property
    def camps(self) -> tuple[Integers, Integers]:
        """A number for each judge's family, and for each writer's. One with no family is a camp of its own."""
        numbers = np.unique([camp(self.lineage, name) for name in self.judges + self.writers], return_inverse=True)[1]
        return numbers[: len(self.judges)], numbers[len(self.judges) :]

    @cached_property
    def kinship(self) -> Integers:
        """Judges by writers: 1 for self, 0 for a sibling and -1 for an outsider."""
        codes: Mapping[str, int] = {"self": 1, "sibling": 0, "outsider": -1}
        return np.array([[codes[self.lineage.relation(j, w)] for w in self.writers] for j in self.judges])

    @cached_property
    def own(self) -> Mask:
        """For each kind, whether the writer is of the judge's family."""
        return np.asarray(self.kinship[self.kinds.judge, self.kinds.writer] >= 0)

    @cached_property
    def counts(self) -> Integers:
        """Of each kind."""
        return np.bincount(self.kind, minlength=len(self.own))

    @cached_property
    def ranges(self) -> Floats:
        """Each kind's lowest and highest score, in two rows."""
        ends = np.repeat([[np.inf], [-np.inf]], len(self.own), axis=1)
        np.minimum.at(ends[0], self.kind, self.score)
        np.maximum.at(ends[1], self.kind, self.score)
        return ends

    def ends(self, kinds: Mask | slice = EVERY_KIND) -> Floats:
        """Each judge's lowest and highest score in these kinds, in two rows."""
        ends = np.repeat([[np.inf], [-np.inf]], len(self.judges), axis=1)
        np.minimum.at(ends[0], self.kinds.judge[kinds], self.ranges[0, kinds])
        np.maximum.at(ends[1], self.kinds.judge[kinds], self.ranges[1, kinds])
        return ends

    def varied(self, kinds: Mask | slice = EVERY_KIND) -> Mask:
        """For each judge, whether it gave two different scores in these kinds."""
        low, high = self.ends(kinds)
        return np.asarray(high > low)

    @cached_property
    def deviations(self) -> Floats:
        """The standard deviation of each judge's scores."""
        counts = np.bincount(self.judge)
        centred = self.score - (np.bincount(self.judge, self.score) / counts)[self.judge]
        return np.asarray(np.sqrt(np.bincount(self.judge, centred**2) / counts))

    @cached_property
    def starts(self) -> Integers:
        """Each text's first observation."""
        return run_starts(self.text)

    @cached_property
    def absorbed(self) -> Absorbed:
        return Absorbed(self.starts, self.item, self.kind, self.score, (self.items, len(self.own)))

    def habits(self, by_condition: bool) -> csr_array:
        """Regressors by kind, for what each judge does whoever wrote: favour a position, or respond to a condition."""
        kinds, judges = self.kinds, len(self.judges)
        if kinds.rival is not None:
            return dummies(
                np.where(kinds.position, kinds.judge, -1), judges * bool(kinds.position.any()), kinds.position
            )
        later = kinds.condition * by_condition
        return dummies(np.where(later, (later - 1) * judges + kinds.judge, -1), judges * int(later.max()))


def camp(lineage: Lineage, name: str) -> str:
    family = lineage.families[name]
    return f"alone {name}" if family is None else f"family {family}"


def _from_both_sides(votes: pl.DataFrame) -> pl.DataFrame:
    def side(this: str, other: str) -> pl.DataFrame:
        writers = {f"writer_{this}": "writer", f"writer_{other}": "rival"}
        return votes.rename(writers | {f"length_{this}": "length", f"length_{other}": "rival_length"}, strict=False)

    first = side("a", "b").with_columns(position=1.0)
    second = side("b", "a").with_columns(score=1 - pl.col("score"), position=-1.0)
    return pl.concat([first, second.select(first.columns)])
