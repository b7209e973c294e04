"""The formats that can be read, in the order in which a file is tried against them."""

from collections.abc import Callable
from typing import NamedTuple

from omisig.cohort import Cohort
from omisig.readers.columns import find_column
from omisig.readers.plain import read_plain_table
from omisig.readers.request import Request
from omisig.readers.source import Source


class Format(NamedTuple):
    name: str
    recognise: Callable[[Source], bool]
    read: Callable[[Source, Request], Cohort]


# The plain table takes any file, so it stays last.
FORMATS = (Format("table", lambda source: True, read_plain_table),)


def choose_format(source: Source, name: str | None) -> Format:
    if name is None:
        return next(known for known in FORMATS if known.recognise(source))
    by_name = {known.name: known for known in FORMATS}
    return by_name[find_column(by_name, name, what="format")]
