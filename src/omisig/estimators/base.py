"""Base classes. `fit` and its kin validate, then call `learn`, as recipes do directly."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from omisig.core.arrays import Floats, Mask
from omisig.core.blocks import as_blocks, join
from omisig.core.matrix import Matrix
from omisig.estimators.inputs import binary_labels, read_training, to_matrix, with_design
from omisig.operations import Operation, Scorer
from omisig.operations.scorers import Joined
from omisig.outcomes import Outcome, TwoGroups


class Estimator(BaseEstimator):
    allows_missing = True

    @property
    def covariate_names(self) -> Sequence[str]:
        """The columns of X that this estimator consumes as covariates."""
        return ()

    def _cases(self, y: Any, n_samples: int) -> Mask:
        """Where both classes are treated alike, it does not matter which is the case."""
        return binary_labels(y, n_samples)[1]

    def _joined(self, X: Any) -> Any:
        """New blocks as one table. Those that are not given are missing for everyone."""
        layout, tables = getattr(self, "layout_", None), as_blocks(X)
        return (
            X
            if layout is None or tables is None
            else join(tables, layout).reindex(columns=self.feature_names_in_)
        )

    def _checked(self, X: Any, y: Any = None, *, fitting: bool) -> Matrix:
        if fitting:
            X, data, self.layout_ = read_training(
                X, y, self.covariate_names, allow_nan=self.allows_missing
            )
            self.block_mask_ = data.blocks
        else:
            check_is_fitted(self)
            X = self._joined(X)
            data = to_matrix(X, self.covariate_names, allow_nan=self.allows_missing)
            data = replace(data, blocks=self.block_mask_)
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
    """Learns an operation from the training samples' values alone."""

    operation_: Operation

    @property
    def uses_labels(self) -> bool:
        return False

    def learn(self, data: Matrix) -> Operation:
        raise NotImplementedError

    def output_names(self, names: np.ndarray) -> np.ndarray:
        return names

    def _fitted_to(self, X: Any, y: Any) -> Matrix:
        data = self._checked(X, y, fitting=True)
        self.operation_ = self.learn(data)
        return data

    def _output(self, data: Matrix) -> Floats:
        values = self.operation_(data).values
        return values.copy() if values is data.values else values

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fitted_to(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        return self._output(self._fitted_to(X, y))

    def transform(self, X: Any) -> Floats:
        return self._output(self._checked(X, fitting=False))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return self.output_names(names[~np.isin(names, list(self.covariate_names))])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.uses_labels:
            tags.target_tags.required = True
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class SupervisedStep(Step):
    """A step that may read the outcome, or change how the learner is to weigh the samples."""

    @property
    def uses_labels(self) -> bool:
        return True

    def prepare(self, data: Matrix) -> Any:
        """The work that needs no label. Permutations of the labels share it."""
        return data

    def learn_from(self, prepared: Any, outcome: Outcome | None) -> Operation:
        """`outcome` may be None if `uses_labels` is false."""
        raise NotImplementedError

    def outcome_after(self, prepared: Any, outcome: Outcome) -> Outcome:
        return outcome

    def _fitted_to(self, X: Any, y: Any) -> Matrix:
        data = self._checked(X, y, fitting=True)
        outcome = TwoGroups(self._cases(y, len(data.values))) if self.uses_labels else None
        self.operation_ = self.learn_from(self.prepare(data), outcome)
        return data


class Predicting(Estimator):
    def _outcome(self, y: Any, n_samples: int) -> Outcome:
        raise NotImplementedError

    def _fit(self, data: Matrix, outcome: Outcome) -> None:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each sample's subject, so that inner folds keep a subject together."""
        data = self._checked(X, y, fitting=True)
        self._fit(data, with_design(X, data, self._outcome(y, len(data.values)), groups))
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class Classifier(ClassifierMixin, Predicting):
    def _outcome(self, y: Any, n_samples: int) -> Outcome:
        self.classes_ = binary_labels(y, n_samples)[0]
        return TwoGroups(self._cases(y, n_samples))

    def probabilities(self, scores: Floats) -> Floats:
        """Uncalibrated: it only keeps the order and the sign of the scores."""
        return expit(2 * scores)

    def decision_function(self, X: Any) -> Floats:
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[
            scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        ]

    def predict_proba(self, X: Any) -> Floats:
        found = self.probabilities(self.decision_function(X))
        return found if found.ndim == 2 else np.column_stack([1 - found, found])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class Solution(NamedTuple):
    scorer: Scorer
    held_out_scores: Callable[[], Floats]


class Learner(Classifier):
    """Learns a scorer. With two groups, both weigh the same, and a case scores above zero."""

    allows_missing = False
    scorer_: Scorer

    def prepare(self, data: Matrix) -> Any:
        """The work that needs no label. Permutations, and learners of one class, share it."""
        return data

    def learn(self, prepared: Any, outcome: Outcome) -> Scorer:
        raise NotImplementedError

    def held_out_scores(self, prepared: Any, outcome: Outcome) -> Floats:
        """After `learn`: a score for each training sample from a fit that did not see its subject."""
        raise NotImplementedError

    def solve(self, prepared: Any, outcome: Outcome) -> Solution:
        """Any outcome, by learning each of its questions."""
        questions = outcome.questions
        learners = [self, *(copy(self) for _ in questions[1:])]
        pairs = list(zip(learners, questions, strict=True))
        scorer = outcome.scorer([learner.learn(prepared, one) for learner, one in pairs])

        def held_out_scores() -> Floats:
            scores = [learner.held_out_scores(prepared, one) for learner, one in pairs]
            return scorer.join(scores) if isinstance(scorer, Joined) else scores[0]

        return Solution(scorer, held_out_scores)

    def _fit(self, data: Matrix, outcome: Outcome) -> None:
        self.scorer_ = self.learn(self.prepare(data), outcome)

    def decision_function(self, X: Any) -> Floats:
        values = self._checked(X, fitting=False).values
        return self.scorer_(values)
