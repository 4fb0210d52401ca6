"""A rating study of any size, for a judge behind a loopback server."""

import json
import re
from pathlib import Path

JUDGES = {"ann": "north", "bob": "south"}
RUBRIC = "Is the advice sound, and could a newcomer follow it?"
_ADVICE = "Water each seedling before the sun gets high above the garden wall, and leave the lid ajar. " * 8


def write_study(directory: Path, url: str, calls: int) -> Path:
    """Each of two judges reads each of two writers' texts, so an item takes four calls."""
    directory.mkdir()
    models = "".join(
        f'[models.{key}]\nid = "compatible/{key}"\nbase_url = "{url}"\nfamily = "{family}"\n'
        for key, family in JUDGES.items()
    )
    judge = f'[judge]\njudges = {json.dumps([*JUDGES])}\nrubric = "rubric.md"\nscale = [1, 2, 3, 4, 5]\n'
    (directory / "study.toml").write_text(f'title = "Advice"\nseed = 1\n{models}[texts]\nfile = "texts.jsonl"\n{judge}')
    (directory / "rubric.md").write_text(RUBRIC)
    rows = (
        {"item": str(item), "writer": writer, "text": f"Tray {tray(item, writer)}. {_ADVICE}"}
        for item in range(calls // 4)
        for writer in JUDGES
    )
    (directory / "texts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return directory


def tray(item: int, writer: str) -> int:
    """The number by which a server can tell which text it is shown."""
    return 2 * item + [*JUDGES].index(writer)


def tray_in(prompt: str) -> int:
    return int(re.findall(r"Tray (\d+)", prompt)[0])


def score(judge: str, tray: int) -> int:
    """From 2 to 5, which leaves 1 for replies that must never be used."""
    return 2 + (tray * 7 // 3 + tray // 11 * (judge == "ann")) % 4
