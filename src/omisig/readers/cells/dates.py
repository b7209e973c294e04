"""Dates in their ordinary spellings, as day numbers."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from omisig.days import day_numbers
from omisig.errors import InputError

MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH_NAME = rf"{MONTH}(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DAY = r"\d\d?(st|nd|rd|th)?"
_GAP = "[-/., ]*"
_YEAR = r"(\d{4}|\d\d)"
_TIME = r"([T, ]+\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d:?\d\d)?)?"
DATE = (
    r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?{_YEAR}"
    r"|(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
    rf"|{_DAY}{_GAP}{_MONTH_NAME}{_GAP}{_YEAR}|{_MONTH_NAME}{_GAP}{_DAY}[-/., ]+{_YEAR}"
    rf"|\d{{4}}{_GAP}{_MONTH_NAME}{_GAP}{_DAY}|{_MONTH_NAME}{_GAP}\d{{4}}){_TIME}"
)
_YEAR_LAST = re.compile(r"(?:[A-Za-z]+,? )?(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d+)(.*)")
_YEAR_FIRST_TOO = re.compile(r"\d\d-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(\D.*)?")


def read_days(cells: list[str], place: Callable[[int], str]) -> np.ndarray:
    """Convert cells that all match DATE. `place` names a cell for a message."""
    if all(_YEAR_FIRST_TOO.fullmatch(cell) for cell in cells):
        raise InputError(
            f"{place(0)} holds {cells[0]!r}, and no date in the column shows whether the day or "
            "the year comes first. Write dates as YYYY-MM-DD."
        )
    parts = {i: found for i, cell in enumerate(cells) if (found := _YEAR_LAST.fullmatch(cell))}
    day_first = any(int(found[1]) > 12 for found in parts.values())
    month_first = any(int(found[2]) > 12 for found in parts.values())
    spelled = [cell.upper() for cell in cells]
    for position, found in parts.items():
        first, second, year, time = found.groups()
        if not (day_first or month_first) and int(first) != int(second):
            raise InputError(
                f"{place(position)} holds {cells[position]!r}, and no date in the column shows "
                "whether the day or the month comes first. Write dates as YYYY-MM-DD."
            )
        if len(year) == 2:
            year = ("20" if year < "69" else "19") + year  # the POSIX rule
        day, month = (first, second) if day_first else (second, first)
        # The month goes by name, or the parser would swap an impossible one with the day.
        name = MONTH[1:-1].split("|")[int(month) - 1] if 1 <= int(month) <= 12 else "?"
        spelled[position] = f"{day} {name} {year}{time}".upper()
    dates = pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True)
    if dates.hasnans:
        position = int(dates.isna().argmax())
        raise InputError(
            f"{place(position)} holds {cells[position]!r}, which is no date or has its day and "
            "month in another order than the rest. Write dates as YYYY-MM-DD."
        )
    for position in np.flatnonzero(dates > pd.Timestamp.now("UTC") + pd.Timedelta(days=1)).tolist():
        if not re.search(r"\d{4}", cells[position]):
            raise InputError(
                f"{place(position)} holds {cells[position]!r}, whose century is unclear. Write "
                "years with four digits."
            )
    return day_numbers(dates)
