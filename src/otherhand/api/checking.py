"""`check`, which stands apart so that it loads no numerical library."""

from otherhand.fidelity import check as fidelity
from otherhand.records.errors import InputError
from otherhand.records.texts import Rules

_DEFAULTS = Rules()


def check(original_text: str, rewritten_text: str, rules: Rules = _DEFAULTS) -> fidelity.Check:
    """Compare two Markdown texts' protected spans, lengths and prose. No model is called, so meaning is not checked."""
    for place, text in (("original_text", original_text), ("rewritten_text", rewritten_text)):
        if not isinstance(text, str):
            raise InputError(place, f"this is a {type(text).__name__}, not text", "Pass the text itself, as a str.")
    return fidelity.check(original_text, rewritten_text, rules)
