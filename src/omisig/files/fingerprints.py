"""The hashes of input files, taken from the very bytes that were read."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from mmap import mmap
from pathlib import Path

# Formats open their companion files themselves, far below the command that wants the hashes.
_FINGERPRINTS: ContextVar[dict[Path, str] | None] = ContextVar("fingerprints", default=None)


def sha256(content: bytes | mmap) -> str:
    return hashlib.sha256(content).hexdigest()


def note_read(path: Path, content: bytes | mmap) -> None:
    if (fingerprints := _FINGERPRINTS.get()) is not None:
        fingerprints[path.resolve()] = sha256(content)


def fingerprints() -> dict[Path, str]:
    """Of the files read so far within `fingerprinting`."""
    return dict(_FINGERPRINTS.get() or {})


@contextmanager
def fingerprinting() -> Iterator[None]:
    token = _FINGERPRINTS.set({})
    try:
        yield
    finally:
        _FINGERPRINTS.reset(token)
