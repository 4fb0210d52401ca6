"""`[[predictions]]`, `[outcomes]`, `[conflict]` and `[publish]`"""

from otherhand.study.sections.base import Section


class PredictionSection(Section):
    """What the author expects."""


class OutcomesSection(Section):
    """What will be said for each outcome."""


class ConflictSection(Section):
    """The author's conflict of interest."""


class PublishSection(Section):
    """What a bundle may show."""
