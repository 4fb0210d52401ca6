"""`amend`"""

import os

from otherhand.api.register import Registered, add_link, registered
from otherhand.errors import InputError
from otherhand.pipeline.sources import sample
from otherhand.registration import chain
from otherhand.registration.changes import changed_files
from otherhand.registration.freezing import fit_to_publish
from otherhand.registration.frozen import in_force
from otherhand.store.lock import locked
from otherhand.study.folder import load


def amend(directory: str | os.PathLike[str], reason: str) -> Registered:
    """Record how a registered study's files have changed, and why. The next `run` makes the calls that they affect."""
    folder = in_force(load(directory))
    with locked(folder.path):
        if not (links := chain.read(folder.path)):
            remedy = "Edit it freely: `register`, or the first `run`, freezes it."
            raise InputError(folder.path, "the study is not registered, so there is nothing to amend", remedy)
        if not changed_files(folder, links[-1].record):
            raise InputError(folder.path, f"no input has changed since {links[-1].name}", "Edit the study, then amend.")
        add_link(folder, links, fit_to_publish("--reason", reason, folder, sample(folder)))
        return registered(folder.path, new=True)
