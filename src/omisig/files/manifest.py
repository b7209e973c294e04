"""The record of what omisig wrote into a folder, which is all that it may ever replace there."""

import json
from pathlib import Path
from typing import NamedTuple

from omisig.errors import InputError
from omisig.files.fingerprints import sha256

MANIFEST = ".omisig-files.json"
# Copying a folder can leave a file this many seconds younger than the list that was written last.
_COPYING_SECONDS = 2


class Entry(NamedTuple):
    command: str
    sha256: str


Manifest = dict[str, Entry]


def hash_of(path: Path) -> str | None:
    """None if nothing is there. A folder or a link is never taken for one of our files."""
    if path.is_symlink() or path.is_dir():
        return "no plain file"
    return sha256(path.read_bytes()) if path.exists() else None


def encode(manifest: Manifest) -> bytes:
    return json.dumps(
        {name: one._asdict() for name, one in sorted(manifest.items())}, indent=1
    ).encode()


def read_manifest(folder: Path, name: str = MANIFEST) -> Manifest:
    path = folder / name
    if not path.is_file():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        entries = _from_names(stored, path) if isinstance(stored, list) else stored
        root = folder.resolve()
        inside = [name for name in entries if (root / name).resolve().is_relative_to(root)]
        return {name: Entry(**entries[name]) for name in inside}
    except ValueError, TypeError:
        raise InputError(
            f"{path}, which lists the files that omisig wrote there, is damaged. Choose another "
            "--out, or delete it together with the results that you no longer need."
        ) from None


def _from_names(names: list[str], path: Path) -> dict[str, dict[str, str]]:
    """The first release kept no hashes. It wrote the list last, so a younger file has been changed."""
    command = "compare" if "grid.csv" in names else "run" if "results.zip" in names else "demo"
    written = path.stat().st_mtime + _COPYING_SECONDS
    files = {name: path.parent / name for name in names if (path.parent / name).is_file()}
    return {
        name: {
            "command": command,
            "sha256": (file.stat().st_mtime <= written and hash_of(file)) or "",
        }
        for name, file in files.items()
    }
