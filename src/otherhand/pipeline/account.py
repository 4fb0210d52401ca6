"""What a study did, beside what it found."""

from collections.abc import Mapping
from dataclasses import dataclass

from otherhand.analysis.settings import Settings
from otherhand.design.blinding import Flag
from otherhand.records.calls import Event, Spend
from otherhand.records.judgments import Judgments
from otherhand.records.readings import Reading
from otherhand.records.results import Result, unexported
from otherhand.records.rewrites import Rewriting
from otherhand.records.texts import Exclusion, Text
from otherhand.registration.status import Status
from otherhand.stages.edit import Substitution
from otherhand.study.schema import Study


@dataclass(frozen=True)
class Account(Result):
    title: str
    sampled: int
    """Items drawn. A study that stopped at a look began fewer."""
    begun: int
    included: int
    pending: int
    """Calls not yet made. Above zero, the run is unfinished, and later stages may have more to come."""
    exclusions: tuple[Exclusion, ...]
    flags: tuple[Flag, ...]
    """Texts that name their own writer or maker."""
    settings: Settings
    rewriting: Rewriting | None
    study: Study = unexported()
    originals: tuple[Text, ...] = unexported()
    """What a swap's writers were given."""
    texts: tuple[Text, ...] = unexported()
    """What the judges were given."""
    readings: tuple[Reading, ...] = unexported()
    judgments: Judgments = unexported()
    side_tables: Mapping[str, Judgments] = unexported()
    """Judgments that are analysed apart, by name: `earlier`, `control`, `recognition`."""
    substitutions: tuple[Substitution, ...] = unexported(default=())
    spend: tuple[Spend, ...] = ()
    events: tuple[Event, ...] = ()
    registration: Status | None = None
    private_items: int = 0
    """In a bundle, the items whose texts and ids are withheld."""
