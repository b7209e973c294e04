"""What each cell holds: a number, a way of saying that there is none, or a word."""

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
_LIMIT = r"(l?lo[dq]|m?dl|ql|detection( limit)?|limit of (detection|quantification))"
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
_CHUNK = 1 << 15


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match the pattern from end to end, ignoring case."""
    found = pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True)
    return found.to_numpy(zero_copy_only=False)


def is_number(kinds: np.ndarray) -> np.ndarray:
    return kinds >= INFINITE


def to_floats(text: pa.Array) -> np.ndarray:
    """Convert plain numbers, correctly rounded as by `float`."""
    return pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)


def classify(text: pa.Array, row_length: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Give each cell's kind, and its value where it is a plain NUMBER (NaN elsewhere).

    Patterns cost several times more than a cast, so they see only the cells that a glance rules
    out, the first of each row (usually a name), and chunks in which the cast fails.
    """
    kinds = np.full(len(text), NUMBER, np.uint8)
    values = np.full(len(text), np.nan)
    settled = np.zeros(len(text), bool)
    for start in range(0, len(text), _CHUNK):
        chunk, span = text.slice(start, _CHUNK), slice(start, start + _CHUNK)
        _, offset_buffer, byte_buffer = chunk.buffers()
        offsets = np.frombuffer(offset_buffer, np.int64, len(chunk) + 1, 8 * chunk.offset)
        empty = offsets[1:] == offsets[:-1]
        likely = ~empty
        if likely.any():
            last_bytes = np.frombuffer(byte_buffer, np.uint8)[offsets[1:] - 1]
            likely &= (last_bytes >= ord("0")) & (last_bytes <= ord("9"))
        if row_length:
            likely[-start % row_length :: row_length] = False
        # A validity mask hides the other cells from the cast without copying any text.
        mask = pa.py_buffer(np.packbits(likely, bitorder="little"))
        masked = [mask, pa.py_buffer(offsets), byte_buffer]
        try:
            values[span] = to_floats(pa.Array.from_buffers(text.type, len(chunk), masked))
        except pa.ArrowInvalid:
            likely[:] = False
        kinds[span][empty] = EMPTY
        settled[span] = likely | empty

    pending = np.flatnonzero(~settled)
    rest = pc.utf8_trim_whitespace(text.take(pending))
    for kind, pattern in _SPELLINGS:
        found = matches(rest, pattern)
        kinds[pending[found]] = kind
        if kind == NUMBER:
            values[pending[found]] = to_floats(rest.filter(found))
        pending, rest = pending[~found], rest.filter(~found)
    kinds[pending] = WORD
    kinds[np.isinf(values)] = INFINITE
    return kinds, values
