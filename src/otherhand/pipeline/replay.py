"""A study's account from its journal alone."""

from dataclasses import replace

from otherhand.pipeline.account import Account
from otherhand.pipeline.conduct import conduct
from otherhand.pipeline.sheets import with_humans
from otherhand.registration.status import status
from otherhand.runner.offline import OfflineRunner
from otherhand.store.journal import Journal
from otherhand.study.folder import Folder


def replay(folder: Folder) -> Account:
    with Journal(folder.path) as journal:
        account = conduct(folder, OfflineRunner(journal, folder.models))
    return with_history(account, folder)


def with_history(account: Account, folder: Folder) -> Account:
    """Adds what was spent, what happened on the way, what was registered, and any ratings by people."""
    account = with_humans(account, folder.path)
    with Journal(folder.path) as journal:
        return replace(
            account, spend=tuple(journal.spend()), events=tuple(journal.events()), registration=status(folder)
        )
