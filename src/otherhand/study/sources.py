"""What a study starts from: its sampled texts or prompts, and the models that it calls."""

from collections import defaultdict
from dataclasses import replace

from otherhand.readers.texts import read_texts
from otherhand.records.calls import Model
from otherhand.records.errors import InputError
from otherhand.records.lineage import ORIGINAL
from otherhand.records.texts import Text
from otherhand.study.folder import Folder
from otherhand.study.sampling import draw
from otherhand.study.stages.write import prompts


def sample(folder: Folder) -> list[Text]:
    """The drawn items' texts, or their prompts where the study writes its own, in the seeded order."""
    study = folder.study
    name = study.write.topics if study.write else study.texts.file if study.texts else ""
    items: dict[str, list[Text]] = defaultdict(list)
    for text in prompts(folder, study.write) if study.write else read_texts(folder.path / name):
        items[text.item].append(text)
    for item, texts in items.items():
        if study.rewrite and len(texts) > 1:
            remedy = "A swap rewords one text for each item: keep one, or give each an item of its own."
            raise InputError(name, f"item {item} has {len(texts)} texts", remedy)
    drawn = draw({item: texts[0].group for item, texts in items.items()}, study.sample, study.seed)
    return [replace(text, writer=ORIGINAL) if study.rewrite else text for item in drawn for text in items[item]]


def called_models(folder: Folder) -> dict[str, Model]:
    """A model that is listed only to say who wrote a text needs no key, and is never called."""
    study = folder.study
    checker = study.rewrite.meaning_checker(study.models) if study.rewrite else None
    called = {*study.writers, *study.judge.readers, checker, *(edit.substitute for edit in study.edits)}
    return {key: model for key, model in folder.models.items() if key in called}
