"""Keeping keys out of the journal and out of messages. Servers quote them, in whatever escaping they happen to use."""

import base64
import re

MASK = "[key]"

_SHORTEST = 12
"""A shorter key is a placeholder such as `none`, which is also a word that a model may write."""
_LONG_START = 20
"""Enough of a key's start to tell it from other keys with the same prefix."""
_LONGEST_KEY = 200
"""A login token can be ten times as long, and spelling it all out would take a second. Its two ends are."""
_BREAK = r'(?:"[^\n]*\n\s*event: ?content_block_delta\s+data:[^\n]*?"text": ?"|\\+[nr]|\r?\n)?'
"""What may stand between two characters: the end of one streamed piece and the start of the next, or a line break."""


class Secrets:
    def __init__(self, *secrets: str | None) -> None:
        self._known: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str | None) -> None:
        if secret and secret not in self._known:
            self._known.add(secret)
            long = sorted((known for known in self._known if len(known) >= _SHORTEST), key=len, reverse=True)
            self._pattern = _pattern(long) if long else None

    def hide_in_reply(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def hide(self, error: str) -> str:
        """As `hide_in_reply`, but a short key goes too."""
        error = self.hide_in_reply(error)
        for secret in (known for known in self._known if len(known) < _SHORTEST):
            error = re.sub(rf"(?<![^\W_]){_spelled(secret)}(?![^\W_])", MASK, error)
        return error


def _pattern(secrets: list[str]) -> re.Pattern[str]:
    """Each secret whole, a long start or end of it, or in base64 at any of the three offsets."""
    echoes, firsts = [], set("\\%&")
    for secret in secrets:
        padded = (b"\0" * offset + secret.encode() for offset in range(3))
        encoded = [base64.b64encode(text)[4 if text[0] == 0 else 0 : len(text) // 3 * 4].decode() for text in padded]
        whole = _spelled(secret) if len(secret) <= _LONGEST_KEY else re.escape(secret)
        start, end = secret[:_LONG_START], secret[-_SHORTEST:]
        echoes += [whole, *map(re.escape, encoded)]
        if len(secret) > _LONG_START:  # a part of a shorter one, such as `your-api-key-here`, may be ordinary text
            echoes += [rf"{_spelled(start)}[\w+/=-]*", _spelled(end)]
        firsts |= {text[0] for text in (start, end, *encoded)}
    # Looking at the first character alone makes the search several times as fast.
    return re.compile(f"(?=[{re.escape(''.join(sorted(firsts)))}])(?:{'|'.join(echoes)})")


def _spelled(text: str) -> str:
    """Each character as it is, or escaped for JSON (any number of times), a URL or HTML."""
    characters = []
    for character in text:
        code, plain = ord(character), re.escape(character)
        plain = plain if character.isalnum() else rf"\\{{0,7}}{plain}"
        escapes = rf"(?i:\\{{1,4}}u{code:04x}|%(?:25)?{code:02x}|&#x0*{code:x};|&#0*{code};)"
        characters.append(f"(?:{plain}|{escapes})")
    return _BREAK.join(characters)
