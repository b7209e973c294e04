"""What a study found, as plain data."""

import hashlib
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from omisig import __version__


@dataclass(frozen=True, repr=False)
class Results:
    summary: dict[str, Any]
    """The content of summary.json."""
    tables: dict[str, pd.DataFrame]


def provenance(inputs: Iterable[Path | None]) -> dict[str, Any]:
    libraries = ("numpy", "scipy", "scikit-learn", "numba", "pandas")
    versions = {"omisig": __version__, "python": platform.python_version()}
    return {
        "versions": versions | {name: version(name) for name in libraries},
        "inputs": [{"file": path.name, "sha256": _sha256(path)} for path in inputs if path],
    }


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
