"""People's ratings: the sheet that goes out, and what comes back. It holds texts, or pairs where judges compared."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Self

import polars as pl

from otherhand.analysis.arms import as_written
from otherhand.readers.evidence import judged_texts
from otherhand.readers.tables.formats import read_rows
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments
from otherhand.records.lineage import HUMAN
from otherhand.records.results import Shown, unexported
from otherhand.records.scale import Scale
from otherhand.records.texts import Reading, Text
from otherhand.study.account import Account, judgments_of, readings_table
from otherhand.study.sampling import shuffled
from otherhand.study.stages.answers import read_answer
from otherhand.study.stages.questions import VOTE

RATINGS_FILE = "human-ratings.csv"
_ID, _RATER = "text_id", "rater_number"

Subject = tuple[Text, ...]
"""What one row of a sheet is about: a text, or two in the order shown."""


@dataclass(frozen=True)
class Sheet(Shown, by="humans:handed_out"):
    path: Path
    instructions: Path
    texts: int
    """The sheet's rows: texts, or pairs where the judges compared."""
    items: int
    needed: int | None
    """Roughly how many rows must be rated to tell whether the effect is a preference. None if no effect was found."""
    available: int
    has_pairs: bool
    has_context: bool
    """False where a table or log holds no questions, which its judges may have seen."""
    has_rubric: bool
    next_command: str = unexported()


def blind_id(subject: Subject, seed: int) -> str:
    """Starts with a letter, so that no spreadsheet reads it as a number. It changes if a text does."""
    texts = "\0".join(f"{text.key}\0{text.body}" for text in subject)
    return "t" + hashlib.sha256(f"{seed}\0{texts}".encode()).hexdigest()[:12]


def balanced(subjects: Sequence[Subject], size: int, seed: int) -> list[Subject]:
    """At least `size` of them, if there are so many, in a random order.

    A prompt brings its answers by every writer under every condition. Each item gives one prompt before any gives a
    second, since items are what narrows an interval, and tasks take turns.
    """
    prompts: dict[str, dict[tuple[str, str], list[Subject]]] = defaultdict(lambda: defaultdict(list))
    for subject in subjects:
        prompts[subject[0].item][subject[0].variant or "", subject[0].task or ""].append(subject)
    queue = [
        ((place - turn) % len(prompts[item]), turn, prompts[item][prompt])
        for turn, item in enumerate(shuffled(prompts, seed, "sheet"))
        for place, prompt in enumerate(sorted(prompts[item]))
    ]
    chosen: list[Subject] = []
    for *_, answers in sorted(queue, key=lambda entry: entry[:2]):
        if len(chosen) < size:
            chosen += answers
    return shuffled(chosen, seed, "sheet order", lambda subject: "".join(text.key for text in subject))


@dataclass(frozen=True)
class Material:
    """What people can be asked about, from a study or from an audit's files."""

    texts: Sequence[Text]
    judgments: Judgments
    dimensions: Sequence[str]
    seed: int = 0

    @classmethod
    def of_study(cls, account: Account) -> Self:
        texts = [text for text in account.texts if text.arm is None]
        return cls(texts, account.judgments, tuple(account.study.judge.dimensions), account.study.seed)

    @classmethod
    def of_audit(cls, judgments: Judgments, place: object) -> Self:
        rows, texts = as_written(judgments).rows, dict[str, Text]()
        columns = rows.select(*(name for name in judgments.text_columns if name in rows), "^(text(_[ab])?|context)$")
        for row in columns.unique(maintain_order=True).iter_rows(named=True):
            for text in judged_texts(row):
                if text.body.strip() and texts.setdefault(text.key, text).body != text.body:
                    remedy = "Give each its own item, or name the column that tells them apart: --column variant=NAME."
                    raise InputError(place, f"has two texts by {text.writer} for item {text.item}", remedy)
        if not texts:
            remedy = "People must read them: give a log, or a table with a text column (--column text=NAME)."
            raise InputError(place, "does not hold the texts that were judged", remedy)
        return cls(list(texts.values()), judgments, judgments.names("dimension"))

    @property
    def has_pairs(self) -> bool:
        return self.judgments.kind == "votes"

    @property
    def scale(self) -> Scale | None:
        """None for numbers whose steps nobody declared, or of which only the ends were."""
        return VOTE if self.has_pairs else None if self._is_continuous else self.judgments.scale

    @cached_property
    def _is_continuous(self) -> bool:
        """Whether a scale of two numbers, such as 0 to 1, has scores between them."""
        scale = self.judgments.scale
        if not scale or len(scale.values) > 2 or scale != Scale.of(scale.values):
            return False
        return not self.judgments.rows["score"].is_in(scale.values).all()

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The worst and the best score, as the user's files have them: the scale's, or else those of the judges."""
        sign, scale = -1 if self.judgments.lower_is_better else 1, self.judgments.scale
        scores = scale.values if scale else self.judgments.rows["score"].unique().to_list()
        # Judges whose scores run from 0.1 to 0.95 were asked for 0 to 1.
        return sign * math.floor(min(scores)), sign * math.ceil(max(scores))

    @property
    def columns(self) -> dict[str, str | None]:
        """Each column that a rater fills in, with its dimension."""
        return {name: name for name in self.dimensions} or {"better" if self.has_pairs else "rating": None}

    @cached_property
    def subjects(self) -> dict[str, Subject]:
        """By id. A pair is shown once, in an order drawn at random."""
        subjects: Iterable[Subject] = ((text,) for text in self.texts)
        if self.has_pairs:
            texts = {text.key: text for text in self.texts}
            rows = self.judgments.rows.select(self.judgments.text_columns).unique(maintain_order=True)
            pairs = (sorted({text.key for text in judged_texts(row)}) for row in rows.iter_rows(named=True))
            keys = dict.fromkeys(both for pair in pairs for both in combinations(pair, 2) if texts.keys() >= {*both})
            subjects = (tuple(texts[key] for key in shuffled(both, self.seed, f"sides {both}")) for both in keys)
        return {blind_id(subject, self.seed): subject for subject in subjects}

    def blank_sheet(self, chosen: Sequence[Subject]) -> pl.DataFrame:
        """Shows what the judges were shown, and no more."""
        columns: dict[str, Sequence[str | None]] = {_ID: [blind_id(subject, self.seed) for subject in chosen]}
        if any(subject[0].context for subject in chosen):
            columns["text_context"] = [subject[0].context for subject in chosen]
        for side, name in enumerate(["text_A", "text_B"] if self.has_pairs else ["text_to_rate"]):
            columns[name] = [subject[side].body for subject in chosen]
        columns |= {name: [None] * len(chosen) for name in self.columns}
        return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))

    def collect(self, paths: Sequence[Path]) -> pl.DataFrame:
        """The ratings in these sheets, one for each rater. Raters get numbers, since a file's name may be theirs."""
        rows = [{_RATER: str(number), **row} for number, path in enumerate(paths, 1) for row in self._checked(path)]
        return pl.DataFrame(rows, schema=dict.fromkeys([_RATER, _ID, *self.columns], pl.String))

    def judgments_by_people(self, rows: Iterable[Mapping[str, str | None]]) -> Judgments | None:
        """From collected rows. Those of texts that have since changed do not count."""
        readings = [
            Reading(f"{HUMAN} {row[_RATER]}", subject[0], subject[1] if subject[1:] else None, dimension, score=score)
            for row in rows
            if (subject := self.subjects.get(row[_ID] or ""))
            for column, dimension in self.columns.items()
            if (score := self._score(row.get(column) or "")) is not None
        ]
        if not readings:
            return None
        lineage = self.judgments.lineage
        lineage = replace(lineage, families={**lineage.families, **dict.fromkeys(r.judge for r in readings)})
        table = readings_table(readings, pairs=self.has_pairs).drop("^length(_[ab])?$")
        return judgments_of([table], lineage, self.judgments.scale)

    def _score(self, label: str) -> float | None:
        if self.scale:
            return dict(zip(self.scale.labels, self.scale.values, strict=True)).get(label)
        return (-1 if self.judgments.lower_is_better else 1) * float(label) if label else None

    def _label(self, typed: str) -> str | None:
        if self.scale:
            return read_answer(typed, self.scale.labels).label
        try:
            number = float(typed.replace(",", "."))
        except ValueError:
            return None
        return f"{number:.15g}" if min(self.ends) <= number <= max(self.ends) else None

    def _remedy_for_a_slip(self) -> str:
        if self.scale:
            return f"Use one of {', '.join(self.scale.labels)}, or leave it blank."
        wider = "" if self.judgments.scale else " If the scale is wider, give its ends with --scale."
        return f"Use a number from {min(self.ends):g} to {max(self.ends):g}, or leave it blank.{wider}"

    def _checked(self, path: Path) -> Iterator[dict[str, str | None]]:
        """Rows may be sorted, deleted or left blank. A rating that is not on the scale is a slip to put right."""
        seen = set()
        for row in read_rows(path, (_ID, *self.columns)):
            text_id = (row.pop(_ID) or "").strip().lower()
            if not any(row.values()):
                continue
            if text_id not in self.subjects or text_id in seen:
                problem = "is rated twice" if text_id in seen else "matches none of the texts as they now stand"
                remedy = "Give each rater one copy of the file that `otherhand sheet` wrote for these texts."
                raise InputError(path, f"the id {text_id!r} {problem}", remedy)
            seen.add(text_id)
            ratings = {column: value and self._label(value) for column, value in row.items()}
            if slip := next((column for column in self.columns if row[column] and not ratings[column]), None):
                problem = f"{slip} for {text_id} is {row[slip]!r}, which is not on the scale"
                raise InputError(path, problem, self._remedy_for_a_slip())
            yield {_ID: text_id, **ratings}
        if not seen:
            raise InputError(path, "holds no ratings", f"Fill in {', '.join(self.columns)}, and save it.")


def with_humans(account: Account, directory: Path) -> Account:
    """Adds the ratings that `otherhand humans` collected, as a side table."""
    if not (path := directory / RATINGS_FILE).is_file():
        return account
    material = Material.of_study(account)
    table = material.judgments_by_people(read_rows(path, (_RATER, _ID), material.columns))
    return replace(account, side_tables={**account.side_tables, "humans": table}) if table else account
