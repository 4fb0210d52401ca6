"""`demo`: a real hand swap on three small local models, or the judgments that one run of it gave."""

import os
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from otherhand.api.audit import audit
from otherhand.api.init import start
from otherhand.api.run import run
from otherhand.errors import InputError
from otherhand.providers.local import is_downloaded, require_extra
from otherhand.reporting.results import Results
from otherhand.runner.options import OnProgress
from otherhand.study.folder import load
from otherhand.study.parsing import STUDY_FILE

_TEMPLATES = Path(str(files("otherhand") / "templates"))
RECORDED = _TEMPLATES / "demo-judgments.csv"
HANDS = "smollm,granite"
_MEGABYTES = {"smollm": 727, "granite": 715, "olmo": 2980}


def demo(
    directory: str | os.PathLike[str] = "demo-study",
    *,
    on_start: Callable[[str], None] = print,
    on_progress: OnProgress = lambda _: None,
) -> Results:
    """Write the demo study unless it is there already, and run it. `on_start` is first told the download's size."""
    require_extra("otherhand demo")
    path, template = Path(directory), load(_TEMPLATES / "demo")
    if not (path / STUDY_FILE).exists():
        start(path, template.inputs)
    # Any other study might call a paid model, which nobody expects of a demo.
    if load(path).models != template.models:
        raise InputError(path, "it holds a study on other models", f"Name a new folder, or `otherhand run {path}`.")
    lacking = sum(size for key, size in _MEGABYTES.items() if not is_downloaded(template.models[key]))
    state = f"{lacking / 1000:.1f} GB of that will now be downloaded" if lacking else "All are downloaded already"
    total = sum(_MEGABYTES.values()) / 1000
    on_start(f"The demo needs no key. It runs three Hugging Face models, {total:.1f} GB in all. {state}.")
    return run(path, on_progress=on_progress)


def recorded() -> Results:
    """An audit of the judgments from one run of the demo. It needs no model, and no torch."""
    return audit(RECORDED, pair=HANDS, test="sign_flip")
