"""A model's review of a draft registration."""

from pathlib import Path

from otherhand.records.calls import Asker, Call, Ending, Request
from otherhand.records.errors import InputError, Paused
from otherhand.records.files import write_atomically
from otherhand.study.folder import Folder

STAGE = "review"


def stored_reviews(directory: Path) -> dict[str, bytes]:
    """Oldest first, so that those of earlier drafts are registered too."""
    paths = sorted(directory.glob("REVIEW_*.txt"), key=lambda path: (len(path.name), path.name))
    return {path.name: path.read_bytes() for path in paths}


def review(folder: Folder, draft: str, model: str, asker: Asker) -> str:
    """Have `model` read the draft, and store what it says. It is shown nothing that would not be published."""
    request = Request(folder.prompt(STAGE)(registration=draft), expected_tokens=800)
    stored = stored_reviews(folder.path)
    [reply] = asker.ask(STAGE, [Call(model, request, slot=STAGE)])
    if reply.ending is Ending.UNSENT:
        raise Paused(f"{model} has not reviewed the design yet, and nothing was registered. Run this again to resume.")
    if reply.ending is not Ending.COMPLETE:
        problem = f"it gave no review ({reply.detail or reply.ending}), and nothing was registered"
        raise InputError(f"models.{model}", problem, "Change its settings, or ask another model.")
    text = f"Review by {folder.study.models[model].id}\n\n{reply.text.strip()}\n"
    if (content := text.encode(errors="replace")) not in stored.values():
        name = next(name for n in range(1, len(stored) + 2) if (name := f"REVIEW_{n}.txt") not in stored)
        write_atomically(folder.path / name, content)
    return text
