"""The whole recipe as one scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any

from sklearn.utils import Tags

from omisig.core.arrays import Floats, Mask
from omisig.estimators.base import Classifier
from omisig.estimators.inputs import case_mask, case_position, class_labels
from omisig.operations.answers import Calibration
from omisig.outcomes import Classes, Outcome
from omisig.recipes.whole import SignatureModel
from omisig.settings import (
    AdjustOn,
    Imputer,
    Keep,
    Linkage,
    Model,
    ModuleKind,
    Normalisation,
    Scale,
    Selector,
    Vote,
)


class SignatureClassifier(SignatureModel, Classifier):
    """From a raw table, samples by features with NaN allowed, to calibrated probabilities.

    The parameters are the recipe's options (`omisig.settings.Recipe`); None takes the default.
    Covariates named in `adjust` travel as columns of X. `case` is the cases' label in
    y. Unless that is True or 1, `adjust_on="controls"` and `omisig predict` need it.

    Probabilities assume the training samples' share of cases, and that share is the threshold of
    `predict`, which weighs sensitivity and specificity equally, unless one of those is given. With
    three or more classes, `predict` takes the class whose probability lies furthest above its share.
    """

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
        specificity: float | None = None,
        sensitivity: float | None = None,
        case: Any = None,
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            model,
            scale=scale,
            normalise=normalise,
            max_missing=max_missing,
            adjust=adjust,
            adjust_on=adjust_on,
            imputer=imputer,
            modules=modules,
            n_modules=n_modules,
            linkage=linkage,
            alpha=alpha,
            keep=keep,
            random_state=random_state,
        )
        self.selector = selector
        self.member = member
        self.vote = vote
        self.n_members = n_members
        self.n_trees = n_trees
        self.replace = replace
        self.specificity = specificity
        self.sensitivity = sensitivity
        self.case = case

    def _outcome(self, y: Any, n_samples: int) -> Outcome:
        classes, codes = class_labels(y, n_samples)
        if len(classes) <= 2:
            return super()._outcome(classes[codes], n_samples)
        self.classes_ = classes
        self.case_position_: int | None = None
        return Classes(codes, names=tuple(map(str, classes)))

    def _cases(self, y: Any, n_samples: int) -> Mask:
        self.case_position_ = case_position(self.classes_, self.case)
        if (
            self.case is not None
            or self.recipe.aim
            or (self.adjust and self.adjust_on == "controls")
        ):
            return case_mask(y, n_samples, self.case)
        return super()._cases(y, n_samples)

    def probabilities(self, scores: Floats) -> Floats:
        calibration = self.predictor_.calibration
        if self.case_position_ == 0:
            return 1 - calibration(self._cut - scores)
        return calibration(self._cut + scores)

    @property
    def _cut(self) -> float:
        calibration = self.predictor_.calibration
        return calibration.cut if isinstance(calibration, Calibration) else 0.0

    @property
    def threshold_(self) -> float:
        if not isinstance(calibration := self.predictor_.calibration, Calibration):
            raise AttributeError("Only a model of two classes has a threshold.")
        return calibration.threshold

    def decision_function(self, X: Any) -> Floats:
        """A DataFrame's columns are matched by name: any order, extras, and a few absent."""
        scores = self._scores(X) - self._cut
        return -scores if self.case_position_ == 0 else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = True
        return tags
