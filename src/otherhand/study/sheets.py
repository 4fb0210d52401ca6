"""People's ratings of a study's texts: the sheet that goes out, and what comes back."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from otherhand.readers.tables.formats import read_rows
from otherhand.records.errors import InputError
from otherhand.records.lineage import HUMAN
from otherhand.records.scale import Scale
from otherhand.records.texts import Reading, Text
from otherhand.study.account import Account, judgments_of, readings_table
from otherhand.study.sampling import shuffled
from otherhand.study.schema.study_file import Study
from otherhand.study.stages.answers import read_answer


def blind_id(text: Text, seed: int) -> str:
    """Starts with a letter, so that no spreadsheet reads it as a number. It changes if the text does."""
    return "t" + hashlib.sha256(f"{seed}\0{text.key}\0{text.body}".encode()).hexdigest()[:12]


def balanced(texts: Sequence[Text], size: int, seed: int) -> list[Text]:
    """At least `size` texts, if there are so many, in a random order.

    A prompt brings its answers by every writer under every condition. Each item gives one prompt before any gives a
    second, since items are what narrows an interval, and tasks take turns.
    """
    prompts: dict[str, dict[tuple[str, str], list[Text]]] = defaultdict(lambda: defaultdict(list))
    for text in texts:
        prompts[text.item][text.variant or "", text.task or ""].append(text)
    queue = [
        ((place - turn) % len(prompts[item]), turn, prompts[item][prompt])
        for turn, item in enumerate(shuffled(prompts, seed, "sheet"))
        for place, prompt in enumerate(sorted(prompts[item]))
    ]
    chosen: list[Text] = []
    for *_, answers in sorted(queue, key=lambda entry: entry[:2]):
        if len(chosen) < size:
            chosen += answers
    return shuffled(chosen, seed, "sheet order", lambda text: text.key)


RATINGS_FILE = "human-ratings.csv"
_ID, _RATER = "text_id", "rater_number"


def scale_of(study: Study) -> Scale:
    if study.judge.steps is None:
        raise InputError("judge.ask", "the judges compared pairs, and a sheet holds ratings", 'It needs ask = "rate".')
    return study.judge.steps


def rating_columns(study: Study) -> dict[str, str | None]:
    """Each column that a rater fills in, with its dimension."""
    return {name: name for name in study.judge.dimensions} or {"rating": None}


def blank_sheet(texts: Sequence[Text], study: Study) -> pl.DataFrame:
    """Shows what the judges were shown, and no more."""
    columns: dict[str, Sequence[str | None]] = {_ID: [blind_id(text, study.seed) for text in texts]}
    if any(text.context for text in texts):
        columns["text_context"] = [text.context for text in texts]
    columns |= {"text_to_rate": [text.body for text in texts]}
    columns |= {name: [None] * len(texts) for name in rating_columns(study)}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))


def collect(paths: Sequence[Path], account: Account) -> pl.DataFrame:
    """The ratings in these sheets, one sheet for each rater. Raters get numbers, since a file's name may be theirs."""
    rows = [{_RATER: str(number), **row} for number, path in enumerate(paths, 1) for row in _checked(path, account)]
    return pl.DataFrame(rows, schema=dict.fromkeys([_RATER, _ID, *rating_columns(account.study)], pl.String))


def with_humans(account: Account, directory: Path) -> Account:
    """Adds the collected ratings as a side table. Those of texts that an amendment has since changed do not count."""
    if not (path := directory / RATINGS_FILE).is_file() or not (scale := account.study.judge.steps):
        return account
    texts, columns = _by_id(account), rating_columns(account.study)
    values = dict(zip(scale.labels, scale.values, strict=True))
    readings = [
        Reading(f"{HUMAN} {row[_RATER]}", text, dimension=dimension, score=values[label])
        for row in read_rows(path, (_RATER, _ID), columns)
        if (text := texts.get(row[_ID] or ""))
        for column, dimension in columns.items()
        if (label := row.get(column) or "") in values
    ]
    if not readings:
        return account
    lineage = account.judgments.lineage
    lineage = replace(lineage, families={**lineage.families, **dict.fromkeys(reading.judge for reading in readings)})
    table = judgments_of([readings_table(readings).drop("length")], lineage, scale)
    return replace(account, side_tables={**account.side_tables, "humans": table})


def _by_id(account: Account) -> dict[str, Text]:
    return {blind_id(text, account.study.seed): text for text in account.texts}


def _checked(path: Path, account: Account) -> Iterator[dict[str, str | None]]:
    """Rows may be sorted, deleted or left blank. A rating that is not on the scale is a slip that can be put right."""
    labels, texts, columns = scale_of(account.study).labels, _by_id(account), rating_columns(account.study)
    seen = set()
    for row in read_rows(path, (_ID, *columns)):
        text_id = (row.pop(_ID) or "").strip().lower()
        if not any(row.values()):
            continue
        if text_id not in texts or text_id in seen:
            problem = "is rated twice" if text_id in seen else "is no text of this study as it now stands"
            raise InputError(
                path, f"the id {text_id!r} {problem}", "Give each rater one copy of `otherhand sheet`'s file."
            )
        seen.add(text_id)
        ratings = {column: value and read_answer(value, labels).label for column, value in row.items()}
        if slip := next((column for column in columns if row[column] and not ratings[column]), None):
            problem = f"{slip} for {text_id} is {row[slip]!r}, which is not on the scale"
            raise InputError(path, problem, f"Use one of {', '.join(labels)}, or leave it blank.")
        yield {_ID: text_id, **ratings}
    if not seen:
        raise InputError(path, "holds no ratings", f"Fill in {', '.join(columns)}, and save it.")
