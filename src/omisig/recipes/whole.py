"""A whole recipe as one scikit-learn estimator, whatever it predicts."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from omisig.core.arrays import Floats
from omisig.core.blocks import as_blocks, block_mask, join
from omisig.core.matrix import Matrix
from omisig.errors import InputError, listing
from omisig.estimators.base import Predicting
from omisig.findings import Finding, warning, words
from omisig.operations.base import stored
from omisig.operations.scales import Select
from omisig.outcomes import Outcome
from omisig.recipes.building import build, check_feasible, check_serves
from omisig.recipes.doubts import Assessment, assess
from omisig.recipes.experience import MOST_ABSENT
from omisig.recipes.models import definition
from omisig.recipes.predictor import fit_predictor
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
)
from omisig.spelling import respelled

_FEWEST_TO_JUDGE_A_COLUMN = 5
# A held-out fold can look shifted by chance, so scikit-learn's methods do not warn of that.
_WARNED_OF = ("features absent", "covariate unknown")


class PredictionWarning(UserWarning):
    """The samples were scored, but the table lacks something that the model uses."""


def parse_recipe(options: dict[str, Any]) -> Recipe:
    """As `Recipe.parse`, but None means unset and the member may be a scikit-learn classifier."""
    options = {name: value for name, value in options.items() if value is not None}
    foreign = (
        {} if isinstance(options.get("member", ""), str) else {"member": options.pop("member")}
    )
    return Recipe.parse(options).model_copy(update=foreign)


@stored("origin")
class Origin:
    """What `omisig predict` must know of the study that made a model."""

    question: Mapping[str, tuple[str, ...]]
    """The options that named the outcome's columns and labels."""
    columns: Mapping[str, str | None]
    """The sample columns of the subject, sets, batch, site and order."""
    qc_reference: Floats | None
    """After a drift correction: each feature's log level in the pooled QCs."""


class SignatureModel(Predicting):
    """The parameters are the recipe's options (`omisig.settings.Recipe`); None takes the default."""

    allows_missing = True
    origin_: Origin | None
    kind_: str
    """That of the outcome."""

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
        keep: Keep | None = None,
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
        self.keep = keep
        self.random_state = random_state

    @classmethod
    def from_recipe(cls, recipe: Recipe, seed: int | None) -> Self:
        names = Recipe.model_fields.keys() & cls().get_params()
        return cls(**{name: getattr(recipe, name) for name in names}, random_state=seed)

    @property
    def recipe(self) -> Recipe:
        return parse_recipe({name: getattr(self, name, None) for name in Recipe.model_fields})

    @property
    def covariate_names(self) -> Sequence[str]:
        return self.recipe.adjust if self.adjust else ()

    def _fit(self, data: Matrix, outcome: Outcome) -> None:
        check_serves(self.recipe, type(outcome))
        check_feasible(self.recipe, data.values.shape[1])
        self.predictor_ = fit_predictor(build(self.recipe, self.random_state), data, outcome)
        self.origin_, self.kind_ = None, outcome.kind

    @property
    def features_used_(self) -> np.ndarray:
        """The names of the features that passed the filters in training."""
        names = getattr(self, "feature_names_in_", np.arange(self.n_features_in_))
        names = names[~np.isin(names, self.covariate_names)] if self.covariate_names else names
        return names[self.predictor_.first(Select).columns]

    def _scores(self, X: Any) -> Floats:
        """A DataFrame's columns are matched by name: any order, extras, and a few absent."""
        found = self.assess(X)
        messages = [words(one) for one in found.findings if one.code in _WARNED_OF]
        faults = [one for one in found.faults.values() if one.code != "empty sample"]
        if len(faults) > len(found.scores) / 2:
            messages.append(f"Most of these scores cannot be trusted: {words(faults[0])}.")
        for message in messages:
            warnings.warn(message, PredictionWarning, stacklevel=3)
        return found.scores

    def assess(self, X: Any) -> Assessment:
        """The scores, which with two groups are positive for a case, and every reason to doubt them."""
        check_is_fitted(self)
        lacking: list[Finding] = []
        if isinstance(X, pd.Series):
            X = X.to_frame().T.infer_objects()
        if self.layout_ and (tables := as_blocks(X)):
            X = join(tables, self.layout_)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            X, lacking = self._aligned(X)
        found = assess(self.predictor_, self._checked(X, fitting=False), self.features_used_)
        return replace(found, findings=[*lacking, *found.findings])

    def _aligned(self, X: pd.DataFrame) -> tuple[pd.DataFrame, list[Finding]]:
        if (
            np.array_equal(X.columns, self.feature_names_in_)
            and pd.notna(X.to_numpy()).any(0).all()
        ):
            return X, []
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
            is_usual = pd.Series(self.predictor_.experience.gap_shares > 0.2, self.features_used_)
            present = present[X.notna().any().to_numpy() | present.isin(is_usual.index[is_usual])]
        given = blocks[(blocks & used.isin(present)).any(axis=1)]
        if len(given) and not definition(self.recipe.model).stands_alone:
            used = used[given.any(axis=0)]
        absent = used.difference(present, sort=False)
        count = f"{len(absent)} of the model's {len(used)} features are absent or empty"
        if len(absent) > MOST_ABSENT * len(used):
            raise InputError(
                f"{count}: {listing(absent)}. At most {MOST_ABSENT:.0%} may be. "
                "Name the features as in the training table."
            )
        finding = warning("features absent", count=len(absent), total=len(used), features=absent)
        return X.reindex(columns=self.feature_names_in_), [finding] * bool(len(absent))
