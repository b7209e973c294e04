"""The one error that users are meant to see."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the file, sample or column, and the fix."""


def listing(items: Iterable[object], limit: int = 5) -> str:
    """Quote the first few items for a message: 'a', 'b' and 3 more."""
    quoted = [repr(str(item)) for item in items]
    shown = ", ".join(quoted[:limit])
    return f"{shown} and {len(quoted) - limit} more" if len(quoted) > limit else shown
