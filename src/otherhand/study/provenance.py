"""Where a study's results stand with its registration. All of it is fit to publish."""

from collections.abc import Mapping
from dataclasses import dataclass

from otherhand.records.results import Interval, Result


@dataclass(frozen=True)
class RegisteredDocument(Result):
    """The registration, or one amendment."""

    file: str
    sha256: str
    written: str
    """By the author's own clock."""
    judgments_existed: bool
    """Whether any judge had replied by then."""
    piloted: bool
    """Whether a pilot had been judged by then, apart from the study."""
    reason: str | None
    changes: tuple[str, ...]
    """Empty for the registration, and for a note."""
    posted: tuple[str, ...]
    analysis_changes: tuple[str, ...] = ()
    """Those of the changes that bear on what is tested or said."""
    redacted: bool = False
    """Whether this is a bundle's copy with private details taken out, and so not the file whose hash was posted."""


@dataclass(frozen=True)
class Finding(Result):
    """A headline figure. One that is not an estimate, such as a prediction, has only a verdict."""

    estimate: float | None = None
    ci: Interval | None = None
    p_value: float | None = None
    verdict: str | None = None

    @property
    def verdict_in_words(self) -> str:
        return (self.verdict or "not given").replace("_", " ")


@dataclass(frozen=True)
class ThenAndNow(Result):
    name: str
    registered: Finding
    now: Finding

    @property
    def is_far_apart(self) -> bool:
        """Whether the registered estimate is outside the new interval, by more than rounding."""
        then, now = self.registered.estimate, self.now
        if then is None or not now.ci:
            return False
        return not now.ci[0] - 0.005 <= then <= now.ci[1] + 0.005


@dataclass(frozen=True)
class Reanalysis(Result):
    """The same rows, analysed otherwise than was registered."""

    release: str
    """The version of otherhand that runs the registered analysis."""
    methods: Mapping[str, tuple[int, int]]
    """Each method whose version differs: the registered version, then this one."""
    figures: tuple[ThenAndNow, ...] = ()
    """Empty if the study never finished under the registered versions."""
    differing: tuple[str, ...] = ()
    """The keys of the results in which any figure differs."""


@dataclass(frozen=True)
class RegistrationStatus(Result):
    documents: tuple[RegisteredDocument, ...] = ()
    """Oldest first. Empty for a study that is not registered."""
    unregistered: tuple[str, ...] = ()
    """The inputs and settings that differ from the newest document's."""
    pilot_items: int = 0
    """The most items that a finished pilot was set to try, before the registration or after it."""
    reanalysis: Reanalysis | None = None
    draft: str | None = None
    """The file that holds this report, if it is unfinished or unregistered and finished results stand beside it."""

    @property
    def in_force(self) -> str | None:
        """The hash of the document that describes the study as it now is, if one does."""
        return self.documents[-1].sha256 if self.documents and not self.unregistered else None
