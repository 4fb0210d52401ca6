"""A study's account from its journal alone."""

from dataclasses import replace

from otherhand.archive.status import status
from otherhand.runner.journal import Journal
from otherhand.runner.ledger import OfflineRunner
from otherhand.study.account import Account
from otherhand.study.conduct import conduct
from otherhand.study.folder import Folder
from otherhand.study.sheets import with_humans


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
