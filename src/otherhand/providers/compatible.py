"""`compatible/`: any server that speaks OpenAI's chat completions."""

from otherhand.providers import chat
from otherhand.providers.openai import KeyedClient
from otherhand.providers.protocol import Provider
from otherhand.providers.wire import HTTP_SETTINGS

PROVIDER = Provider(
    connect=KeyedClient,
    read=chat.read,
    usage=chat.usage,
    settings=(*HTTP_SETTINGS, "probabilities", "base_url", "api_key_env"),
    max_tokens=lambda name: None,  # a server's own limit is its context, and many refuse a cap that is larger
)
