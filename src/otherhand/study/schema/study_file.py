"""The study file: reading it, and the rules that tie its tables together."""

import tomllib
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic_core import ErrorDetails

from otherhand.records.errors import InputError
from otherhand.records.lineage import HUMAN, ORIGINAL
from otherhand.study.schema.base import InputFile, References, StudySection
from otherhand.study.schema.commitments import (
    AnalysisSection,
    ConflictSection,
    OutcomesSection,
    PredictionSection,
    PublishSection,
)
from otherhand.study.schema.judging import JudgeSection
from otherhand.study.schema.models import ModelSection
from otherhand.study.schema.writing import (
    EditSection,
    RecogniseSection,
    RewriteSection,
    SampleSection,
    TextsSection,
    WriteSection,
)

STUDY_FILE = "study.toml"
HASHED = "sha256:"
"""Stands before the hash that a registration gives in place of `order_secret`."""


class Study(StudySection):
    """Everything that decides a study's result. Unknown keys are refused."""

    title: str = "Untitled study"
    """Heads the registration and the report."""
    question: str | None = None
    """What the study asks, in your own words."""
    seed: int = Field(0, ge=0)
    """Decides the sample, which texts share a call, and every order."""
    order_secret: str | None = Field(None, pattern=rf"^({HASHED})?[0-9a-f]{{32,64}}$")
    """32 to 64 random hex digits, which decide the order in which the sampled items are taken. Only their hash is
    published, so an item's place in the order does not identify it. `init` draws them. Set this in any
    study that has `[analysis.looks]` and private items."""
    files: tuple[InputFile, ...] = ()
    """Further files to hash with the registration, such as an analysis script."""
    procedure: Literal[1, 2] = 2
    """The version of the rules by which texts are checked and replies are asked for. Leave it out: a registered study
    keeps the version that it began with."""
    models: dict[Annotated[str, StringConstraints(pattern=r"^\S(.*\S)?$")], ModelSection]
    texts: TextsSection | None = None
    sample: SampleSection = SampleSection()
    write: WriteSection | None = None
    rewrite: RewriteSection | None = None
    edits: tuple[EditSection, ...] = ()
    judge: JudgeSection
    recognise: RecogniseSection | None = None
    analysis: AnalysisSection = AnalysisSection()
    predictions: tuple[PredictionSection, ...] = ()
    outcomes: OutcomesSection | None = None
    conflict: ConflictSection | None = None
    publish: PublishSection | None = None

    @property
    def writers(self) -> tuple[str, ...]:
        """The models that the study itself has write."""
        stage = self.rewrite or self.write
        return stage.writers if stage else ()

    @property
    def has_secret_order(self) -> bool:
        """Not if the study file gives the published hash, as a copy of another study's registered settings would."""
        return self.order_secret is not None and not self.order_secret.startswith(HASHED)

    @property
    def meaning_checker(self) -> str | None:
        if not (self.rewrite and self.rewrite.check_meaning):
            return None
        return self.rewrite.checker or self._other_than(self.writers)

    @property
    def refusal_checker(self) -> str | None:
        if not (self.write and self.write.check_refusals and self.procedure > 1):
            return None
        return self.write.checker or self._other_than(self.writers) or next(iter(self.models))

    def is_public(self, group: str | None) -> bool:
        """Whether a bundle may show this group's items."""
        return self.publish is not None and (self.publish.public == "all" or group in self.publish.public)

    def paraphrase_checker(self, writer: str) -> str | None:
        """The model that compares the meaning of `writer`'s paraphrases: if possible, one that wrote no version."""
        return self._other_than([writer, *self.writers]) or self._other_than([writer])

    def _other_than(self, keys: Iterable[str]) -> str | None:
        """The first model that is none of these. A writer under a second key would still be checking its own work."""
        ids = {self.models[key].id for key in keys}
        return next((key for key, model in self.models.items() if model.id not in ids), None)

    def judge_key(self, judge: str, arm: EditSection | None = None) -> str:
        """The name under which a judge is called. One that judges with other settings has a name for them."""
        if arm and arm.effort:
            return f"{judge} (arm {arm.name})"
        return f"{judge} (judging)" if judge in self.judge.settings else judge

    @field_validator("rewrite")
    @classmethod
    def _suits_its_writers(cls, section: RewriteSection | None, info: ValidationInfo) -> RewriteSection | None:
        return section.suited_to(info.data["models"]) if section and "models" in info.data else section

    @model_validator(mode="after")
    def _has_one_source_of_texts(self) -> Self:
        if (self.texts is None) == (self.write is None):
            raise ValueError("a study needs either [texts] or [write], and not both")
        if self.rewrite and self.write:
            raise ValueError("[rewrite] rewords the texts under [texts], so it cannot go with [write]")
        if len(set(self.writers)) < len(self.writers):
            raise ValueError("a writer is listed twice")
        return self

    @model_validator(mode="after")
    def _keeps_reserved_names_free(self) -> Self:
        if taken := [key for key in self.models if key.casefold() in (HUMAN, ORIGINAL)]:
            raise ValueError(f"models.{taken[0]} takes a name that is kept for texts and ratings that are no model's")
        return self

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        judge = self.judge
        if judge.originals and not self.rewrite:
            raise ValueError("judge.originals needs [rewrite]; without it, every judge reads the texts as given")
        if self.rewrite and (judge.recusal or judge.tiebreaker or judge.rotate):
            raise ValueError("in a swap each judge reads every version, so it takes no recusal, tiebreaker or rotate")
        if judge.lot_chars and (singly := [key for key in judge.readers if self.models[key].gives_probabilities]):
            raise ValueError(f"{singly[0]} judges by label probabilities, one text a call, so remove lot_chars")
        if judge.likelihood_control and sum(self.models[key].is_local for key in self.writers) < 2:
            raise ValueError("judge.likelihood_control needs two or more local/ writers")
        return self

    @model_validator(mode="after")
    def _can_be_edited(self) -> Self:
        if len({edit.name for edit in self.edits}) < len(self.edits):
            raise ValueError("two [[edits]] have the same name")
        if any(edit.show_framing for edit in self.edits) and (not self.write or self.write.show_framing):
            raise ValueError("an arm with show_framing needs [write], with its own show_framing off")
        for edit in self.edits:
            judges = edit.judges or self.judge.judges
            if idle := set(judges).difference(self.judge.judges):
                raise ValueError(f"the arm {edit.name} names {min(idle)}, which is not one of judge.judges")
            if edit.effort and (local := [key for key in judges if self.models[key].is_local]):
                raise ValueError(f"the arm {edit.name} sets effort, which the local model {local[0]} does not have")
            if edit.paraphrase and self.models[edit.paraphrase].id in {self.models[key].id for key in self.writers}:
                raise ValueError(f"the arm {edit.name} needs a model for paraphrase that is none of the writers")
        return self

    @model_validator(mode="after")
    def _can_be_analysed(self) -> Self:
        analysis, dimensions = self.analysis, self.judge.dimensions
        if analysis.looks and not (self.rewrite or self.write):
            raise ValueError("analysis.looks stops a swap or a framing study early, so it needs [rewrite] or [write]")
        if analysis.outcome not in (None, *dimensions, *analysis.dimension_sets):
            raise ValueError("analysis.outcome must be one of judge.dimensions or analysis.dimension_sets")
        if self.write and analysis.contrast:
            others = self.write.conditions.keys() - {analysis.baseline or min(self.write.conditions)}
            if analysis.contrast not in others:
                raise ValueError(f"analysis.contrast must be one of {', '.join(sorted(others))}")
        if analysis.power.base and self.judge.scale and len(analysis.power.base) != len(self.judge.scale):
            raise ValueError("analysis.power.base needs one share for each step of judge.scale")
        if self.write and analysis.baseline not in (None, *self.write.conditions):
            raise ValueError(f"analysis.baseline must be one of {', '.join(self.write.conditions)}")
        for name, members in analysis.dimension_sets.items():
            if name in dimensions or not members or not set(members) <= dimensions.keys():
                raise ValueError(f"analysis.dimension_sets.{name} must list judge.dimensions, under a new name")
        return self


_REFERENCE = "`otherhand init` writes a commented example, and docs/reference/study-file.md lists every setting."


def parse(source: str) -> tuple[Study, list[str]]:
    """The study, and the files that it names."""
    try:
        settings = tomllib.loads(source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = "Text needs straight quotes, decimals a point, and paths forward slashes."
        raise InputError(STUDY_FILE, f"this is not valid TOML: {error}", remedy) from None
    models = settings.get("models")
    references = References(tuple(models) if isinstance(models, dict) else ())
    try:
        study = Study.model_validate(settings, context=references)
    except ValidationError as error:
        # A misspelt key is both unknown and missing; the spelling is the more useful half.
        details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        problems = {_key(detail, settings): _problem(detail) for detail in reversed(details)}
        told = "; ".join(f"{key}: {problem}".removeprefix(": ") for key, problem in [*problems.items()][::-1][:5])
        raise InputError(STUDY_FILE, told, _REFERENCE) from None
    return study, list(dict.fromkeys(references.files))


def _key(detail: ErrorDetails, settings: Any) -> str:
    """The dotted key as the user wrote it, without the names that pydantic gives to a union's branches."""
    steps = []
    for step in detail["loc"]:
        if isinstance(settings, dict) and step in settings:
            settings = settings[step]
        elif not (detail["type"] == "missing" and step == detail["loc"][-1]):
            if not (isinstance(settings, list) and isinstance(step, int)):
                continue
            settings = settings[step]
        steps.append(f"[{step + 1}]" if isinstance(step, int) else f".{step}")
    return "".join(steps).removeprefix(".")


def _problem(detail: ErrorDetails) -> str:
    # The value is never echoed: it may be a key pasted where a variable's name belongs.
    plain = {
        "extra_forbidden": "there is no such setting",
        "missing": "this is needed",
        "tuple_type": "this should be a list, in square brackets",
        "model_type": "this should be a table",
    }
    message = (
        detail["msg"].removeprefix("Value error, ").replace("Input should", "this should").replace("Tuple", "this")
    )
    return plain.get(detail["type"], message)
