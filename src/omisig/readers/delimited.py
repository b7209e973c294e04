"""Split text into cells at tabs, semicolons or commas."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omisig.errors import InputError
from omisig.readers.grid import Grid, Page
from omisig.readers.limits import check_grid

# Stands between cells once quoting is resolved. Text that contains it is refused as binary.
_BOUNDARY = "\0"
_QUOTED = re.compile(r'"[^"]*"')
_LINES_SAMPLED = 12


def split_text(name: str, lines: list[str], separator: str | None = None) -> Grid:
    """Make a grid with a row for each line. The separator is detected unless given."""
    if lines and re.fullmatch(r"sep=[^\w\"]", lines[0]):  # Excel's own way to declare it
        separator, lines = lines[0][-1], ["", *lines[1:]]
    separator = separator or _detect_separator(lines)
    rows = list(_unquoted_rows(name, lines, separator))
    widths = np.array([row.count(_BOUNDARY) + 1 for row in rows], np.int64)
    width = int(widths.max(initial=0))
    check_grid(name, len(rows), width)
    padded = [row + _BOUNDARY * (width - n) for row, n in zip(rows, widths.tolist(), strict=True)]
    cells = pc.split_pattern(pa.array(padded, pa.large_string()), _BOUNDARY).flatten()
    return Grid.of(Page(name, cells, width, widths, separator))


def _detect_separator(lines: list[str]) -> str:
    """Take the mark that cuts most lines into one same number of cells."""
    filled = [line for line in lines if line]
    step = max(1, len(filled) // _LINES_SAMPLED)
    sample = filled[:_LINES_SAMPLED] + filled[_LINES_SAMPLED::step]
    sample = [_QUOTED.sub("", line) if '"' in line else line for line in sample]
    if 2 * sum("\t" in line.strip() for line in sample) > len(sample):
        return "\t"

    def agreement(mark: str) -> int:
        counts = Counter(line.count(mark) for line in sample if mark in line)
        return max(counts.values(), default=0)

    # Commas come after the marks that allow decimal commas, which then lose a tie.
    return max("\t;,|", key=agreement)


def _unquoted_rows(name: str, lines: list[str], separator: str) -> Iterator[str]:
    """Yield each row with its quoting resolved and _BOUNDARY between its cells."""
    remaining = enumerate(lines, 1)
    for number, line in remaining:
        if '"' not in line:
            yield line.replace(separator, _BOUNDARY)
            continue
        # The csv module is slow, so it gets only the quoted start of a line of numbers.
        cut = line.find(separator, line.rfind('"'))
        if cut < 0 or line.count('"') % 2:
            cut = len(line)
        continued = chain([line[:cut]], (f" {more}" for _, more in remaining), ["\n", _BOUNDARY])
        try:
            cells = next(csv.reader(continued, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [_BOUNDARY]
        if any(_BOUNDARY in cell for cell in cells):
            raise InputError(
                f"{name}, line {number}: a quotation mark opens a cell and never closes. "
                "Remove it or add its pair."
            )
        yield _BOUNDARY.join(cells) + line[cut:].replace(separator, _BOUNDARY)
