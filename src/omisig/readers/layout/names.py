"""Feature names: making them unique, warning of doubtful ones, and reading a list of them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omisig.errors import listing
from omisig.readers.cells.dates import MONTH
from omisig.readers.cells.kinds import matches
from omisig.readers.cells.source import FilePath, Source
from omisig.readers.layout.vocabulary import FEATURE_ID, is_named

_DATE = rf"\d\d?[-. ]+{MONTH}(-\d+)?|{MONTH}-\d\d|\d{{4}}-\d\d-\d\d( 00:00:00)?|\d\d?/\d\d?/\d{{4}}"
_LIST_HEADER = rf"|{FEATURE_ID}|names?|id"


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """Make names unique: the second 'alanine' becomes 'alanine (2)'."""
    unique = [name or "unnamed" for name in names]
    taken = set(unique)
    if len(taken) == len(unique):
        return unique
    counts: Counter[str] = Counter()
    for position, name in enumerate(unique):
        counts[name] += 1
        if counts[name] > 1:
            while f"{name} ({counts[name]})" in taken:
                counts[name] += 1
            unique[position] = f"{name} ({counts[name]})"
    return unique


def notes_on_names(names: Sequence[str]) -> list[str]:
    text = pa.array(names, pa.string())
    counts = pc.value_counts(text)
    distinct = counts.field("values")
    repeats = distinct.filter(pc.greater(counts.field("counts"), 1)).to_pylist()
    # Signs and primes tell molecules apart, so only case and spacing marks are ignored.
    bare = pc.utf8_lower(distinct)
    for mark in " _-–":
        if mark.encode() in bare.buffers()[2].to_pybytes():
            bare = pc.replace_substring(bare, mark, "")
    spelling = bare.dictionary_encode().indices.to_numpy()
    findings = {
        "Repeated feature names were all kept, with a number from the second on": (
            list(filter(None, repeats))
        ),
        "Feature names that look alike were kept apart": (
            distinct.filter(np.bincount(spelling)[spelling] > 1).to_pylist()
        ),
        "Feature names that look like dates were kept; a spreadsheet may have changed gene "
        "symbols such as SEPT2 or MARCH1": text.filter(matches(text, _DATE)).to_pylist(),
    }
    notes = [f"{finding}: {listing(found)}." for finding, found in findings.items() if found]
    if not all(names):
        notes.append("Features without a name were kept as 'unnamed'.")
    return notes


def read_names(path: FilePath) -> list[str]:
    """Read a list of feature names: one a line, or the first column of a table."""
    source = Source(path)
    grid = source.grid().without_gaps()
    if 0 in grid.shape:
        return []
    has_header = is_named(grid.row(0)[0], _LIST_HEADER)
    # Commas and spaces are common inside names, so they alone do not make a list a table.
    widths = set(grid.page.written_widths[grid.page_rows].tolist())
    is_csv = ".csv" in source.name.lower() and len(widths) == 1 and grid.shape[0] > 1
    is_table = is_csv or (has_header and grid.shape[1] > 1)
    if not (source.workbook or (is_table and grid.page.separator != " ")):
        grid = source.grid(separator="\t")
    names = [name for name in grid.column(0) if name and not name.startswith("#")]
    return names[1:] if names and is_named(names[0], _LIST_HEADER) else names
