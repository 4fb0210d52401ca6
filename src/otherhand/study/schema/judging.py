"""`[judge]`"""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from otherhand.records.rotation import OVERLAP
from otherhand.records.scale import Scale
from otherhand.study.schema.base import InputFile, ModelKey, StudySection

Repeats = Annotated[int, Field(ge=1, le=100)]


class JudgeSettingsSection(StudySection):
    """A model's settings when it judges, where they differ from those that it writes with."""

    effort: str | None = None
    """Reasoning effort, in the provider's own words."""
    temperature: float | None = Field(None, ge=0)
    """The sampling temperature."""
    max_tokens: int | None = Field(None, gt=0)
    """The cap on each reply, thinking included."""


class JudgeSection(StudySection):
    """Who judges, and what they are asked."""

    judges: tuple[ModelKey, ...] = Field(min_length=1)
    """The models that read every text."""
    rubric: InputFile
    """What the judges are to look for."""
    scale: tuple[str | int | float, ...] = ()
    """The classes or numbers to rate with, from low to high."""
    fine: bool = False
    """Judges also place each text from 1 to 9 within its class. A swap's test uses this finer score, and so needs
    fewer items. The counts of each class stay as they are."""
    ask: Literal["rate", "compare"] = "rate"
    """Rate each text, or compare each two writers' texts of an item, in both orders."""
    dimensions: dict[str, str] = {}
    """Names and descriptions. Each text gets a score on each, in one call."""
    dimension_judges: dict[str, Annotated[tuple[ModelKey, ...], Field(min_length=1)]] = {}
    """For a dimension that only some judges rate, those judges."""
    settings: dict[ModelKey, JudgeSettingsSection] = {}
    rotate: bool = False
    """All of an item's texts go to one judge, and the families of judges take the items in turn."""
    overlap: float = Field(OVERLAP, ge=0, le=1)
    """With `rotate`, the share of items that every judge reads, so that the own-family effect can be estimated. Any
    share above 0 takes at least 30 items."""
    repeats: Repeats | dict[ModelKey, Repeats] = 1
    """How often each text is judged: one number, or one for each judge."""
    lot_chars: int | None = Field(None, gt=0)
    """Put several texts in each call, up to this many characters. By default, a call holds one text."""
    originals: tuple[ModelKey, ...] = ()
    """Judges that also read the originals of a swap."""
    tiebreaker: ModelKey | None = None
    """Reads only the texts on which the two judges disagree."""
    recusal: bool = False
    """No judge scores its own family's texts."""
    likelihood_control: bool = False
    """Also score each text by each local writer's log-likelihood: a scorer that is known to favour its own wording."""
    familiarity: bool = True
    """Measure how familiar each text is to each `local/` judge (its log-likelihood per token), as a trait that may
    explain an effect."""
    earlier: InputFile | None = None
    """A judgment table for the texts as given. A swap reports it beside its own; any other study counts it in, and
    does not ask for those judgments again."""
    prompt: InputFile | None = None
    """A template to use in place of the built-in one."""
    system: InputFile | None = None
    """A system prompt."""
    answer_field: str = Field("answer", pattern=r"^\w[\w ]*$")
    """The one field of a reply that counts, as a JSON key or at the start of a line (`Answer: 4`)."""

    @property
    def readers(self) -> tuple[str, ...]:
        """Every model that judges anything."""
        return tuple(dict.fromkeys([*self.judges, *self.originals, *filter(None, [self.tiebreaker])]))

    @property
    def steps(self) -> Scale | None:
        """None for comparisons."""
        return Scale.of(self.scale) if self.ask == "rate" else None

    def dimensions_of(self, judge: str) -> tuple[str, ...]:
        return tuple(name for name in self.dimensions if judge in self.dimension_judges.get(name, [judge]))

    def repeats_of(self, judge: str) -> int:
        return self.repeats if isinstance(self.repeats, int) else self.repeats.get(judge, 1)

    @field_validator("judges", "originals")
    @classmethod
    def _lists_each_once(cls, keys: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(keys)) < len(keys):
            raise ValueError("a judge is listed twice; set repeats to ask it more than once")
        return keys

    @field_validator("scale")
    @classmethod
    def _is_no_slip(cls, scale: tuple[str | float, ...]) -> tuple[str | float, ...]:
        numbers = [step for step in scale if not isinstance(step, str)]
        if numbers != sorted(numbers):
            raise ValueError('list the numbers from low to high; if the least is the best, quote them: ["3", "2", "1"]')
        if len(numbers) == len(scale) == 2 and numbers[1] - numbers[0] > 2:
            raise ValueError("list every step, not just the ends; if there are only these two, put them in quotes")
        return scale

    @model_validator(mode="after")
    def _asks_something_answerable(self) -> Self:
        if self.ask == "rate":
            Scale.of(self.scale)
        elif self.lot_chars or self.originals or self.tiebreaker:
            raise ValueError('ask = "compare" takes one pair a call, without lot_chars, originals or a tiebreaker')
        if self.tiebreaker and (len(self.judges) != 2 or self.tiebreaker in self.judges):
            raise ValueError("a tiebreaker is a third key under [models], and decides between exactly two judges")
        if self.tiebreaker and (self.repeats != 1 or self.recusal):
            raise ValueError("a tiebreaker needs one reading by both judges, so it takes neither repeats nor recusal")
        if self.fine and (self.ask != "rate" or self.tiebreaker):
            raise ValueError('fine needs ask = "rate", and no tiebreaker')
        return self

    @model_validator(mode="after")
    def _shares_out_the_work(self) -> Self:
        if len({name.casefold() for name in self.dimensions}) < len(self.dimensions):
            raise ValueError("two dimensions have the same name")
        if unknown := self.dimension_judges.keys() - self.dimensions.keys():
            raise ValueError(f"dimension_judges names {min(unknown)}, which is not under judge.dimensions")
        named = {*self.settings, *(judge for judges in self.dimension_judges.values() for judge in judges)}
        if idle := named.difference(self.readers):
            raise ValueError(f"settings or dimension_judges names {min(idle)}, which is not one of the judges")
        if self.dimensions and (idle := {judge for judge in self.readers if not self.dimensions_of(judge)}):
            raise ValueError(f"dimension_judges leaves {min(idle)} with no dimension to rate")
        if self.rotate and (len(self.judges) < 2 or self.tiebreaker or self.recusal):
            raise ValueError("rotate needs two or more judges, and takes neither a tiebreaker nor recusal")
        if not self.rotate and self.overlap != OVERLAP:
            raise ValueError("overlap needs rotate = true")
        return self
