"""A user's file, opened once and offered as text or as grids."""

import codecs
import gzip
import io
import re
import zlib
from functools import cached_property
from mmap import ACCESS_READ, mmap
from os import PathLike
from pathlib import Path

import numpy as np

from omisig.errors import InputError
from omisig.files.fingerprints import note_read
from omisig.readers.cells.columns import find_column
from omisig.readers.cells.delimited import split_text
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.labelled import SPSS, STATA, labelled_page
from omisig.readers.cells.limits import MAX_BYTES, check_limit, check_unpacked
from omisig.readers.cells.parquet import PARQUET, parquet_page
from omisig.readers.cells.workbook import XLS, XLSX, Workbook

FilePath = str | PathLike[str]
_GZIP = b"\x1f\x8b"
_OPENING_BYTES = 1 << 14
_MAPPED_BYTES = 1 << 22


class Source:
    """Everything is lazy and kept, so that formats can look at a file in turn at no extra cost."""

    def __init__(self, path: FilePath) -> None:
        self.path = Path(path)
        self.name = self.path.name or str(self.path)
        self._grids: dict[tuple[str | None, str | None], Grid] = {}

    @cached_property
    def _unpacked(self) -> bytes | mmap:
        """A large file is mapped, because a copy would add a quarter to the time of reading it."""
        try:
            if self.path.exists() and not self.path.is_file():
                raise InputError(f"{self.path} is not a file. Give the path of the table itself.")
            size = self.path.stat().st_size
            check_limit(self.name, size, MAX_BYTES, "bytes")
            with self.path.open("rb") as file:
                stored = (
                    mmap(file.fileno(), 0, access=ACCESS_READ)
                    if size > _MAPPED_BYTES
                    else file.read()
                )
        except OSError as error:
            raise InputError(
                f"Cannot read {self.path}: {error.strerror}. Check the path."
            ) from error
        note_read(self.path, stored)
        return self._gunzip(stored[:]) if stored[:2] == _GZIP else stored

    @cached_property
    def content(self) -> bytes:
        """The file's bytes, unpacked if it is gzipped."""
        return self._unpacked[:]

    @cached_property
    def opening(self) -> bytes:
        """The start of `content`, which is enough to tell its kind."""
        return self._unpacked[:_OPENING_BYTES].removeprefix(codecs.BOM_UTF8)

    @cached_property
    def workbook(self) -> Workbook | None:
        return Workbook(self.name, self.content) if self.opening.startswith((XLSX, XLS)) else None

    @cached_property
    def text(self) -> bytes:
        """A text file as valid UTF-8, each line ending in a line feed. A workbook has no text."""
        text = b"" if self.workbook else self.content
        if not text.isascii():
            from bs4 import UnicodeDammit  # Slow to import, and most tables are ASCII.

            decoded = UnicodeDammit(text, user_encodings=["utf-8", "windows-1252"])
            text = (decoded.unicode_markup or "\0").encode()
        if b"\0" in text:
            raise InputError(f"{self.name} is not a text file. Save it as 'CSV UTF-8' or as xlsx.")
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return text if text.endswith(b"\n") else text + b"\n"

    def opens_with(self, pattern: bytes) -> bool:
        """Whether one of the first lines starts with the pattern, which is how formats sign files."""
        return bool(re.search(rb'(?:\A|[\r\n])[ "]*(?:' + pattern + rb")", self.opening))

    def section(self, start: int, end: int) -> Grid:
        """The whole lines of `text` between two offsets. Rows keep their numbers in the file."""
        lines_above = b"\n" * self.text.count(b"\n", 0, start)
        return split_text(self.name, lines_above + (self.text[start:end] or b"\n"), "\t")

    def grid(self, sheet: str | None = None, separator: str | None = None) -> Grid:
        """The cells of a text file or a worksheet: by default the largest visible one."""
        if (sheet, separator) not in self._grids:
            self._grids[sheet, separator] = self._load(sheet, separator)
        return self._grids[sheet, separator]

    def grids(self) -> list[Grid]:
        """Every visible worksheet, or the one grid of a text file."""
        sheets = self.workbook.visible_sheets if self.workbook else [None]
        return [self.grid(sheet) for sheet in sheets]

    def _load(self, sheet: str | None, separator: str | None) -> Grid:
        if not self.workbook:
            if sheet is not None:
                raise InputError(f"{self.name} is no workbook, so leave out --sheet.")
            if self.opening.startswith(PARQUET):
                return Grid.of(parquet_page(self.name, self.content))
            if self.opening.startswith((*SPSS, *STATA)):
                return Grid.of(labelled_page(self.name, self.content))
            text = self._unpacked if _is_plain_ascii(self._unpacked) else self.text
            return split_text(self.name, text, separator)
        if sheet is not None:
            return self.workbook.grid(
                find_column(self.workbook.sheets, sheet, what=f"sheet in {self.name} named")
            )
        if not self.workbook.visible_sheets:
            raise InputError(f"{self.name} has no visible worksheet. Name one with --sheet.")
        return max(self.grids(), key=lambda grid: len(grid.page.cells))

    def _gunzip(self, packed: bytes) -> bytes:
        unpacked = io.BytesIO()
        try:
            with gzip.open(io.BytesIO(packed)) as stream:
                while unpacked.write(stream.read(1 << 22)):
                    check_unpacked(self.name, len(packed), unpacked.tell())
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(
                f"{self.name} is a damaged or incomplete gzip file. Copy or pack it again."
            ) from error
        return unpacked.getvalue()


def _is_plain_ascii(content: bytes | mmap) -> bool:
    """Whether `Source.text` would be no different."""
    is_tidy = content[-1:] == b"\n" and content.find(b"\r") == content.find(b"\0") == -1
    return is_tidy and bool(np.frombuffer(content, np.uint8).max() < 128)
