"""Features that give the outcome away."""

import numpy as np

from omisig.core.arrays import Mask
from omisig.core.matrix import Matrix
from omisig.core.regression import least_squares
from omisig.outcomes import Outcome

# The share of a feature's variance that a number leaves: rounding, or less than any assay's noise.
_OF_A_COPY, _OF_A_SUSPECT = 1e-4, 0.01
_FEWEST_TO_TELL = 8


def find_copies(data: Matrix, outcome: Outcome) -> tuple[Mask, Mask]:
    """Those that are the outcome in other numbers; and others that alone predict it perfectly."""
    if outcome.has_groups:
        found = [_sets_apart(data, one.is_upper) for one in outcome.questions]
        by_group = [
            Matrix(data.values[outcome.categories == one]) for one in set(outcome.categories)
        ]
        apart = np.any(found, axis=0)
        copies = apart & ~np.any([one.summary.varies for one in by_group], axis=0)
        return copies, apart & ~copies
    numbers = Matrix(outcome.values.reshape(len(outcome), -1)).standardised
    terms, values = np.column_stack([np.ones(len(outcome)), numbers]), data.standardised
    errors = values - terms @ least_squares(terms, values).coefficients
    summary = data.summary
    can_tell = summary.varies & (summary.observed >= max(_FEWEST_TO_TELL, len(outcome) / 2))
    left = np.where(can_tell, np.nansum(errors**2, axis=0) / summary.observed.clip(1), 1)
    return left < _OF_A_COPY, (left >= _OF_A_COPY) & (left < _OF_A_SUSPECT)


def _sets_apart(data: Matrix, is_case: Mask) -> Mask:
    cases, controls = (Matrix(data.values[side]).summary for side in (is_case, ~is_case))
    apart = (cases.minimum > controls.maximum) | (cases.maximum < controls.minimum)
    return apart & (cases.observed > is_case.sum() / 2) & (controls.observed > (~is_case).sum() / 2)
