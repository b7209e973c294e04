"""How good the probabilities are, and what they are worth at a given prevalence."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from omisig.core.arrays import Floats, Mask
from omisig.core.balance import effective_subjects
from omisig.outcomes.auc_intervals import proportion_interval

_CALIBRATION_BINS, _SUBJECTS_PER_BIN = 10, 20
_THRESHOLDS = np.arange(1, 81) / 100

# Each function takes probabilities as repeats by samples, and weights that count a subject once.


def brier_score(is_case: Mask, probabilities: Floats, weights: Floats) -> float:
    return float(np.average(((probabilities - is_case) ** 2).mean(axis=0), weights=weights))


def calibration_table(is_case: Mask, probabilities: Floats, weights: Floats) -> pd.DataFrame:
    """Samples in bins of equal size, by their mean probability."""
    predicted = probabilities.mean(axis=0)
    n_bins = int(np.clip(effective_subjects(weights) // _SUBJECTS_PER_BIN, 2, _CALIBRATION_BINS))
    order, rows = np.argsort(predicted, kind="stable"), []
    for part in np.array_split(order[weights[order] > 0], n_bins):
        mean, observed = (
            np.average(one[part], weights=weights[part]) for one in (predicted, is_case)
        )
        size = effective_subjects(weights[part])
        rows.append((mean, observed, *proportion_interval(float(observed), size), size))
    return pd.DataFrame(rows, columns=["predicted", "observed", "low", "high", "subjects"])


def at_prevalence(probabilities: Floats, assumed: float, prevalence: float) -> Floats:
    """Bayes' rule, for a population with another share of cases."""
    return expit(logit(probabilities) - logit(assumed) + logit(prevalence))


def predictive_values(
    sensitivity: float, specificity: float, prevalence: float
) -> dict[str, float | None]:
    found, missed = sensitivity * prevalence, (1 - sensitivity) * prevalence
    cleared, alarmed = specificity * (1 - prevalence), (1 - specificity) * (1 - prevalence)
    return {
        "prevalence": prevalence,
        "ppv": found / (found + alarmed) if found + alarmed else None,
        "npv": cleared / (cleared + missed) if cleared + missed else None,
        # The model's threshold is the prevalence, at which treating everyone gains nothing.
        "net_benefit": found - alarmed * prevalence / (1 - prevalence),
    }


def net_benefit_table(
    is_case: Mask, probabilities: Floats, weights: Floats, assumed: float, prevalence: float
) -> pd.DataFrame:
    """Vickers and Elkin's decision curve: true positives less weighted false ones, per person."""
    risks = at_prevalence(probabilities, assumed, prevalence)
    treated = (risks > _THRESHOLDS[:, None, None]).mean(axis=1)
    true, false = (np.average(treated[:, side], 1, weights[side]) for side in (is_case, ~is_case))
    harm = (1 - prevalence) * _THRESHOLDS / (1 - _THRESHOLDS)
    columns = {"model": prevalence * true - harm * false, "treat_all": prevalence - harm}
    return pd.DataFrame({"threshold": _THRESHOLDS, **columns})
