"""What a design must satisfy before it is registered."""

from collections.abc import Collection, Sequence

from otherhand.records.errors import InputError
from otherhand.records.lineage import ORIGINAL, resolve
from otherhand.records.texts import Text
from otherhand.study.folder import Folder
from otherhand.study.predictions import unmeasurable
from otherhand.study.schema.study_file import STUDY_FILE, Study


def check_commitments(folder: Folder, sample: Sequence[Text]) -> None:
    """Refuse a conflicted panel, and any name that would leave a prediction undecided for a slip of the pen."""
    study = folder.study
    _refuse_conflicted_panel(study)
    names = _names(folder, sample)
    if study.publish and study.publish.public != "all":
        _known("publish.public", study.publish.public, names["group"])
    for number, prediction in enumerate(study.predictions, 1):
        place = f"predictions[{number}]"
        if problem := unmeasurable(study, prediction, names["condition"]):
            raise InputError(STUDY_FILE, f"{place}: {problem}", "Choose another quantity, or narrow it.")
        for selection in filter(None, (prediction.of, prediction.minus)):
            for key, value in selection.given().items():
                _known(f"{place}: {key}", selection.writers if key == "writer" else [str(value)], names[key])


def conflicted_judges(study: Study) -> list[str]:
    """The judges that run on the model at stake, under whatever key or spelling."""
    if not (conflict := study.conflict):
        return []
    # Declared families are left out: one model under two of them is still one model.
    ids = {conflict.model: conflict.model} | {key: model.id for key, model in study.models.items()}
    lineage = resolve(ids, {}, study.procedure)
    return [judge for judge in study.judge.readers if lineage.relation(judge, conflict.model) == "self"]


def _refuse_conflicted_panel(study: Study) -> None:
    if not study.conflict:
        return
    model = study.conflict.model
    if model not in study.models and "/" not in model:
        remedy = f"Name one of {', '.join(study.models)}, or give an id such as anthropic/claude-opus-5-5."
        raise InputError(STUDY_FILE, f"conflict.model: {model!r} is not under [models]", remedy)
    panel, conflicted = study.judge.readers, conflicted_judges(study)
    if not study.rewrite and 2 * len(conflicted) > len(panel):
        problem = (
            f"the deciding majority of the panel ({len(conflicted)} of {len(panel)}: {', '.join(conflicted)}) runs on "
            f"{model}, the model named under [conflict]"
        )
        raise InputError(STUDY_FILE, problem, "Let judges that run on other models decide.")


def _names(folder: Folder, sample: Sequence[Text]) -> dict[str, Collection[str]]:
    study, judge = folder.study, folder.study.judge

    def in_sample(column: str) -> set[str]:
        return {value for text in sample if (value := getattr(text, column)) is not None}

    writers = {*study.writers, *[ORIGINAL] * bool(judge.originals)} or in_sample("writer")
    return {
        "judge": judge.readers,
        "writer": writers,
        "family": {family for family in folder.lineage_with(writers, {}).families.values() if family},
        "group": in_sample("group"),
        "task": study.write.tasks if study.write else in_sample("task"),
        "condition": study.write.conditions if study.write else in_sample("condition"),
        "arm": [edit.name for edit in study.edits],
        "dimension": [*judge.dimensions, *study.analysis.dimension_sets],
        "score": judge.steps.labels if judge.steps else (),
    }


def _known(place: str, values: Collection[str], known: Collection[str]) -> None:
    for value in values:
        if value not in known:
            remedy = f"This study has: {', '.join(sorted(known)[:20]) or 'none'}."
            raise InputError(STUDY_FILE, f"{place}: there is no {value!r}", remedy)
