"""Inspect AI's logs. A scorer's judge is whichever model it called; each epoch is a variant of its sample."""

import math
import re
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import zstandard
from pydantic import BeforeValidator, Field

from otherhand.readers import limits
from otherhand.readers.logs.graded import Graded, LogEntry, without_reply_form
from otherhand.readers.tables.json_records import parse
from otherhand.readers.tables.table import unreadable
from otherhand.records.errors import InputError
from otherhand.records.scale import Scale

_ZSTANDARD = 93


def records(path: Path) -> Iterator[Any]:
    """The header, then each sample."""
    limits.check_size(path, limits.STREAMED_BYTES)
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            limits.check_archive(path, archive, limits.STREAMED_BYTES)
            members = {member.filename: member for member in archive.infolist()}  # A retried sample's last entry.
            # A run that was cut short has only the header that it started with.
            header = members.get("header.json") or members.get("_journal/start.json")
            if header is None:
                raise InputError(path, "is an archive, but not an Inspect log", "Check the path.")
            samples = [
                members[name] for name in sorted(members) if name.startswith("samples/") and name.endswith(".json")
            ]
            for member in (header, *samples):
                yield parse(f"{path}, {member.filename}", _unpacked(file, member))
    except (
        zipfile.BadZipFile,
        NotImplementedError,
        UnicodeError,
        OSError,
        struct.error,
        zlib.error,
        zstandard.ZstdError,
    ) as error:
        raise unreadable(path, error) from error


def _unpacked(file: BinaryIO, member: zipfile.ZipInfo) -> bytes:
    """Never more than the size that the archive declares. `zipfile` lacks Zstandard before Python 3.14."""
    file.seek(member.header_offset)
    file.seek(sum(struct.unpack("<26xHH", file.read(30))), 1)
    data = file.read(min(member.compress_size, limits.WHOLE_BYTES))
    if member.compress_type == _ZSTANDARD:
        data = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(member.file_size)
    elif member.compress_type == zipfile.ZIP_DEFLATED:
        data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, member.file_size + 1)
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} is damaged")
    return data


NAME = "Inspect"
_TWO_GRADES = Scale(("I", "C"), (0.0, 1.0))
_THREE_GRADES = Scale(("I", "P", "C"), (0.0, 0.5, 1.0))
_WORTH = {"i": 0.0, "p": 0.5, "c": 1.0, "no": 0.0, "yes": 1.0, "false": 0.0, "true": 1.0}
_GRADE = re.compile(r"(?i)\bGRADE\W{0,4}:\W{0,4}([CPI])(?:orrect|artial|ncorrect)?\b")
_NONCE = re.compile(r" \([0-9a-f]{8}\)")


def _flat(content: Any) -> str:
    """The text in a string, a message, a content block, or a list of those. Reasoning and media are not text."""
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(_flat, content)))
    if isinstance(content, dict):
        return _flat(content.get("content") or content.get("text") or content.get("message"))
    return content if isinstance(content, str) else ""


_Text = Annotated[str, BeforeValidator(_flat)]


class _Output(LogEntry):
    choices: list[_Text] = Field([])


class _Event(LogEntry):
    event: str
    type: str | None = None
    name: str | None = None
    model: str | None = None
    input: Any = None
    input_refs: list[tuple[int, int]] | None = None
    output: Any = None


class _Score(LogEntry):
    value: Any = None
    explanation: str | None = None
    metadata: dict[str, Any] | None = None


class _Pools(LogEntry):
    messages: list[_Text] = Field([])


class _Sample(LogEntry):
    id: str
    epoch: str = "1"
    input: _Text = ""
    target: _Text = ""
    output: _Output = _Output()
    scores: dict[str, _Score] | None = None
    events: list[_Event] = Field([])
    events_data: _Pools | None = None
    attachments: dict[str, str] = Field({})

    def whole(self, text: str) -> str:
        """Long texts are stored once, and referred to."""
        return re.sub(r"attachment://(\w+)", lambda match: self.attachments.get(match[1], match[0]), text)


class _Eval(LogEntry):
    task: str
    model: str


class _Log(LogEntry):
    eval: _Eval
    samples: list[Any] | None = None


def recognises(record: dict[str, Any]) -> bool:
    return isinstance(record.get("eval"), dict) and "version" in record


def read(records: Iterable[dict[str, Any]]) -> Iterator[Graded]:
    """The first record is the header, which in a `.json` log holds the samples too."""
    rest = iter(records)
    log = _Log.model_validate(next(rest))
    by_sample = []
    for sample in map(_Sample.model_validate, chain(log.samples or (), rest)):
        reference = f"\n\nReference: {sample.target}" if sample.target else ""
        blank = Graded(sample.id, log.eval.model, None, None, task=log.eval.task, variant=sample.epoch)
        blank = replace(
            blank,
            text=sample.whole(sample.output.choices[0]) if sample.output.choices else None,
            context=f"Question: {sample.whole(sample.input)}{reference}",
        )
        by_sample.append((blank, list(_judgments(sample, blank))))
    # A sample that ended in an error lacks the judgments that the others have.
    usual = dict.fromkeys((g.judge, g.dimension) for _, graded in by_sample for g in graded if g.score is not None)
    for blank, graded in by_sample:
        yield from graded or (replace(blank, judge=judge, dimension=dimension) for judge, dimension in usual)


def _judgments(sample: _Sample, blank: Graded) -> Iterator[Graded]:
    calls = _scorers_calls(sample)
    for scorer, score in (sample.scores or {}).items():
        metadata = score.metadata or {}
        last = {call.model: call for call in calls[scorer]}
        if not last and "grading" not in metadata:
            continue
        prompt = _flat(grading[0]) if isinstance(grading := metadata.get("grading"), list) and grading else ""
        rubric = _rubric(sample, blank.text or "", sample.whole(prompt or _prompt(sample, calls[scorer])))
        if len(last) > 1:  # The score is the panel's majority; each grader's own is in its reply.
            values: dict[str | None, Any] = {model: _grade(sample, call) for model, call in last.items()}
        else:
            # Older versions score an unreadable reply as incorrect.
            unread = (score.explanation or "").startswith("Grade not found")
            values = {next(iter(last), None): None if unread else score.value}
        for judge, value in values.items():
            parts = {f"{scorer} {part}": v for part, v in value.items()} if isinstance(value, dict) else {scorer: value}
            for dimension, part in parts.items():
                scale = _scale(part, rubric)
                told = f"{rubric}\n\nAssess only: {dimension}" if rubric and len(parts) > 1 else rubric
                yield replace(blank, judge=judge, score=_worth(part), dimension=dimension, rubric=told, scale=scale)


def _scorers_calls(sample: _Sample) -> dict[str | None, list[_Event]]:
    """Scorers run one after another, each opened by a span or, in older logs, a step."""
    calls: dict[str | None, list[_Event]] = defaultdict(list)
    scorer = None
    for event in sample.events:
        if event.type == "scorer":
            scorer = event.name
            if event.event == "span_begin":
                calls[scorer] = []  # A log that was scored again keeps the earlier scorer's events.
        elif event.event == "model":
            calls[scorer].append(event)
    return calls


def _prompt(sample: _Sample, calls: list[_Event]) -> str:
    if not calls:
        return ""
    pool = sample.events_data.messages if sample.events_data else []
    return _flat(calls[-1].input) or _flat([pool[start:end] for start, end in (calls[-1].input_refs or [])[:10]])


def _rubric(sample: _Sample, answer: str, prompt: str) -> str | None:
    """The grading prompt, with a pointer in place of each thing that differs from sample to sample."""
    if not answer or answer not in prompt:
        return None
    fields = {
        answer: "text",
        sample.whole(sample.input): "question, in the context",
        sample.target: "reference, in the context",
    }
    prompt = _NONCE.sub("", prompt) + "\n"
    for value in sorted(filter(None, fields), key=len, reverse=True):
        # A short value may also be a word of the prompt, so it must stand as a field of its own.
        for before, after in [("", "")] if len(value) > 30 else [("\n", "\n"), (": ", "\n")]:
            prompt = prompt.replace(f"{before}{value}{after}", f"{before}(the {fields[value]}){after}")
    return without_reply_form(prompt, "GRADE:")


def _grade(sample: _Sample, call: _Event) -> str | None:
    grades = _GRADE.findall(sample.whole(_flat(_Output.model_validate(call.output or {}).choices[:1])))
    return grades[-1].upper() if grades else None


def _scale(value: Any, rubric: str | None) -> Scale | None:
    """Partial credit is on the scale if it was given, or if the rubric offers it."""
    if value not in _THREE_GRADES.labels:
        return None
    return _THREE_GRADES if value == "P" or '"P"' in (rubric or "") else _TWO_GRADES


def _worth(value: Any) -> float | None:
    """As Inspect's metrics count it. NaN is its mark for a sample that could not be scored."""
    try:
        number = float(_WORTH.get(str(value).lower(), value))
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
