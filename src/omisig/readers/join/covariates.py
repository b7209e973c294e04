"""Turn a text column of the sample sheet into numbers, days or categories."""

import numpy as np
import pandas as pd
import pyarrow as pa

from omisig.core.limits import LARGEST_VALUE
from omisig.errors import InputError
from omisig.readers.cells.dates import DATE, read_days
from omisig.readers.cells.decimals import read_local_numbers
from omisig.readers.cells.kinds import (
    INFINITE,
    LOCAL_NUMBER,
    WORD,
    classify,
    clinical_codes,
    is_number,
    matches,
    missing_code,
    says_nothing,
    terminate,
)
from omisig.spelling import fold


def as_covariate(column: pd.Series) -> pd.Series:
    """Give float64 for numbers and for dates (as day numbers), and text for categories.

    Every spelling of a missing value becomes NaN.
    """
    cells = ["" if pd.isna(cell) else str(cell).strip() for cell in column]
    text = pa.array(cells, pa.string())
    kinds, values = classify(terminate(cells))
    # "<0.5" says more than "missing" does, so it is not passed over as one.
    present = is_number(kinds) | (kinds == WORD) | matches(text, "[<≤].*[^>]")
    rows = np.flatnonzero(present)

    def place(position: int) -> str:
        return f"Column {column.name!r} of sample {str(column.index[rows[position]])!r}"

    def require_all(fitting: np.ndarray, what: str) -> None:
        if not fitting.all():
            first = int(fitting.argmin())
            raise InputError(
                f"{place(first)} holds {cells[rows[first]]!r}, but the column is mostly {what}. "
                "Correct or empty that cell."
            )

    text, kinds = text.take(rows), kinds[rows]
    dated = matches(text, DATE)
    # Eight digits are a date only if the whole column agrees.
    if 2 * dated.sum() > len(rows) and (dated.all() or not is_number(kinds).all()):
        require_all(dated, "dates")
        values[rows] = read_days(text.to_pylist(), place)
    elif 2 * is_number(kinds).sum() >= len(rows) and not _is_two_labels(text, kinds):
        require_all(is_number(kinds) & (kinds != INFINITE), "finite numbers")
        if (kinds == LOCAL_NUMBER).any():
            values[rows] = read_local_numbers(text, "", "", place)
        require_all(np.abs(values[rows]) < LARGEST_VALUE, "far smaller numbers")
        if code := missing_code(values):
            values[values == code] = np.nan
        values[clinical_codes(values)] = np.nan
    else:
        # Among categories, "none" is an answer: no medication, say.
        present |= np.array([fold(cell) == "none" for cell in cells], bool)
        return _categories(pd.Series(cells, column.index, object, column.name).where(present))
    return pd.Series(values, column.index, name=column.name)


def holds_dates(column: pd.Series) -> bool:
    cells = column[~says_nothing(column.tolist())]
    return bool(len(cells) and matches(pa.array(cells, pa.string()), DATE).all())


def _is_two_labels(text: pa.Array, kinds: np.ndarray) -> bool:
    """Such as 1 and 2b, each used more than once: batches, not a number with a slip."""
    counts = pd.Series(text.to_pylist(), dtype=object).value_counts()
    return len(counts) == 2 and counts.min() > 1 and bool((kinds == WORD).any())


def _categories(labels: pd.Series) -> pd.Series:
    """Spell each label the way that is most common, whatever the order of the rows."""
    counts = labels.value_counts()
    spelling: dict[str, str] = {}
    for label in sorted(counts.index, key=lambda label: (-counts[label], label)):
        spelling.setdefault(fold(label), label)
    return labels.map(lambda label: spelling[fold(label)], na_action="ignore").astype(object)
