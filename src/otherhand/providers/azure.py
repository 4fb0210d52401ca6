"""`azure/`: a deployment of Azure OpenAI, through the openai SDK."""

import asyncio
import os
from functools import partial
from typing import Any
from urllib.parse import quote

from otherhand.providers import chat
from otherhand.providers.faults import Fatal, missing_extra
from otherhand.providers.openai import ChatClient, default_max_tokens
from otherhand.providers.protocol import Access, Provider
from otherhand.providers.wire import HTTP_SETTINGS
from otherhand.records.calls import Model

_SCOPE = "https://cognitiveservices.azure.com/.default"


def connect(model: Model, access: Access) -> ChatClient:
    """Azure's v1 API, unless `OPENAI_API_VERSION` names a dated one."""
    import openai

    if not access.url:
        raise Fatal("AZURE_OPENAI_ENDPOINT is not set; it holds the resource's address")
    endpoint = access.url.rstrip("/").removesuffix("/v1").removesuffix("/openai")
    version, path = os.environ.get("OPENAI_API_VERSION") or "v1", chat.path(model)
    if version in ("v1", "preview"):
        path = f"/v1{path}"
    elif path != "/responses":
        path = f"/deployments/{quote(model.name, safe='')}{path}"
    options: dict[str, Any] = _login() | {"azure_endpoint": endpoint, "api_version": version}
    return ChatClient(model, access, f"{endpoint}/openai{path}", openai.AsyncAzureOpenAI, **options)


def _login() -> dict[str, Any]:
    if token := os.environ.get("AZURE_OPENAI_AD_TOKEN", "").strip():
        return {"azure_ad_token": token}
    if key := os.environ.get("AZURE_OPENAI_API_KEY", "").strip():
        return {"api_key": key}
    try:
        from azure.core.exceptions import AzureError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider
    except ImportError:
        raise missing_extra("AZURE_OPENAI_API_KEY is not set, and a login with Entra ID", "azure") from None
    # A managed identity is asked of the metadata address, which is left alone unless the user chooses the credential.
    unasked = {} if os.environ.get("AZURE_TOKEN_CREDENTIALS") else {"exclude_managed_identity_credential": True}
    fresh_token = get_bearer_token_provider(DefaultAzureCredential(**unasked), _SCOPE)
    return {"azure_ad_token_provider": partial(asyncio.to_thread, fresh_token), "login_errors": (AzureError,)}


PROVIDER = Provider(
    connect=connect,
    read=chat.read,
    usage=chat.usage,
    settings=(*HTTP_SETTINGS, "probabilities"),
    url_variable="AZURE_OPENAI_ENDPOINT",
    max_tokens=default_max_tokens,
    price_list="azure",
    has_aliases=True,
)
