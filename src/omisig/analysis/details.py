"""What each kind of outcome reports besides its headline, from cross-validation or from new samples."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from omisig.core.arrays import Floats
from omisig.dataset.selection import Dataset
from omisig.evaluation import horizon, usefulness
from omisig.evaluation.calls import performance
from omisig.evaluation.class_calls import confusion, pair_aucs
from omisig.evaluation.cross_validation import OutOfFold
from omisig.evaluation.curves import precision_recall_curve, roc_curve
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import estimate
from omisig.outcomes import Classes, Continuous, Survival, TwoGroups
from omisig.outcomes.auc_intervals import proportion_interval
from omisig.outcomes.survival import RISK_GROUPS
from omisig.results.figures import CallDetails, ClassDetails, NumberDetails, Scored, TimeDetails

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Details:
    """`scores` and `answers` are repeats by samples."""

    plan: Plan
    scores: Floats = field(repr=False)
    answers: Floats = field(repr=False)
    cross_validated: bool
    margins: Floats | None = field(default=None, repr=False)
    """Of two groups: how far each score lies above the cut-off."""

    @classmethod
    def held_out(cls, plan: Plan, found: OutOfFold) -> Details:
        assert found.answers is not None
        return DETAILS[plan.outcome.kind](plan, found.scores, found.answers, True, found.margins)

    @staticmethod
    def columns(scores: Floats, answers: Floats, labels: np.ndarray) -> dict[str, np.ndarray]:
        """What a user reads for each sample. The names of calls start with "prediction"."""
        raise NotImplementedError

    def predictions(self, data: Dataset) -> pd.DataFrame:
        """Each sample's answer, averaged over the repeats."""
        scores = self.scores if self.margins is None else self.margins
        labels = np.array(data.sides.categories, object)
        columns = self.columns(scores.mean(axis=0), self.answers.mean(axis=0), labels)
        observed = self.observed() or {"group": data.samples[data.asked[0]]}
        return pd.DataFrame(observed | columns, data.samples.index).reset_index()

    def observed(self) -> dict[str, np.ndarray]:
        """The outcome, unless it is a label of the sample sheet."""
        return {}

    def figures(self) -> Scored:
        raise NotImplementedError

    def tables(self) -> Tables:
        """Only for a plan that is comparable."""
        raise NotImplementedError

    def _headline(self) -> dict[str, Any]:
        found = estimate(self.plan, self.scores, cross_validated=self.cross_validated)
        return {"figure": found.value, "figure_interval": found.interval}

    def _mean(self, values: Floats) -> float:
        """Over the repeats and samples; NaN where nothing can be compared."""
        mean = np.average(values.mean(axis=0), weights=self.plan.weights)
        return float(mean) if self.plan.comparable else np.nan


class OfTwoGroups(Details):
    @staticmethod
    def columns(scores: Floats, answers: Floats, labels: np.ndarray) -> dict[str, np.ndarray]:
        return {"probability": answers, "prediction": labels[1 * (scores > 0)]}

    def figures(self) -> Scored:
        found = performance(
            self.plan, self.scores, self.margins, cross_validated=self.cross_validated
        )
        cases, controls = self.plan.sizes.groups
        return CallDetails(
            **self._headline(),
            **found.rates,
            brier_score=self._mean((self.answers - self.plan.outcome.is_case) ** 2),
            accuracy_interval=proportion_interval(found.accuracy, cases + controls),
            sensitivity_interval=proportion_interval(found.sensitivity, cases),
            specificity_interval=proportion_interval(found.specificity, controls),
        )

    def tables(self) -> Tables:
        plan = self.plan
        return {
            "roc": roc_curve(plan, self.scores, self.answers),
            "precision_recall": precision_recall_curve(plan, self.scores),
            "calibration": usefulness.calibration_table(
                plan.outcome.is_case, self.answers, plan.weights
            ),
        }


class OfClasses(Details):
    @staticmethod
    def columns(scores: Floats, answers: Floats, labels: np.ndarray) -> dict[str, np.ndarray]:
        shares = {f"probability_{label}": one for label, one in zip(labels, answers.T, strict=True)}
        return {"prediction": labels[scores.argmax(axis=1)], **shares}

    def figures(self) -> Scored:
        outcome, weights = self.plan.outcome, self.plan.weights
        is_right, shares = self.scores.argmax(axis=2) == outcome.values, weights @ outcome.terms
        return ClassDetails(
            **self._headline(),
            accuracy=self._mean(is_right),
            balanced_accuracy=self._mean(is_right * shares.mean() / shares[outcome.values]),
            majority_accuracy=shares.max() / shares.sum(),
            brier_score=self._mean(((self.answers - outcome.terms) ** 2).sum(axis=2)),
        )

    def tables(self) -> Tables:
        plan, outcome = self.plan, self.plan.outcome
        pairs = pair_aucs(plan, self.scores, cross_validated=self.cross_validated)
        rows = [(name, one.value, *one.interval) for name, one in pairs.items()]
        by_class = [
            usefulness.calibration_table(
                outcome.values == one, self.answers[..., one], plan.weights
            )
            for one in range(len(outcome.names))
        ]
        calibration = pd.concat(by_class, keys=outcome.names, names=["group", None])
        return {
            "pairs": pd.DataFrame(rows, columns=["pair", "figure", "figure_low", "figure_high"]),
            "confusion": confusion(plan, self.scores),
            "calibration": calibration.reset_index(0).reset_index(drop=True),
        }


class OfANumber(Details):
    @staticmethod
    def columns(scores: Floats, answers: Floats, labels: np.ndarray) -> dict[str, np.ndarray]:
        return dict(
            zip(("prediction", "prediction_low", "prediction_high"), answers.T, strict=True)
        )

    def observed(self) -> dict[str, np.ndarray]:
        return {"observed": self.plan.outcome.values}

    def figures(self) -> Scored:
        """The errors are those that a user would meet, so the confounders stay in them."""
        outcome, weights = self.plan.outcome, self.plan.weights
        errors, margins = np.abs(self.scores - outcome.values), self.answers[..., 2] - self.scores
        correlations = [self._correlation(one) for one in outcome.like_for_like(self.scores.T).T]
        return NumberDetails(
            **self._headline(),
            correlation=float(np.mean(correlations)) if self.plan.comparable else None,
            mean_absolute_error=self._mean(errors),
            root_mean_squared_error=np.sqrt(self._mean(errors**2)),
            outcome_sd=float(np.sqrt(np.cov(outcome.values, aweights=weights, ddof=0))),
            prediction_margin=float(margins.mean()),
            prediction_coverage=np.average((errors <= margins).mean(axis=0), weights=weights),
        )

    def _correlation(self, scores: Floats) -> float:
        moments = np.cov(scores, self.plan.outcome.deviations, aweights=self.plan.weights, ddof=0)
        return float(moments[0, 1] / np.sqrt(max(moments[0, 0] * moments[1, 1], 1e-300)))

    def tables(self) -> Tables:
        return {
            "observed": pd.DataFrame(self.observed() | {"prediction": self.scores.mean(axis=0)})
        }


class OfATime(Details):
    @staticmethod
    def columns(scores: Floats, answers: Floats, labels: np.ndarray) -> dict[str, np.ndarray]:
        risk, relative, group = answers.T
        called = np.array(RISK_GROUPS, object)[group.round().astype(int)]
        return {"risk": risk, "relative_hazard": relative, "prediction": called}

    def observed(self) -> dict[str, np.ndarray]:
        return {"time": self.plan.outcome.time, "event": self.plan.outcome.event}

    def figures(self) -> Scored:
        auc = horizon.auc_at_horizon(self.plan, self.scores, cross_validated=self.cross_validated)
        return TimeDetails(
            **self._headline(),
            horizon=self.plan.outcome.horizon,
            horizon_auc=auc.value,
            horizon_auc_interval=auc.interval,
        )

    def tables(self) -> Tables:
        outcome, (risk, _, group) = self.plan.outcome, self.answers.mean(axis=0).T
        return {
            "risk_groups": horizon.risk_group_curves(outcome, group.round().astype(int)),
            "calibration": horizon.calibration_at_horizon(outcome, risk),
        }


DETAILS: dict[str, type[Details]] = {
    TwoGroups.kind: OfTwoGroups,
    Classes.kind: OfClasses,
    Continuous.kind: OfANumber,
    Survival.kind: OfATime,
}
