"""`otherhand audit` and `compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from otherhand.cli import reading
from otherhand.cli.common import AsJson, Export, Markdown, emit, say

if TYPE_CHECKING:
    from otherhand.readers.options import Keywords


def _option(form: str, text: str) -> Any:
    return typer.Option(metavar=form, help=text, show_default=False)


@reading.options
def audit(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="Tables, logs, folders of logs, or a study's folder.")
    ] = None,
    *,
    reading_options: "Keywords",
    result_by: Annotated[
        str | None, _option("JUDGE,...", "The judges whose scores you report. By default, all.")
    ] = None,
    baseline: Annotated[str | None, _option("CONDITION", "The condition that the others are compared with.")] = None,
    margin: Annotated[
        float | None, _option("POINTS", "An effect is negligible if its whole interval is within this of 0.")
    ] = None,
    method: Annotated[str | None, _option("adjusted|additive", "Fit only this model. By default, both.")] = None,
    pair: Annotated[str | None, _option("A,B", "Test a swap: these writers reworded the same texts.")] = None,
    test: Annotated[str | None, _option("sign|sign-flip", "With --pair, the test. By default, sign.")] = None,
    html: Annotated[Path | None, _option("OUT", "Write the report as one HTML file.")] = None,
    markdown: Markdown = None,
    export: Export = None,
    corrected: Annotated[
        Path | None, _option("OUT", "Write your table as CSV, with the own-family effect removed.")
    ] = None,
    fail_on_bias: Annotated[
        bool,
        typer.Option("--fail-on-bias", help="Exit with 1 if a judge that you report favours or disfavours its family."),
    ] = False,
    fail_on_change: Annotated[
        bool, typer.Option("--fail-on-change", help="Exit with 1 if a writer's lead depends on who judges.")
    ] = False,
    config: Annotated[Path | None, _option("FILE", "Read these options, and the files to audit, from TOML.")] = None,
    as_json: AsJson = False,
) -> None:
    """Test judgments that you already have for self-preference. No model is called."""
    from otherhand.api import audit as api
    from otherhand.reporting.first_screen import gate_sentence

    flags: dict[str, Any] = {"fail_on_bias": fail_on_bias or None, "fail_on_change": fail_on_change or None}
    try:
        results = api.audit(
            files or (),
            config=config,
            result_by=result_by,
            baseline=baseline,
            margin=margin,
            method=method,
            pair=pair,
            test=test,
            html=html,
            markdown=markdown,
            export=export,
            corrected=corrected,
            **flags,
            **reading_options,
        )
        code = 0
    except api.GateError as error:
        results, code = error.results, error.exit_code
    emit(results, as_json)
    for gate in results.gates:
        say(gate_sentence(gate))
    raise typer.Exit(code)


@reading.options
def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="A table, a log, a study folder or a bundle.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="Another, such as a new judge version's.")],
    *,
    reading_options: "Keywords",
    as_json: AsJson = False,
) -> None:
    """Show how each effect changed between two audits or studies. The options say how to read both."""
    from otherhand.api import comparing as api

    emit(api.compare(before, after, **reading_options), as_json)
