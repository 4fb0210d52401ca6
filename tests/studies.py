"""A made-up hand swap, and the models that play it behind a loopback server."""

import json
import random
import re
import subprocess
import sys
from dataclasses import dataclass, field

from otherhand.records.calls import Ending, Reply

FAMILIES = {"ann": "north", "bob": "south", "cyd": "east"}
HANDS = {"ann": "plainly", "bob": "frankly"}
RUBRIC = "Is the advice sound?"


def write_swap(directory, url, items=40, judges=("ann", "bob"), more=""):
    """`more` continues the `[judge]` table."""
    directory.mkdir(parents=True, exist_ok=True)
    models = "".join(
        f'[models.{key}]\nid = "compatible/{key}"\nbase_url = "{url}"\nfamily = "{FAMILIES[key]}"\n'
        for key in dict.fromkeys([*HANDS, *judges])
    )
    (directory / "study.toml").write_text(
        f'title = "Advice"\nseed = 7\n{models}[texts]\nfile = "texts.jsonl"\n[rewrite]\nwriters = ["ann", "bob"]\n'
        f'[judge]\njudges = {json.dumps(judges)}\nrubric = "rubric.md"\nscale = [1, 2, 3, 4, 5]\n{more}\n'
    )
    (directory / "rubric.md").write_text(RUBRIC)
    body = "water each seedling in tray {} before the sun gets high above the garden wall"
    rows = ({"item": f"tip-{n}", "group": ("mine", "others")[n % 2], "text": body.format(n)} for n in range(items))
    (directory / "texts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return directory


@dataclass(frozen=True)
class Models:
    """Each reply depends on its request alone, so a run that is killed and resumed can be set beside a whole one."""

    own_bonus: float = 0
    """What ann's judge adds for ann's hand."""
    better_hand: float = 0
    """How much better ann's hand really is."""
    slopes: dict = field(default_factory=dict)
    seed: int = 0

    def __call__(self, model, messages):
        prompt = messages[-1]["content"]
        if "Same or Changed" in prompt:
            return "Same"
        shown = re.findall(r"(?:### (P\d+)\n)?<text>\n(.*?)\n</text>", prompt, re.S)
        if RUBRIC not in prompt:
            return " ".join([HANDS[model], *reversed(shown[0][1].split())])
        scores = {text_id: self.score(model, body) for text_id, body in shown}
        return scores.get("") or json.dumps(scores)

    def score(self, judge, body):
        by_ann = HANDS["ann"] in body
        quality = random.Random(f"{self.seed} {re.findall('[0-9]+', body)}").gauss(0, 0.5) + self.better_hand * by_ann
        noise = random.Random(f"{self.seed} {judge} {body}").gauss(0, 0.3)
        seen = self.slopes.get(judge, 1) * quality + noise + self.own_bonus * (by_ann and judge == "ann")
        return str(min(5, max(1, round(2.7 + seen))))


class Scripted:
    """An asker that answers as `respond(model, messages)` does, with no server or journal."""

    def __init__(self, respond):
        self.respond, self.calls = respond, []

    def ask(self, stage, calls):
        self.calls += [(stage, call) for call in calls]
        return [Reply(Ending.COMPLETE, self.respond(c.model, [{"content": c.request.prompt}])) for c in calls]


def command(*arguments):
    return [sys.executable, "-m", "otherhand", *map(str, arguments)]


def otherhand(*arguments, **options):
    """The real command, in a process of its own."""
    return subprocess.run(command(*arguments), capture_output=True, text=True, check=False, timeout=120, **options)
