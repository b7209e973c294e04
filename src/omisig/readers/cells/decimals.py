"""Numbers written with decimal commas or thousands separators."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omisig.errors import InputError
from omisig.readers.cells.kinds import GROUP_SPACES, matches, to_floats

# 1,234 and 1.234 are a thousand-odd in one country and one-odd in the next.
_EITHER_WAY = r"[-+−]?[1-9]\d{0,2}[.,]\d{3}"
_POINT_IS_DECIMAL = r"[^.]*\.[^.,]*|[^.]*,[^.]*,[^.]*"
_COMMA_IS_DECIMAL = r"[^,]*,[^.,]*|[^,]*\.[^,]*\.[^,]*"


def read_local_numbers(
    text: pa.Array, separator: str, decimal: str, place: Callable[[int], str]
) -> np.ndarray:
    """Convert cells that all hold numbers, with one decimal mark for all of them.

    `separator` is the one between the file's cells, if any. `decimal` is the format's mark, if it
    has one, and settles what the numbers leave open. `place` names a cell for a message.
    """
    text = pc.utf8_rtrim(text, f"%{GROUP_SPACES}")
    if _decimal_mark(text, separator, decimal, place) == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    text = pc.replace_substring_regex(text, f"[,{GROUP_SPACES}]", "")
    return to_floats(pc.replace_substring(text, "−", "-"))


def _decimal_mark(text: pa.Array, separator: str, decimal: str, place: Callable[[int], str]) -> str:
    def quote(cells: np.ndarray) -> str:
        first = int(cells.argmax())
        return f"{place(first)} holds {text[first].as_py()!r}"

    unclear = matches(text, _EITHER_WAY)
    points = matches(text, _POINT_IS_DECIMAL) & ~unclear
    commas = matches(text, _COMMA_IS_DECIMAL) & ~unclear
    if commas.any() and not matches(text.filter(commas), r".*\..*").any():
        # One mistyped comma must not turn a table of three-decimal numbers into thousands.
        dotted = matches(text, r".*\..*")
        if dotted.sum() > commas.sum():
            points = dotted
    if points.any() and commas.any():
        odd, usual = (commas, "point") if commas.sum() <= points.sum() else (points, "comma")
        raise InputError(
            f"{quote(odd)}, but other numbers have a decimal {usual}. Use one decimal mark."
        )
    if commas.any():
        return ","
    if points.any() or not unclear.any():
        return "."
    if decimal:
        return decimal

    # A mark that only ever precedes three digits is a decimal mark if every number but zero has
    # it, or if some thousands go without it.
    mark = "," if "," in text[int(unclear.argmax())].as_py() else "."
    one_mark = not matches(text, rf".*\{'.' if mark == ',' else ','}.*").any()
    usual_mark = {",": ".", ";": ","}.get(separator)
    fixed_decimals = (unclear | matches(text, "0")).all()
    if one_mark:
        if mark == usual_mark or matches(text, r"[-+−]?\d{4,}").any():
            return mark
        if mark == "." and (fixed_decimals or separator != ";"):
            return "."
        if separator == "," and not fixed_decimals:
            return "."
    raise InputError(
        f"{quote(unclear)}, where the mark could separate decimals or thousands. "
        "Save the numbers with decimal points and no thousands separators."
    )
