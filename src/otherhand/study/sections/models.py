"""`[models.KEY]`"""

from pydantic import Field

from otherhand.records.calls import Model
from otherhand.study.sections.base import Section


class ModelSection(Section):
    """A model, under the key by which the rest of the study and its results name it."""

    id: str
    """`anthropic/`, `openai/`, `google/`, `compatible/`, `claude-code/` or `local/`, then the model's name there."""
    family: str | None = None
    """The model's maker. Needed wherever the id does not settle it."""
    base_url: str | None = None
    """The server of a `compatible/` model."""
    api_key_env: str | None = None
    """The environment variable that holds that server's key. Without it, none is sent."""
    effort: str | None = None
    """Reasoning effort, in the provider's own words."""
    temperature: float | None = Field(None, ge=0)
    """Sent only if set."""
    max_tokens: int | None = Field(None, gt=0)
    """The cap on each reply, thinking included."""
    probabilities: bool = False
    """Score by the probability of each label, where the provider gives them. Local models always do."""
    price: tuple[float, float] | None = None
    """US dollars for a million input and output tokens, in place of the published price."""

    def model(self) -> Model:
        return Model(**self.model_dump(exclude={"family"}))
