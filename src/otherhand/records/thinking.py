"""What a model writes that is not its answer: thinking in front of it, and its chat template's tokens."""

import re

_TAGS = r"think|thinking|thought|seed:think|mm:think"
_OPENS = re.compile(
    rf"\s*(?:<(?:{_TAGS})>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel\|?>(?:analysis|thought))",
    re.IGNORECASE,
)
_CLOSES = (
    rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<\|channel\|>final<\|message\|>"
    r"|<channel\|>"
)
_TOKENS = (
    r"<\|(?:im_end|endoftext|end_of_text|eot_id|eom_id|eot|end|return|(?:START|END)_RESPONSE|END_OF_TURN_TOKEN"
    r"|(?:begin|end)_of_solution)\|>|<｜end▁of▁sentence｜>|<end_of_turn>|<turn\|>|<eos>|(?<![^\s.!?\"}\d])</s>\s*\Z"
)
MARKERS = re.compile(rf"(?P<closes>{_CLOSES})|{_TOKENS}", re.IGNORECASE)


def without_thinking(reply: str, source: str = "") -> str:
    """What follows the last thinking block, less end tokens. Empty if the reply opens a block and never closes it.

    A closing tag counts alone, as some chat templates open the block themselves. A marker that stands in `source`, the
    text that the reply rewords, is taken for part of that text.
    """
    if opened := _OPENS.match(reply):
        opened = None if source.lstrip().startswith(opened[0].lstrip()) else opened
    closed = [found.end() for found in MARKERS.finditer(reply) if found["closes"] and found[0] not in source]
    if opened and not closed:
        return ""
    answer = reply[closed[-1] :].lstrip() if closed else reply
    return MARKERS.sub(lambda found: found[0] if found[0] in source else "", answer)
