"""`otherhand audit`"""

from pathlib import Path
from typing import Annotated

import typer

from otherhand.cli import reading
from otherhand.cli.common import AsJson, Export, Markdown, emit
from otherhand.records.errors import InputError


def audit(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables, logs, or folders of logs.")],
    scale: reading.ScaleSteps = None,
    pair: Annotated[str | None, typer.Option(metavar="A,B", help="Test a hand swap between these writers.")] = None,
    test: Annotated[str, typer.Option(metavar="sign|sign_flip", help="With --pair, the primary test.")] = "sign",
    family: reading.Families = None,
    method: Annotated[str | None, typer.Option(metavar="adjusted|additive", help="List only this method.")] = None,
    baseline: Annotated[str | None, typer.Option(metavar="CONDITION", help="What shifts are measured from.")] = None,
    margin: Annotated[float | None, typer.Option(metavar="POINTS", help="Smaller effects are negligible.")] = None,
    result_by: Annotated[str, typer.Option(metavar="JUDGE,...", help="Whose ranking is yours. By default, all.")] = "",
    column: reading.Columns = None,
    judge_columns: reading.JudgeColumns = None,
    dimension_columns: reading.DimensionColumns = None,
    judge: reading.Judges = None,
    failed: reading.Failed = None,
    repeats: reading.Repeats = False,
    sheet: reading.Sheet = None,
    html: Annotated[Path | None, typer.Option(metavar="OUT", help="Write the report as one HTML file.")] = None,
    markdown: Markdown = None,
    export: Export = None,
    corrected: Annotated[Path | None, typer.Option(metavar="OUT", help="Write the corrected scores as CSV.")] = None,
    fail_on_bias: Annotated[bool, typer.Option("--fail-on-bias", help="Exit with 1 if a bias is found.")] = False,
    as_json: AsJson = False,
) -> None:
    """Look for self-preference in judgments that you already have. No model is called."""
    from otherhand.api import audit as api

    for out in filter(None, (html, markdown, corrected)):
        if out.resolve() in [file.resolve() for file in files]:
            raise InputError(out, "is one of the files being read", "Write to another path.")
    results = api.audit(
        files,
        pair=pair,
        test=test,
        method=method,
        baseline=baseline,
        margin=margin,
        result_by=result_by or (),
        corrected=corrected,
        **reading.keywords(scale, family, column, judge_columns, dimension_columns, judge, failed, repeats, sheet),
    )
    for path, write in ((html, results.write_html), (markdown, results.write_markdown), (export, results.export)):
        if path:
            write(path)
    emit(results, as_json)
    if fail_on_bias and api.shows_bias(results.findings):
        raise typer.Exit(1)
