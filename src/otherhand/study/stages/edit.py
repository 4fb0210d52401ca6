"""Mechanical changes to texts. Each makes an arm: a copy of every text, changed or not, to be judged again."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from otherhand.records.calls import Asker, Call, Ending, Reply, Request
from otherhand.records.errors import InputError
from otherhand.records.texts import Text
from otherhand.study.blinding import WORDS, normal, pattern_of, replace_in_prose, typical_phrases
from otherhand.study.folder import Folder
from otherhand.study.sampling import shuffled
from otherhand.study.schema.study_file import STUDY_FILE
from otherhand.study.schema.writing import EditSection
from otherhand.study.stages.drafting import Comparison
from otherhand.study.stages.rewrite import Checker
from otherhand.study.stages.write import framed

STAGE = "synonyms"
_EXCERPT = 60
# Without worked examples, small models answer with a preamble and a list.
_EXAMPLES = (
    ("a great deal of", "The bridge took a great deal of work to build.", "a lot of"),
    ("gleaming", "She set the gleaming kettle on the stove.", "shining"),
    ("serves as", "The old mill now serves as a school.", "acts as"),
)
_REMEDIES = {
    "substitute": "It needs phrases that one writer uses on several items, and a model that gives their synonyms.",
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
    substitutions: tuple[Substitution, ...]
    pending: int
    """Calls not yet made. An arm that waits for one has no texts yet."""


def edit(texts: Sequence[Text], folder: Folder, asker: Asker) -> Editing:
    arms: list[Text] = []
    substitutions: list[Substitution] = []
    pending = 0
    for section in folder.study.edits if texts else ():
        if section.substitute:
            done = _substitute(texts, section, section.substitute, folder, asker)
        else:
            done = Editing(tuple(_changed(texts, section, folder)), (), 0)
        pending += done.pending
        if done.pending:
            continue
        if done.texts == tuple(texts):
            raise InputError(STUDY_FILE, f"the edit {section.name} changes no text", _REMEDIES[section.kind])
        arms += (replace(new, arm=section.name, edited=new != old) for old, new in zip(texts, done.texts, strict=True))
        substitutions += done.substitutions
    return Editing(tuple(arms), tuple(substitutions), pending)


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


def _substitute(texts: Sequence[Text], section: EditSection, model: str, folder: Folder, asker: Asker) -> Editing:
    """A phrase is replaced in every writer's texts, so that the edit itself does not depend on who wrote them."""
    phrases = typical_phrases(texts, section.phrases)
    synonyms, pending = _synonyms(phrases, sorted(texts, key=lambda text: text.key), model, folder, asker)
    if pending or not synonyms:
        return Editing(tuple(texts), (), pending)

    def synonym_for(match: re.Match[str]) -> str:
        synonym = synonyms.get(normal(match[0]), match[0])
        return synonym[0].upper() + synonym[1:] if match[0][0].isupper() else synonym

    pattern = re.compile(pattern_of(synonyms), re.I)
    results = [replace_in_prose(text.body, pattern, synonym_for) for text in texts]
    replaced = Counter(phrase for _, found in results for phrase in found)
    edited = tuple(replace(text, body=body) for text, (body, _) in zip(texts, results, strict=True))
    return Editing(edited, tuple(Substitution(section.name, p, synonyms.get(p), replaced[p]) for p in phrases), 0)


def _synonyms(
    phrases: Sequence[str], texts: Sequence[Text], model: str, folder: Folder, asker: Asker
) -> tuple[dict[str, str], int]:
    """Those that the model, asked apart, agrees leave a passage's meaning as it was; and the calls not yet made."""
    prompt, checker = folder.prompt("synonym"), Checker(folder, model)
    examples = tuple((prompt(phrase=phrase, excerpt=excerpt), synonym) for phrase, excerpt, synonym in _EXAMPLES)
    excerpts = {phrase: _excerpt(phrase, texts) for phrase in phrases}
    requests = {p: Request(prompt(phrase=p, excerpt=excerpts[p]), examples=examples) for p in phrases}
    replies = asker.ask(STAGE, [Call(model, request, f"synonym {phrase}") for phrase, request in requests.items()])
    offered = {p: new for p, reply in zip(phrases, replies, strict=True) if (new := _synonym(p, excerpts[p], reply))}
    swapped = {p: re.sub(pattern_of([p]), new, excerpts[p], flags=re.I) for p, new in offered.items()}
    checks = asker.ask(STAGE, [checker.call(Comparison(excerpts[p], swapped[p]), f"synonym {p}") for p in offered])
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
