"""The whole recipe as one scikit-learn classifier."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from omisig.core.arrays import Floats, Mask
from omisig.core.blocks import as_blocks, block_mask, join
from omisig.core.estimator import Learner
from omisig.core.matrix import Matrix
from omisig.errors import InputError, listing
from omisig.learners.calibration import Calibration
from omisig.preprocessing import ConfounderCorrection, FeatureFilter, ScaleTransform, Standardiser
from omisig.recipes.distance import check_scale, deviations, typical_and_limit
from omisig.recipes.pipeline import apply_steps, build, check_feasible, learn_steps
from omisig.settings import (
    AdjustOn,
    Imputer,
    Keep,
    Linkage,
    Model,
    ModuleKind,
    Normalisation,
    Recipe,
    Scale,
    Selector,
    Vote,
)
from omisig.spelling import respelled

MAX_ABSENT_SHARE = 0.2


class PredictionWarning(UserWarning):
    """The samples were scored, but the table lacks something that the model uses."""


def parse_recipe(options: dict[str, Any]) -> Recipe:
    """As `Recipe.parse`, but None means unset and the member may be a scikit-learn classifier."""
    options = {name: value for name, value in options.items() if value is not None}
    foreign = (
        {} if isinstance(options.get("member", ""), str) else {"member": options.pop("member")}
    )
    return Recipe.parse(options).model_copy(update=foreign)


class SignatureClassifier(Learner):
    """From a raw table, samples by features with NaN allowed, to calibrated probabilities.

    The parameters are the recipe's options (`omisig.settings.Recipe`); None takes the default.
    Covariates named in `adjust` travel as columns of X. The second class of y is the case.

    Probabilities assume the training samples' share of cases, and that share is the threshold of
    `predict`, which weighs sensitivity and specificity equally.
    """

    allows_missing = True
    qc_reference_: Floats
    """Set by `omisig run` after a drift correction: each feature's log level in the pooled QCs."""
    labels_: dict[str, Any]
    """Set by `omisig run`: the group column, and the lists of case and control labels."""

    def __init__(
        self,
        model: Model | None = None,
        *,
        scale: Scale | Sequence[Scale] | None = None,
        normalise: Normalisation | Sequence[Normalisation] | None = None,
        max_missing: float | None = None,
        adjust: Sequence[str] | None = None,
        adjust_on: AdjustOn | None = None,
        imputer: Imputer | None = None,
        modules: ModuleKind | None = None,
        n_modules: int | None = None,
        linkage: Linkage | None = None,
        alpha: float | None = None,
        selector: Selector | None = None,
        keep: Keep | None = None,
        member: Any = None,
        vote: Vote | None = None,
        n_members: int | None = None,
        n_trees: int | None = None,
        replace: bool | None = None,
        random_state: int | None = None,
    ) -> None:
        self.model = model
        self.scale = scale
        self.normalise = normalise
        self.max_missing = max_missing
        self.adjust = adjust
        self.adjust_on = adjust_on
        self.imputer = imputer
        self.modules = modules
        self.n_modules = n_modules
        self.linkage = linkage
        self.alpha = alpha
        self.selector = selector
        self.keep = keep
        self.member = member
        self.vote = vote
        self.n_members = n_members
        self.n_trees = n_trees
        self.replace = replace
        self.random_state = random_state

    @classmethod
    def from_recipe(cls, recipe: Recipe, seed: int | None) -> "SignatureClassifier":
        return cls(
            **{name: getattr(recipe, name) for name in Recipe.model_fields}, random_state=seed
        )

    @property
    def recipe(self) -> Recipe:
        return parse_recipe({name: getattr(self, name) for name in Recipe.model_fields})

    @property
    def covariate_names(self) -> Sequence[str]:
        return self.recipe.adjust if self.adjust else ()

    def learn(self, data: Matrix, is_case: Mask) -> None:
        recipe = self.recipe
        check_feasible(recipe, data.values.shape[1])
        self.pipeline_ = build(recipe, self.random_state)
        preparation, rest = self.pipeline_.split_after(Standardiser)
        data = learn_steps(preparation, data, is_case)
        self.typical_deviation_, self.distance_limit_ = typical_and_limit(deviations(data))
        data = learn_steps(rest, data, is_case)
        learner = self.pipeline_.learner
        learner.learn(data, is_case)
        self.calibration_ = Calibration(learner.held_out_scores(data, is_case), data, is_case)

    def scores(self, data: Matrix) -> Floats:
        return self.pipeline_.scores(data)

    def probabilities(self, scores: Floats) -> Floats:
        return self.calibration_.probabilities(scores)

    @property
    def threshold_(self) -> float:
        return self.calibration_.prevalence

    @property
    def features_used_(self) -> np.ndarray:
        """The names of the features that passed the filters in training."""
        names = self.feature_names_in_[~np.isin(self.feature_names_in_, self.covariate_names)]
        feature_filter = self.pipeline_.find(FeatureFilter)
        return names if feature_filter is None else feature_filter.output_names(names)

    def decision_function(self, X: Any) -> Floats:
        """A DataFrame's columns are matched by name: any order, extras, and a few absent."""
        return self.scores_and_distances(X)[0]

    def scores_and_distances(self, X: Any) -> tuple[Floats, Floats]:
        """A distance of 1 is that of a typical training sample; beyond `distance_limit_` is outlying."""
        check_is_fitted(self)
        if isinstance(X, pd.Series):
            X = X.to_frame().T.infer_objects()
        if self.layout_ and (tables := as_blocks(X)):
            X = join(tables, self.layout_)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            X = self._aligned(X)
        raw = self._checked(X, fitting=False)
        preparation, rest = self.pipeline_.split_after(Standardiser)
        data = apply_steps(preparation, raw)
        distances = deviations(data) / self.typical_deviation_
        check_scale(raw, self.pipeline_.require(ScaleTransform).feature_scales(raw), distances)
        correction = self.pipeline_.find(ConfounderCorrection)
        if correction and (unknown := correction.design_.unknown_in(raw.covariates)):
            message = f"Missing or new values of {listing(unknown)} were adjusted as if average."
            warnings.warn(message, PredictionWarning, stacklevel=3)
        return self.pipeline_.learner.scores(apply_steps(rest, data)), distances

    def _aligned(self, X: pd.DataFrame) -> pd.DataFrame:
        if np.array_equal(X.columns, self.feature_names_in_):
            return X
        if X.columns.has_duplicates:
            raise InputError(f"Columns {listing(X.columns[X.columns.duplicated()])} are repeated.")
        X = X.set_axis(respelled(X.columns.map(str).tolist(), self.feature_names_in_), axis=1)
        lacking = [name for name in self.covariate_names if name not in X.columns]
        if lacking:
            raise InputError(f"The model adjusts for {listing(lacking)}. Add that column.")
        used = pd.Index(self.features_used_)
        blocks = block_mask(self.layout_, used) if self.layout_ else np.ones((1, len(used)), bool)
        # A whole block may be absent, as long as there is another. A panel needs all of its few.
        given = blocks[(blocks & used.isin(X.columns)).any(axis=1)]
        if len(given) and self.recipe.model != "panel":
            used = used[given.any(axis=0)]
        absent = used.difference(X.columns, sort=False)
        count = f"{len(absent)} of the model's {len(used)} features are absent"
        if len(absent) > MAX_ABSENT_SHARE * len(used):
            raise InputError(
                f"{count}: {listing(absent)}. At most {MAX_ABSENT_SHARE:.0%} may be. "
                "Name the features as in the training table."
            )
        if len(absent):
            message = f"{count} and were treated as missing: {listing(absent, 20)}."
            warnings.warn(message, PredictionWarning, stacklevel=4)
        return X.reindex(columns=self.feature_names_in_)
