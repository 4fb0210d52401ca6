"""`[models.KEY]`"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, NonNegativeFloat, field_validator, model_validator

from otherhand.providers.registry import is_provider, provider_named, provider_names
from otherhand.records.calls import Model
from otherhand.study.schema.base import StudySection

_SET_ELSEWHERE = {
    "id": "model models modelid fallbacks",
    "max_tokens": "maxtokens maxcompletiontokens maxoutputtokens maxnewtokens maxgenlen npredict numpredict",
    "temperature": "temperature",
    "effort": "effort reasoningeffort thinkinglevel thinkingbudget",
    "probabilities": "logprobs toplogprobs responselogprobs",
    "base_url": "apibase baseurl",
    "the study's prompts": "messages input contents prompt instructions system systeminstruction chattemplate "
    "format textformat responseformat responseschema responsejsonschema responsemimetype",
    "otherhand, which asks for one plain reply so that it can bound its cost": "stream background n candidatecount "
    "bestof tools functions plugins websearchoptions previousresponseid conversation",
}
_SETTER = {field: setter for setter, fields in _SET_ELSEWHERE.items() for field in fields.split()}
"""What decides each of these request fields, whose names are given without case or underscores."""
_REQUEST_TABLES = {"generationconfig", "thinkingconfig", "inferenceconfig", "outputconfig", "text", "options"} | {
    "additionalmodelrequestfields",
    "extrabody",
}
"""Tables in which some API keeps those fields."""
_SECRET_FIELD = re.compile(r"apikey|accesskey|secret|password|credential|authorization|(access|auth|api|session)token")
_SECRET_HEADER = re.compile(r"auth|key|token|secret|password|credential|cookie|signature", re.IGNORECASE)
_SECRET_VALUE = re.compile(
    r"\b(Bearer|Basic) \S{8}|\b(sk-|pk-|gsk_|xai-|hf_|AIza|AKIA|ASIA|ya29\.|eyJ)[\w-]{12}|//[^/\s]+:[^/\s]+@"
)
_SECRET_VARIABLE = re.compile(r"(^|_)(API)?(KEY|TOKEN|SECRET|PASSWORD)(_|$)", re.IGNORECASE)
_SHORTEST_KEY = 16
_TRANSPORT_HEADER = re.compile(r"host|content-.*|transfer-encoding|connection|upgrade|expect|proxy-.*", re.IGNORECASE)
_STORED = "would be stored with the study; name its variable in api_key_env"
_NO_SECRETS = f"looks like a secret, which {_STORED}"


class ModelSection(StudySection):
    """A model, under the key by which the rest of the study and its results name it."""

    id: str
    """The provider, a slash, and the model's name there. The providers are `anthropic`, `openai`, `google`, `bedrock`,
    `vertex`, `azure`, `compatible`, `claude-code`, `local`, and any that a plug-in adds."""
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
    body: dict[str, JsonValue] | None = None
    """Extra fields for each request, such as `{ provider = { only = ["groq"] } }`. None may be one that another setting
    decides, or a secret."""
    headers: dict[str, str] | None = None
    """Extra HTTP headers. None may be a secret."""

    def model(self) -> Model:
        return Model(**self.model_dump(exclude={"family"}))

    @property
    def is_local(self) -> bool:
        return provider_named(self.id.partition("/")[0]).in_process

    @property
    def gives_probabilities(self) -> bool:
        return self.probabilities or self.is_local

    @field_validator("id")
    @classmethod
    def _names_a_provider(cls, model_id: str) -> str:
        provider, _, name = model_id.partition("/")
        if not is_provider(provider) or not name.strip():
            providers = ", ".join(provider_names())
            raise ValueError(f"it must name a model as provider/name, the provider being one of {providers}")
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

    @field_validator("body")
    @classmethod
    def _overrides_nothing(cls, body: dict[str, Any] | None) -> dict[str, Any] | None:
        for path, value in _fields(body or {}):
            *tables, field = (re.sub(r"[\W_]", "", step).lower() for step in path)
            if _SECRET_FIELD.search(field) or (isinstance(value, str) and _SECRET_VALUE.search(value)):
                raise ValueError(f"{'.'.join(path)} {_NO_SECRETS}")
            is_request_field = _REQUEST_TABLES.issuperset(tables) or [*tables, field] == ["reasoning", "effort"]
            if is_request_field and field in _SETTER:
                raise ValueError(f"{'.'.join(path)} cannot be set here: it is decided by {_SETTER[field]}")
        return body or None

    @field_validator("headers")
    @classmethod
    def _are_plain_headers(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        for name, value in (headers or {}).items():
            if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not re.fullmatch(r"[!-~]([ -~]*[!-~])?", value):
                raise ValueError("a header's name is letters, digits and hyphens, and its value is one line of ASCII")
            if _SECRET_HEADER.search(name) or _SECRET_VALUE.search(value):
                raise ValueError(f"{name} {_NO_SECRETS}")
            # Some gateways pass a request, and its key, to the address in a header.
            if _TRANSPORT_HEADER.fullmatch(name) or ("://" in value and not name.lower().endswith("referer")):
                raise ValueError(f"{name} could change where or how a request is sent, which only base_url may do")
        return headers or None

    @model_validator(mode="after")
    def _settings_fit_together(self) -> Self:
        provider = provider_named(self.id.partition("/")[0])
        if "base_url" in provider.settings and not (self.base_url or provider.url):
            raise ValueError(f"a {self.id.partition('/')[0]}/ model needs a base_url")
        if any(getattr(self, name) and name not in provider.settings for name in ("base_url", "api_key_env")):
            raise ValueError("only a compatible/ model takes base_url and api_key_env")
        dearer = {"service_tier", "serviceTier", "speed", "performanceConfig"}.intersection(self.body or ())
        if dearer and self.price is None:
            raise ValueError(f"body.{min(dearer)} changes what calls cost, so give their price too")
        return self

    @model_validator(mode="after")
    def _holds_no_key_in_use(self) -> Self:
        """A key need not look like one, but the user's own are in the environment."""
        for path, value in _fields({"body": self.body, "headers": self.headers}):
            for variable, key in os.environ.items() if isinstance(value, str) else ():
                is_secret = variable == self.api_key_env or _SECRET_VARIABLE.search(variable)
                if is_secret and len(key.strip()) >= _SHORTEST_KEY and key.strip() in value:
                    raise ValueError(f"{'.'.join(path)} holds the value of {variable}, which {_STORED}")
        return self


def _fields(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each field of a request's body, tables included, with the names that lead to it."""
    if path:
        yield path, value
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _fields(inner, (*path, name))
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, path)
