"""Made-up models behind the study's three ids, with a known result for it to find.

No judge cares who wrote a text. The Sonnet judge alone distrusts tables, which is why it grades the author's posts
lower, and it alone marks a text down for saying that a figure cannot be redone. As a writer, Sonnet copies any text
about a council, so those items are excluded.
"""

import json
import re
import runpy
from pathlib import Path

PORT = 8473
CLASSES = "NSR"
PROTECTED = re.compile(r"(^\|.*|^    .*|`[^`]*`|[Tt]his is not redoable from outside\.)", re.M)


def reply(model: str, prompt: str) -> str:
    is_sonnet = "sonnet" in model
    if lot := re.findall(r"### (P\d+)\n<text>\n(.*?)\n</text>", prompt, re.S):
        return json.dumps({name: {"answer": grade(body, is_sonnet)} for name, body in lot})
    texts = re.findall(r"<(text(?:-\d+)?)>\n(.*?)\n</\1>", prompt, re.S)
    rewrites = [(tag, body if is_sonnet and "council" in body else reword(body, is_sonnet)) for tag, body in texts]
    if len(rewrites) > 1:
        return "\n".join(f"<{tag}>\n{body}\n</{tag}>" for tag, body in rewrites)
    return rewrites[0][1] if rewrites else "Yes"


def reword(text: str, is_sonnet: bool) -> str:
    """A word of the writer's own after every fourth breaks each run of six, and leaves protected spans alone."""
    habit, parts = "really" if is_sonnet else "indeed", PROTECTED.split(text)
    parts[::2] = [re.sub(r"((?:\S+ ){4})(?=[a-z])", rf"\1{habit} ", prose) for prose in parts[::2]]
    return "".join(parts)


def grade(text: str, is_sonnet: bool) -> str:
    can_be_redone = "`" in text or ("|" in text and not is_sonnet)
    return CLASSES[1 + can_be_redone - (is_sonnet and "This is not redoable" in text)]


if __name__ == "__main__":
    runpy.run_path(str(Path(__file__).parents[1] / "serve.py"))["server"](reply, PORT).serve_forever()
