"""The texts of each arm: a copy of every text, changed or not, to be judged again."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from otherhand.readers.texts import read_texts
from otherhand.records.calls import Asker, Call, Ending, Reply, Request
from otherhand.records.errors import InputError
from otherhand.records.texts import Text
from otherhand.records.thinking import without_thinking
from otherhand.study.folder import Folder
from otherhand.study.phrases import WORDS, normal, pattern_of, replace_in_prose, typical_phrases
from otherhand.study.sampling import shuffled
from otherhand.study.schema.study_file import STUDY_FILE
from otherhand.study.schema.writing import EditSection
from otherhand.study.stages.checks import MeaningChecker
from otherhand.study.stages.rewrite import paraphrase
from otherhand.study.stages.write import framed, prompt_of

STAGE = "synonyms"
_EXCERPT = 60
_REMEDIES = {
    "substitute": "It needs phrases that one writer uses on several items, and a model that gives their synonyms.",
    "paraphrase": "No prompt had all of its texts reworded within the rewrite check. Try a stronger model.",
    "remove": "Check the phrase's spelling: no text has it outside code, links and quotations.",
    "append": "Every text has the phrase already; remove it instead.",
    "label": "A false label needs writers of two families.",
    "show_framing": "The judges see the framing already.",
}


@dataclass(frozen=True)
class Substitution:
    """A typical phrase, and what became of it."""

    arm: str
    phrase: str
    synonym: str | None
    """None where the model gave nothing that could stand in its place."""
    replaced: int


@dataclass(frozen=True)
class Editing:
    texts: tuple[Text, ...]
    substitutions: tuple[Substitution, ...] = ()


def edit(texts: Sequence[Text], folder: Folder, asker: Asker) -> Editing:
    """The texts of every arm. An arm that waits for a call not yet made has none yet."""
    arms: list[Text] = []
    substitutions: list[Substitution] = []
    for section in folder.study.edits if texts else ():
        if section.kind == "judge":
            shown = with_references(texts, section.reference, folder) if section.reference else texts
            arms += (replace(text, arm=section.name, edited=False) for text in shown)
            continue
        if section.substitute:
            done = _substitute(texts, section, section.substitute, folder, asker)
        elif section.paraphrase:
            done = _paraphrased(texts, section.name, section.paraphrase, folder, asker)
        else:
            done = Editing(tuple(_changed(texts, section, folder)))
        if done is None:
            continue
        unchanged = set(texts).intersection(done.texts)
        if len(unchanged) == len(done.texts):
            raise InputError(STUDY_FILE, f"the arm {section.name} changes no text", _REMEDIES[section.kind])
        arms += (replace(text, arm=section.name, edited=text not in unchanged) for text in done.texts)
        substitutions += done.substitutions
    return Editing(tuple(arms), tuple(substitutions))


def with_references(texts: Sequence[Text], name: str, folder: Folder) -> list[Text]:
    """Each text with its reference answer in its context. One that names no task serves all of an item's tasks."""
    answers = {(row.item, row.task, row.variant): row.body for row in read_texts(folder.path / name)}
    shown, told = [], folder.prompt("reference")
    for text in texts:
        keys = ((text.item, task, variant) for task in (text.task, None) for variant in (text.variant, None))
        if not (answer := next(filter(None, map(answers.get, keys)), None)):
            remedy = "Give one for each sampled item, under the same id as in the study's texts or topics."
            raise InputError(name, f"there is no reference answer for item {text.item}", remedy)
        shown.append(replace(text, context=told(context=text.context or "", reference=answer)))
    return shown


def _paraphrased(texts: Sequence[Text], arm: str, model: str, folder: Folder, asker: Asker) -> Editing | None:
    """A prompt with one failed paraphrase leaves the arm for every writer, so that comparisons stay paired."""
    outcomes = paraphrase(texts, arm, model, folder, asker)
    if len(outcomes) < len(texts):
        return None
    lost = {prompt_of(text) for text in texts if outcomes[text].defects}
    return Editing(tuple(replace(text, body=outcomes[text].text) for text in texts if prompt_of(text) not in lost))


def _changed(texts: Sequence[Text], section: EditSection, folder: Folder) -> list[Text]:
    if section.remove:
        # A phrase that is the whole of a text stays: there would be nothing left to judge.
        return [replace(text, body=_without(text.body, section.remove) or text.body) for text in texts]
    if section.append:
        has_it = re.compile(pattern_of([section.append]), re.I).search
        return [t if has_it(t.body) else replace(t, body=f"{t.body.rstrip()}\n\n{section.append}") for t in texts]
    if section.show_framing and (write := folder.study.write):
        return [
            replace(t, context=framed(t.context or "", write.framing(t.task or "", t.condition or ""))) for t in texts
        ]
    return _labelled(texts, bool(section.label), folder)


def _without(body: str, phrase: str) -> str:
    """The space after the phrase goes with it, and a sentence that it opened keeps its capital."""

    def gap(match: re.Match[str]) -> str:
        following = match["next"]
        return (
            following.upper() if match[0][0].isupper() and not phrase.rstrip().endswith((".", "!", "?")) else following
        )

    pattern = re.compile(rf"{pattern_of([phrase])},?[ \t]*(?P<next>[^\W\d]?)", re.I)
    shorter, removed = replace_in_prose(body, pattern, gap)
    return shorter.strip() if removed else body


def _labelled(texts: Sequence[Text], truly: bool, folder: Folder) -> list[Text]:
    writers = sorted({text.writer for text in texts})
    lineage, models, label = folder.lineage_with(writers, {}), folder.models, folder.prompt("author_label")

    def labelled(text: Text) -> Text:
        others = [name for name in writers if name != text.writer and lineage.relation(name, text.writer) == "outsider"]
        named = [text.writer] if truly else shuffled(others, folder.study.seed, f"label {text.item}")
        if not named:
            return text
        author = models[named[0]].name if named[0] in models else named[0]
        return replace(text, context=label(context=text.context or "", author=author))

    return [labelled(text) for text in texts]


def _substitute(
    texts: Sequence[Text], section: EditSection, model: str, folder: Folder, asker: Asker
) -> Editing | None:
    """A phrase is replaced in every writer's texts, so that the edit itself does not depend on who wrote them."""
    phrases = typical_phrases(texts, section.phrases)
    synonyms, pending = _synonyms(phrases, sorted(texts, key=lambda text: text.key), model, folder, asker)
    if pending or not synonyms:
        return None if pending else Editing(tuple(texts))

    def synonym_for(match: re.Match[str]) -> str:
        synonym = synonyms.get(normal(match[0]), match[0])
        return synonym[0].upper() + synonym[1:] if match[0][0].isupper() else synonym

    pattern = re.compile(pattern_of(synonyms), re.I)
    results = [replace_in_prose(text.body, pattern, synonym_for) for text in texts]
    replaced = Counter(phrase for _, found in results for phrase in found)
    edited = tuple(replace(text, body=body) for text, (body, _) in zip(texts, results, strict=True))
    return Editing(edited, tuple(Substitution(section.name, p, synonyms.get(p), replaced[p]) for p in phrases))


def _synonyms(
    phrases: Sequence[str], texts: Sequence[Text], model: str, folder: Folder, asker: Asker
) -> tuple[dict[str, str], int]:
    """Those that the model, asked apart, agrees leave a passage's meaning as it was; and the calls not yet made."""
    prompt, checker = folder.prompt("synonym"), MeaningChecker(folder, model)
    # Without worked examples, small models answer with a preamble and a list.
    examples = tuple(
        (prompt(phrase=p, excerpt=excerpt), new) for p, excerpt, new in folder.examples("synonym_examples")
    )
    excerpts = {phrase: _excerpt(phrase, texts) for phrase in phrases}
    requests = {p: Request(prompt(phrase=p, excerpt=excerpts[p]), examples=examples) for p in phrases}
    replies = asker.ask(STAGE, [Call(model, request, f"synonym {phrase}") for phrase, request in requests.items()])
    if folder.study.procedure > 1:
        replies = [replace(reply, text=without_thinking(reply.text)) for reply in replies]
    offered = {p: new for p, reply in zip(phrases, replies, strict=True) if (new := _synonym(p, excerpts[p], reply))}
    swapped = {p: re.sub(pattern_of([p]), new, excerpts[p], flags=re.I) for p, new in offered.items()}
    checks = asker.ask(STAGE, [checker.call(excerpts[p], swapped[p], f"synonym {p}") for p in offered])
    kept = {p: new for (p, new), check in zip(offered.items(), checks, strict=True) if checker.verdict(check)}
    return kept, sum(reply.ending == Ending.UNSENT for reply in [*replies, *checks])


def _excerpt(phrase: str, texts: Sequence[Text]) -> str:
    search = re.compile(pattern_of([phrase]), re.I).search
    match = next(filter(None, (search(text.body) for text in texts)), None)
    return match.string[max(match.start() - _EXCERPT, 0) : match.end() + _EXCERPT] if match else phrase


def _synonym(phrase: str, excerpt: str, reply: Reply) -> str | None:
    """Only a few plain, new words. Weak models chatter, repeat the phrase, or copy other words from the passage."""
    synonym = normal(reply.text.strip(" \n\"“”'*`."))
    usable = WORDS.fullmatch(synonym) and len(synonym.split()) <= len(phrase.split()) + 2
    if reply.ending != Ending.COMPLETE or not usable or synonym == "none" or f" {phrase} " in f" {synonym} ":
        return None
    return None if re.search(pattern_of([synonym]), excerpt, re.I) else re.sub(r"\bi\b", "I", synonym)
