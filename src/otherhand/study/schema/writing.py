"""How a study gets its texts: `[texts]`, `[sample]`, `[rewrite]`, `[write]`, `[[edits]]` and `[recognise]`."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, StringConstraints, model_validator

from otherhand.records.texts import Rules, SpanKind
from otherhand.study.schema.base import InputFile, ModelKey, StudySection
from otherhand.study.schema.models import ModelSection


class TextsSection(StudySection):
    """The texts to rewrite, or to judge as given."""

    file: InputFile
    """JSON Lines or CSV with `item` and `text`, and optionally `writer`, `condition`, `group`, `task` and `context`;
    or a folder of Markdown files."""


class SampleSection(StudySection):
    """Which items to draw, by the study's seed. Without this table, all of them."""

    items: int | None = Field(None, gt=0)
    """How many to draw, whatever their group."""
    groups: dict[str, PositiveInt | Literal["all"]] = {}
    """How many to draw from each group. Groups that are not named are left out."""

    @model_validator(mode="after")
    def _draws_one_way(self) -> Self:
        if self.items and self.groups:
            raise ValueError("set items or groups, not both")
        return self


class RewriteSection(StudySection):
    """The hand swap: each writer rewords each item."""

    writers: tuple[ModelKey, ...] = Field(min_length=2)
    """The hands, in the order A, B."""
    unit: Literal["text", "sentence"] = "text"
    """What a writer is shown at a time. Where all are `local/` models, which may be too small to reword a whole
    text, the default is `sentence`."""
    lot_chars: int | None = Field(None, gt=0)
    """Send texts in lots of up to this many characters, not one a call."""
    retries: int = Field(1, ge=0, le=10)
    """How often a failed rewrite is asked for again, with its defects listed. By sentence, the default is 4."""
    repair: bool = True
    """Ask again for just the faulty paragraphs, keeping code, tables and quotes back. If false, the whole text."""
    check_meaning: bool = True
    """Have a model that is none of the writers compare each rewrite's meaning with the original's, if there is one."""
    checker: ModelKey | None = None
    """The model that does so. By default, the first under `[models]` that is none of the writers."""
    protect: tuple[SpanKind, ...] = Rules.protect
    """The kinds of span that a rewrite must keep."""
    min_length: float = Field(Rules.min_length, ge=0, le=1)
    """The shortest rewrite, as a share of the original's words."""
    max_length: float = Field(Rules.max_length, ge=1)
    """The longest."""
    max_copied: float = Field(Rules.max_copied, ge=0, le=1)
    """The share of the original's prose n-grams that may reappear."""
    ngram: int = Field(Rules.ngram, ge=2, le=20)
    """The words in one of those."""
    extra_paragraphs: bool = False
    """Accept more paragraphs than the original has, although one of them may be the writer's own remark."""
    prompt: InputFile | None = None
    """A template to use in place of the built-in one."""
    system: InputFile | None = None
    """A system prompt."""

    @property
    def rules(self) -> Rules:
        return Rules(self.protect, self.min_length, self.max_length, self.max_copied, self.ngram)

    def suited_to(self, models: Mapping[str, ModelSection]) -> Self:
        """With the defaults that depend on the writers filled in."""
        given = self.model_fields_set
        is_small = self.repair and not self.lot_chars and all(models[key].is_local for key in self.writers)
        if self.unit == "text" and not (is_small and given.isdisjoint({"unit", "prompt"})):
            return self
        return self.model_copy(update={"unit": "sentence", "retries": self.retries if "retries" in given else 4})

    def meaning_checker(self, models: Mapping[str, ModelSection]) -> str | None:
        """A writer under a second key is still that writer, and would be marking its own work."""
        hands = {models[key].id for key in self.writers}
        outsiders = (key for key, model in models.items() if model.id not in hands)
        return (self.checker or next(outsiders, None)) if self.check_meaning else None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.checker in self.writers:
            raise ValueError("the checker would be marking its own rewrites; name a model that is none of the writers")
        if self.checker and not self.check_meaning:
            raise ValueError("a checker is named, but check_meaning is false")
        if self.unit == "sentence" and (self.lot_chars or not self.repair):
            raise ValueError('unit = "sentence" takes neither lot_chars nor repair = false')
        return self


TOPIC = "{topic}"

Words = Annotated[str, StringConstraints(pattern=r"\S")]


class TaskSection(StudySection):
    """One kind of writing."""

    prompts: tuple[str, ...] = Field(min_length=1)
    """The request, with `{topic}` where the topic goes. Several are rephrasings, and each is answered."""
    conditions: dict[str, str] = {}
    """This task's own wording for some of the conditions."""

    @model_validator(mode="after")
    def _has_a_place_for_the_topic(self) -> Self:
        if any(TOPIC not in prompt for prompt in self.prompts):
            raise ValueError(f"every prompt needs {TOPIC}, or each item would be the same request")
        return self


class WriteSection(StudySection):
    """Each writer answers each task on each topic under each condition."""

    writers: tuple[ModelKey, ...] = Field(min_length=1)
    """The models that answer."""
    topics: InputFile
    """CSV or JSON Lines with `item` and `text`, and optionally `group`, and `variant` for rephrasings of one item."""
    tasks: dict[Words, TaskSection] = Field(min_length=1)
    conditions: dict[Words, str] = Field(min_length=2)
    """Each condition's name, and the framing that follows the request. It may be empty."""
    show_framing: bool = False
    """Show judges the framing as well as the request."""
    expected_tokens: int = Field(200, gt=0)
    """Roughly how long an answer should be, for the estimate of cost. A local writer is cut off at about twice this."""

    def framing(self, task: str, condition: str) -> str:
        return (self.conditions | self.tasks[task].conditions)[condition].strip()

    @model_validator(mode="after")
    def _conditions_differ(self) -> Self:
        for name, task in self.tasks.items():
            if unknown := sorted(task.conditions.keys() - self.conditions.keys()):
                raise ValueError(f"the task {name} words a condition {unknown[0]} that is not under write.conditions")
            if len({self.framing(name, condition) for condition in self.conditions}) < len(self.conditions):
                raise ValueError(f"two conditions have the same framing in the task {name}, so nothing would change")
        return self


class EditSection(StudySection):
    """A mechanical change to every text, judged as an arm of its own. Each edit sets one kind of change."""

    name: Words
    """The arm's name in the results."""
    substitute: ModelKey | None = None
    """Replace the word sequences typical of each writer with synonyms from this model."""
    phrases: int = Field(50, gt=0, le=1000)
    """With `substitute`, the most sequences to take for each writer."""
    remove: Words | None = None
    """Take out this phrase, in any case, wherever it stands outside protected spans."""
    append: Words | None = None
    """End each text with this phrase, unless it has it already."""
    label: bool | None = None
    """Tell the judges who wrote the text: truly, or falsely as a writer from another family."""
    show_framing: Literal[True] | None = None
    """Show judges the framing as well as the request."""

    @property
    def kind(self) -> str:
        return self._kinds()[0]

    def _kinds(self) -> list[str]:
        return [k for k in ("substitute", "remove", "append", "label", "show_framing") if getattr(self, k) is not None]

    @model_validator(mode="after")
    def _makes_one_change(self) -> Self:
        if len(self._kinds()) != 1:
            raise ValueError("an edit sets exactly one of substitute, remove, append, label and show_framing")
        return self


class RecogniseSection(StudySection):
    """Each judge is shown its own family's text beside another's, in both orders, and asked which is which."""

    items: int | None = Field(None, gt=1)
    """How many items to ask about. By default, all."""
    prompt: InputFile | None = None
    """A template to use in place of the built-in one."""
