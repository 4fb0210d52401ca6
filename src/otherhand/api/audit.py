"""`audit`: findings from judgments that already exist."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast, get_args

import polars as pl

from otherhand.analysis.findings import Findings, analyse
from otherhand.analysis.ranking.standings import corrected_scores
from otherhand.analysis.settings import Method, Settings
from otherhand.analysis.swap.signs import Test
from otherhand.readers.judgments import read_judgments
from otherhand.readers.names import meant
from otherhand.readers.options import Keywords, ReadOptions, listed
from otherhand.readers.scores import Pile, find_piles
from otherhand.readers.sources import source_name
from otherhand.records.csv_tables import write_csv
from otherhand.records.errors import InputError
from otherhand.records.judgments import Judgments
from otherhand.reporting.results import Results


def audit(
    source: Any,
    *more: Any,
    pair: str | Sequence[str] | None = None,
    test: str = "sign",
    method: str | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    result_by: str | Sequence[str] = (),
    corrected: str | os.PathLike[str] | None = None,
    **reading: Unpack[Keywords],
) -> Results:
    """Audit tables, evaluation logs, or pandas or polars frames. No model is called.

    The keywords are the command's options: `scale=["N", "S", "R"]`, `family={"tuned": "meta"}`, and so on.
    """
    sources = [*(source if isinstance(source, list | tuple) else [source]), *more]
    methods = tuple(known for known in get_args(Method) if method in (None, known))
    if not methods:
        raise InputError("--method", f"there is no method {method!r}", "Choose adjusted or additive.")
    if test not in get_args(Test):
        raise InputError("--test", f"there is no test {test!r}", "Choose sign or sign_flip.")
    if margin is not None and not 0 < margin < float("inf"):
        raise InputError("--margin", f"{margin} is not a positive number", "Give it in rating points.")
    if corrected and "adjusted" not in methods:
        raise InputError("--corrected", "corrected scores come from the adjusted method", "Leave out --method.")
    options = ReadOptions.of(**reading)
    judgments = read_judgments(sources, options)
    settings = Settings(
        methods=methods,
        margin=margin,
        hands=_hands(listed(pair), judgments) if pair else (),
        test=cast(Test, test),
        baseline=_baseline(baseline, judgments),
        result_by=_judges(listed(result_by), judgments),
    )
    findings = analyse(judgments, settings)
    names = [*judgments.lineage.families, *findings.unknown_lineage]
    notes = [f"--family {name} matches no judge or writer." for name in options.families if not meant(name, names)]
    notes += [_note_or_stop(", ".join(map(source_name, sources)), p, findings) for p in find_piles(judgments, options)]
    if corrected:
        write_csv(corrected_scores(judgments, findings.fit), Path(corrected))
    files = tuple(os.fspath(source) for source in sources if isinstance(source, str | os.PathLike))
    return Results(replace(findings, notes=(*findings.notes, *notes)), sources=files, arguments=options.arguments())


def _hands(pair: Sequence[str], judgments: Judgments) -> tuple[str, ...]:
    found = [meant(name, judgments.writers) for name in pair]
    hands = tuple(names[0] for names in found if len(names) == 1)
    if len(set(hands)) < max(len(pair), 2):
        remedy = f"The writers are {', '.join(judgments.writers) or 'not given'}."
        raise InputError("--pair", f"{','.join(pair)} does not name two different writers", remedy)
    return hands


def _judges(typed: Sequence[str], judgments: Judgments) -> tuple[str, ...]:
    if unknown := [name for name in typed if not meant(name, judgments.judges)]:
        raise InputError(
            "--result-by", f"{unknown[0]} judged nothing", f"The judges are {', '.join(judgments.judges)}."
        )
    return tuple(judge for name in typed for judge in meant(name, judgments.judges))


def _baseline(baseline: str | None, judgments: Judgments) -> str | None:
    if baseline is not None and baseline not in (conditions := judgments.names("condition")):
        remedy = f"The conditions are {', '.join(conditions) or 'not given'}."
        raise InputError("--baseline", f"there is no condition {baseline!r}", remedy)
    return baseline


def _note_or_stop(place: str, pile: Pile, findings: Findings) -> str:
    """Only the user knows whether a pile of scores is real, so they are asked wherever a verdict depends on it."""
    rows = findings.judgments.rows.filter(pl.col("score") != pile.score)
    if _verdicts(analyse(replace(findings.judgments, rows=rows), findings.settings)) != _verdicts(findings):
        raise InputError(place, f"{pile}, and a verdict depends on them", pile.question)
    return f"{pile}. No verdict depends on them. {pile.question}"


def _verdicts(findings: Findings) -> object:
    effects = {(e.relation, e.level, e.name, e.dimension, e.method): e.verdict for e in findings.effects}
    return effects, findings.primary and findings.primary.verdict


def shows_bias(findings: Findings) -> bool:
    """Whether a swap's primary test, or any effect by the leading method, has a verdict for or against."""
    leading = [effect.verdict for effect in findings.effects if effect.method == findings.settings.methods[0]]
    return not {"favours", "disfavours"}.isdisjoint([*leading, findings.primary and findings.primary.verdict])
