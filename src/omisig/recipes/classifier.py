"""The whole recipe as one scikit-learn classifier."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from omisig.core.arrays import Floats, Mask, fill_gaps
from omisig.core.blocks import as_blocks, block_mask, join
from omisig.core.estimator import Learner, Step
from omisig.core.inputs import case_mask, case_position
from omisig.core.matrix import Matrix
from omisig.errors import InputError, listing
from omisig.learners.calibration import Calibration
from omisig.preprocessing import (
    ConfounderCorrection,
    FeatureFilter,
    Normaliser,
    ScaleTransform,
    Standardiser,
)
from omisig.readers.vocabulary import names_a_batch
from omisig.recipes.doubts import Assessment, assess, check_kind_of_values
from omisig.recipes.experience import MOST_ABSENT, Experience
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

_FAR_SDS = 5
_FEWEST_TO_JUDGE_A_COLUMN = 5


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
    Covariates named in `adjust` travel as columns of X. `case` is the cases' label in
    y. Unless that is True or 1, `adjust_on="controls"` and `omisig predict` need it.

    Probabilities assume the training samples' share of cases, and that share is the threshold of
    `predict`, which weighs sensitivity and specificity equally.
    """

    allows_missing = True
    qc_reference_: Floats
    """Set by `omisig run` after a drift correction: each feature's log level in the pooled QCs."""
    labels_: dict[str, Any]
    """Set by `omisig run`: the group column, and the lists of case and control labels."""
    design_: dict[str, str | None]
    """Set by `omisig run`: the sample columns of the subject, sets, batch, site and order."""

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
        case: Any = None,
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
        self.case = case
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
        to_logs, to_standard, rest = self._stages
        logs = learn_steps(to_logs, data, is_case)
        standardised = learn_steps(to_standard, logs, is_case)
        whole_counts = [
            scale == "counts" and bool((fill_gaps(data.values[:, columns]) % 1 == 0).all())
            for scale, columns in zip(logs.scales, data.block_columns, strict=True)
        ]
        levels = self.pipeline_.require(Normaliser).levels(logs)
        self.experience_ = Experience.of(standardised, levels, whole_counts)
        data = learn_steps(rest, standardised, is_case)
        learner = self.pipeline_.learner
        learner.learn(data, is_case)
        self.calibration_ = Calibration(learner.held_out_scores(data, is_case), data, is_case)

    def _cases(self, y: Any, n_samples: int) -> Mask:
        self.case_position_ = case_position(self.classes_, self.case)
        if self.case is not None or (self.adjust and self.adjust_on == "controls"):
            return case_mask(y, n_samples, self.case)
        return super()._cases(y, n_samples)

    @property
    def _stages(self) -> tuple[list[Step], list[Step], list[Step]]:
        """The steps that lead to logs, those that lead on to standardised values, and the rest."""
        to_logs = self.pipeline_.split_after(ScaleTransform)[0]
        to_standard, rest = self.pipeline_.split_after(Standardiser)
        return to_logs, to_standard[len(to_logs) :], rest

    def scores(self, data: Matrix) -> Floats:
        return self.pipeline_.scores(data)

    def probabilities(self, scores: Floats) -> Floats:
        if self.case_position_ == 0:
            return 1 - self.calibration_.probabilities(-scores)
        return self.calibration_.probabilities(scores)

    @property
    def threshold_(self) -> float:
        return self.calibration_.prevalence

    @property
    def features_used_(self) -> np.ndarray:
        """The names of the features that passed the filters in training."""
        names = getattr(self, "feature_names_in_", np.arange(self.n_features_in_))
        names = names[~np.isin(names, self.covariate_names)] if self.covariate_names else names
        feature_filter = self.pipeline_.find(FeatureFilter)
        return names if feature_filter is None else feature_filter.output_names(names)

    def decision_function(self, X: Any) -> Floats:
        """A DataFrame's columns are matched by name: any order, extras, and a few absent."""
        found = self.assess(X)
        is_faulty = (found.faults != "") & ~np.isnan(found.distances)
        if is_faulty.sum() > len(is_faulty) / 2:
            message = f"Most of these scores cannot be trusted: {listing(set(found.faults[is_faulty]), 2)}."
            warnings.warn(message, PredictionWarning, stacklevel=2)
        return -found.scores if self.case_position_ == 0 else found.scores

    def assess(self, X: Any) -> Assessment:
        """The scores, which are positive for a case, and every reason to doubt them."""
        check_is_fitted(self)
        if isinstance(X, pd.Series):
            X = X.to_frame().T.infer_objects()
        if self.layout_ and (tables := as_blocks(X)):
            X = join(tables, self.layout_)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            X = self._aligned(X)
        raw = self._checked(X, fitting=False)
        self._check_covariates(raw)
        to_logs, to_standard, rest = self._stages
        check_kind_of_values(self.experience_, raw, self.pipeline_.require(ScaleTransform).scales_)
        logs, slope = apply_steps(to_logs, raw), self.calibration_.slope
        found = assess(
            self.experience_,
            apply_steps(to_standard, logs),
            self.pipeline_.require(Normaliser).levels(logs),
            self.features_used_,
            lambda data: slope * self.pipeline_.learner.scores(apply_steps(rest, data)),
        )
        return replace(found, scores=found.scores / slope)

    def try_out(self) -> Floats:
        """The probabilities of made-up samples. A damaged model fails here, and not on a patient."""
        correction, covariates = self.pipeline_.find(ConfounderCorrection), {}
        for name, levels in (correction.design_.levels if correction else {}).items():
            covariates[name] = np.full(3, np.nan) if levels is None else np.array(levels[:1] * 3)
        n_features = self.n_features_in_ - len(covariates)
        values = 1.0 + np.arange(3 * n_features).reshape(3, n_features) % 7
        values[0, 1::3] = np.nan
        scores = self.scores(Matrix(values, covariates, blocks=self.block_mask_))
        return np.asarray_chkfinite(self.probabilities(scores))

    def _check_covariates(self, raw: Matrix) -> None:
        correction = self.pipeline_.find(ConfounderCorrection)
        if not correction:
            return
        design = correction.design_
        for (name, levels), own in zip(design.levels.items(), design.slices, strict=True):
            column = raw.covariates[name]
            if levels is None:
                z = design(raw.covariates)[:, own]
                if np.median(np.abs(z)) > _FAR_SDS * (1 + 1 / len(z)):
                    raise InputError(
                        f"{name!r} lies far from its training mean of {design.mean[own][0]:.3g}. "
                        "Give it in the same unit."
                    )
                is_unknown = np.isnan(column)
            else:
                is_unknown = ~np.isin(column, levels)
                # New samples are bound to come in new batches.
                if (new := set(column[is_unknown]) - {""}) and not names_a_batch(name):
                    raise InputError(
                        f"{name!r} holds {listing(sorted(new))}, and the model knows only "
                        f"{listing(levels, 12)}. Use those, or leave the cell empty."
                    )
            if is_unknown.any():
                message = f"Missing or new values of {name!r} were adjusted as if average."
                warnings.warn(message, PredictionWarning, stacklevel=4)

    def _aligned(self, X: pd.DataFrame) -> pd.DataFrame:
        if (
            np.array_equal(X.columns, self.feature_names_in_)
            and pd.notna(X.to_numpy()).any(0).all()
        ):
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
        present = X.columns
        if len(X) >= _FEWEST_TO_JUDGE_A_COLUMN:
            # An empty column is as good as absent, unless it was often empty in training too.
            is_usual = pd.Series(self.experience_.gap_shares > 0.2, self.features_used_)
            present = present[X.notna().any().to_numpy() | present.isin(is_usual.index[is_usual])]
        given = blocks[(blocks & used.isin(present)).any(axis=1)]
        if len(given) and self.recipe.model != "panel":
            used = used[given.any(axis=0)]
        absent = used.difference(present, sort=False)
        count = f"{len(absent)} of the model's {len(used)} features are absent or empty"
        if len(absent) > MOST_ABSENT * len(used):
            raise InputError(
                f"{count}: {listing(absent)}. At most {MOST_ABSENT:.0%} may be. "
                "Name the features as in the training table."
            )
        if len(absent):
            message = f"{count} and were treated as missing: {listing(absent, 20)}."
            warnings.warn(message, PredictionWarning, stacklevel=4)
        return X.reindex(columns=self.feature_names_in_)
