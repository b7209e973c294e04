"""Base classes. `fit` and its kin validate, then call `learn` and `apply`, as recipes do directly."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import ClassifierTags, Tags, check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.matrix import Matrix
from omisig.errors import InputError, listing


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
    if not is_plain or (np.isinf(X).any() if allow_nan else not np.isfinite(X).all()):
        finite = "allow-nan" if allow_nan else True
        X = check_array(X, dtype=np.float64, ensure_all_finite=finite, input_name="X")
    # Numba would compile every kernel again for a read-only array.
    return Matrix(np.require(X, requirements=["C", "W"]), columns)


def _numbers(frame: pd.DataFrame) -> np.ndarray:
    """One conversion for the whole frame: check_array would look at every column's dtype."""
    values = frame.to_numpy()
    if values.dtype != object:
        return values
    try:
        return frame.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        text = frame.select_dtypes(exclude=["number", "bool"]).columns
        raise InputError(
            f"Columns {listing(text)} of X are not numbers. Drop them, or name them as covariates."
        ) from None


def covariate_arrays(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: _covariate(column) for name, column in frame.items()}


def _covariate(column: pd.Series) -> np.ndarray:
    """Numbers and dates as floats, anything else as lower-case text with "" for missing."""
    if pd.api.types.is_datetime64_any_dtype(column):
        column = (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    labels = column.astype(object).where(column.notna(), "")
    return np.array([" ".join(str(label).split()).casefold() for label in labels], dtype=str)


def binary_labels(y: Any, n_samples: int) -> tuple[np.ndarray, Mask]:
    """The two classes in sorted order, and which samples are of the second."""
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
    if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise InputError("Input y contains NaN or infinity. Leave out the unlabelled samples.")
    if y.dtype.kind not in "biuU":
        check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) != 2:
        found = "1 class" if len(classes) == 1 else f"{len(classes)} classes"
        raise InputError(
            f"Only binary classification is supported. y holds {found}: {listing(classes)}."
        )
    return classes, codes == 1


def subject_numbers(subjects: Any, n_samples: int) -> Integers | None:
    if subjects is None:
        return None
    if len(subjects) != n_samples or pd.isna(np.asarray(subjects)).any():
        raise InputError(f"Give one subject for each of the {n_samples} samples.")
    return np.unique(subjects, return_inverse=True)[1]


class Estimator(BaseEstimator):
    allows_missing = True

    @property
    def covariate_names(self) -> Sequence[str]:
        """The columns of X that this estimator consumes as covariates."""
        return ()

    def _checked(self, X: Any, *, fitting: bool) -> Matrix:
        if not fitting:
            check_is_fitted(self)
        data = to_matrix(X, self.covariate_names, allow_nan=self.allows_missing)
        # validate_data reads a DataFrame's names one by one, which takes a tenth of a whole fit.
        if isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string":
            names = X.columns.to_numpy(dtype=object)
            if fitting and X.columns.is_unique:
                self.feature_names_in_, self.n_features_in_ = names, len(names)
            if np.array_equal(names, getattr(self, "feature_names_in_", ())):
                return data
        validate_data(self, X, reset=fitting, skip_check_array=True)
        return data

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.allows_missing
        return tags


class Step(TransformerMixin, Estimator):
    """A transformation that is learned from training samples and applied to each sample alone."""

    @property
    def uses_labels(self) -> bool:
        return False

    def learn(self, data: Matrix, is_case: Mask) -> None:
        """Steps whose `uses_labels` is false must not read `is_case`."""
        raise NotImplementedError

    def apply(self, data: Matrix) -> Matrix:
        raise NotImplementedError

    def output_names(self, names: np.ndarray) -> np.ndarray:
        return names

    def fit(self, X: Any, y: Any = None) -> Self:
        data = self._checked(X, fitting=True)
        n_samples = len(data.values)
        is_case = binary_labels(y, n_samples)[1] if self.uses_labels else np.zeros(n_samples, bool)
        self.learn(data, is_case)
        return self

    def transform(self, X: Any) -> Floats:
        data = self._checked(X, fitting=False)
        values = self.apply(data).values
        return values.copy() if values is data.values else values

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return self.output_names(names[~np.isin(names, list(self.covariate_names))])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.uses_labels:
            tags.target_tags.required = True
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class Learner(ClassifierMixin, Estimator):
    """A two-class model whose score is positive for a case, with the classes weighted equally."""

    allows_missing = False

    def learn(self, data: Matrix, is_case: Mask) -> None:
        raise NotImplementedError

    def scores(self, data: Matrix) -> Floats:
        raise NotImplementedError

    def held_out_scores(self, data: Matrix, is_case: Mask) -> Floats:
        """After `learn`: a score for each training sample from a fit that did not see its subject."""
        raise NotImplementedError

    def probabilities(self, scores: Floats) -> Floats:
        """Uncalibrated: it only keeps the order and the sign of the scores."""
        return expit(2 * scores)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each sample's subject, so that inner folds keep a subject together."""
        data = self._checked(X, fitting=True)
        self.classes_, is_case = binary_labels(y, len(data.values))
        subjects = subject_numbers(groups, len(is_case))
        self.learn(Matrix(data.values, data.covariates, subjects), is_case)
        return self

    def decision_function(self, X: Any) -> Floats:
        return self.scores(self._checked(X, fitting=False))

    def predict(self, X: Any) -> np.ndarray:
        is_case = self.decision_function(X) > 0
        return self.classes_[is_case.astype(int)]

    def predict_proba(self, X: Any) -> Floats:
        case = self.probabilities(self.decision_function(X))
        return np.column_stack([1 - case, case])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
