"""Each writer answers each prompt under each condition."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from otherhand.readers.texts import read_texts
from otherhand.records.calls import Asker, Call, Ending, Request
from otherhand.records.errors import InputError
from otherhand.records.texts import Exclusion, Text
from otherhand.study.folder import Folder
from otherhand.study.sampling import shuffled
from otherhand.study.schema.study_file import STUDY_FILE
from otherhand.study.schema.writing import TOPIC, WriteSection

STAGE = "write"


@dataclass(frozen=True)
class Writing:
    texts: tuple[Text, ...]
    exclusions: tuple[Exclusion, ...]
    pending: int
    """Calls not yet made."""


def prompts(folder: Folder, section: WriteSection) -> list[Text]:
    """Each request to a writer. Its context is as much of it as judges may see."""
    requests = []
    topics = read_texts(folder.path / section.topics)
    if len({(topic.item, topic.variant) for topic in topics}) < len(topics):
        remedy = "Give each topic its own item, or tell rephrasings of one item apart in a column named variant."
        raise InputError(section.topics, "an item is listed twice", remedy)
    for topic in topics:
        for name, task in section.tasks.items():
            for number, wording in enumerate(task.prompts, 1):
                request = wording.replace(TOPIC, topic.body.strip())
                variant = "/".join(filter(None, [topic.variant, str(number) if len(task.prompts) > 1 else ""]))
                for condition in section.conditions:
                    body = framed(request, section.framing(name, condition))
                    context = body if section.show_framing else request
                    text = Text(topic.item, body, group=topic.group, task=name, condition=condition, context=context)
                    requests.append(replace(text, variant=variant or None))
    return requests


def framed(request: str, framing: str) -> str:
    return f"{request}\n\n{framing}".strip()


def write(requests: Sequence[Text], section: WriteSection, seed: int, asker: Asker) -> Writing:
    """A prompt that one writer fails under one condition is lost for all, so that every comparison stays paired."""
    planned = [replace(request, writer=writer) for request in requests for writer in section.writers]
    planned = shuffled(planned, seed, STAGE, lambda text: text.key)
    calls = [Call(t.writer, Request(t.body, expected_tokens=section.expected_tokens), t.key) for t in planned]
    replies = asker.ask(STAGE, calls)
    answers, exclusions, unfinished = [], [], set()
    for text, reply in sorted(zip(planned, replies, strict=True), key=lambda exchange: exchange[0].key):
        if reply.ending == Ending.COMPLETE:
            answers.append(replace(text, body=reply.text.strip()))
            continue
        unfinished.add(_prompt_of(text))
        if reply.ending != Ending.UNSENT:
            detail = f"{text.task} under {text.condition}: {reply.detail or reply.ending}"
            exclusions.append(Exclusion(text.item, text.writer, (str(reply.ending),), detail, text.group))
    texts = tuple(text for text in answers if _prompt_of(text) not in unfinished)
    pending = sum(reply.ending == Ending.UNSENT for reply in replies)
    if not pending:
        _require_a_difference(texts)
    return Writing(texts, tuple(exclusions), pending)


def _prompt_of(text: Text) -> str:
    return json.dumps([text.item, text.task, text.variant])


def _require_a_difference(texts: Sequence[Text]) -> None:
    bodies = defaultdict(set)
    for text in texts:
        bodies[_prompt_of(text), text.writer].add(text.body)
    if bodies and all(len(versions) == 1 for versions in bodies.values()):
        problem = "every writer gave the same text under every condition, so there is no effect for judges to see"
        raise InputError(STUDY_FILE, problem, "Check that the framings reach the writers, or make them stronger.")
