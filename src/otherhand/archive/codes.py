"""The codes under which private items, and labels that only they have, are published."""

import hmac
import secrets
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from otherhand.archive.settings import public_settings
from otherhand.records.errors import InputError
from otherhand.records.files import write_atomically
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.texts import Text
from otherhand.study.schema.study_file import Study

SECRET_FILE = "codes.secret"
LABELS = ("group", "dimension", *VERSION_COLUMNS)

_SECRET_BYTES = 32
_CODE_DIGITS = 14
"""Two of a million items then share a code less than once in 100,000 studies."""
_COUNTING = frozenset(map(str, range(100)))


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


@dataclass(frozen=True)
class Privacy:
    public: Collection[str]
    """The ids that may be shown."""
    labels: Mapping[str, Collection[str]]
    """Those that may be shown, by column."""
    conditions: Mapping[str, str]
    """The codes of the sample's private conditions."""
    code: Callable[[str], str]

    def name(self, item: str) -> str:
        return item if item in self.public else self.code(item)

    def label(self, column: str, label: str) -> str:
        if label in self.labels[column]:
            return label
        return (self.conditions.get(label) if column == "condition" else None) or self.code(f"{column} {label}")


def privacy_of(study: Study, sample: Sequence[Text], own: Judgments, code: Callable[[str], str]) -> Privacy:
    """`own` is the study's table, which also has the labels that its stages made."""
    labels = public_labels(study, sample)
    labels["arm"] |= set(own.names("arm")) - {text.arm for text in sample}
    conditions = sorted({text.condition for text in sample if text.condition})
    return Privacy(public_items(study, sample), labels, _numbered(conditions, labels["condition"]), code)


def public_items(study: Study, sample: Iterable[Text]) -> set[str]:
    return {text.item for text in sample if study.is_public(text.group)}


def public_labels(study: Study, sample: Sequence[Text]) -> dict[str, set[str]]:
    """By column: those that the settings name or that a public item has, and any group of several items.

    Any other may have come from private material: a log's label for a prompt is often the prompt itself.
    """
    public, named = public_items(study, sample), {*_words(public_settings(study)), *_COUNTING}
    shown = [text for text in sample if text.item in public]
    labels = {column: named | {getattr(text, column, None) or "" for text in shown} for column in LABELS}
    sizes = Counter({text.item: text.group for text in sample}.values())
    labels["group"] |= {group for group, size in sizes.items() if group and size > 1}
    return labels


def _words(setting: object) -> Iterator[str]:
    if isinstance(setting, str):
        yield setting
    elif isinstance(setting, list | dict):
        for entry in [*setting, *setting.values()] if isinstance(setting, dict) else setting:
            yield from _words(entry)


def _numbered(conditions: Sequence[str], public: Collection[str]) -> dict[str, str]:
    """The condition that sorts first is the default baseline, so it must still sort first."""
    width = len(str(len(conditions)))
    for form in ("condition {}", "(condition {})", " condition {}", "\N{REPLACEMENT CHARACTER} condition {}"):
        codes = {c: form.format(f"{n:0{width}}") for n, c in enumerate(conditions, 1) if c not in public}
        published = [codes.get(condition, condition) for condition in conditions]
        if len(set(published)) == len(published) and published[:1] == sorted(published)[:1]:
            break
    return codes
