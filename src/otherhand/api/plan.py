"""`plan`"""

import os

from otherhand.pipeline.sources import sample
from otherhand.planning import plan as planning
from otherhand.registration.commitments import check_commitments
from otherhand.registration.frozen import in_force
from otherhand.study.folder import load


def plan(directory: str | os.PathLike[str], *, batch: bool = False) -> planning.Plan:
    """A study's remaining calls, tokens and cost, and its power. No model is called and nothing is written."""
    folder = in_force(load(directory))
    check_commitments(folder, sample(folder))
    return planning.plan(folder, batch)
