"""What a writer says around its rewrite. A judge that read it could tell who wrote the text.

A phrase is removed only where the original has nothing that it could be the rewording of.
"""

import re

from otherhand.fidelity.markdown import normalised

_REACH = 400
"""How many characters at either end one remark can take."""
_MAX_REMARKS = 8

_PIECE = r"(?:text|version|passage|paragraphs?|sentence|file|content|post|answer|response|draft)"
_REDONE = r"(?:re-?written|re-?worded|re-?phrased|paraphrased|revised|reworked|restated)"
_TASK = (
    rf"(?:{_REDONE} {_PIECE}|{_PIECE},? {_REDONE}|(?:my|the|a|your|this) (?:re-?write|rewording|paraphrase)\b"
    rf"|in (?:my own|different) words|my (?:own )?version"
    rf"|(?:rewrite|rewrote|reword|rephrase|{_REDONE}) (?:the|this|your) {_PIECE})"
)
_ASSENT = r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|got it|no problem|understood|alright)"
_HERE = r"(?:here(?:['’]s| is| are)|below is|the following is)"
_END = r"(?:[*_]*:[*_]*\s|[.!]?[*_]*[ \t]*\n)"
_PREAMBLES = (
    rf"{_HERE}[^:\n]{{0,60}}?{_TASK}[^:\n]*?(?:{_END}|[.!]\s)",
    rf"(?:{_HERE} (?:the|your) (?:new |full |final )?{_PIECE}|here you (?:go|are)|here it is){_END}",
    rf"I\b[^:\n]{{0,30}}?{_TASK}[^:\n]*?{_END}",
    rf"(?:the |my )?(?:{_REDONE}(?: {_PIECE})?|re-?write|paraphrase|in my own words)[)\]]?{_END}",
)
_PREAMBLE = re.compile(rf"[#*_(\[ ]*(?:{_ASSENT}[,.!]\s+)?(?:{'|'.join(_PREAMBLES)})", re.I)
_REWORDING = re.compile(r"\b(?:re-?(?:word|writ|wrot|phras)|paraphras|own words)", re.I)
_WRITING = re.compile(r"word|writ|wrot|phras|restat|revis|edit|draft|refactor|express|simplif|another way|put it", re.I)
_REMARK = re.compile(r"[^\n]{1,160}?(?:[*_]*:[*_]*\s|\n)")
_BARE_ASSENT = re.compile(rf"{_ASSENT}(?:!\s|\.?[ \t]*\n)", re.I)
_OPENS_WITH_ASSENT = re.compile(rf"\W*(?:(?:{_ASSENT}|yes)\b|[\w ']{{1,30}}[!.,])", re.I)
_OFFER = (
    r"(?:please )?(?:let me know|feel free to|(?:I )?hope (?:this|that|it) (?:helps|works|meets|is)"
    r"|would you like me to|is there anything else|(?:I['’]m )?happy to (?:help|adjust|revise))"
)
_REPORT = rf"(?:note\W+)?(?:{_TASK}|(?:the|this) {_REDONE} {_PIECE}|I(?:['’]ve| have)? (?:kept|preserved|{_REDONE}))"
_SIGN_OFF = re.compile(
    rf"[*_(\[ ]*(?:{_OFFER}|{_REPORT}|note\b.*(?:preserved|kept|unchanged|verbatim|original|{_REDONE}))", re.I
)
_CLOSING_OFFER = re.compile(rf"(?:(?<=[.!?])[ \t]+|\n)[*_(]*{_OFFER}[^.!?\n]*[.!?]?[*_)]*\Z", re.I)
_ABOUT_THE_TASK = re.compile(rf"{_TASK}|\b(?:changes|adjustments|edits|revisions|tweaks)\b", re.I)
_ADDRESSES_THE_READER = re.compile(r"\b(?:you|your|me|us|hope\w*|please|questions?|feel free)\b", re.I)
_TAG = re.compile(r"</?text(?:-[0-9a-f]+)*>")
_BREAK = re.compile(r"\n(?:[ \t]*\n)+")
_RULES = ("---", "***", "___")


def without_chatter(reply: str, original: str) -> str:
    """The rewrite alone: no preamble, no sign-off, and no tags, fence or quotation marks around the whole."""
    original, text = trimmed(original), trimmed(reply)
    for _ in range(_MAX_REMARKS):
        before = text
        for step in (_without_preamble, _without_sign_off, _unwrapped):
            text = trimmed(step(text, original))
        if text == before:
            break
    return text


def trimmed(text: str) -> str:
    """Without blank lines at either end. The first line keeps its indent, which may make it code."""
    text = normalised(text).rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def _without_preamble(text: str, original: str) -> str:
    own, theirs = _BREAK.split(text), _BREAK.split(original)
    surplus = len(own) > len(theirs)
    if found := _PREAMBLE.match(text[:_REACH] + "\n"):
        both_introduce = found.end() >= len(own[0]) and theirs[0].endswith(":")
        if surplus or not (both_introduce or _PREAMBLE.match(original[:_REACH] + "\n")):
            return text[found.end() :].lstrip(" ")
    if (found := _BARE_ASSENT.match(text[:_REACH])) and not _OPENS_WITH_ASSENT.match(original[:_REACH]):
        return text[found.end() :].lstrip(" ")
    # However it is put, a line or a lead-in that speaks of rewording is no rewording of a text that does not.
    found = _REMARK.match(text)
    on_top = found and (found[0].rstrip("*_ \n").endswith(":") or _lines(text) > _lines(original))
    if found and on_top and _REWORDING.search(found[0]) and not _WRITING.search(original[:_REACH]):
        return text[found.end() :].lstrip(" ")
    # In any language: one short paragraph too many, which ends in a colon where the original's first has none.
    announces = own[0].rstrip("*_ ").endswith((":", "：")) and not re.search("[:：]", theirs[0])
    assents = _BARE_ASSENT.fullmatch(own[0][:_REACH] + "\n")
    if surplus and len(own[0]) < _REACH and (assents or (announces and len(own) == len(theirs) + 1)):
        return text[len(own[0]) :]
    return text


def _lines(text: str) -> int:
    return sum(bool(line.strip()) for line in text.split("\n"))


def _without_sign_off(text: str, original: str) -> str:
    own = _BREAK.split(text)
    if len(own) > len(_BREAK.split(original)) and len(own[-1]) < _REACH and _SIGN_OFF.match(own[-1]):
        return text[: -len(own[-1])]
    if found := _CLOSING_OFFER.search(own[-1][-_REACH:]):
        ending = original[-_REACH:]
        if not _ADDRESSES_THE_READER.search(ending) or (
            _ABOUT_THE_TASK.search(found[0]) and not re.search(_OFFER, ending, re.I)
        ):
            return text[: -len(found[0])]
    return text


def _unwrapped(text: str, original: str) -> str:
    theirs = set(_TAG.findall(original))
    tags = [tag for tag in _TAG.finditer(text) if tag[0] not in theirs]
    if len(tags) == 2:
        return text[tags[0].end() : tags[1].start()]
    if len(tags) == 1:
        return text.replace(tags[0][0], "")
    first, _, rest = text.partition("\n")
    body, _, last = rest.rpartition("\n")
    if first.startswith("```") and last.startswith("```") and not original.lstrip().startswith(("```", "~~~")):
        return text if original.startswith(("    ", "\t")) else body
    if first in _RULES and not original.startswith(_RULES):
        return rest
    if last in _RULES and not body.rpartition("\n")[2].strip() and not original.endswith(_RULES):
        return text[: -len(last)]
    marks = sum(map(text.count, '"“”')) - sum(map(original.count, '"“”'))
    return text[1:-1] if marks == 2 and text.startswith(('"', "“")) and text.endswith(('"', "”")) else text
