"""Split text into cells at tabs, semicolons, commas or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from mmap import mmap

import numpy as np
import pyarrow as pa

from omisig.errors import InputError
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.limits import check_grid
from omisig.readers.cells.page import Page
from omisig.readers.cells.threads import in_threads

# Stands between cells once quoting is resolved. Text that contains it is refused as binary.
_BOUNDARY = "\0"
# Runs of spaces that line the columns up. Otherwise two spaces hold an empty cell.
_ALIGNED = "  "
_QUOTED = re.compile(r'"[^"]*"')
_LINE = re.compile(rb".+")
_LINES_SAMPLED = 12
_CHUNK = 1 << 20  # bytes that stay in the processor's cache


def split_text(name: str, text: bytes | mmap, separator: str | None = None) -> Grid:
    """Make a grid with a row for each line. The separator is detected unless given.

    `text` is UTF-8 in which every line ends with a line feed.
    """
    if declared := re.match(rb"sep=([\t;,| ])\n", text):  # Excel's own way to name it
        separator, text = declared[1].decode(), text[declared.end(1) :]
    separator = boundary = separator or _detect_separator(text)
    if separator == _ALIGNED:
        text = re.sub(rb'(?m)^ +| +$|("[^"\n]*")|( ) +', rb"\1\2", text)
        separator = boundary = " "
    if text.find(b'"') >= 0:
        text = text[:]
        check_grid(name, text.count(b"\n"), 1)
        rows = _unquoted_rows(name, text.decode().split("\n")[:-1], separator)
        text, boundary = "\n".join([*rows, ""]).encode(), _BOUNDARY

    offsets, widths = _cell_offsets(name, text, ord(boundary))
    width = int(widths.max())
    check_grid(name, len(widths), width)
    if widths.min() < width:
        # Repeating the offset at the end of a row pads it with empty cells.
        repeats = np.ones(len(offsets), np.int32)
        repeats[widths.cumsum()] += width - widths
        offsets = offsets.repeat(repeats)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    cells = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
    return Grid.of(Page(name, cells, width, widths, separator))


def _cell_offsets(name: str, text: bytes | mmap, boundary: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the cells start, and how many each row has."""

    def scan(start: int) -> tuple[np.ndarray, np.ndarray]:
        chunk = np.frombuffer(text, np.uint8, min(_CHUNK, len(text) - start), start)
        is_end = chunk == ord("\n")
        line_ends = np.flatnonzero(is_end)
        is_end |= chunk == boundary
        ends = np.flatnonzero(is_end)
        return np.add(ends, start + 1, dtype=np.int32), ends.searchsorted(line_ends)

    offsets, row_ends = [np.zeros(1, np.int32)], []
    cells = rows = 0
    with closing(in_threads(scan, range(0, len(text), _CHUNK))) as scanned:
        for starts, last_cells in scanned:
            offsets.append(starts)
            row_ends.append(cells + 1 + last_cells)
            cells, rows = cells + len(starts), rows + len(last_cells)
            check_grid(name, rows, cells // (rows + 1))
    return np.concatenate(offsets), np.diff(np.concatenate(row_ends), prepend=0)


def _detect_separator(text: bytes | mmap) -> str:
    """Take the mark that cuts most lines into one same number of cells."""
    starts = {found.start() for found in islice(_LINE.finditer(text), _LINES_SAMPLED)}
    for position in range(0, len(text), len(text) // _LINES_SAMPLED + 1):
        starts.add(text.rfind(b"\n", 0, position) + 1)
    lines = (text[start : text.find(b"\n", start)] for start in starts)
    sample = [_QUOTED.sub("_", line.decode()) for line in lines if line]
    if 2 * sum("\t" in line.strip() for line in sample) > len(sample):
        return "\t"

    def agreement(counts: Iterable[int]) -> int:
        return max(Counter(filter(None, counts)).values(), default=0)

    # Commas come after the marks that allow decimal commas, which then lose a tie.
    agreeing = {mark: agreement(line.count(mark) for line in sample) for mark in "\t;,|"}
    mark = max(agreeing, key=agreeing.__getitem__)
    if 2 * sum(mark in line for line in sample) > len(sample):
        return mark
    single = agreement(line.count(" ") for line in sample)
    aligned = agreement(len(line.split()) - 1 for line in sample)
    if 2 * max(single, aligned) <= len(sample):
        return mark
    has_runs = any(_ALIGNED in line for line in sample)
    return _ALIGNED if has_runs and aligned >= single else " "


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
            cells = next(
                csv.reader(continued, delimiter=separator, skipinitialspace=separator != " ")
            )
        except csv.Error:
            cells = [_BOUNDARY]
        if any(_BOUNDARY in cell for cell in cells):
            raise InputError(
                f"{name}, line {number}: a quotation mark opens a cell and never closes. "
                "Remove it or add its pair."
            )
        yield _BOUNDARY.join(cells) + line[cut:].replace(separator, _BOUNDARY)
