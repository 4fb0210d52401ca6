"""`plan`"""

import os

from otherhand.planning import plan as planning
from otherhand.registration.frozen import in_force
from otherhand.study.folder import load


def plan(directory: str | os.PathLike[str], *, batch: bool = False) -> planning.Plan:
    """A study's remaining calls, tokens and cost, and its power. No model is called and nothing is written."""
    return planning.plan(in_force(load(directory)), batch)
