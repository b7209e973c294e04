"""From what users pass in Python to checked arrays."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.blocks import Layout, as_blocks, block_mask, check_overlap, join, layout_of
from omisig.core.confounders import Confounders
from omisig.core.limits import LARGEST_VALUE, holds_huge
from omisig.core.matrix import Matrix
from omisig.days import day_numbers
from omisig.errors import InputError, listing
from omisig.outcomes import KINDS, Classes, Continuous, Outcome, Survival, TwoGroups
from omisig.spelling import label_key


class Training(NamedTuple):
    table: Any
    data: Matrix
    layout: Layout | None


def to_matrix(X: Any, covariates: Sequence[str] = (), *, allow_nan: bool = True) -> Matrix:
    """Check a table, and split off the columns that are covariates."""
    columns = {}
    if covariates:
        absent = [name for name in covariates if name not in getattr(X, "columns", ())]
        if absent:
            raise InputError(f"X must be a DataFrame with the covariate columns {listing(absent)}.")
        columns = covariate_arrays(X[list(covariates)])
        X = X.drop(columns=list(covariates))
    if isinstance(X, pd.DataFrame):
        X = _numbers(X)
    is_plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size
    if not is_plain or (not allow_nan and not np.isfinite(X).all()):
        finite = "allow-nan" if allow_nan else True
        X = check_array(X, dtype=np.float64, ensure_all_finite=finite, input_name="X")
    if holds_huge(X):
        if np.isinf(X).any():
            raise InputError("Input X contains infinity. Use NaN for a gap.")
        row, column = np.argwhere(np.abs(X) >= LARGEST_VALUE)[0]
        raise InputError(f"X holds {X[row, column]:g} in row {row}, column {column}. Correct that.")
    # Numba would compile every kernel again for a read-only array.
    return Matrix(np.require(X, requirements=["C", "W"]), columns)


def _numbers(frame: pd.DataFrame) -> np.ndarray:
    """One conversion for the whole frame: check_array would look at every column's dtype."""
    values = frame.to_numpy()
    if values.dtype != object:
        return values
    try:
        return frame.to_numpy(dtype=np.float64, na_value=np.nan)
    except TypeError, ValueError:
        text = frame.select_dtypes(exclude=["number", "bool"]).columns
        raise InputError(
            f"Columns {listing(text)} of X are not numbers. Drop them, or name them as covariates."
        ) from None


def read_training(X: Any, y: Any, covariates: Sequence[str], *, allow_nan: bool = True) -> Training:
    """As `to_matrix`, for one table or several blocks. Blocks are joined in the order of y's ids."""
    tables = as_blocks(X)
    if tables is None or isinstance(X, pd.DataFrame):
        in_order_of(X, y)
    if tables is None:
        return Training(X, to_matrix(X, covariates, allow_nan=allow_nan), None)
    check_overlap(tables)
    layout = layout_of(tables)
    frame = join(tables, layout)
    if isinstance(y, pd.Series) and not isinstance(X, pd.DataFrame):
        if len(empty := y.index.difference(frame.index)):
            raise InputError(f"No block has data for {listing(empty)}. Leave them out of y.")
        frame = frame.loc[y.index]
    elif y is not None and not all(table.index.equals(frame.index) for table in tables.values()):
        raise InputError(
            "The blocks hold different samples, so y must be a Series indexed by their ids."
        )
    data = to_matrix(frame, covariates, allow_nan=allow_nan)
    blocks = block_mask(layout, frame.columns.drop(list(covariates)))
    return Training(frame, replace(data, blocks=blocks if len(blocks) > 1 else None), layout)


def covariate_arrays(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: _covariate(column) for name, column in frame.items()}


def _covariate(column: pd.Series) -> np.ndarray:
    """Numbers and dates as floats, anything else as lower-case text with "" for missing."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return day_numbers(pd.DatetimeIndex(column))
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    labels = column.astype(object).where(column.notna(), "")
    return np.array([label_key(str(label)) for label in labels], dtype=str)


def _column(y: Any, n_samples: int) -> np.ndarray:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    y = np.asarray(y)
    if y.ndim == 2 and y.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
    if y.ndim != 1:
        y = column_or_1d(y)
    if len(y) != n_samples:
        check_consistent_length(np.empty(n_samples), y)
    if y.dtype.names:
        return y
    if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise InputError("Input y contains NaN or infinity. Leave out the unlabelled samples.")
    return y


def class_labels(y: Any, n_samples: int) -> tuple[np.ndarray, Integers]:
    """The classes in sorted order, and each sample's place among them."""
    y = _column(y, n_samples)
    if y.dtype.kind not in "biuU":
        check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def binary_labels(y: Any, n_samples: int) -> tuple[np.ndarray, Mask]:
    """The two classes in sorted order, and which samples are of the second."""
    classes, codes = class_labels(y, n_samples)
    if len(classes) != 2:
        found = "1 class" if len(classes) == 1 else f"{len(classes)} classes"
        raise InputError(
            f"Only binary classification is supported. y holds {found}: {listing(classes)}."
        )
    return classes, codes == 1


def case_position(classes: np.ndarray, case: Any) -> int | None:
    """Which of the two classes is the case. Unnamed, only True and 1 speak for themselves."""
    if case is None:
        return 1 if classes.dtype.kind in "biuf" and classes[1] == 1 else None
    if case not in classes.tolist():
        raise InputError(f"case is {case!r}, but y holds {listing(classes)}.")
    return classes.tolist().index(case)


def case_mask(y: Any, n_samples: int, case: Any = None) -> Mask:
    classes, is_second = binary_labels(y, n_samples)
    position = case_position(classes, case)
    if position is None:
        raise InputError(f"y holds {listing(classes)}. Say which of them is the case with case=.")
    return is_second == bool(position)


def in_order_of(X: Any, column: Any) -> Any:
    """Refuse to guess when the ids say that a column's rows are not in the table's order."""
    if isinstance(X, pd.DataFrame) and isinstance(column, pd.Series):
        reordered = not X.index.equals(column.index) and set(X.index) == set(column.index)
        if reordered and not pd.api.types.is_numeric_dtype(X.index):
            raise InputError(
                f"{column.name or 'y'} lists the samples of X in another order. Pass it as "
                ".loc[X.index] to match by id, or as .to_numpy() to match by position."
            )
    return column


def numbers_of(y: Any, n_samples: int) -> Floats:
    y = _column(y, n_samples)
    try:
        numbers = y.astype(np.float64)
    except TypeError, ValueError:
        raise InputError("y must hold a number for each sample.") from None
    if n_samples < 2 or not np.isfinite(numbers).all():
        raise InputError(f"y must hold finite numbers, for more than 1 sample. It has {n_samples}.")
    return numbers


def survival_of(y: Any, n_samples: int, horizon: float | None = None) -> Survival:
    """From scikit-survival's array of (event, time), or from times that all ended in the event."""
    y = _column(y, n_samples)
    event, time = (y[name] for name in y.dtype.names[:2]) if y.dtype.names else (None, y)
    if event is not None and (len(y.dtype.names or ()) != 2 or event.dtype != bool):
        raise InputError(
            "y must have two fields: whether the event happened, as bool, and the time."
        )
    time = numbers_of(time, n_samples)
    if (time < 0).any():
        raise InputError(f"y holds the negative time {time.min():g}.")
    if event is not None and not event.any():
        raise InputError("y holds no event.")
    return Survival.of(time, np.ones(n_samples, bool) if event is None else event, horizon)


def read_outcome(y: Any, n_samples: int, kind: str | None, case: Any) -> Outcome:
    """Unless told the kind, scikit-survival's arrays are times and anything else is labels."""
    if kind not in (None, *KINDS):
        raise InputError(f"outcome cannot be {kind!r}. Choose one of {listing(KINDS)}.")
    if kind == Survival.kind or (kind is None and getattr(np.asarray(y).dtype, "names", None)):
        return survival_of(y, n_samples)
    if kind == Continuous.kind:
        return Continuous(numbers_of(y, n_samples))
    if kind is None and len(classes := pd.unique(np.ravel(y))) > 2:
        raise InputError(
            f"y holds {len(classes)} values: {listing(classes)}. Say what they are, with "
            'outcome="classes" or outcome="continuous".'
        )
    if kind == Classes.kind:
        classes, codes = class_labels(y, n_samples)
        if len(classes) > 2:
            return Classes(codes, names=tuple(map(str, classes)))
    return TwoGroups(case_mask(y, n_samples, case))


def with_design[Kind: Outcome](
    X: Any, data: Matrix, outcome: Kind, subjects: Any = None, strata: Any = None, order: Any = None
) -> Kind:
    """The last three are each None, or have a value for every sample."""
    n_samples, groupings, orders = len(data.values), {}, {}
    if strata is not None:
        codes = subject_numbers(in_order_of(X, strata), n_samples, "batch or site")
        groupings["strata"] = np.asarray(codes)
    if order is not None:
        orders["order"] = _covariate(pd.Series(in_order_of(X, order)))
        if orders["order"].dtype.kind != "f" or len(order) != n_samples:
            raise InputError(
                f"order must hold a number or time for each of the {n_samples} samples."
            )
    codes = subject_numbers(in_order_of(X, subjects), n_samples)
    return replace(
        outcome, subjects=codes, confounders=Confounders(groupings, data.covariates, orders)
    )


def subject_numbers(subjects: Any, n_samples: int, what: str = "subject") -> Integers | None:
    if subjects is None:
        return None
    if len(subjects) != n_samples or pd.isna(np.asarray(subjects)).any():
        raise InputError(f"Give one {what} for each of the {n_samples} samples.")
    return np.unique(subjects, return_inverse=True)[1]
