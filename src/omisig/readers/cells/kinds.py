"""What each cell holds: a number, a way of saying that there is none, or a word."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omisig.readers.cells.threads import THREADS, in_threads

# Kinds of cell. Plain integers, because arrays of millions are compared with them.
EMPTY, MISSING, BELOW_DETECTION, WORD, INFINITE, NUMBER, LOCAL_NUMBER = range(7)

GROUP_SPACES = " '’\u00a0\u2009\u202f"
EXPONENT = r"([eE][-+]?\d+)?"
_PLAIN = rf"[-+]?(\d+\.?\d*|\.\d+){EXPONENT}"
_LOCAL = (
    r"[-+−]?(\d+[.,]?\d*|[.,]\d+"
    rf"|\d{{1,3}}([{GROUP_SPACES}]\d{{3}})+([.,]\d*)?"
    r"|[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"
    rf"|[1-9]\d{{0,2}}(\.\d{{3}})+(,\d*)?){EXPONENT}([{GROUP_SPACES}]?%)?"
)
_MISSING = (
    r"n[./]? ?a\.?|-?nan|<na>|nat|null|none|nil|missing|unknown|\\n|[-–—−]+|\.+|\?+"
    r"|not (available|applicable|measured|determined)|(?-i:TAG|NDEF)"  # The last are Nightingale's.
    r"|[-−](inf|infinity|∞)"  # The log of a zero.
    r"|#(n/a|nv|div/0!|value!|wert!|ref!|num!|zahl!|name\?|null!|spill!|calc!)"
)
_LIMIT = r"(l?lo[dq]|m?dl|ql|threshold|detection( limit)?|limit of (detection|quantification))"
_BELOW_DETECTION = (
    rf"(<=?|≤|below) *({_LIMIT}.*|{_LOCAL})|l?lo[dq]|b(dl|ld|lq|ql|lod|loq)|b\.d\.(l\.)?"
    r"|n[./]? ?[df]\.?|not (detected|found)|undetected|no peak"
)
_SPELLINGS = (
    (EMPTY, ""),
    (NUMBER, _PLAIN),
    (LOCAL_NUMBER, _LOCAL),
    (MISSING, _MISSING),
    (BELOW_DETECTION, _BELOW_DETECTION),
    (INFINITE, r"[-+−]?(inf|infinity|∞)"),
)
_MISSING_CODES = (-99, -999, -9999, -99999)
_CLINICAL_CODES, _FEWEST_TO_STAND_OUT = (999, 9999, 99999, -9), 5
_CHUNK = 1 << 17


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match the pattern from end to end, ignoring case."""
    found = pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True)
    return found.to_numpy(zero_copy_only=False)


def says_nothing(cells: Iterable[str]) -> np.ndarray:
    """Which texts are empty, or a way of saying that there is no value."""
    return matches(pa.array(cells, pa.string()), f"|{_MISSING}")


def missing_code(values: np.ndarray) -> int | None:
    """A code for "missing" such as -999, if it is the lowest value and far below all others."""
    lowest = np.fmin.reduce(values, axis=None, initial=np.inf)
    if lowest in _MISSING_CODES and not ((values > lowest) & (values < lowest / 3)).any():
        return int(lowest)
    return None


def clinical_codes(values: np.ndarray) -> np.ndarray:
    """Which of a covariate's values are a code for "missing", such as an age of 999 or a BMI of -9."""
    is_code = np.isin(values, _CLINICAL_CODES)
    others = values[~is_code & ~np.isnan(values)]
    if len(others) < _FEWEST_TO_STAND_OUT:
        return np.zeros(len(values), bool)
    return is_code & np.where(values > 0, values > 3 * others.max(), others.min() >= 0)


def is_number(kinds: np.ndarray) -> np.ndarray:
    return kinds >= INFINITE


def count(cells: np.ndarray, axis: int) -> np.ndarray:
    """How many cells are true along an axis. Narrow integers make it about twice as quick."""
    if cells.size and (not cells.any() or cells.all()):  # usual, and many times quicker
        return np.full(cells.shape[1 - axis], cells.shape[axis] * int(cells[0, 0]), np.int32)
    return cells.view(np.uint8).sum(axis=axis, dtype=np.int32)


def to_floats(text: pa.Array) -> np.ndarray:
    """Convert plain numbers, correctly rounded as by `float`."""
    return pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)


def terminate(cells: Iterable[str]) -> pa.Array:
    """Store cells as a text file does, each followed by one byte that is not part of it.

    A file's own bytes can then serve as its cells, without being copied.
    """
    return pa.array((f"{cell}\n" for cell in cells), pa.string())


def stripped(terminated: pa.Array) -> pa.Array:
    """The text of terminated cells, without padding."""
    bare = pc.binary_slice(terminated.view(pa.binary()), 0, -1)
    return pc.utf8_trim_whitespace(bare.view(pa.string()))


def classify(terminated: pa.Array, row_length: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Give each cell's kind, and its value where it is a plain NUMBER (NaN elsewhere)."""
    kinds, values = np.empty(len(terminated), np.uint8), np.empty(len(terminated))

    share = max(_CHUNK, len(terminated) // THREADS + 1)
    # A name in the header fails the cast of its whole chunk, so the first chunk is short.
    top = min(row_length + _CHUNK // 32, _CHUNK)

    def fill(first: int) -> None:
        part = slice(first, min(first + share, len(terminated)))
        cuts = range(first + (_CHUNK if first else top), part.stop, _CHUNK)
        for start, stop in pairwise([first, *cuts, part.stop]):
            span = slice(start, stop)
            row_starts = slice(-start % row_length, None, row_length) if row_length else slice(0)
            _cast_likely_numbers(terminated[span], row_starts, kinds[span], values[span])
        _settle_words(terminated[part], kinds[part], values[part])

    list(in_threads(fill, range(0, len(terminated), share)))
    return kinds, values


def _settle_words(terminated: pa.Array, kinds: np.ndarray, values: np.ndarray) -> None:
    pending = np.flatnonzero(kinds == WORD)
    rest = stripped(terminated.take(pending))
    # Most of the rest are names, which one pass sets aside.
    known = matches(rest, "|".join(pattern for _, pattern in _SPELLINGS))
    pending, rest = pending[known], rest.filter(known)
    for kind, pattern in _SPELLINGS:
        if not len(pending):
            break
        found = matches(rest, pattern)
        kinds[pending[found]] = kind
        if kind == NUMBER:
            values[pending[found]] = numbers = to_floats(rest.filter(found))
            kinds[pending[found][np.isinf(numbers)]] = INFINITE
        pending, rest = pending[~found], rest.filter(~found)


def _cast_likely_numbers(
    chunk: pa.Array, skipped: slice, kinds: np.ndarray, values: np.ndarray
) -> None:
    """Settle the empty cells and the plain numbers, and call all others words for now.

    Patterns cost several times more than a cast, but one bad cell fails a whole cast. So it leaves
    out cells that do not end in a digit, and `skipped` ones: the names that start the rows.
    """
    _, offset_buffer, content = chunk.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(chunk) + 1, 4 * chunk.offset)
    ends = offsets[1:] - 1
    filled = ends > offsets[:-1]
    last_bytes = np.frombuffer(content, np.uint8).take(ends - 1, mode="clip")
    likely = filled & (last_bytes - np.uint8(ord("0")) < 10)
    likely[skipped] = False

    # Cells alternate with their terminators, and a validity mask hides all but the likely ones.
    bounds = np.empty(2 * len(chunk) + 1, np.int32)
    bounds[::2], bounds[1::2] = offsets, offsets[1:] - likely
    shown = np.packbits(likely.astype("<u2").view(np.uint8), bitorder="little")
    buffers = [pa.py_buffer(shown), pa.py_buffer(bounds), content]
    try:
        cast = pc.cast(pa.Array.from_buffers(pa.string(), 2 * len(chunk), buffers), pa.float64())
        values[:] = np.frombuffer(cast.buffers()[1], np.float64, 2 * len(chunk))[::2]
    except pa.ArrowInvalid:
        values[:] = np.nan
    others = np.flatnonzero(~(likely & np.isfinite(values)))
    kinds[:] = NUMBER
    kinds[others], values[others] = np.where(filled[others], WORD, EMPTY), np.nan
