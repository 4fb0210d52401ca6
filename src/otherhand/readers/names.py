"""The names in a table: one spelling for each, and the families that it states."""

import math
import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

import polars as pl

from otherhand.readers.options import ReadOptions
from otherhand.records.csv_tables import unescaped
from otherhand.records.errors import InputError
from otherhand.records.judgments import TEXT_COLUMNS
from otherhand.records.lineage import Lineage, is_host, resolve

MODEL_ROLES = ("judge", "writer", "writer_a", "writer_b")
FAMILY_ROLES = tuple(f"{role}_family" for role in MODEL_ROLES)
NOTHING = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-")
"""How programs and people write an empty cell."""
NO_ERROR = (*NOTHING, "false", "0", "0.0", "no", "ok")
ALL_CLEAR = (*NO_ERROR, "no error", "no errors", "no_error", "success", "[]", "{}", "<na>")
"""What an error column holds where all went well. The first version of the rules knew only `NO_ERROR`."""
TOTALS = (
    r"(?i)^(grand |overall )?(average|avg|mean|median|total|sum|overall|std|sd|stdev|min|max|count)s?( score)?[.:]?$"
)
"""What a spreadsheet's row of totals or averages is called."""

_SPELT_ALIKE = (MODEL_ROLES, FAMILY_ROLES, ("group",), ("condition",), ("task",), ("dimension",))


def tidy(rows: pl.DataFrame) -> pl.DataFrame:
    """Trim names and make blanks null. Where only case or a full stop differs, the commonest spelling stands for all.

    Items keep their case, which may be all that tells two ids apart.
    """
    for name, dtype in rows.schema.items():
        if dtype == pl.Categorical and name not in TEXT_COLUMNS:
            rows = _trimmed(rows, name)
    name_ = pl.col("name").cast(pl.String)
    alike = name_.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    for roles in _SPELT_ALIKE:
        present = [rows[role].alias("name") for role in roles if role in rows.columns]
        names = pl.concat(values.unique() for values in present).unique().to_frame() if present else None
        if names is not None and names.select(alike.is_duplicated().any()).item():
            counts = pl.concat(values.value_counts() for values in present).drop_nulls()
            spellings = counts.group_by(name_).sum().sort("count", "name", descending=True)
            commonest = spellings.select(name_.first().over(alike)).to_series()
            for role in (role for role in roles if role in rows.columns):
                rows = _renamed(rows, role, spellings["name"], commonest)
    return rows


def _trimmed(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    old = rows[column].unique().drop_nulls().cast(pl.String)
    if column != "error" and not old.str.contains(r"^$|^[\s']|\s$|\.0$|[^[:ascii:]]").any():
        return rows
    new = pl.select(unescaped(pl.lit(old).str.strip_chars()).str.normalize("NFC")).to_series()
    if column == "item":  # One file's 12 is another's 12.0, if pandas has had it.
        whole = new.str.replace(r"^(\d+)\.0$", "${1}")
        new = whole.zip_with(whole.is_in(new.implode()), new)
    blank = new.str.to_lowercase().is_in(NO_ERROR) if column == "error" else new == ""
    return _renamed(rows, column, old, new.set(blank, None))


def _renamed(rows: pl.DataFrame, column: str, old: pl.Series, new: pl.Series) -> pl.DataFrame:
    if old.equals(new):
        return rows
    return rows.with_columns(pl.col(column).replace_strict(old.cast(pl.Categorical), new.cast(pl.Categorical)))


def without_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """A row of averages or totals loses its names. Among items that are single words, `mean` may be one more."""
    items = rows["item"].unique().drop_nulls().cast(pl.String)
    is_total = items.str.contains(TOTALS)
    if not is_total.any() or is_total.all() or not items.filter(~is_total).str.contains(r"[\d\s]").all():
        return rows
    is_item = ~pl.col("item").is_in(items.filter(is_total).to_list()).fill_null(False)
    return rows.with_columns(pl.when(is_item).then(c).alias(c) for c in ("item", *MODEL_ROLES) if c in rows.columns)


def meant(typed: str, names: Collection[str]) -> list[str]:
    """The names that an option means: itself, or else those that differ by case or by a host, or fit its pattern."""
    if typed in names:
        return [typed]
    pattern = typed.casefold().replace("[", "[[]")
    return [name for name in names if fnmatchcase(f"/{name.casefold()}", f"*[/:]{pattern}")]


def lineage_of(
    place: str, rows: pl.DataFrame, options: ReadOptions, ids: Mapping[str, str], notes: list[str]
) -> Lineage:
    """The options override the family columns, which override the rules.

    `ids` gives the models behind any labels. A name overrides a pattern, and a longer pattern a shorter one.
    """
    names = {name for role in MODEL_ROLES if role in rows.columns for name in rows[role].unique().drop_nulls()}
    typed = sorted(options.families, key=lambda each: len(each) if {"*", "?"} & set(each) else math.inf)
    declared = {name: options.families[each] for each in typed for name in meant(each, names)}
    stated: dict[str, str] = {}
    hosts = set()
    for role in (role for role in MODEL_ROLES if role in rows.columns and f"{role}_family" in rows.columns):
        pairs = rows.lazy().select(role, f"{role}_family").unique().collect(engine="streaming")
        for name, family in sorted(pairs.drop_nulls().rows()):
            if name in declared or re.fullmatch("(?i)unknown|other|n/?a|nan|null|[-?]", family):
                continue
            if options.rules > 1 and is_host(family):
                hosts.add(family)
            elif stated.setdefault(name, family) != family:
                problem = f"gives {name} two families, {stated[name]} and {family}"
                raise InputError(place, problem, f"Correct it, or add --family {name}=FAMILY.")
    if hosts:
        notes.append(f"The family column names hosts ({', '.join(sorted(hosts))}), so the models' names were used.")
    return resolve({name: ids.get(name, name) for name in sorted(names)}, {**stated, **declared}, options.rules)
