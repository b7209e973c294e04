"""Find the files that belong with a table, and look its samples or features up in them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from omisig.errors import InputError, listing
from omisig.readers.cells.source import Source
from omisig.readers.layout.names import numbered_repeats
from omisig.readers.layout.sheets import Key, best_key, respelled_ids
from omisig.readers.layout.table import Field, Table, find_table
from omisig.spelling import fold

TABLE_ENDING = r"\.(tsv|txt|csv|tabular|xlsx)(\.gz)?"


def files_in(folder: Path, pattern: str) -> list[Path]:
    """The files whose whole name matches, in any case. A folder that cannot be listed has none."""
    with suppress(OSError):
        matching = (p for p in folder.iterdir() if re.fullmatch(pattern, p.name, re.IGNORECASE))
        return sorted(path for path in matching if path.is_file())
    return []


def beside(source: Source, pattern: str) -> list[Source]:
    return [Source(p) for p in files_in(source.path.parent, pattern) if p.name != source.name]


def covering(
    candidates: Iterable[Source], labels: Sequence[str], notes: list[str]
) -> tuple[Source, Key] | None:
    """The only file that lists most of the labels. What is used or passed over is noted."""
    found = []
    for candidate in candidates:
        try:
            key = best_key([find_table(candidate.grid())], labels)
        except InputError as error:
            notes.append(f"A file beside the table was not used: {error}")
            continue
        if key and 2 * key.overlap > len(set(labels)):
            found.append((candidate, key))
    if len(found) > 1:
        names = listing(source.name for source, _ in found)
        notes.append(
            f"{names} all fit, so none was used. Name one with --samples or --annotations."
        )
    elif found:
        notes.append(f"Also read {found[0][0].name}, which lies beside the table.")
    return found[0] if len(found) == 1 else None


def look_up(key: Key, labels: Sequence[str], notes: list[str]) -> list[Field]:
    """The table's other columns, with a cell for each label."""
    keys = respelled_ids(key.table.body.column(key.column), labels)
    if absent := sorted(set(labels).difference(keys)):
        notes.append(f"{len(absent):,} name(s) have no row in {key.table.name}: {listing(absent)}.")
    others = (column for column in range(len(key.table.header)) if column != key.column)
    return aligned(key.table.fields(others), keys, labels)


def aligned(fields: list[Field], keys: Sequence[str], labels: Sequence[str]) -> list[Field]:
    """Repeated labels pair up with repeated keys in their order, or else share the first row."""
    row_of = {key: row for row, key in enumerate(numbered_repeats(keys))}
    pairs = zip(numbered_repeats(labels), labels, strict=True)
    rows = [row_of.get(numbered, row_of.get(label)) for numbered, label in pairs]
    return [(name, ["" if row is None else cells[row] for row in rows]) for name, cells in fields]


def unless_given(fields: list[Field], given: Sequence[Table]) -> list[Field]:
    """A file that was named overrules one that was merely found."""
    taken = {fold(name) for table in given for name in table.header}
    return [(name, cells) for name, cells in fields if fold(name) not in taken]
