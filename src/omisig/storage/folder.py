"""The files that hold a study's results. In them, text stays text."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from omisig.results import Results
from omisig.spelling import printable
from omisig.storage import archive

File = tuple[str, bytes]
_MAIN_TABLES = ("predictions", "markers", "grid")
_FORMULA = re.compile(r"[=+\-@\t\r](?![\d.]*$)")


def as_csv(table: pd.DataFrame, separator: str = ",") -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def defused(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    table = table.rename(columns=defused)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(defused)
    text = table.to_csv(sep=separator, index=False, lineterminator="\n")
    # Excel reads β and µ rightly only after a byte-order mark, which some programs trip over.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")


def as_json(content: dict[str, Any]) -> bytes:
    return printable(
        json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    ).encode()


def result_files(results: Results) -> Iterator[File]:
    yield "summary.json", as_json(results.summary)
    yield archive.NAME, archive.pack(results)
    for name, table in results.tables.items():
        yield f"{'' if name in _MAIN_TABLES else 'tables/'}{name}.csv", as_csv(table)
