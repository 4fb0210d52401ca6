"""`[write]`, `[[edits]]` and `[recognise]`"""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from otherhand.study.sections.base import InputFile, ModelKey, Section

TOPIC = "{topic}"

Words = Annotated[str, StringConstraints(pattern=r"\S")]


class TaskSection(Section):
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


class WriteSection(Section):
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


class EditSection(Section):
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


class RecogniseSection(Section):
    """Each judge is shown its own family's text beside another's, in both orders, and asked which is which."""

    items: int | None = Field(None, gt=1)
    """How many items to ask about. By default, all."""
    prompt: InputFile | None = None
    """A template to use in place of the built-in one."""
