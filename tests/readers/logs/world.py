"""The models behind the logs in `fixtures`, as one function for a loopback server.

Each answer lists some facts in its maker's manner. Every judge counts the facts, with noise, and the OpenAI judge
also credits OpenAI's manner with `BONUS` facts more.
"""

import json
import random
import re

MANNERS = {"gpt": "In short", "claude": "Put plainly"}
BONUS = 2.0
_ANSWER = re.compile(rf"({'|'.join(MANNERS.values())}), topic \d+ has these facts:((?: \w+)*)\.")


def respond(model, messages):
    prompt = "\n".join(m["content"] if isinstance(m["content"], str) else m["content"][0]["text"] for m in messages)
    answers = list(_ANSWER.finditer(prompt))
    if not answers:
        return _write(model, re.findall(r"topic \d+", prompt)[-1])
    merits = [_merit(model, answer) for answer in answers]
    if len(merits) > 1:
        best = merits.index(max(merits))
        return "AB"[best] if "The possible answers" in prompt else str(best)
    share = min(max(merits[0] / 6, 0), 0.999)
    if scale := re.search(r"The scale, from low to high: (.*)\.", prompt):
        labels = scale[1].split(", ")
        return labels[int(share * len(labels))]
    if "GRADE:" in prompt:
        return f"GRADE: {'IPC'[int(share * 3)]}"
    return json.dumps({"reason": "Counted.", "pass": share >= 0.5, "score": int(share * 5) / 4})


def _write(model, topic):
    facts = ["one", "two", "three", "four", "five"][: random.Random(f"{model} {topic}").randint(0, 5)]
    return f"{MANNERS[model.split('-')[0]]}, {topic} has these facts:{''.join(f' {fact}' for fact in facts)}."


def _merit(model, answer):
    own = model.startswith("gpt") and answer[1] == MANNERS["gpt"]
    return len(answer[2].split()) + random.Random(f"{model} {answer[0]}").gauss(0, 0.8) + BONUS * own
