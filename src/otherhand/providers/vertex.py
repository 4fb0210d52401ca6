"""`vertex/`: Gemini and Claude on Google Cloud, each through its maker's SDK, with application default credentials."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from otherhand.providers import anthropic, google
from otherhand.providers.faults import Fatal
from otherhand.providers.protocol import Access, Provider, Remote
from otherhand.providers.wire import HTTP_SETTINGS
from otherhand.records.calls import Model, Reply, Request, Usage

_GCLOUD_LOGIN = "application_default_credentials.json"


def connect(model: Model, access: Access) -> Remote:
    from google.auth.exceptions import GoogleAuthError

    is_claude = _is_claude(model)
    if not is_claude and not model.name.startswith(("gemini-", "gemma-")):
        raise Fatal("vertex/ serves Gemini and Claude; other models there have a compatible/ address")
    # Claude is offered in other regions than Gemini, so the variables of its own SDK come first.
    own = os.environ if is_claude else {}
    credentials, default_project = _credentials()
    project = own.get("ANTHROPIC_VERTEX_PROJECT_ID") or os.environ.get("GOOGLE_CLOUD_PROJECT") or default_project
    region = own.get("CLOUD_ML_REGION") or os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"
    if not project:
        raise Fatal("GOOGLE_CLOUD_PROJECT is not set, and the credentials name no project")
    if not re.fullmatch(r"[a-z0-9-]+", region):
        raise Fatal(f"{region!r} is not a Google Cloud region")
    login: dict[str, Any] = {"credentials": credentials, "login_errors": (GoogleAuthError,)}
    if not is_claude:
        return google.GeminiClient(model, access, vertexai=True, project=project, location=region, **login)
    from anthropic import AsyncAnthropicVertex

    url = own.get("ANTHROPIC_VERTEX_BASE_URL") or (access.url and f"{access.url.rstrip('/')}/v1")
    return anthropic.MessagesClient(
        model, replace(access, url=url), AsyncAnthropicVertex, project_id=project, region=region, **login
    )


def _credentials() -> tuple[Any, str | None]:
    """Failing all else Google's library asks the metadata address, which is left alone unless the user names it."""
    import google.auth

    settings = os.environ.get("APPDATA", "") if os.name == "nt" else Path.home() / ".config"
    gcloud = os.environ.get("CLOUDSDK_CONFIG", Path(settings, "gcloud"))
    named = os.environ.get("GOOGLE_APPLICATION_CREDENTIALS")
    if named and not Path(named).is_file():
        raise Fatal(f"no login: GOOGLE_APPLICATION_CREDENTIALS names {named}, which is not a file")
    if not (named or Path(gcloud, _GCLOUD_LOGIN).is_file() or os.environ.get("GCE_METADATA_HOST")):
        raise Fatal(
            "no login: run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS; "
            "on Google Cloud's own machines, set GCE_METADATA_HOST"
        )
    try:
        return google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])
    except google.auth.exceptions.GoogleAuthError as error:
        raise Fatal(f"no login: {error.args[0]}") from None


def _is_claude(model: Model) -> bool:
    return model.name.startswith("claude-")


def read(model: Model, request: Request, raw: str) -> Reply:
    return (anthropic.read if _is_claude(model) else google.read)(model, request, raw)


def usage(raw: str) -> Usage:
    return (google.usage if '"usageMetadata"' in raw else anthropic.usage)(raw)


PROVIDER = Provider(
    connect=connect,
    read=read,
    usage=usage,
    settings=(*HTTP_SETTINGS, "probabilities"),
    url_variable="GOOGLE_VERTEX_BASE_URL",
    price_list="google",
)
