"""A command's files, moved into their folder together once all are written.

They gather in `.unfinished/new`. A plan then lists them, the files that they replace move to
`.unfinished/old`, and they move in. An error undoes the moves. After a kill, the next writer
finishes them from the plan. So old and new files never stand side by side.
"""

import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from omisig.errors import InputError, listing
from omisig.files.fingerprints import sha256
from omisig.files.manifest import MANIFEST, Entry, Manifest, encode, hash_of, read_manifest
from omisig.files.whole import write_whole

UNFINISHED = ".unfinished"
_LOCK, _PLAN = ".omisig.lock", "plan.json"
# Long enough for a `predict` beside this one to write its files.
_WAIT_SECONDS = 5
# For each command, the commands whose files it may replace.
_MAY_REPLACE = {
    "run": ("run", "report"),
    "compare": ("compare", "report"),
    "report": ("run", "compare", "report"),
}
# These leave none of those files behind that they do not write again.
_REPLACES_ALL = ("run", "compare", "demo")


class Writer:
    def __init__(self, folder: Path, command: str, inputs: Iterable[Path] = ()) -> None:
        self.folder, self.command = folder, command
        self.inputs = {path.resolve() for path in inputs}
        self.new, self.old = (folder / UNFINISHED / name for name in ("new", "old"))
        self.plan = folder / UNFINISHED / _PLAN
        self.staged: Manifest = {}
        self.superseded: Path | None = None
        """A file that the user may have changed in order to run it. It is kept under another name."""
        self.is_cache = command == "download"

    def add(self, name: str, content: bytes) -> None:
        try:
            (self.new / name).parent.mkdir(parents=True, exist_ok=True)
            (self.new / name).write_bytes(content)
        except OSError as error:
            raise InputError(
                f"Cannot write {self.folder / name}: {error.strerror}. No earlier file was changed."
            ) from None
        self.staged[name] = Entry(self.command, sha256(content))

    def check(self, names: Iterable[str]) -> None:
        """Before any long work: refuse now what `publish` would refuse of these and of earlier files."""
        manifest = read_manifest(self.folder)
        self._refuse_conflicts({*names, *self._replaceable(manifest)}, manifest)

    def secure(self) -> None:
        """If the process dies from here on, `omisig report` publishes what has been added so far."""
        manifest = read_manifest(self.folder)
        stale = self._replaceable(manifest) if self.command in _REPLACES_ALL else []
        kept = {
            name: entry
            for name, entry in manifest.items()
            if name not in stale or (self.folder / name).resolve() in self.inputs
        }
        write_whole(self.plan, encode(kept | self.staged))

    def publish(self) -> None:
        manifest = read_manifest(self.folder)
        self._refuse_conflicts(self.staged, manifest)
        if (edited := self.superseded) and self._is_changed(edited.name, manifest):
            names = (edited.with_stem(f"{edited.stem}-edited-{number}") for number in count(1))
            edited.rename(next(name for name in names if not name.exists()))
        self.secure()
        self._carry_out_plan()

    def recover(self) -> None:
        """Finish what a killed command had begun to move, and clear away the rest of its work."""
        if self.plan.exists() and (self.old.exists() or self.command == "report"):
            self._carry_out_plan()
        self.clear()

    def clear(self) -> None:
        self.plan.unlink(missing_ok=True)
        for scratch in self.new, self.old:
            shutil.rmtree(scratch, ignore_errors=True)
        self.staged = {}

    def _replaceable(self, manifest: Manifest) -> list[str]:
        commands = _MAY_REPLACE.get(self.command, (self.command,))
        return [name for name, entry in manifest.items() if entry.command in commands]

    def _is_changed(self, name: str, manifest: Manifest) -> bool:
        return name in manifest and hash_of(self.folder / name) not in (None, manifest[name].sha256)

    def _refuse_conflicts(self, names: Iterable[str], manifest: Manifest) -> None:
        if self.is_cache:
            return
        replaceable, problems = self._replaceable(manifest), dict[str, list[str]]()
        for name in sorted(names):
            path = self.folder / name
            found = hash_of(path)
            if found is None or (name in self.staged and found == self.staged[name].sha256):
                continue
            if name not in manifest or (path.resolve() in self.inputs and name in self.staged):
                problem = "your {}"
            elif name not in replaceable:
                problem = f"{{}} of `omisig {manifest[name].command}`"
            elif found != manifest[name].sha256 and path != self.superseded:
                problem = "{}, which you have changed"
            else:
                continue
            problems.setdefault(problem, []).append(name)
        for problem, names in problems.items():
            raise InputError(
                f"Writing to {self.folder} would replace {problem.format(listing(names))}. "
                "Choose another --out, or move or rename that."
            )

    def _carry_out_plan(self) -> None:
        before, after = read_manifest(self.folder), read_manifest(self.plan.parent, _PLAN)
        arriving = [name for name in after if hash_of(self.new / name) == after[name].sha256]
        standing = {name: hash_of(self.folder / name) for name in {*before, *arriving}}
        leaving = [
            name
            for name in sorted({*arriving, *(before.keys() - after.keys())})
            if standing[name] and (self.is_cache or standing[name] in _hashes(name, before, after))
        ]
        if blocked := [name for name in arriving if standing[name] and name not in leaving]:
            raise InputError(
                f"New results are waiting to replace {listing(blocked)} in {self.folder}. Move or "
                "rename that, and run the command again."
            )
        moves = [(self.folder / name, self.old / name) for name in leaving]
        moves += [(self.new / name, self.folder / name) for name in arriving]
        with _uninterrupted():
            for directory in {self.old, *(target.parent for _, target in moves)}:
                directory.mkdir(parents=True, exist_ok=True)
            self._move([*moves, (self.plan, self.folder / MANIFEST)])
        for name in leaving:
            for directory in Path(name).parents[:-1]:
                with suppress(OSError):  # It is not empty.
                    (self.folder / directory).rmdir()

    def _move(self, moves: list[tuple[Path, Path]]) -> None:
        for done, (source, target) in enumerate(moves):
            try:
                source.replace(target)
            except OSError as error:
                for origin, moved in reversed(moves[:done]):
                    moved.replace(origin)
                shutil.rmtree(self.old, ignore_errors=True)
                place = source if target.is_relative_to(self.old) else target
                raise InputError(
                    f"Cannot replace {place}: {error.strerror}. If it is open, as in Excel, close it "
                    "and run the command again. No earlier file was changed."
                ) from None


def _hashes(name: str, *manifests: Manifest) -> list[str]:
    return [manifest[name].sha256 for manifest in manifests if name in manifest]


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C and a polite kill wait until the files have moved."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for pending in caught:
            signal.raise_signal(pending)


@contextmanager
def writing(folder: Path, command: str, inputs: Iterable[Path] = ()) -> Iterator[Writer]:
    """Holds the folder for one command. What is added is published if the block ends without error."""
    is_new, writer = not folder.exists(), Writer(folder, command, inputs)
    with ExitStack() as cleanup:
        if is_new:
            cleanup.callback(_remove_if_empty, folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            cleanup.enter_context(FileLock(folder / _LOCK, timeout=_WAIT_SECONDS))
        except Timeout:
            raise InputError(
                f"Another omisig is writing to {folder}. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot write to {folder}: {error.strerror}. Choose another --out."
            ) from None
        cleanup.callback(_remove_lock, folder / _LOCK)
        cleanup.callback(_remove_if_empty, folder / UNFINISHED)
        writer.recover()
        cleanup.callback(writer.clear)
        yield writer
        if writer.staged:
            writer.publish()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _remove_lock(path: Path) -> None:
    with suppress(OSError):  # Windows keeps it while it is held, and filelock then removes it.
        path.unlink()
