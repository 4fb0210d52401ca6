"""`lookup`"""

import os

import polars as pl

from otherhand.errors import InputError
from otherhand.pipeline.replay import replay
from otherhand.pipeline.sources import sample
from otherhand.publishing.codes import Codes, Lookup
from otherhand.publishing.redaction import Privacy
from otherhand.registration.commitments import public_items
from otherhand.registration.frozen import in_force
from otherhand.store.tables import judgment_table
from otherhand.study.folder import load


def lookup(directory: str | os.PathLike[str], item: str) -> Lookup:
    """One item's rows and the code that they were published under, for an author who asks. Nothing of any other."""
    folder = in_force(load(directory))
    texts = sample(folder)
    if all(text.item != item for text in texts):
        raise InputError(item, "no such item is in the study's sample", "Give its id as the texts file has it.")
    privacy, account = Privacy(public_items(folder.study, texts), Codes(folder.path)), replay(folder)
    rows = judgment_table(account.judgments).filter(pl.col("item") == item).to_dicts()
    return Lookup(item, privacy.name(item), tuple(rows), tuple(e for e in account.exclusions if e.item == item))
