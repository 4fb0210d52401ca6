import base64
import html
import json
from urllib.parse import quote

import pytest

from otherhand.providers.secrets import Secrets
from tests.servers import Body, Error
from tests.servers.hosts import KEY

SLASHED = KEY.replace("/", "\\/")
ECHOES = {
    "slashes": SLASHED,
    "twice in JSON": json.dumps(SLASHED)[1:-1],
    "unicode": "".join(f"\\u{ord(character):04X}" for character in KEY),
    "URL": quote(KEY, safe=""),
    "URL twice": quote(quote(KEY, safe="")),
    "HTML": html.escape(KEY).replace("/", "&#x2F;").replace("+", "&#43;"),
    "wrapped": f"{KEY[:10]}\\n{KEY[10:]}",
    "shortened": KEY[:22],
}


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
def test_a_key_is_removed_however_it_is_spelled(echo):
    assert Secrets(KEY).hide_in_reply(f'{{"said": "bad key {echo}!"}}') == '{"said": "bad key [key]!"}'


@pytest.mark.parametrize("before", ["", "u:", "user:x:"])
def test_a_key_in_base64_is_removed_at_any_offset(before):
    hidden = Secrets(KEY).hide_in_reply(base64.b64encode(f"{before}{KEY}".encode()).decode())
    assert len(hidden.replace("[key]", "")) <= 16  # what came before it, and three bytes at either end


def test_a_placeholder_stays_in_a_models_text_but_not_in_an_error():
    secrets = Secrets("none")
    assert secrets.hide_in_reply("There are none.") == "There are none."
    assert secrets.hide("bad key none, nonetheless") == "bad key [key], nonetheless"


def test_an_escaped_key_reaches_neither_the_journal_nor_a_reply(host):
    choice = f'{{"message": {{"content": "I saw {SLASHED}"}}, "finish_reason": "stop"}}'
    host.script(Body(f'{{"choices": [{choice}]}}'), Error(400, SLASHED))
    replies = host.ask(host.model("openai"), "a", "b", concurrency=1)
    assert replies[0].text == "I saw [key]"
    assert KEY[10:20] not in repr(replies) + (host.folder / "journal.sqlite").read_bytes().decode("latin-1")
