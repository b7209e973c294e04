"""What each cell holds: a number, a way of saying that there is none, or a word."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Kinds of cell. Plain integers, because arrays of millions are compared with them.
EMPTY, MISSING, BELOW_DETECTION, WORD, INFINITE, NUMBER, LOCAL_NUMBER = range(7)

GROUP_SPACES = " '’\u00a0\u2009\u202f"
EXPONENT = r"([eE][-+]?\d+)?"
_PLAIN = rf"[-+]?(\d+\.?\d*|\.\d+){EXPONENT}"
_LOCAL = (
    r"[-+−]?(\d+[.,]?\d*|[.,]\d+"
    rf"|\d{{1,3}}([{GROUP_SPACES}]\d{{3}})+([.,]\d*)?"
    r"|[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"
    rf"|[1-9]\d{{0,2}}(\.\d{{3}})+(,\d*)?){EXPONENT}"
)
_MISSING = (
    r"n[./]? ?a\.?|-?nan|<na>|nat|null|none|nil|missing|unknown|\\n|[-–—−]+|\.+|\?+"
    r"|not (available|applicable|measured|determined)"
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
_CHUNK = 1 << 16
_THREADS = 4


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match the pattern from end to end, ignoring case."""
    found = pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True)
    return found.to_numpy(zero_copy_only=False)


def says_nothing(cells: Iterable[str]) -> np.ndarray:
    """Which texts are empty, or a way of saying that there is no value."""
    return matches(pa.array(cells, pa.string()), f"|{_MISSING}")


def is_number(kinds: np.ndarray) -> np.ndarray:
    return kinds >= INFINITE


def count(cells: np.ndarray, axis: int) -> np.ndarray:
    """How many cells are true along an axis. Narrow integers make it about twice as quick."""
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

    def fill(start: int) -> None:
        span = slice(start, start + _CHUNK)
        row_starts = slice(-start % row_length, None, row_length) if row_length else slice(0)
        kinds[span], values[span] = _cast_likely_numbers(terminated[span], row_starts)

    with ThreadPoolExecutor(min(pa.cpu_count(), _THREADS)) as pool:
        list(pool.map(fill, range(0, len(terminated), _CHUNK)))

    pending = np.flatnonzero(kinds == WORD)
    rest = stripped(terminated.take(pending))
    # Most of the rest are names, which one pass sets aside.
    known = matches(rest, "|".join(pattern for _, pattern in _SPELLINGS))
    pending, rest = pending[known], rest.filter(known)
    for kind, pattern in _SPELLINGS:
        found = matches(rest, pattern)
        kinds[pending[found]] = kind
        if kind == NUMBER:
            values[pending[found]] = numbers = to_floats(rest.filter(found))
            kinds[pending[found][np.isinf(numbers)]] = INFINITE
        pending, rest = pending[~found], rest.filter(~found)
    return kinds, values


def _cast_likely_numbers(chunk: pa.Array, skipped: slice) -> tuple[np.ndarray, np.ndarray]:
    """Settle the empty cells and the plain numbers, and call all others words for now.

    Patterns cost several times more than a cast, but one bad cell fails a whole cast. So it leaves
    out cells that do not end in a digit, and `skipped` ones: the names that start the rows.
    """
    _, offset_buffer, content = chunk.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(chunk) + 1, 4 * chunk.offset)
    filled = np.diff(offsets) > 1
    last_bytes = np.frombuffer(content, np.uint8).take(offsets[1:] - 2, mode="clip")
    likely = filled & (last_bytes >= ord("0")) & (last_bytes <= ord("9"))
    likely[skipped] = False

    # Cells alternate with their terminators, and a validity mask hides all but the likely ones.
    bounds = np.empty(2 * len(chunk) + 1, np.int32)
    bounds[::2], bounds[1::2] = offsets, offsets[1:] - likely
    shown = np.zeros(2 * len(chunk), bool)
    shown[::2] = likely
    buffers = [pa.py_buffer(np.packbits(shown, bitorder="little")), pa.py_buffer(bounds), content]
    try:
        cast = pc.cast(pa.Array.from_buffers(pa.string(), len(shown), buffers), pa.float64())
        values = np.frombuffer(cast.buffers()[1], np.float64, len(shown))[::2].copy()
    except pa.ArrowInvalid:
        values = np.full(len(chunk), np.nan)
    likely &= np.isfinite(values)
    values[~likely] = np.nan
    kinds = np.full(len(chunk), NUMBER, np.uint8)
    kinds[~likely] = WORD
    kinds[~filled] = EMPTY
    return kinds, values
