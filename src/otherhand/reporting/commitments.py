"""What a study committed itself to: its predictions, its sentences and its conflict of interest."""

from collections.abc import Sequence

from otherhand.archive.design_checks import conflicted_judges
from otherhand.reporting.document import Block, Cell, Facts, Paragraph, Quotation, Section, Strong, tabulate
from otherhand.reporting.numbers import ABSENT, decimal, listing, p_value
from otherhand.study.predictions import Commitments
from otherhand.study.schema.commitments import PredictionSection, Selection
from otherhand.study.schema.study_file import Study

_QUANTITIES = {
    "p_value": "p-value",
    "count": "count",
    "mean": "mean score",
    "effect": "own-family effect",
    "shift": "change in mean score from the baseline",
    "bump": "extra shift that judges see in their own family's texts",
    "recognition": "share of its family's texts that a judge picks out",
}


def commitments(study: Study, assessed: Commitments) -> Section:
    rows = [
        row | {"Found": ", ".join(_value(stated, v) for v in found.values), "Outcome": Strong(found.outcome)}
        for stated, found, row in zip(study.predictions, assessed.predictions, _rows(study.predictions), strict=True)
    ]
    said = [Quotation("\n\n".join(assessed.sentences), "The statement registered for this outcome")]
    return Section("What was registered in advance", [*tabulate("Predictions", rows), *said * bool(assessed.sentences)])


def stated_predictions(predictions: Sequence[PredictionSection]) -> list[Block]:
    return tabulate("Predictions", _rows(predictions))


def _rows(predictions: Sequence[PredictionSection]) -> list[dict[str, Cell]]:
    return [
        {
            "No.": number,
            "Prediction": p.claim + " (The result that the author hopes for.)" * p.flattering,
            "Holds if": criterion(p),
        }
        for number, p in enumerate(predictions, 1)
    ]


def criterion(prediction: PredictionSection) -> str:
    """The prediction as the program reads it, so that a claim which says something else can be caught."""
    of, quantity = prediction.of, _QUANTITIES[prediction.quantity]
    if prediction.quantity == "p_value":
        quantity = "two-sided p-value of the difference between versions" if of.judge else "p-value of the primary test"
    told = f"the {quantity}{f' for {_selection(of)}' if of.given() else ''}"
    if prediction.minus:
        told += f", minus the same for {_selection(prediction.minus)},"
    bounds = " and ".join(f"{name.replace('_', ' ')} {bound:g}" for name, bound in prediction.bounds.items())
    return f"{told} is {bounds}"


def _selection(selection: Selection) -> str:
    given = selection.given()
    if writers := selection.writers:
        given["writer"] = f"{listing(writers)} in turn" if len(writers) > 1 else writers[0]
    return ", ".join(f"{key} {value}" for key, value in given.items())


def _value(prediction: PredictionSection, value: float | None) -> str:
    if value is None:
        return ABSENT
    if prediction.quantity == "p_value":
        return p_value(value, exact=True)
    return decimal(value, 3 * (prediction.quantity != "count"))


def outcome_sentences(study: Study) -> list[Block]:
    if not (outcomes := study.outcomes):
        return [Paragraph("No statement is fixed in advance. The report will give the result, whatever it is.")]
    covers = ", whether the verdict is favours or differs" if study.rewrite and not outcomes.differs else ""
    cases = {
        f"If the primary test is significant, in favour of own texts{covers}:": outcomes.significant,
        "If it is significant, but the verdict is only that the judges differ:": outcomes.differs,
        "If it is not significant in favour of own texts:": outcomes.not_significant,
        "Either way:": outcomes.either,
    }
    return [Facts([(case, sentence) for case, sentence in cases.items() if sentence])]


def conflict(study: Study) -> str | None:
    if not study.conflict:
        return None
    named = study.conflict.model
    model = study.models[named].id if named in study.models else named
    stake = {
        "author": f"The study's author runs on {model}.",
        "texts": f"Texts written by {model} are at stake in this study.",
        "both": f"The study's author runs on {model}, and that model's texts are at stake.",
    }[study.conflict.stake]
    judges = conflicted_judges(study)
    if not judges:
        return f"{stake} No judge is that model."
    why = ", as a swap needs it to be" if study.rewrite else ""
    return f"{stake} That model is {len(judges)} of the {len(study.judge.readers)} judges ({listing(judges)}){why}."
