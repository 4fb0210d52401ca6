"""Texts that name their own writer or its maker."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from otherhand.records.lineage import Lineage, family_of
from otherhand.records.results import Result
from otherhand.records.texts import Text

# Names are capitalised; requiring it keeps "a sonnet" and "granite worktops" from being flagged.
_NAME = re.compile(r"(?<![A-Za-z])(?:[A-Z][A-Za-z0-9]+|xAI|gpt(?=-))")


@dataclass(frozen=True)
class Flag(Result):
    item: str
    writer: str
    name: str
    """The word that names the writer or its maker."""


def self_mentions(texts: Iterable[Text], lineage: Lineage) -> list[Flag]:
    named = {text: set(_NAME.findall(text.body)) for text in texts if lineage.families.get(text.writer)}
    maker = {name: family_of(name, lineage.version) or name.casefold() for name in set().union(*named.values())}
    flags = []
    for text, names in named.items():
        line = re.split(r"[\W_]", lineage.model(text.writer).casefold().rpartition("/")[2])[0]
        own = {lineage.families[text.writer], lineage.maker(text.writer), line}
        if mentions := sorted(name for name in names if maker[name] in own):
            flags.append(Flag(text.item, text.writer, mentions[0]))
    return flags
