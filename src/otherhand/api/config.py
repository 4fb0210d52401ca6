"""`audit --config`: the command's options in a TOML file."""

import glob
import tomllib
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from otherhand.records.errors import InputError

_OUTPUTS = ("html", "markdown", "export", "corrected")
_MOST_BYTES = 1_000_000


def with_config(path: Path, given: Mapping[str, Any], known: Collection[str]) -> tuple[list[Path], dict[str, Any]]:
    """The files that the config lists, and its options under those in `given`. Its paths are relative to itself."""
    options = {key.replace("-", "_"): value for key, value in _read(path).items()}
    if unknown := sorted(options.keys() - {*known, "files"}):
        near = get_close_matches(unknown[0], [*known, "files"], 1)
        remedy = f"Did you mean {near[0]}?" if near else "Use the names that `otherhand audit --help` lists."
        raise InputError(path, f"there is no option {unknown[0]}", remedy)
    files = options.pop("files", [])
    files = files if isinstance(files, list) else [files]
    outputs = {key: options[key] for key in _OUTPUTS if key in options}
    if bad := [name for name in (*files, *outputs.values()) if not isinstance(name, str)]:
        raise InputError(path, f"{bad[0]!r} is not a path", "Write it in quotation marks.")
    options |= {key: path.parent / name for key, name in outputs.items()}
    for key, value in given.items():
        both_tables = isinstance(value, Mapping) and isinstance(options.get(key), Mapping)
        options[key] = {**options[key], **value} if both_tables else value
    return [found for pattern in files for found in _matching(path.parent, pattern)], options


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file() or path.stat().st_size > _MOST_BYTES:
        raise InputError(path, "this is not a config file of at most 1 MB", "Check the path after --config.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(path, f"this is not valid TOML: {error}", "Correct it, and save it as UTF-8.") from None


def _matching(folder: Path, pattern: str) -> list[Path]:
    """A pattern that matches nothing is kept, so that the reader reports it and a gate cannot pass on fewer files."""
    names = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207  # it may be absolute
    return [folder / name for name in names or [pattern]]
