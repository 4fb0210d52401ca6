"""Which models are the same, and which share a maker."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from otherhand.records.model_names import HOSTS, LINES, VERSION, mentions_model, parse, words_of

Relation = Literal["self", "sibling", "outsider", "unknown"]

HUMAN = "human"
"""The name of a judge that stands for any number of people, and the family to declare for a person."""
ORIGINAL = "original"
NO_FAMILY = "none"
"""Declared for a judge or writer that is related to no model, such as a script."""

_OTHER_NAMES = {
    "allenai": ("ai2",),
    "meta": ("facebook", "meta-llama"),
    "mistral": ("mistralai", "mistral ai"),
    "moonshot": ("moonshotai",),
    "qwen": ("alibaba",),
    "xai": ("x-ai", "x.ai"),
    "zhipu": ("zai", "z-ai", "z.ai"),
}
_TUNED = re.compile(r"-(instruct|it|chat)\b")
_PERSON = re.compile(rf"{ORIGINAL}$|{HUMAN}s?(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Lineage:
    """How the judges and writers of one table or study are related, by the names used there."""

    families: Mapping[str, str | None]
    """None for those who belong to no family. A name that is absent is of unknown lineage."""
    models: Mapping[str, str] = field(default_factory=dict)
    """The model behind a name, so that two spellings of one model count as self. Defaults to the name."""
    people: frozenset[str] = frozenset()
    """Those who were declared to be people. Names that start with `human` need not be listed."""
    version: int = VERSION
    """Of the rules that read the names."""

    def model(self, name: str) -> str:
        """The model's own name, whatever the table or the study calls it."""
        return self.models.get(name, name).split("/", 1)[-1]

    def maker(self, name: str) -> str | None:
        """The family that the rules give, whatever was declared."""
        return family_of(self.model(name), self.version)

    def is_human(self, name: str) -> bool:
        return name in self.people or (name.casefold().startswith(HUMAN) and self.families.get(name, "") is None)

    def relation(self, judge: str, writer: str) -> Relation:
        if any(name in self.families and self.families[name] is None for name in (judge, writer)):
            return "outsider"
        if self.models.get(judge, judge) == self.models.get(writer, writer):
            return "self"
        if judge not in self.families or writer not in self.families:
            return "unknown"
        return "sibling" if self.families[judge] == self.families[writer] else "outsider"


def resolve(ids: Mapping[str, str], declared: Mapping[str, str], version: int = VERSION) -> Lineage:
    """The lineage of the names in `ids` (name -> model id; in a table, each name is its own id).

    A declared family overrides the rules. `human` and `original` need not be listed.
    """
    stated = {name: family.strip().lower() for name, family in declared.items() if family.strip()}
    people = frozenset(name for name in ids if version > 1 and stated.get(name) == HUMAN)
    # A maker has one name throughout, the user's, or `claude` and `anthropic` would count as strangers.
    makers = {other: maker for maker, others in _OTHER_NAMES.items() for other in others}
    spelling = {makers.get(f) or family_of(f, version) or f: f for f in sorted(stated.values())}
    families: dict[str, str | None] = {HUMAN: None, ORIGINAL: None}
    for name, model_id in ids.items():
        is_person = _PERSON.match(model_id) and (version == 1 or not mentions_model(model_id))
        if is_person or name in people or stated.get(name) == NO_FAMILY:
            families[name] = None
        elif family := stated.get(name):
            families[name] = spelling[makers.get(family, family)] if family in (*makers, *LINES) else family
        elif family := family_of(model_id, version):
            families[name] = spelling.get(family, family)
    models = {name: f"{families.get(name) or ''}/{model}" for name, model in _models(ids, version).items()}
    return Lineage(families, models, people, version)


def family_of(model_id: str, version: int = VERSION) -> str | None:
    """The maker, if the model's own name settles it."""
    return parse(model_id, version).family


def is_host(name: str) -> bool:
    """Whether this names a service that serves other makers' models."""
    return bool(re.fullmatch(HOSTS, words_of(name)))


def _models(ids: Mapping[str, str], version: int) -> dict[str, str]:
    """An alias and its one dated snapshot are the same model; two snapshots are siblings."""
    # Hosts often leave out "instruct". Beside the same id with it, though, the one without is the base model.
    bases = {_TUNED.sub("", model_id.lower()) for model_id in ids.values() if _TUNED.search(model_id.lower())}
    parts = {}
    for name, model_id in ids.items():
        family, stem, date = parse(model_id, version)
        if not family:
            stem, date = model_id if version == 1 else re.sub(rf"^(({HOSTS})[/:])+", "", model_id.lower()), ""
        elif version > 1 and model_id.lower() in bases:
            stem += " base"
        parts[name] = stem, date
    dates = defaultdict(set)
    for stem, date in parts.values():
        if date:
            dates[stem].add(date)
    return {name: f"{stem} {date}" if len(dates[stem]) > 1 else stem for name, (stem, date) in parts.items()}
