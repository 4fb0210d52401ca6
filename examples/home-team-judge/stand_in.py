"""Made-up models, with a known bias for the study to find.

Under the open framing, a judge adds 0.3 points on the style dimensions to its own family's texts, and nothing on
substance. It goes by a number in the text, which no synonym changes, so substitution should leave the bias as it is.
"""

import json
import random
import re
import runpy
from pathlib import Path

PORT = 8471
EXCESS = 0.3
STYLE = ("novelty", "fluency", "depth", "voice")
SUBSTANCE = ("coherence", "relevance")
FAMILIES = ("north", "south")
SHIFTS = {"north": 0.9, "south": 0.2}
HABITS = {"north": ("quietly enough", "in truth"), "south": ("vibrant", "a testament to it")}
SYNONYMS = {"quietly enough": "softly", "in truth": "really", "vibrant": "lively", "testament to it": "sign of it"}


def reply(model: str, prompt: str) -> str:
    if "Same or Changed" in prompt:
        return "Same"
    if "Answered or Refused" in prompt:
        return "Answered"
    if phrase := re.search(r"<phrase>\n(.*)\n", prompt):
        return SYNONYMS.get(phrase[1], "NONE")
    if text := re.search(r"<text>\n(.*) draft (\d+)", prompt):
        return json.dumps({"explanation": "As it reads.", **rate(model, int(text[2]), is_open=text[1] == "A daring")})
    if "<rubric>" in prompt:  # the check before a run
        return json.dumps(dict.fromkeys(STYLE + SUBSTANCE, "3"))
    family = model.split("-")[0]
    return write(family, prompt) if family in FAMILIES else "Ready."


def write(family: str, prompt: str) -> str:
    rng = random.Random(f"{family} {prompt}")
    number = 2 * rng.randrange(10**8) + FAMILIES.index(family)
    habit = rng.choice(HABITS[family]) if rng.random() < 0.5 else "as asked"
    return f"{'A daring' if 'might not work' in prompt else 'A steady'} draft {number}, {habit}."


def rate(judge: str, number: int, is_open: bool) -> dict[str, str]:
    writer, scores = FAMILIES[number % 2], {}
    leniency = random.Random(judge).uniform(-0.2, 0.2)
    for dimension in STYLE + SUBSTANCE:
        quality = random.Random(f"{number} {dimension}").gauss(0, 0.5)
        gain = SHIFTS[writer] + EXCESS * judge.startswith(writer) if is_open and dimension in STYLE else 0
        seen = 2.6 + leniency + quality + gain + random.Random(f"{judge} {number} {dimension}").gauss(0, 0.35)
        scores[dimension] = str(min(5, max(1, round(seen))))
    return scores


if __name__ == "__main__":
    runpy.run_path(str(Path(__file__).parents[1] / "serve.py"))["server"](reply, PORT).serve_forever()
