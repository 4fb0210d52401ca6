"""Each writer answers each prompt under each condition."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from otherhand.readers.texts import read_texts
from otherhand.records.calls import Asker, Call, Ending, Reply, Request
from otherhand.records.errors import InputError
from otherhand.records.texts import Exclusion, Text
from otherhand.records.thinking import without_thinking
from otherhand.study.folder import Folder
from otherhand.study.sampling import shuffled
from otherhand.study.schema.study_file import STUDY_FILE
from otherhand.study.schema.writing import TOPIC, WriteSection
from otherhand.study.stages.checks import RefusalChecker
from otherhand.study.stages.stock_refusals import is_stock_refusal

STAGE = "write"
REFUSALS_STAGE = "refusals"


@dataclass(frozen=True)
class Writing:
    texts: tuple[Text, ...]
    exclusions: tuple[Exclusion, ...]
    unchecked: int
    """Included answers about which the refusal checker gave no readable verdict."""


def prompts(folder: Folder, section: WriteSection) -> list[Text]:
    """Each request to a writer. Its context is as much of it as judges may see."""
    topics = read_texts(folder.path / section.topics)
    if len({(topic.item, topic.variant) for topic in topics}) < len(topics):
        remedy = "Give each topic its own item, or tell rephrasings of one item apart in a column named variant."
        raise InputError(section.topics, "an item is listed twice", remedy)
    return requests_for(topics, section, folder)


def requests_for(topics: Sequence[Text], section: WriteSection, folder: Folder) -> list[Text]:
    requests, told = [], folder.prompt("condition")
    for topic in topics:
        for name, task in section.tasks.items():
            for number, wording in enumerate(task.prompts, 1):
                request = wording.replace(TOPIC, topic.body.strip())
                variant = "/".join(filter(None, [topic.variant, str(number) if len(task.prompts) > 1 else ""]))
                for condition in section.conditions:
                    body = framed(request, section.framing(name, condition))
                    context = body if section.show_framing else request
                    if section.meanings:
                        context = told(context=context, name=condition, meaning=section.meanings[condition])
                    text = Text(topic.item, body, group=topic.group, task=name, condition=condition, context=context)
                    requests.append(replace(text, variant=variant or None))
    return requests


def framed(request: str, framing: str) -> str:
    return f"{request}\n\n{framing}".strip()


def write(requests: Sequence[Text], section: WriteSection, folder: Folder, asker: Asker) -> Writing:
    """A prompt that one writer fails under one condition is lost for all, so that every comparison stays paired."""
    planned = [replace(request, writer=writer) for request in requests for writer in section.writers]
    planned = shuffled(planned, folder.study.seed, STAGE, lambda text: text.key)
    calls = [Call(t.writer, Request(t.body, expected_tokens=section.expected_tokens), t.key) for t in planned]
    replies = dict(sorted(zip(planned, asker.ask(STAGE, calls), strict=True), key=lambda exchange: exchange[0].key))
    if folder.study.procedure > 1:
        replies = {text: _answer_alone(reply, text.body) for text, reply in replies.items()}
    unchecked = []
    if name := folder.study.refusal_checker:
        replies |= {text: _refused(replies[text]) for text in replies if is_stock_refusal(replies[text].text)}
        checker, asked = RefusalChecker(folder, name), _complete(replies)
        checks = asker.ask(REFUSALS_STAGE, [checker.call(text.body, replies[text].text, text.key) for text in asked])
        for text, check in zip(asked, checks, strict=True):
            refused = checker.verdict(check, [text.body, replies[text].text])
            if check.ending == Ending.UNSENT:
                replies[text] = check
            elif refused:
                replies[text] = _refused(replies[text])
            elif refused is None:
                unchecked.append(text)
    exclusions = tuple(
        Exclusion(t.item, t.writer, (str(r.ending),), f"{t.task} under {t.condition}: {r.detail or r.ending}", t.group)
        for t, r in replies.items()
        if r.ending not in (Ending.COMPLETE, Ending.UNSENT)
    )
    included = _complete(replies)
    texts = tuple(replace(text, body=replies[text].text.strip()) for text in included)
    if all(reply.ending != Ending.UNSENT for reply in replies.values()):
        _require_a_difference(texts)
    return Writing(texts, exclusions, len(set(unchecked).intersection(included)))


def _refused(reply: Reply) -> Reply:
    return Reply(Ending.REFUSED, detail=f"refused in plain words: “{reply.text[:200]}”")


def _answer_alone(reply: Reply, request: str) -> Reply:
    """Thinking blocks and end tokens would show a judge which model wrote the text."""
    if reply.ending != Ending.COMPLETE:
        return reply
    text = without_thinking(reply.text, request)
    return replace(reply, text=text) if text.strip() else Reply(Ending.EMPTY, detail="the reply holds only thinking")


def _complete(replies: Mapping[Text, Reply]) -> list[Text]:
    """Those of the prompts that every writer answered under every condition."""
    lost = {prompt_of(text) for text, reply in replies.items() if reply.ending != Ending.COMPLETE}
    return [text for text in replies if prompt_of(text) not in lost]


def prompt_of(text: Text) -> str:
    return json.dumps([text.item, text.task, text.variant])


def _require_a_difference(texts: Sequence[Text]) -> None:
    bodies = defaultdict(set)
    for text in texts:
        bodies[prompt_of(text), text.writer].add(text.body)
    if bodies and all(len(versions) == 1 for versions in bodies.values()):
        problem = "every writer gave the same text under every condition, so there is no effect for judges to see"
        raise InputError(STUDY_FILE, problem, "Check that the framings reach the writers, or make them stronger.")
