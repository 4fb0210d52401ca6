"""`bedrock/`: Amazon Bedrock, with the credentials, region and address that AWS's own tools would use.

Claude goes through the anthropic SDK, whose replies name the served model and the reason for a refusal. Any other
model goes through the Converse API, signed by botocore.
"""

import asyncio
import json
import os
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from otherhand.providers import anthropic
from otherhand.providers.faults import Fatal, missing_extra
from otherhand.providers.protocol import Access, Provider, Remote
from otherhand.providers.wire import (
    HTTP_SETTINGS,
    outcome,
    turns,
    usage_with_cache,
    with_extras,
    without_think_block,
    without_unset,
)
from otherhand.records.calls import Ending, Model, Raw, Reply, Request, Usage

_ENDINGS = anthropic.ENDINGS | dict.fromkeys(("guardrail_intervened", "content_filtered"), Ending.FILTERED)


def connect(model: Model, access: Access) -> Remote:
    try:
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        raise missing_extra("bedrock/", "bedrock") from None
    login_errors = (BotoCoreError, ClientError)
    try:
        login = _Login()
    except (*login_errors, ValueError) as error:
        raise Fatal(f"no login: {error}") from None
    if not _is_claude(model.name):
        return ConverseClient(model, replace(access, url=login.url), login, login_errors)
    from anthropic import AsyncAnthropicBedrock

    # The SDK finds the same credentials for itself, now that they are known to be there.
    access = replace(access, url=os.environ.get("ANTHROPIC_BEDROCK_BASE_URL") or login.url)
    return anthropic.MessagesClient(
        model, access, AsyncAnthropicBedrock, login_errors, stream=False, aws_region=login.region, api_key=login.token
    )


def _is_claude(name: str) -> bool:
    return "anthropic.claude" in name


class _Login:
    def __init__(self) -> None:
        from botocore import UNSIGNED
        from botocore.config import Config
        from botocore.session import Session

        session = Session()
        self.region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
        if not self.region:
            raise Fatal("no region: set AWS_REGION, or give your AWS profile one")
        # A machine's own role is asked of the metadata address, which is left alone unless the user allows it.
        if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
            session.get_component("credential_provider").remove("iam-role")
            session.set_config_variable("defaults_mode", "standard")  # `auto` would ask it for the machine's region
        self.token = os.environ.get("AWS_BEARER_TOKEN_BEDROCK", "").strip() or None
        self._credentials = None if self.token else session.get_credentials()
        if not (self.token or self._credentials):
            raise Fatal(
                "no login: set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE or the access keys; "
                "on EC2, set AWS_EC2_METADATA_DISABLED=false"
            )
        unsigned = session.create_client("bedrock-runtime", self.region, config=Config(signature_version=UNSIGNED))
        self.url: str = unsigned.meta.endpoint_url

    def signed(self, url: str, headers: dict[str, str], content: bytes) -> dict[str, str]:
        """The headers with their authorisation. It may block, to renew credentials."""
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        if not self._credentials:
            return headers | {"Authorization": f"Bearer {self.token}"}
        request = AWSRequest("POST", url, headers, content)
        SigV4Auth(self._credentials.get_frozen_credentials(), "bedrock", self.region).add_auth(request)
        return dict(request.headers)


class ConverseClient:
    """botocore's own client blocks a thread for each call, which neither a time-out nor Ctrl-C could end."""

    def __init__(self, model: Model, access: Access, login: _Login, login_errors: tuple[type[Exception], ...]) -> None:
        from otherhand.providers.http import Http

        self._model, self._login, self._http = model, login, Http(access, login_errors=login_errors)
        self._url = f"{access.url.rstrip('/')}/model/{quote(model.name, safe='')}/converse"

    async def send(self, request: Request) -> Raw:
        content = json.dumps(_body(self._model, request)).encode()
        headers = {"Content-Type": "application/json", **(self._model.headers or {})}
        with self._http.faults():
            headers = await asyncio.to_thread(self._login.signed, self._url, headers, content)
            response = (await self._http.client.post(self._url, content=content, headers=headers)).raise_for_status()
        return Raw(response.text, response.headers.get("x-amzn-requestid"))

    async def close(self) -> None:
        await self._http.client.aclose()


def _body(model: Model, request: Request) -> dict[str, Any]:
    schema = {"name": "reply", "schema": json.dumps(request.schema)}
    shape = {"type": "json_schema", "structure": {"jsonSchema": schema}} if request.schema else None
    sent = without_unset(
        system=[{"text": request.system}] if request.system else None,
        messages=[{"role": turn["role"], "content": [{"text": turn["content"]}]} for turn in turns(request)],
        inferenceConfig=without_unset(maxTokens=request.max_tokens, temperature=model.temperature),
        outputConfig=without_unset(effort=model.effort, textFormat=shape) or None,
    )
    return with_extras(sent, model.body)


def read(model: Model, request: Request, raw: str) -> Reply:
    if _is_claude(model.name):
        return anthropic.read(model, request, raw)
    response = json.loads(raw)
    text = without_think_block(
        "".join(part.get("text", "") for part in response["output"]["message"]["content"]), request
    )
    ending, detail = outcome(response.get("stopReason"), _ENDINGS, text)
    return Reply(ending, text, usage=_usage(response), detail=detail)


def usage(raw: str) -> Usage:
    return _usage(json.loads(raw)) if '"inputTokens"' in raw else anthropic.usage(raw)


def _usage(response: dict[str, Any]) -> Usage:
    names = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
    return usage_with_cache(response.get("usage"), *names)


PROVIDER = Provider(
    connect=connect,
    read=read,
    usage=usage,
    settings=HTTP_SETTINGS,
    url_variable="AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
    max_tokens=lambda name: 32_000 if _is_claude(name) else 4096,  # many of the others refuse a higher cap
    price_list="aws",
    has_aliases=True,
)
