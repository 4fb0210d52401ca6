"""`audit`: findings from judgments that already exist."""

import json
import math
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast, get_args

import polars as pl

from otherhand.analysis.findings import Findings, analyse
from otherhand.analysis.gates import bias_gate, change_gate
from otherhand.analysis.memory import check_memory
from otherhand.analysis.ranking.standings import corrected_scores
from otherhand.analysis.settings import Method, Settings
from otherhand.analysis.swap.signs import Test
from otherhand.api.config import with_config
from otherhand.api.outputs import REPORTS, Output, checked_outputs, write_reports
from otherhand.readers.failure_codes import Pile, find_piles
from otherhand.readers.judgments import read_judgments
from otherhand.readers.names import meant
from otherhand.readers.options import Keywords, ReadOptions, listed
from otherhand.readers.sources import source_name
from otherhand.records.csv_tables import write_csv
from otherhand.records.errors import InputError, OtherhandError
from otherhand.records.judgments import Judgments
from otherhand.reporting.first_screen import gate_sentence
from otherhand.reporting.results import Results


class AuditKeywords(Keywords, total=False):
    """The options of `otherhand audit`, beside those that say how to read the files."""

    pair: str | Sequence[str] | None
    test: str | None
    method: str | None
    baseline: str | None
    margin: float | None
    result_by: str | Sequence[str] | None
    html: Output
    markdown: Output
    export: Output
    corrected: Output
    fail_on_bias: bool
    fail_on_change: bool


_STUDY_ROWS = "judgments.csv"
_GATES = {"fail_on_bias": bias_gate, "fail_on_change": change_gate}


def audit(source: Any = (), *more: Any, config: Output = None, **options: Unpack[AuditKeywords]) -> Results:
    """Audit tables, evaluation logs, a study's judgments, or pandas or polars frames. No model is called.

    The keywords are the command's options: `scale=["N", "S", "R"]`, `family={"tuned": "meta"}`, and so on. `config` is
    a TOML file of the same, which they override. With `fail_on_bias` or `fail_on_change`, a check that fails or cannot
    be made raises `GateError`, after the outputs are written.
    """
    if unknown := options.keys() - AuditKeywords.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    sources = [*(source if isinstance(source, list | tuple) else [source]), *more]
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    if config:
        listed_files, given = with_config(Path(config), given, AuditKeywords.__optional_keys__)
        sources = sources or listed_files
    if not sources:
        raise InputError("audit", "there is nothing to read", "Name a table or a log, or list files in the config.")
    sources = [_rows_of_study(source, paired=bool(given.get("pair"))) for source in sources]
    files = tuple(os.fspath(source) for source in sources if isinstance(source, str | os.PathLike))
    asked = {key: given.get(key) for key in (*REPORTS, "corrected")}
    outputs = checked_outputs(asked, [*files, *filter(None, [config])])
    settings, gates = _settings(given), [gate for key, gate in _GATES.items() if _is_on(key, given)]
    reading = ReadOptions.of(**{key: given[key] for key in given.keys() & Keywords.__optional_keys__})

    judgments = read_judgments(sources, reading, texts=True, keep="corrected" in outputs)
    settings = replace(
        settings,
        hands=_pair(listed(given["pair"]), judgments) if given.get("pair") else (),
        baseline=_baseline(given.get("baseline"), judgments),
        result_by=_judges(listed(given.get("result_by") or ()), judgments),
    )
    check_memory(judgments, settings)
    findings = analyse(judgments, settings)
    findings = replace(findings, notes=(*findings.notes, *_notes(findings, sources, reading, gated=bool(gates))))
    results = Results(findings, None, files, reading.arguments(), gates=tuple(gate(findings) for gate in gates))

    if path := outputs.pop("corrected", None):
        write_csv(judgments.beside_given(corrected_scores(judgments, findings.fit)["corrected"]), path)
    write_reports(results, outputs)
    if any(gate.outcome != "passed" for gate in results.gates):
        raise GateError(results)
    return results


class GateError(OtherhandError):
    """A check that was asked for failed (exit code 1) or could not be made (4). `results` holds the whole audit."""

    def __init__(self, results: Results) -> None:
        super().__init__(" ".join(gate_sentence(gate) for gate in results.gates if gate.outcome != "passed"))
        self.results = results
        self.exit_code = 1 if any(gate.outcome == "failed" for gate in results.gates) else 4


def is_study(source: Any) -> bool:
    """Whether this is a study's folder or a bundle."""
    names = ("study.toml", "PREREGISTRATION.md")
    return isinstance(source, str | os.PathLike) and any(Path(source, name).is_file() for name in names)


def _rows_of_study(source: Any, *, paired: bool) -> Any:
    """A study or a bundle stands for its judgments. Anything else is returned as it is."""
    if not is_study(source):
        return source
    if not (rows := Path(source, _STUDY_ROWS)).is_file():
        raise InputError(source, f"this study has no {_STUDY_ROWS} yet", f"Run it with `otherhand run {source}`.")
    if not paired and (command := _swap_audit(Path(source))):
        remedy = f"Test its rows with `{command}`, or check the registered result with `otherhand verify {source}`."
        raise InputError(source, "this study is a swap, and an audit without --pair would not run its test", remedy)
    return rows


def _swap_audit(study: Path) -> str:
    """The command that runs a swap's test on its rows. Empty for another design, or without stored findings."""
    try:
        settings = json.loads((study / "findings.json").read_bytes())["figures"]["settings"]
        pair, test = ",".join(settings["hands"]), str(settings["test"]).replace("_", "-")
    except (OSError, ValueError, LookupError, TypeError):
        return ""
    return shlex.join(["otherhand", "audit", str(study), "--pair", pair, "--test", test]) if pair else ""


def _is_on(key: str, given: Mapping[str, Any]) -> bool:
    if not isinstance(value := given.get(key, False), bool):
        raise InputError(f"--{key.replace('_', '-')}", f"{value!r} is neither true nor false", "Give one of those.")
    return value


def _settings(given: Mapping[str, Any]) -> Settings:
    """Those that do not depend on the table."""
    method, test, margin = given.get("method"), str(given.get("test", "sign")).replace("-", "_"), given.get("margin")
    methods = tuple(known for known in get_args(Method) if method in (None, known))
    if not methods:
        raise InputError("--method", f"there is no method {method!r}", "Choose adjusted or additive.")
    if test not in get_args(Test):
        raise InputError("--test", f"there is no test {test!r}", "Choose sign or sign-flip.")
    if margin is not None and not (isinstance(margin, int | float) and 0 < margin < math.inf):
        raise InputError("--margin", f"{margin!r} is not a positive number", "Give it in rating points.")
    if given.get("corrected") and "adjusted" not in methods:
        raise InputError("--corrected", "corrected scores come from the adjusted method", "Leave out --method.")
    return Settings(methods=methods, margin=margin, test=cast(Test, test))


def _notes(findings: Findings, sources: Sequence[Any], reading: ReadOptions, *, gated: bool) -> Iterator[str]:
    yield from findings.judgments.notes
    for path in (Path(source) for source in sources if isinstance(source, str | os.PathLike)):
        if path.name == _STUDY_ROWS and is_study(path.parent):
            if not gated:  # a build audits its own second opinion, and has no registered result in mind
                yield (
                    "These are a study's judgments, analysed without its registered settings. For the registered "
                    f"result, use `otherhand verify {path.parent}`."
                )
            if not findings.settings.hands and (command := _swap_audit(path.parent)):
                yield f"The study is a swap, and nothing here bears on its test. To run that, use `{command}`."
    rows = findings.judgments.rows
    if len(findings.judgments.writers) > 1 and rows.height == rows["item"].n_unique() > 1:
        yield (
            "Every item has just one row. If several rows answer the same prompt, name the prompt's column with "
            "`--column item=NAME`: until then the intervals are too narrow, and judges cannot be compared."
        )
    names = [*findings.judgments.lineage.families, *findings.unknown_lineage]
    yield from (f"--family {name} matches no judge or writer." for name in reading.families if not meant(name, names))
    for pile in find_piles(findings.judgments, reading):
        yield _note_or_stop(", ".join(map(source_name, sources)), pile, findings)


def _pair(pair: Sequence[str], judgments: Judgments) -> tuple[str, ...]:
    found = [meant(name, judgments.writers) for name in pair]
    writers = tuple(names[0] for names in found if len(names) == 1)
    if len(set(writers)) < max(len(pair), 2):
        remedy = f"The writers are {', '.join(judgments.writers) or 'not given'}."
        raise InputError("--pair", f"{','.join(pair)} does not name two different writers", remedy)
    return writers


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
    if _verdicts(analyse(replace(findings.judgments, rows=rows), findings.settings, in_detail=False)) != _verdicts(
        findings
    ):
        raise InputError(place, f"{pile}, and a verdict depends on them", pile.question)
    return f"{pile}. No verdict depends on them. {pile.question}"


def _verdicts(findings: Findings) -> object:
    effects = {(e.relation, e.level, e.name, e.dimension, e.method): e.verdict for e in findings.effects}
    return effects, findings.primary and findings.primary.verdict
