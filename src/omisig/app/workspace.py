"""The studies: each a plain folder, as `omisig run` writes it, with its files in `input`."""

import json
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal

from pathvalidate import sanitize_filename

from omisig.app.entries import Entries, files_of, of_settings
from omisig.errors import InputError
from omisig.files.whole import write_whole
from omisig.settings import Study
from omisig.storage.study_file import read_settings

RECORD, INPUT, STUDY_FILE = ".omisig-app.json", "input", "study.toml"
_LONGEST_NAME = 100
# Windows cannot replace a file while another thread reads it.
_LOCK = threading.RLock()


@dataclass
class Record:
    """What the app keeps beside a study's own files."""

    entries: Entries = field(default_factory=dict)
    command: Literal["run", "compare"] = "run"
    state: Literal["", "waiting", "cancelled", "failed"] = ""
    """A study waits from Run until it ends, so that a restart takes it up again."""
    asked_at: float = 0.0
    error: str = ""


def safe_name(name: str) -> str:
    """One part of a path, on any system, and not hidden."""
    safe = sanitize_filename(
        name.replace("\\", "/").rpartition("/")[2].lstrip(". "), "_", max_len=250
    )
    if not safe.strip("_"):
        raise InputError("Give a name with at least one letter or digit.")
    return safe.lstrip(".")


def _folder_name(name: str) -> str:
    return safe_name(re.sub(r"[/\\]", "-", name[:_LONGEST_NAME]))


@dataclass(frozen=True)
class Draft:
    """A folder for which something is being entered: a study, or new samples to score."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def study_file(self) -> Path:
        return self.folder / INPUT / STUDY_FILE

    @property
    def is_finished(self) -> bool:
        return any((self.folder / name).exists() for name in ("results.zip", "predictions.csv"))

    @property
    def is_open(self) -> bool:
        """To changes."""
        return not self.is_finished and self.record().state != "waiting"

    def record(self) -> Record:
        with _LOCK, suppress(FileNotFoundError, ValueError, TypeError):
            return Record(**json.loads((self.folder / RECORD).read_bytes()))
        return Record()

    def entries(self) -> Entries:
        """Those of the results' study file, or of one that was written since the last entry."""
        files = [self.study_file, self.folder / STUDY_FILE, self.folder / RECORD]
        files = [one for one in reversed(files) if one.exists()]
        if self.is_finished:
            files = [one for one in files if one == self.folder / STUDY_FILE] or files
        newest = max(files, key=lambda one: one.stat().st_mtime_ns, default=self.folder / RECORD)
        if newest.name == RECORD:
            return self.record().entries
        return of_settings(read_settings(Study, newest, {}), self.folder)

    @contextmanager
    def editing(self) -> Iterator[Record]:
        with _LOCK:
            record = self.record()
            with suppress(InputError):  # A study file that cannot be read has its own message.
                record.entries = self.entries()
            yield record
            write_whole(self.folder / RECORD, json.dumps(asdict(record)).encode())

    def summary(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return json.loads((self.folder / "summary.json").read_bytes())
        return {}

    def files(self) -> list[str]:
        inside = (
            path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file()
        )
        shown = [path for path in inside if not any(part.startswith(".") for part in path.parts)]
        return [
            path.as_posix() for path in sorted(shown, key=lambda path: (len(path.parts) > 1, path))
        ]


def new_folder(parent: Path, name: str) -> Draft:
    """Numbered, if the name is taken."""
    name = _folder_name(name)
    with _LOCK:
        names = chain([name], (f"{name} {number}" for number in count(2)))
        folder = next(parent / one for one in names if not (parent / one).exists())
        (folder / INPUT).mkdir(parents=True)
        write_whole(folder / RECORD, b"{}")
    return Draft(folder)


@dataclass(frozen=True)
class Workspace:
    folder: Path

    def studies(self) -> dict[str, Draft]:
        """By name, the latest changed first."""
        signs = (RECORD, "results.zip", STUDY_FILE, f"{INPUT}/{STUDY_FILE}")
        with _LOCK:
            found = [
                one
                for one in self.folder.iterdir()
                if one.is_dir() and any((one / sign).exists() for sign in signs)
            ]
            return {
                one.name: Draft(one) for one in sorted(found, key=lambda one: -one.stat().st_mtime)
            }

    def rename(self, study: Draft, name: str) -> Draft:
        target = self.folder / _folder_name(name)
        with _LOCK:
            if target.exists() and not target.samefile(study.folder):
                raise InputError(f"There is already a study called {target.name!r}.")
            return Draft(study.folder.rename(target))

    def copy(self, study: Draft, name: str) -> Draft:
        """With its own copy of the files that lie in the study's folder, and no results."""
        entries, copy = study.entries(), new_folder(self.folder, name)
        inside = [
            path
            for path in files_of(entries)
            if not path.startswith("../") and not Path(path).is_absolute()
        ]
        beside = [
            path
            for path in study.files()
            if path.startswith(f"{INPUT}/") and study.folder / path != study.study_file
        ]
        for path in {*inside, *beside}:
            (copy.folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(study.folder / path, copy.folder / path)
        with copy.editing() as record:
            record.entries = entries
        return copy

    def delete(self, study: Draft) -> None:
        with _LOCK:
            if study.folder.is_symlink():
                study.folder.unlink()
            else:
                shutil.rmtree(study.folder)
