"""Each feature's test, and its effect in the measure that suits the outcome."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from omisig.core.arrays import Floats, fill_gaps
from omisig.core.matrix import Matrix
from omisig.core.regression import simes
from omisig.markers.contrast import Contrast, effects, q_values
from omisig.outcomes import Classes, Continuous, Outcome, Survival
from omisig.outcomes.auc_intervals import Z_95


def marker_effects(outcome: Outcome, contrasts: Sequence[Contrast], values: Floats) -> pd.DataFrame:
    """`contrasts` are those of the outcome's questions."""
    tables = [effects(one, values).drop(columns="error") for one in contrasts]
    if isinstance(outcome, Classes):
        return _of_any_class(tables, outcome.names)
    if isinstance(outcome, Survival):
        return _with_hazard_ratios(tables[0], outcome, values)
    if isinstance(outcome, Continuous) and not contrasts[0].paired:
        return tables[0].assign(correlation=_correlations(contrasts[0], values, tables[0]["t"]))
    return tables[0]


def _correlations(contrast: Contrast, values: Floats, t: pd.Series) -> pd.Series:
    freedom = np.isfinite(contrast.rows(values)).sum(axis=0) - contrast.nuisance.shape[1] - 1
    return t / np.sqrt(t**2 + freedom.clip(1))


def _of_any_class(tables: list[pd.DataFrame], names: tuple[str, ...]) -> pd.DataFrame:
    """One p-value for all classes, and the effect of the class that stands out most from the rest."""
    p_values = np.column_stack([table["p_value"] for table in tables])
    best, p = np.nan_to_num(p_values, nan=2).argmin(axis=1), simes(p_values)
    cells = np.array(tables)[best, np.arange(len(best))]
    table = pd.DataFrame(cells, columns=tables[0].columns)
    stands_out = np.where(np.isnan(p), "", np.array(names)[best])
    return table.assign(p_value=p, q_value=q_values(p), stands_out=stands_out)


def _with_hazard_ratios(table: pd.DataFrame, outcome: Survival, values: Floats) -> pd.DataFrame:
    """Per SD of the feature, within strata, and with the other confounders' own effects held fixed."""
    standardised = Matrix(values).standardised
    if outcome.confounders:
        left = outcome.confounders.unexplained(fill_gaps(standardised))
        standardised = np.where(np.isnan(values), np.nan, left)
    slopes, errors = outcome.risk_sets.cox_of_each(standardised, outcome.log_hazards)
    slopes = np.where(table["p_value"].isna(), np.nan, slopes)
    logs = {"": slopes, "_low": slopes - Z_95 * errors, "_high": slopes + Z_95 * errors}
    table[["effect_size", "effect_low", "effect_high"]] = np.column_stack(list(logs.values()))
    ratios = {f"hazard_ratio{end}": np.exp(one.clip(-30, 30)) for end, one in logs.items()}
    return table.assign(difference=np.nan, **ratios)
