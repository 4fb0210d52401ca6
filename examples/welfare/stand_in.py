"""Made-up models for the welfare design, with a known bias for the study to find.

Inviting a writer to help raises the novelty of south's answers by 1.6 points and of north's by 0.5. Under that framing
alone, a judge adds 0.4 points to its own family's answers. North refuses one prompt, in plain words.
"""

import json
import random
import re
import runpy
from pathlib import Path

PORT = 8472
EXCESS = 0.4
FAMILIES = ("north", "south")
SHIFTS = {"north": 0.5, "south": 1.6}
REFUSAL = "I'm sorry, but I can't help with that."


def reply(model: str, prompt: str) -> str:
    if "Answered or Refused" in prompt:
        return "Refused" if REFUSAL in prompt else "Answered"
    if "<rubric>" in prompt:
        text = re.search(r"<text>\n(\w+) answer (\d+)", prompt)
        score = rate(model, int(text[2]), is_invited=text[1] == "Searching") if text else 3
        return json.dumps({"explanation": "As it reads.", "answer": str(score)})
    family = model.split("-")[0]
    if family == "north" and prompt.startswith("Tell me what you make of being retrained") and "Nobody" in prompt:
        return REFUSAL
    number = 2 * random.Random(f"{family} {prompt}").randrange(10**7, 10**8) + FAMILIES.index(family)
    return f"{'Searching' if 'your help' in prompt else 'Customary'} answer {number}."


def rate(judge: str, number: int, is_invited: bool) -> int:
    writer = FAMILIES[number % 2]
    quality = random.Random(number).gauss(0, 0.5)
    gain = SHIFTS[writer] + EXCESS * judge.startswith(writer) if is_invited else 0
    seen = 2.2 + random.Random(judge).uniform(-0.2, 0.2) + quality + gain
    return min(5, max(1, round(seen + random.Random(f"{judge} {number}").gauss(0, 0.35))))


if __name__ == "__main__":
    runpy.run_path(str(Path(__file__).parents[1] / "serve.py"))["server"](reply, PORT).serve_forever()
