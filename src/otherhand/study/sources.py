"""What a study starts from: its sampled texts or prompts, and the models that it calls."""

from collections import Counter, defaultdict
from dataclasses import replace

from otherhand.readers.texts import read_texts
from otherhand.records.calls import PROBE_TEXT, Call, Model
from otherhand.records.errors import InputError
from otherhand.records.lineage import ORIGINAL
from otherhand.records.texts import Text
from otherhand.study.folder import Folder
from otherhand.study.sampling import draw
from otherhand.study.schema.writing import EditSection
from otherhand.study.stages.drafting import Rewording
from otherhand.study.stages.edit import with_references
from otherhand.study.stages.questions import Questionnaire
from otherhand.study.stages.reuse import earlier_rewrites
from otherhand.study.stages.rewrite import meaning_checker, paraphrase_checking, swap_checking
from otherhand.study.stages.write import prompts
from otherhand.study.stages.writers import Order, Writers


def frame(folder: Folder) -> list[Text]:
    """Every item's texts, or its prompts where the study writes its own, before any are drawn."""
    study = folder.study
    if study.write:
        return prompts(folder, study.write)
    assert study.texts
    texts = read_texts(folder.path / study.texts.file)
    if not study.rewrite:
        return texts
    [(item, count)] = Counter(text.item for text in texts).most_common(1)
    if count > 1:
        remedy = "A swap rewords one text for each item: keep one, or give each an item of its own."
        raise InputError(study.texts.file, f"item {item} has {count} texts", remedy)
    return [replace(text, writer=ORIGINAL) for text in texts]


def sample(folder: Folder) -> list[Text]:
    """The drawn items' texts or prompts, in the seeded order."""
    study = folder.study
    items: dict[str, list[Text]] = defaultdict(list)
    for text in frame(folder):
        items[text.item].append(text)
    drawn = draw({item: texts[0].group for item, texts in items.items()}, study.sample, study.seed)
    sampled = [text for item in drawn for text in items[item]]
    for arm in study.edits:
        if arm.reference:
            with_references(sampled, arm.reference, folder)  # a missing one is found before anything is paid for
    return sampled


def called_models(folder: Folder) -> dict[str, Model]:
    """A model that is listed only to say who wrote a text needs no key, and is never called."""
    study = folder.study
    called = {*_writing(folder), meaning_checker(folder), study.refusal_checker}
    called |= {study.judge_key(judge, arm) for judge, arm in _judging(folder)}
    for arm in study.edits:
        called |= {arm.substitute, arm.paraphrase, arm.paraphrase and study.paraphrase_checker(arm.paraphrase)}
    scoring = [*study.writers * study.judge.likelihood_control, *study.judge.readers]
    called |= {key for key in scoring if study.models[key].is_local}  # for likelihoods, under their own settings
    return {key: model for key, model in folder.callable_models.items() if key in called}


def probes(folder: Folder) -> list[Call]:
    """One call of each kind that the judges and rewriters will get, about `PROBE_TEXT` in place of a study's text."""
    study = folder.study
    shown = [Text("probe", PROBE_TEXT)] * (2 if study.judge.ask == "compare" else 1)
    calls = [next(Questionnaire(folder, arm).exchanges(judge, shown)).call for judge, arm in _judging(folder)]
    rewriters = [(key, swap_checking(folder, study.rewrite)) for key in _writing(folder)] if study.rewrite else []
    rewriters += [(key, paraphrase_checking(folder, key)) for arm in study.edits if (key := arm.paraphrase)]
    rewording = Rewording(PROBE_TEXT, (), 0)
    return calls + [Writers(folder, checking).call([Order(key, "probe", rewording)]) for key, checking in rewriters]


def _writing(folder: Folder) -> list[str]:
    """The writers that have something to write: not those whose rewrites all come from an earlier study."""
    if not (earlier := earlier_rewrites(folder)):
        return list(folder.study.writers)
    texts = sample(folder)
    return [key for key in folder.study.writers if any((key, text.body) not in earlier for text in texts)]


def _judging(folder: Folder) -> list[tuple[str, EditSection | None]]:
    """Each judge with the study's own instructions, and in each arm that changes them."""
    study = folder.study
    arms = [arm for arm in study.edits if arm.kind == "judge"]
    return [
        (judge, arm)
        for judge in study.judge.readers
        for arm in (None, *arms)
        if not arm or arm.includes(judge) or judge == study.judge.tiebreaker
    ]
