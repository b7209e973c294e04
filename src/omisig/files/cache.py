"""The user's cache folder. It holds downloads and what is slow to make, and never a study's data."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pooch

from omisig.files.whole import write_whole


def cache_folder() -> Path:
    return Path(os.environ.get("OMISIG_CACHE") or pooch.os_cache("omisig"))


def cached_text(name: str, make: Callable[[], str]) -> str:
    """Made anew each time where the folder cannot be written."""
    stored = cache_folder() / name
    with suppress(OSError):
        return stored.read_bytes().decode()
    text = make()
    with suppress(OSError):
        stored.parent.mkdir(parents=True, exist_ok=True)
        write_whole(stored, text.encode())
    return text
