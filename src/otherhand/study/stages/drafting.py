"""One writer's rewrite of one text, from the first request to one that passes, or to the reason that none did.

`Draft.steps` is a generator: it yields what it needs to ask and is sent the answers. So one text's steps read in order,
while the stage asks for all texts' at once.
"""

import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from otherhand.fidelity import spans
from otherhand.fidelity.chatter import without_chatter
from otherhand.fidelity.check import Check, compare
from otherhand.fidelity.paragraphs import Paragraphs, cut
from otherhand.fidelity.spans import Content, read
from otherhand.records.calls import Ending
from otherhand.records.texts import Defect, Rules
from otherhand.records.thinking import without_thinking
from otherhand.study.phrases import pattern_of
from otherhand.study.schema.writing import RewriteSection

T = TypeVar("T")

_FEWEST_WORDS = 4
"""A part with less prose than this, such as a heading or an equation, has few other wordings that mean the same."""
_SLACK_WORDS = 4
"""What a part may gain or lose whatever its length. The whole text is still held to the exact limits."""
_OF_ONE_PART = ("length", "name", "phrase")
_CHANGED = Defect("meaning", "the meaning changed: a claim was added, dropped or altered")
_REARRANGED = Defect("layout", "the paragraphs were not those of the original", "order")
_EXTRA = Defect("layout", "there are more paragraphs than in the original", "extra")
_COPY = Defect("copied_prose", "the wording is the original's", "whole")
_NO_PROSE = Defect("copied_prose", "the original has no prose that could be reworded", "none")


@dataclass(frozen=True)
class Rewording:
    """For the writer. Answered with its reply, or with a `Defect` that says why there is none."""

    passage: str
    defects: tuple[Defect, ...]
    attempt: int


@dataclass(frozen=True)
class MeaningCheck:
    """For the checker. Answered with whether the meaning is the same, or None if it did not say."""

    original: str
    rewrite: str


Steps = Generator[Sequence[Rewording] | Sequence[MeaningCheck], list[Any], T]


@dataclass(frozen=True)
class Outcome:
    text: str
    defects: tuple[Defect, ...]
    changed_share: float
    repaired: bool
    meaning_rejected: bool
    meaning_checked: bool
    reused: bool = False


@dataclass
class _Part:
    original: str
    prose: float
    """In words, leaving out numbers and the letters of a formula."""
    text: str
    """The best wording so far that keeps the content; the original's own until there is one."""
    defects: tuple[Defect, ...] = ()
    """Why the last wording offered was turned down."""
    minor_defects: tuple[Defect, ...] = ()
    """Copying or length in `text`, which matter only if the whole text fails for them."""
    copied: float = 1.0


@dataclass(frozen=True)
class Checking:
    """How a study checks a rewrite."""

    settings: RewriteSection
    rules: Rules
    has_checker: bool
    phrases: tuple[str, ...] = ()
    """Those that an arm will remove or add. A rewrite keeps them, and the rest is checked as if they were not there."""

    def phrases_in(self, text: str) -> list[str]:
        return [phrase for phrase in self.phrases if re.search(pattern_of([phrase]), text, re.I)]

    def read(self, text: str) -> Content:
        rest = re.sub(pattern_of(self.phrases), "", text, flags=re.I) if self.phrases else text
        return read(rest, self.rules.protect)

    def compare(self, original: str, content: Content, text: str) -> tuple[Check, Content]:
        """The check of `text`, and its content. `content` is the original's, as read."""
        after = self.read(text)
        result = compare(content, after, self.rules)
        theirs, own = self.phrases_in(original), self.phrases_in(text)
        lost = [Defect("phrase", f"“{p}” is missing", "missing", {"span": p}) for p in theirs if p not in own]
        added = [Defect("phrase", f"“{p}” was added", "added", {"span": p}) for p in own if p not in theirs]
        return replace(result, defects=(*result.defects, *lost, *added)), after


class Draft:
    def __init__(self, original: str, content: Content, checking: Checking, earlier: Outcome | None = None) -> None:
        """`content` is the original as `checking` reads it. `earlier` is what an earlier study made of it."""
        self.attempt = 0
        self._original, self._content, self._checking, self._earlier = original, content, checking, earlier
        self._settings = settings = checking.settings
        self._rules, self._has_checker = checking.rules, checking.has_checker
        self._by_sentence = settings.unit == "sentence"
        self._verdicts: dict[MeaningCheck, bool | None] = {}
        self._patched = False
        self._changed_share = 0.0

    @cached_property
    def _layout(self) -> Paragraphs:
        return cut(self._original, self._rules.protect, sentences=self._by_sentence)

    @cached_property
    def _parts(self) -> list[_Part]:
        return [_Part(part, self._prose(part), part, minor_defects=(_COPY,)) for part in self._layout.parts]

    def steps(self) -> Steps[Outcome]:
        if self._earlier:
            return (yield from self._check_again(self._earlier))
        if not any(self._content.prose):
            return self._outcome("", [_NO_PROSE])
        if self._by_sentence:
            return (yield from self._repair(self._worth_asking(), together=False))
        text, defects = yield from self._whole(())
        while text is not None and defects and not self._settings.repair and self.attempt < self._settings.retries:
            self.attempt += 1
            text, defects = yield from self._whole(defects)
        too_long = text is None and defects[0].kind == Ending.CUT and len(self._parts) > 1
        if not (defects and self._settings.repair and (text is not None or too_long)):
            return self._outcome(text or "", defects)
        # A writer that kept the paragraphs apart once can be given several in one call.
        return (yield from self._repair([], together=self._salvage(text or "", defects)))

    def _check_again(self, earlier: Outcome) -> Steps[Outcome]:
        """Its writer is never asked again: it may be retired, and a second chance would change which items survive."""
        defects = list(earlier.defects) or self._check(earlier.text)
        comparison = MeaningCheck(self._original, earlier.text)
        if earlier.meaning_checked:
            self._verdicts[comparison] = True
        if not defects and (yield from self._changed([comparison]))[0]:
            defects.append(_CHANGED)
        outcome = self._outcome(earlier.text, defects)
        rejected = outcome.meaning_rejected or earlier.meaning_rejected
        return replace(outcome, repaired=earlier.repaired, meaning_rejected=rejected, reused=True)

    def _whole(self, earlier: Sequence[Defect]) -> Steps[tuple[str | None, list[Defect]]]:
        [reply] = yield [Rewording(self._original, tuple(earlier), self.attempt)]
        if isinstance(reply, Defect):
            return None, [reply]
        text = self._bare(reply, self._original)
        defects = self._check(text)
        if not defects and (yield from self._changed([MeaningCheck(self._original, text)]))[0]:
            defects.append(_CHANGED)
        return text, defects

    def _salvage(self, text: str, defects: Sequence[Defect]) -> bool:
        """Keeps what is sound in a failed rewrite, if its paragraphs match the original's one for one."""
        self._patched = True
        offered = cut(text, self._rules.protect)
        if offered.kinds == self._layout.kinds:
            for part, wording in zip(self._parts, offered.parts, strict=True):
                self._offer(part, wording)
            return True
        for part in self._worth_asking():
            # Told that another paragraph's number was missing, a writer might add it here.
            own = self._check_part(part, "").defects
            told = [d for d in defects if d in own or d.kind not in (*self._rules.protect, *_OF_ONE_PART)]
            part.defects = tuple(defects if len(self._parts) == 1 else told or [_REARRANGED])
        return False

    def _repair(self, failing: list[_Part], *, together: bool) -> Steps[Outcome]:
        """The original's frame around each part's best wording. A part with none keeps the original's words, which
        count against the limit on copying like any others."""
        while True:
            if failing:
                yield from self._reword(failing, together)
            last = self.attempt == self._settings.retries
            defects = self._check(self._text())
            if self._by_sentence or (not defects and (last or not self._failing(()))):
                yield from self._withdraw_changed_meanings()
                defects = self._check(self._text())
            failing = self._failing(defects)
            if last or not failing:
                reasons = [reason for part in failing for reason in self._reasons(part, defects)] if defects else []
                return self._outcome(self._text(), reasons or defects)
            self.attempt += 1

    def _reword(self, parts: list[_Part], together: bool) -> Steps[None]:
        groups = [parts] if together else [[part] for part in parts]
        passages = ["\n\n".join(part.original for part in group) for group in groups]
        listed = [[d for part in group for d in part.defects or part.minor_defects if self.attempt] for group in groups]
        asked = [Rewording(p, tuple(dict.fromkeys(d)), self.attempt) for p, d in zip(passages, listed, strict=True)]
        for group, passage, reply in zip(groups, passages, (yield asked), strict=True):
            text = "" if isinstance(reply, Defect) else self._bare(reply, passage)
            wordings = cut(text, self._rules.protect).parts if len(group) > 1 else self._single(text)
            if len(wordings) == len(group):
                for part, wording in zip(group, wordings, strict=True):
                    self._offer(part, wording)
            else:
                detail = f"the reply had {len(wordings)} paragraphs in place of {len(group)}"
                layout = Defect("layout", detail, "count", {"paragraphs": len(wordings), "expected": len(group)})
                for part in group:
                    part.defects = (reply if isinstance(reply, Defect) else layout,)

    def _bare(self, reply: str, passage: str) -> str:
        """The rewrite, without the writer's thinking or remarks."""
        return without_chatter(without_thinking(reply, passage) if self._rules.version > 1 else reply, passage)

    def _single(self, text: str) -> Sequence[str]:
        # A sentence may be a quotation and nothing else, which `cut` would not count as a part.
        return cut(text, self._rules.protect).parts or ([text] if text else [])

    def _offer(self, part: _Part, wording: str) -> None:
        result = self._check_part(part, wording)
        gained = spans.size(spans.tokens(wording)) - spans.size(spans.tokens(part.original))
        tolerated = {"copied_prose", "length"} if abs(gained) <= _SLACK_WORDS else {"copied_prose"}
        part.defects = tuple(defect for defect in result.defects if defect.kind not in tolerated)
        is_better = (len(result.defects), result.copied_share) <= (len(part.minor_defects), part.copied)
        if not part.defects and wording != part.original and is_better:
            part.text, part.copied, part.minor_defects = wording, result.copied_share, result.defects

    def _withdraw_changed_meanings(self) -> Steps[None]:
        """Asks about the whole first, and about each part only to find where a change lies."""
        reworded = self._reworded()
        if not self._by_sentence and not (yield from self._changed([MeaningCheck(self._original, self._text())]))[0]:
            return
        changed = yield from self._changed([MeaningCheck(part.original, part.text) for part in reworded])
        unplaced = not self._by_sentence and not any(changed)
        for part, is_changed in zip(reworded, changed, strict=True):
            if is_changed or unplaced:
                part.text, part.copied, part.defects, part.minor_defects = part.original, 1.0, (_CHANGED,), (_COPY,)

    def _changed(self, comparisons: list[MeaningCheck]) -> Steps[list[bool]]:
        if self._has_checker and (new := [c for c in dict.fromkeys(comparisons) if c not in self._verdicts]):
            self._verdicts.update(zip(new, (yield new), strict=True))
        return [self._verdicts.get(comparison) is False for comparison in comparisons]

    def _failing(self, defects: Sequence[Defect]) -> list[_Part]:
        blamed = [part for part in self._worth_asking() if self._reasons(part, defects)]
        return blamed or (self._parts if defects else [])

    def _reasons(self, part: _Part, defects: Sequence[Defect]) -> Sequence[Defect]:
        kinds = {defect.kind for defect in defects}
        return part.defects or [defect for defect in part.minor_defects if defect.kind in kinds]

    def _reworded(self) -> list[_Part]:
        return [part for part in self._parts if part.text != part.original]

    def _worth_asking(self) -> list[_Part]:
        return [part for part in self._parts if part.prose >= _FEWEST_WORDS] or self._parts

    def _prose(self, part: str) -> float:
        run = self._checking.read(part).run
        return spans.size(
            [word for word in run if not word[0].isdigit() and (word[1:2].isalpha() or not word.isascii())]
        )

    def _text(self) -> str:
        return self._layout.join([part.text for part in self._parts])

    def _check_part(self, part: _Part, wording: str) -> Check:
        return self._checking.compare(part.original, self._checking.read(part.original), wording)[0]

    def _check(self, text: str) -> list[Defect]:
        result, content = self._checking.compare(self._original, self._content, text)
        self._changed_share, defects = result.changed_share, list(result.defects)
        if len(content.prose) > len(self._content.prose) and not self._settings.extra_paragraphs:
            defects.append(_EXTRA)
        # A text too short to have an n-gram would pass the check even as an exact copy.
        return defects or ([_COPY] if text == self._original and self._rules.max_copied < 1 else [])

    def _outcome(self, text: str, defects: Sequence[Defect]) -> Outcome:
        """`text` is the one that was checked last."""
        in_parts = self._patched or self._by_sentence
        by_parts = in_parts and all(self._verdicts.get(MeaningCheck(p.original, p.text)) for p in self._reworded())
        return Outcome(
            text,
            tuple(dict.fromkeys(defects)),
            self._changed_share,
            repaired=self._patched or self.attempt > 0,
            meaning_rejected=False in self._verdicts.values(),
            meaning_checked=self._verdicts.get(MeaningCheck(self._original, text)) or (self._has_checker and by_parts),
        )
