"""The codes that private items are published under."""

import hmac
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from otherhand.errors import InputError
from otherhand.records.results import Result
from otherhand.records.texts import Exclusion
from otherhand.store.files import write_atomically

SECRET_FILE = "codes.secret"
_SECRET_BYTES = 32
_CODE_DIGITS = 14
"""Two of a million items then share a code less than once in 100,000 studies."""


@dataclass(frozen=True)
class Lookup(Result):
    item: str
    published_as: str
    rows: tuple[Mapping[str, object], ...]
    exclusions: tuple[Exclusion, ...]


class Codes:
    """A keyed hash of the id. The key is random and stays in the study folder, so seed and order give nothing away."""

    def __init__(self, directory: Path, *, create: bool = False) -> None:
        path = directory / SECRET_FILE
        if create and not path.exists():
            write_atomically(path, secrets.token_hex(_SECRET_BYTES).encode())
            path.chmod(0o600)
        if not path.exists():
            raise InputError(path, "this is missing, so no item has a code", "`otherhand publish` makes it.")
        self._secret = path.read_bytes().strip()
        if len(self._secret) < 2 * _SECRET_BYTES:
            raise InputError(path, "the secret has been cut short", "Restore it, or delete it to draw new codes.")

    def __call__(self, name: str) -> str:
        # The prefix keeps a spreadsheet from reading a code as a number.
        return "x" + hmac.digest(self._secret, name.encode(), "sha256").hex()[:_CODE_DIGITS]
