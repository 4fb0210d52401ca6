"""`[models.KEY]`"""

from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from otherhand.records.calls import Model
from otherhand.study.schema.base import StudySection

PROVIDERS = ("anthropic", "openai", "google", "compatible", "claude-code", "local")


class ModelSection(StudySection):
    """A model, under the key by which the rest of the study and its results name it."""

    id: str
    """`anthropic/`, `openai/`, `google/`, `compatible/`, `claude-code/` or `local/`, then the model's name there."""
    family: str | None = Field(None, min_length=1)
    """The model's maker. Needed wherever the id does not settle it."""
    base_url: str | None = None
    """The server of a `compatible/` model."""
    api_key_env: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The environment variable that holds that server's key. Without it, none is sent."""
    effort: str | None = None
    """Reasoning effort, in the provider's own words."""
    temperature: float | None = Field(None, ge=0)
    """Sent only if set."""
    max_tokens: int | None = Field(None, gt=0)
    """The cap on each reply, thinking included."""
    probabilities: bool = False
    """Score by the probability of each label, where the provider gives them. Local models always do."""
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """US dollars for a million input and output tokens, in place of the published price."""

    def model(self) -> Model:
        return Model(**self.model_dump(exclude={"family"}))

    @property
    def is_local(self) -> bool:
        return self.id.startswith("local/")

    @property
    def gives_probabilities(self) -> bool:
        return self.probabilities or self.is_local

    @field_validator("id")
    @classmethod
    def _names_a_provider(cls, model_id: str) -> str:
        provider, _, name = model_id.partition("/")
        if provider not in PROVIDERS or not name.strip():
            raise ValueError(f"it must name a model as provider/name, the provider being one of {', '.join(PROVIDERS)}")
        return model_id

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_url(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError("it must be a URL such as http://127.0.0.1:8000/v1")
            if parts.username or parts.password:
                raise ValueError("it holds a login, which would be stored with the study; use api_key_env")
        return url

    @model_validator(mode="after")
    def _only_compatible_models_have_a_server(self) -> Self:
        compatible = self.id.startswith("compatible/")
        if compatible and not self.base_url:
            raise ValueError("a compatible/ model needs a base_url")
        if not compatible and (self.base_url or self.api_key_env):
            raise ValueError("only a compatible/ model takes base_url and api_key_env")
        return self
