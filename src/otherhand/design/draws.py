"""Seeded orders. They come from a hash, so no version of Python or NumPy can change a registered draw."""

import hashlib
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def shuffled(things: Iterable[T], seed: int, purpose: str, key: Callable[[T], str] = str) -> list[T]:
    """An order of its own for each purpose. Adding or removing things leaves the others' order as it was."""
    return sorted(things, key=lambda thing: hashlib.sha256(f"{seed}\0{purpose}\0{key(thing)}".encode()).digest())
