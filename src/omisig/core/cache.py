"""The user's cache folder. It holds downloads and what is slow to make, and never a study's data."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pooch


def cache_folder() -> Path:
    return Path(os.environ.get("OMISIG_CACHE") or pooch.os_cache("omisig"))


def cached_text(name: str, make: Callable[[], str]) -> str:
    """Made anew each time where the folder cannot be written."""
    stored = cache_folder() / name
    with suppress(OSError):
        return stored.read_bytes().decode()
    text, partial = make(), stored.with_name(f"{name}.{os.getpid()}")
    with suppress(OSError):
        stored.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(text.encode())
        partial.replace(stored)
    return text
