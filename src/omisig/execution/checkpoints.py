"""Finished tasks on disk, so that an interrupted run can resume."""

import hashlib
import io
import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary
from zipfile import BadZipFile

import joblib
import numpy as np

from omisig.core.matrix import Matrix
from omisig.files.whole import write_whole

# What every task returns.
Arrays = list[dict[str, np.ndarray]]


@cache
def _software() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    libraries = [version(name) for name in ("numpy", "scipy", "scikit-learn", "numba")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest() + str(
        libraries
    )


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Every task takes the whole table, which is hashed once.
        self._digests: WeakKeyDictionary[Matrix, str] = WeakKeyDictionary()

    def names(self, function: Callable[..., Arrays], tasks: Sequence[tuple[Any, ...]]) -> list[str]:
        """Hashes of everything that each result depends on, so that stale work is never found."""
        # The tasks have most of their arguments in common.
        arguments = {id(one): one for task in tasks for one in task}
        digests = {key: self._digest(one) for key, one in arguments.items()}
        return [
            joblib.hash([_software(), function.__name__, *(digests[id(one)] for one in task)])
            for task in tasks
        ]

    def _digest(self, argument: Any) -> str:
        if not isinstance(argument, Matrix):
            return joblib.hash(argument)
        if argument not in self._digests:
            self._digests[argument] = joblib.hash(argument)
        return self._digests[argument]

    def load(self, name: str) -> Arrays | None:
        try:
            with (self.folder / f"{name}.npz").open("rb") as file, np.load(file) as stored:
                result: Arrays = [{} for _ in range(int(stored["count"]))]
                for key in set(stored) - {"count"}:
                    position, field = key.split(" ")
                    result[int(position)][field] = stored[key]
                return result
        except OSError, EOFError, BadZipFile:  # Not done yet, or lost in a power cut.
            return None

    def save(self, name: str, result: Arrays) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        arrays: dict[str, Any] = {
            f"{place} {key}": one for place, part in enumerate(result) for key, one in part.items()
        }
        np.savez(content := io.BytesIO(), count=len(result), **arrays)
        write_whole(self.folder / f"{name}.npz", content.getvalue())

    def remove_all(self) -> None:
        for path in self.folder.glob("*"):
            if re.fullmatch(r"[0-9a-f]{32}\.npz|\.[0-9a-f]{32}\.part", path.name):
                path.unlink()
