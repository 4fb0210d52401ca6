"""What a grading prompt says about its scale, and the prompt without its instructions on how to reply."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

_NUMBER = r"[-−]?\d{1,3}(?:\.\d{1,3})?"
_ABOUT_SCORES = re.compile(r"(?i)\b(scal|scor|rat(e|ing)|mark|grad)")
_RANGE = re.compile(
    rf"(?<![\w.])(?:between ({_NUMBER}) and|({_NUMBER})(?: \([^()]{{1,40}}\))? ?(?:to|through|[-–])) ?({_NUMBER})"
    r"(?!\.?\d| ?%| (?:words|sentences|lines|paragraphs|items|bullet|characters|steps|examples|facts))"
)
_LIST = re.compile(rf"(?<![\w.]){_NUMBER}(?:, {_NUMBER}){{0,20}},? or {_NUMBER}(?!\.?\d)")
_SENTENCE = re.compile(r"(?:(?<=\D[.!?])|(?<=[\d ]\d[.!?])|(?<=the text\))|(?<=context\)))(?= +[A-Z])")

_KEY = r"(?:score|rating|grade|mark|verdict|pass|reason(?:ing)?|explanation|result|label)"
_JSON_FORM = re.compile(
    rf"(?i)(?:```(?:json)?\s*)?\{{[^{{}}]{{0,2000}}?\b{_KEY}[\"']?\s*:[^{{}}]{{0,2000}}\}}(?:\s*```)?"
)
_LINE_FORM = re.compile(rf"\b(?:GRADE|VERDICT|SCORE|RATING|MARK):\s*|[\"'`](?i:{_KEY}): |\[\[|\]\]|</?{_KEY}>")
_CLAUSE = r"(?:^|[,;:] |\b(?:and|then|must|should|please) )"
_ASKS_FOR_FORM = re.compile(
    rf"(?i){_CLAUSE}(?:reply|respond|answer|return|output|give back|give your|provide your|format your|end)\b"
    r"(?! (?:is|are|was|has|should|must|contains?|follows?|uses?|matches)\b)"
    r"(?=.{0,200}\b(?:JSON|XML|YAML|format|only|just|nothing else|with\W*$))"
)
_ASKS_FOR_REASONING = re.compile(
    rf"(?i){_CLAUSE}(?:let's |let us )?(?:think|reason|write|explain|show|work|go)\b"
    r"[^,;]{0,60}?(?:step[ -]by[ -]step|chain[ -]of[ -]thought|your (?:reasoning|thinking|work))"
    r".*?(?:[,;]? (?:and )?then |,? and (?=rate|score|grade|mark|decide|judge|give|if |when )|$)"
    r"|^Avoid simply stating the correct answers? at the outset\.?"
)
_TASK_BEFORE_FORM = re.compile(
    r"(?i)^(?:rate|score|grade|mark|assess|evaluate|judge) [^\0\[<]{1,500}(?=,? (?:as|using|like|in the form)\b)"
)
_PLACE_IN_REPLY = re.compile(r"(?i) (?:(?:as|on) the (?:last|final) line|at the end) (?:in|of) your \w+")
_CONDITION = re.compile(r"(?i)\b(if|when|unless|otherwise)\b")
_LEAD_IN = re.compile(
    r"(?i)\W*((first|then|finally|now|please|you|for example|after|before|at the end)\b[^,]*,? ?)*\W*"
)
_HOLE = "\0"


@dataclass(frozen=True)
class StatedScale:
    steps: tuple[float, ...]
    """The two ends, unless `listed`."""
    listed: bool

    def fits(self, lowest: float, highest: float) -> bool:
        """Not if all scores lie in the lowest tenth of a long scale: the scorer has probably divided them."""
        low, high = self.steps[0], self.steps[-1]
        return low <= lowest and highest <= high and (high - low <= 2 or highest > max(1, low + (high - low) / 10))


@lru_cache(maxsize=256)
def stated_scales(prompt: str) -> frozenset[StatedScale]:
    """Ranges such as `from 0 to 10` and lists such as `0, 0.5 or 1`, in the sentences that speak of scoring."""
    found = set()
    for sentence in (s for line in prompt.splitlines() for s in _SENTENCE.split(line) if _ABOUT_SCORES.search(s)):
        for pattern in (_RANGE, _LIST):
            for match in pattern.finditer(sentence):
                numbers = filter(None, match.groups()) if pattern is _RANGE else re.findall(_NUMBER, match[0])
                steps = tuple(float(number.replace("−", "-")) for number in numbers)
                if len(set(steps)) == len(steps):
                    found.add(StatedScale(tuple(sorted(steps)), pattern is _LIST))
    return frozenset(found)


def stated_scale(prompts: Collection[str], scores: Collection[float]) -> StatedScale | None:
    """The one scale that every prompt states and that the scores fit."""
    lowest, highest = min(scores), max(scores)
    fitting = [{scale for scale in stated_scales(prompt) if scale.fits(lowest, highest)} for prompt in prompts]
    found = set().union(*fitting)
    if not all(fitting) or len({(scale.steps[0], scale.steps[-1]) for scale in found}) != 1:
        return None
    return min(found, key=lambda scale: (scale.listed, -len(scale.steps)))


def without_reply_form(prompt: str) -> tuple[str, list[str]]:
    """The prompt less what it says about the form of the reply, and the sentences that were cut or shortened.

    A second form would contradict ours, and some services refuse, and bill, requests for step-by-step reasoning.
    """
    forms = iter(_JSON_FORM.findall(prompt))
    lines, changed = [], []
    for line in _JSON_FORM.sub(_HOLE, prompt.replace(_HOLE, "")).splitlines():
        kept = ""
        for sentence in _SENTENCE.split(line):
            whole = re.sub(_HOLE, lambda _: next(forms, ""), sentence)
            rest = _rest(sentence, whole)
            changed += [" ".join(whole.split())] if rest != whole else []
            kept += rest
        lines += [kept.rstrip() if line.startswith(kept[:1]) else kept.strip()] if kept.strip() or not line else []
    shortened = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
    return (shortened, changed) if shortened else (prompt, [])


def _rest(sentence: str, whole: str) -> str:
    """What a sentence says about the texts. In `sentence`, a hole stands for each JSON form of `whole`."""
    indent, words = sentence[: len(sentence) - len(sentence.lstrip())], sentence.lstrip()
    if reasoning := _ASKS_FOR_REASONING.search(words):
        before, after = words[: reasoning.start()], words[reasoning.end() :]
        words = after[:1].upper() + after[1:] if _LEAD_IN.fullmatch(before) else f"{before}. {after}".rstrip()
    asks = _ASKS_FOR_FORM.search(words)
    shows = _HOLE in words or _LINE_FORM.search(words)
    if (asks or shows) and _CONDITION.search(words[asks.start() if asks else 0 :]):
        # `Write "GRADE: C" if it cites a source` holds the criterion, so only the form goes.
        values = (
            re.findall(r"(?i)(?:score|rating|grade|mark|pass)\W+([\w.]+)", form) for form in _JSON_FORM.findall(whole)
        )
        words = re.sub(_HOLE, lambda _: ", ".join(next(values, [])), _PLACE_IN_REPLY.sub("", words))
        return indent + _LINE_FORM.sub(lambda form: form[0][0] if form[0][0] in "\"'`" else "", words)
    if asks or shows:
        before = words[: asks.start()] if asks else "".join(_TASK_BEFORE_FORM.findall(words))
        is_task = not _LEAD_IN.fullmatch(before) and _HOLE not in before and not _LINE_FORM.search(before)
        words = f"{before.rstrip(' ,.')}." if is_task else ""
    return indent + words if words else ""
