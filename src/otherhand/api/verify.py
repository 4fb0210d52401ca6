"""`verify`"""

import os
from pathlib import Path

from otherhand.publishing import verification


def verify(directory: str | os.PathLike[str]) -> verification.Verification:
    """Check a study folder or a bundle: its chain of hashes, its files, and every figure against the rows. Offline."""
    return verification.verify(Path(directory))
