"""Find a column by the name that a user typed."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from omisig.errors import InputError, listing
from omisig.spelling import fold

_COMPARED_AT_MOST = 2_000


def find_column(columns: Iterable[str], name: str, *, what: str = "column") -> str:
    """The column called `name`, or else the only one that differs just in case or padding."""
    columns = list(columns)
    if name in columns:
        return name
    wanted = fold(name)
    alike = [column for column in columns if fold(column) == wanted]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise InputError(f"{name!r} could mean any of {listing(alike)}. Spell it exactly.")
    if not columns:
        raise InputError(f"There is no {what} {name!r}. Give a sample sheet with --samples.")
    closest = sorted(
        columns[:_COMPARED_AT_MOST],
        key=lambda column: -SequenceMatcher(None, wanted, fold(column)).ratio(),
    )
    raise InputError(f"There is no {what} {name!r}. The closest are {listing(closest)}.")


def positions_named(columns: list[str], names: Iterable[str]) -> list[int]:
    """Where the names stand among the columns: exactly, or failing that in another case."""
    wanted = set(names)
    if not wanted:
        return []
    inexact = {fold(name) for name in wanted.difference(columns)}
    return [
        position
        for position, column in enumerate(columns)
        if column in wanted or (inexact and fold(column) in inexact)
    ]
