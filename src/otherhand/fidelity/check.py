"""The rewrite check: the same protected spans, about the same length, and prose that is not copied.

A registered study keeps its version of the check. Version 2 reads numbers by value, and adds units, proper names and
thinking blocks.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from otherhand.fidelity import proper_names, quantities, spans
from otherhand.fidelity.chatter import trimmed, without_chatter
from otherhand.fidelity.quantities import Fault
from otherhand.fidelity.spans import Content, read
from otherhand.records.errors import InputError
from otherhand.records.results import Shown
from otherhand.records.texts import Defect, DefectKind, Rules
from otherhand.records.thinking import without_thinking

MAX_CHARS = 1_000_000
_MAX_LISTED = 20
_SHOWN_CHARS = 80
_DEFAULTS = Rules()


@dataclass(frozen=True)
class Check(Shown, by="checking:check_blocks"):
    passed: bool
    defects: tuple[Defect, ...]
    length_ratio: float | None
    """The rewrite's words over the original's. None if the original has none."""
    copied_share: float
    """Of the original's different prose n-grams, the share that reappear."""
    changed_share: float
    """Of the rewrite's words, the share that was reworded: not protected, and not in a run that was copied."""


def check(original: str, rewrite: str, rules: Rules = _DEFAULTS) -> Check:
    for place, text in (("the original", original), ("the rewrite", rewrite)):
        refuse_if_too_long(text, place)
    return compare(read(original, rules.protect), read(rewrite, rules.protect), rules)


def compare(before: Content, after: Content, rules: Rules) -> Check:
    """The check, for a caller that reads each text only once."""
    theirs = set(spans.ngrams(before.run, rules.ngram))
    copies = {start: gram for start, gram in enumerate(spans.ngrams(after.run, rules.ngram)) if gram in theirs}
    copied = len(set(copies.values())) / len(theirs) if theirs else 0.0
    ratio = after.size / before.size if before.size else None
    defects = list(_span_defects(before, after, rules))
    if (after.size and ratio is None) or (ratio is not None and not rules.min_length <= ratio <= rules.max_length):
        allowed = f"it should be {rules.min_length:g} to {rules.max_length:g} times as long"
        detail = f"{after.size:,.0f} words against the original's {before.size:,.0f}; {allowed}"
        limits = {"min_length": rules.min_length, "max_length": rules.max_length}
        sizes = {"words": after.size, "original_words": before.size}
        defects.append(Defect("length", detail, "length", sizes | limits))
    if copied > rules.max_copied:
        detail = (
            f"{copied:.0%} of the original's runs of {rules.ngram} words reappear; the limit is {rules.max_copied:.0%}"
        )
        values = {"share": copied, "ngram": rules.ngram, "max_copied": rules.max_copied}
        defects.append(Defect("copied_prose", detail, "share", values))
    if rules.version > 1 and without_thinking(after.text, before.text) != after.text:
        defects.append(Defect("preamble", "there is a thinking block or an end token in the text", "thinking"))
    elif without_chatter(after.text, before.text) != trimmed(after.text):
        defects.append(Defect("preamble", "there is a remark or a wrapper before or after the text", "remark"))
    elif rules.version > 1 and rules.protect_names:
        defects += _listed("name", proper_names.differences(before, after))
    return Check(not defects, tuple(defects), ratio, copied, _changed_share(before, after, copies))


def refuse_if_too_long(text: str, place: object) -> None:
    if len(text) > MAX_CHARS:
        raise InputError(place, f"the text is over the limit of {MAX_CHARS:,} characters", "Split it into parts.")


def _span_defects(before: Content, after: Content, rules: Rules) -> Iterator[Defect]:
    for kind in rules.protect:
        if kind == "number" and rules.version > 1:
            yield from _listed(kind, quantities.differences(before.passages, after.passages))
        else:
            theirs, own = before.spans[kind], after.spans[kind]
            missing, added = (span for span in theirs if span not in own), (span for span in own if span not in theirs)
            yield from _listed(kind, [*((span, "missing") for span in missing), *((span, "added") for span in added)])


def _listed(kind: DefectKind, faults: Sequence[Fault]) -> Iterator[Defect]:
    for span, fault in faults[:_MAX_LISTED]:
        shown = " ".join(span.split())
        shown = shown if len(shown) <= _SHOWN_CHARS else shown[:_SHOWN_CHARS] + "…"
        marks = {"quotation": '"', "code_span": "`", "code_block": "`"}.get(kind, "")
        shown, told = f"{marks}{shown}{marks}", "is missing" if fault == "missing" else "is not in the original"
        yield Defect(kind, f"{shown} {told}", fault, {"span": shown})
    if (more := len(faults) - _MAX_LISTED) > 0:
        yield Defect(kind, f"{more:,} more differ", "more", {"count": more})


def _changed_share(before: Content, after: Content, copies: Mapping[int, tuple[str, ...]]) -> float:
    # A heading or a list item can be shorter than a run, and still be a copy.
    whole_blocks = set(map(tuple, before.prose))
    kept = [same for block in after.prose for same in [tuple(block) in whole_blocks] * len(block)]
    for start, gram in copies.items():
        kept[start : start + len(gram)] = [True] * len(gram)
    changed = spans.size([word for word, same in zip(after.run, kept, strict=True) if not same])
    return changed / after.size if after.size else 0.0
