"""What is known of a study before any call: its sample, the models that it calls, and examples of its calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from otherhand.readers.texts import read_texts
from otherhand.records.calls import PROBE_TEXT, Call, Model, Request
from otherhand.records.errors import InputError
from otherhand.records.lineage import ORIGINAL
from otherhand.records.texts import Text
from otherhand.study.folder import Folder
from otherhand.study.registered_analysis import settings_of
from otherhand.study.sampling import SMALLEST_CROWD, draw, shuffled
from otherhand.study.schema.writing import EditSection
from otherhand.study.stages.checks import MeaningChecker, RefusalChecker
from otherhand.study.stages.drafting import Rewording
from otherhand.study.stages.edit import with_references
from otherhand.study.stages.questions import Questionnaire
from otherhand.study.stages.recognise import recognition_call
from otherhand.study.stages.reuse import earlier_rewrites
from otherhand.study.stages.rewrite import paraphrase_checking, swap_checking
from otherhand.study.stages.write import prompts, requests_for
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
    if study.order_secret:
        drawn = shuffled(drawn, study.seed, study.order_secret)
    sampled = [text for item in drawn for text in items[item]]
    for arm in study.edits:
        if arm.reference:
            with_references(sampled, arm.reference, folder)  # a missing one is found before anything is paid for
    return sampled


def exposed_order(folder: Folder) -> str | None:
    """A warning, if `publish` would refuse the finished study because its batches could identify private items."""
    study = folder.study
    if study.has_secret_order or not (looks := settings_of(study).looks):
        return None
    groups = [*{text.item: text.group for text in sample(folder)}.values()]
    batches = (groups[start:end] for start, end in pairwise([0, *looks.sizes(len(groups))]))
    sizes = (size for batch in batches for group, size in Counter(batch).items() if not study.is_public(group))
    if all(size * 3 / 4 >= SMALLEST_CROWD for size in sizes):  # a quarter may be excluded
        return None
    return (
        'Before the first run, add a line order_secret = "..." at the top of study.toml, with 32 random hex digits '
        "(`openssl rand -hex 16` prints some). Without it, the small batches of [analysis.looks] could identify "
        "private items, so `publish` may stop and ask for --show-looks."
    )


def called_models(folder: Folder) -> dict[str, Model]:
    """A model that is listed only to say who wrote a text needs no key, and is never called."""
    study = folder.study
    called = {*_writing(folder), study.meaning_checker, study.refusal_checker}
    called |= {study.judge_key(judge, arm) for judge, arm in _judging(folder)}
    for arm in study.edits:
        called |= {arm.substitute, arm.paraphrase, arm.paraphrase and study.paraphrase_checker(arm.paraphrase)}
    scoring = [*study.writers * study.judge.likelihood_control, *study.judge.readers]
    called |= {key for key in scoring if study.models[key].is_local}  # for likelihoods, under their own settings
    return {key: model for key, model in folder.callable_models.items() if key in called}


def probes(folder: Folder) -> list[Call]:
    """One call of each kind that the judges and rewriters will get, about `PROBE_TEXT` in place of a study's text."""
    return [call for _, call in (*_judge_calls(folder, PROBE_TEXT), *_rewrite_calls(folder, PROBE_TEXT))]


def example_calls(folder: Folder) -> list[tuple[str, Call]]:
    """A titled call of each kind that the study will make, with placeholders and never an item's words."""
    study, text, other = folder.study, "[the text]", "[the other text]"
    calls, context = [], None
    if write := study.write:
        topic = Text("example", "[the topic]")
        for request in requests_for([topic], write, folder):
            if request.variant in (None, "1"):
                title = f"Writing: {request.task} under {request.condition}"
                calls.append((title, Call(write.writers[0], Request(request.body), "")))
                context = context or request.context
    if checker := study.refusal_checker:
        calls.append(("Refusal check", RefusalChecker(folder, checker).call("[the request]", text, "")))
    calls += _rewrite_calls(folder, text)
    checkers = [study.paraphrase_checker(arm.paraphrase) if arm.paraphrase else arm.substitute for arm in study.edits]
    for name in filter(None, [study.meaning_checker, *checkers]):
        calls.append(("Meaning check", MeaningChecker(folder, name).call(text, "[its rewording]", "")))
    for name in filter(None, (arm.substitute for arm in study.edits)):
        prompt = folder.prompt("synonym")(phrase="[the phrase]", excerpt="[the words around it]")
        calls.append(("Synonyms", Call(name, Request(prompt), "")))
    calls += _judge_calls(folder, text, context)
    for judge in study.judge.judges if study.recognise else ():
        pair = Text("example", text, context=context), Text("example", other, context=context)
        calls.append(("Recognition", recognition_call(folder, judge, *pair, is_self=judge in study.writers)))
    return calls


def _judge_calls(folder: Folder, body: str, context: str | None = None) -> Iterator[tuple[str, Call]]:
    for judge, arm in _judging(folder):
        text = Text("example", body, context=context)
        if arm and arm.reference:
            text = replace(text, context=folder.prompt("reference")(context=context or "", reference=body))
        shown = [text] * (2 if folder.study.judge.ask == "compare" else 1)
        call = next(Questionnaire(folder, arm).exchanges(judge, shown)).call
        yield f"Judging in the arm {arm.name}" if arm else "Judging", call


def _rewrite_calls(folder: Folder, body: str) -> Iterator[tuple[str, Call]]:
    study = folder.study
    writers = [("Rewriting", key, swap_checking(folder, study.rewrite)) for key in _writing(folder) if study.rewrite]
    writers += [("Paraphrase", key, paraphrase_checking(folder, key)) for arm in study.edits if (key := arm.paraphrase)]
    for title, key, checking in writers:
        yield title, Writers(folder, checking).call([Order(key, "example", Rewording(body, (), 0))])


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
