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
    """A swap: each writer rewords each item, and the judges read every version."""

    writers: tuple[ModelKey, ...] = Field(min_length=2)
    """The models that reword the texts. The first two are A and B in the results."""
    unit: Literal["text", "sentence"] = "text"
    """What a writer is shown at a time. Where all are `local/` models, which may be too small to reword a whole
    text, the default is `sentence`."""
    lot_chars: int | None = Field(None, gt=0)
    """Put several texts in each call, up to this many characters. By default, a call holds one text."""
    retries: int = Field(1, ge=0, le=10)
    """How often a failed rewrite is asked for again, with its defects listed. By sentence, the default is 4."""
    repair: bool = True
    """Ask again for just the faulty paragraphs, keeping code, tables and quotes back. If false, the whole text."""
    check_meaning: bool = True
    """Have a model that is none of the writers compare each rewrite's meaning with the original's, if there is one."""
    checker: ModelKey | None = None
    """The model that checks meaning. By default, the first under `[models]` that is none of the writers."""
    protect: tuple[SpanKind, ...] = Rules.protect
    """The kinds of span that a rewrite must keep."""
    protect_names: bool = Rules.protect_names
    """Fail a rewrite that drops or changes a proper name. Names are told by their capitals, which can err."""
    min_length: float = Field(Rules.min_length, ge=0, le=1)
    """The shortest rewrite, as a share of the original's words."""
    max_length: float = Field(Rules.max_length, ge=1)
    """The longest rewrite, as a multiple of the original's words."""
    max_copied: float = Field(Rules.max_copied, ge=0, le=1)
    """The share of the original's prose n-grams that may reappear."""
    ngram: int = Field(Rules.ngram, ge=2, le=20)
    """The number of words in an n-gram."""
    extra_paragraphs: bool = False
    """Accept more paragraphs than the original has, although one of them may be the writer's own remark."""
    reuse: InputFile | None = None
    """An earlier study's `checked-rewrites.jsonl`. An item that it holds, with the same text and writer's model, is
    checked again but not rewritten."""
    prompt: InputFile | None = None
    """A template to use in place of the built-in one."""
    system: InputFile | None = None
    """A system prompt."""

    def rules(self, version: int) -> Rules:
        limits = self.min_length, self.max_length, self.max_copied, self.ngram
        return Rules(self.protect, *limits, self.protect_names, version)

    def suited_to(self, models: Mapping[str, ModelSection]) -> Self:
        """With the defaults that depend on the writers filled in."""
        given = self.model_fields_set
        is_small = self.repair and not self.lot_chars and all(models[key].is_local for key in self.writers)
        if self.unit == "text" and not (is_small and given.isdisjoint({"unit", "prompt"})):
            return self
        return self.model_copy(update={"unit": "sentence", "retries": self.retries if "retries" in given else 4})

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
    meanings: dict[str, Words] = {}
    """Tell judges the name of each text's condition, and what it means: one sentence for each condition."""
    check_refusals: bool = True
    """Exclude refusals in plain words: stock English ones by rule, and others by having a model read each answer."""
    checker: ModelKey | None = None
    """The model that reads them. By default, the first under `[models]` that is none of the writers, else the first."""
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
        if self.meanings and self.meanings.keys() != self.conditions.keys():
            raise ValueError(f"meanings needs one entry for each condition: {', '.join(self.conditions)}")
        if self.checker and not self.check_refusals:
            raise ValueError("a checker is named, but check_refusals is false")
        return self


_OF_THE_TEXT = ("substitute", "paraphrase", "remove", "append", "label", "show_framing")
_OF_THE_JUDGE = ("rubric", "system", "effort", "reference")


class EditSection(StudySection):
    """Each entry is an arm of the study: every text is judged again, after a change to it or to how it is judged."""

    name: Words
    """The arm's name in the results."""
    substitute: ModelKey | None = None
    """Replace the word sequences typical of each writer with synonyms from this model."""
    phrases: int = Field(50, gt=0, le=1000)
    """With `substitute`, the most sequences to take for each writer."""
    paraphrase: ModelKey | None = None
    """Have this model, which is none of the writers, reword every text through the rewrite check."""
    remove: Words | None = None
    """Take out this phrase, in any case, wherever it stands outside protected spans. A swap's writers must keep it."""
    append: Words | None = None
    """End each text with this phrase, unless it has it already."""
    label: bool | None = None
    """Tell the judges who wrote the text: truly, or falsely as a writer from another family."""
    show_framing: Literal[True] | None = None
    """Show judges the framing as well as the request."""
    rubric: InputFile | None = None
    """Give the judges this rubric in place of the study's. The scale stays the same."""
    system: InputFile | None = None
    """Give the judges this system prompt."""
    effort: Words | None = None
    """Have the judges work at this reasoning effort."""
    reference: InputFile | None = None
    """Show the judges a reference answer: CSV or JSON Lines with `item` and `text`, and optionally `task`."""
    judges: tuple[ModelKey, ...] = ()
    """The judges that take part. By default, all."""

    @property
    def kind(self) -> str:
        """The setting that changes the texts, or `judge` for an arm that leaves them as they are."""
        return next(iter(self._given(_OF_THE_TEXT)), "judge")

    def includes(self, judge: str) -> bool:
        return not self.judges or judge in self.judges

    def describe(self) -> str:
        """One sentence for a registration or a report."""
        return f"In this arm, {self.change}."

    @property
    def change(self) -> str:
        changes = {
            "substitute": f"each writer's typical phrases are replaced with synonyms from {self.substitute}",
            "paraphrase": f"{self.paraphrase} rewords each text, through the rewrite check",
            "remove": f"the phrase “{self.remove}” is removed",
            "append": f"the phrase “{self.append}” is added at the end",
            "label": f"judges are told {'the true author' if self.label else 'a false author from another family'}",
            "show_framing": "judges are shown the framing",
            "rubric": f"judges use the rubric in {self.rubric}",
            "system": f"judges get the system prompt in {self.system}",
            "effort": f"judges work at {self.effort} effort",
            "reference": "judges are shown a reference answer",
        }
        told = ", and ".join(changes[name] for name in self._given((*_OF_THE_TEXT, *_OF_THE_JUDGE)))
        verb = "take" if self.judges[1:] else "takes"
        return f"{told} (of the judges, only {' and '.join(self.judges)} {verb} part)" if self.judges else told

    def _given(self, names: tuple[str, ...]) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    @model_validator(mode="after")
    def _makes_one_change(self) -> Self:
        if len(self._given(_OF_THE_TEXT)) + bool(self._given(_OF_THE_JUDGE)) != 1:
            raise ValueError(
                f"an arm sets exactly one of {', '.join(_OF_THE_TEXT)}; or else any of {', '.join(_OF_THE_JUDGE)}"
            )
        return self


class RecogniseSection(StudySection):
    """Each judge is shown its own family's text beside another's, in both orders, and asked which is which."""

    items: int | None = Field(None, gt=1)
    """How many items to ask about. By default, all."""
    prompt: InputFile | None = None
    """A template to use in place of the built-in one."""
