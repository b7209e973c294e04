"""Drop the features that the training samples cannot describe."""

import numpy as np

from omisig.core.arrays import Integers, Mask
from omisig.core.matrix import Matrix
from omisig.errors import InputError
from omisig.estimators.base import Step
from omisig.findings import exclusion, words
from omisig.operations.scales import Select
from omisig.preprocessing.scale import detect_scale


class FeatureFilter(Step):
    """Drop features that are constant, or missing or undetected in over `max_missing` of the samples."""

    operation_: Select

    def __init__(self, max_missing: float = 0.8) -> None:
        self.max_missing = max_missing

    def failures(self, data: Matrix) -> dict[str, Mask]:
        """Which features fail, each under the first finding's code that applies."""
        summary, expected = data.summary, np.full(data.values.shape[1], len(data.values))
        if data.blocks is not None:  # Lacking a whole block does not count against its features.
            expected = data.presence.sum(axis=0)[data.block_numbers]
        lacking, most = expected - summary.observed, self.max_missing * expected
        is_sparse = lacking + _undetected(data) > most
        # Where every feature is mostly zeros, as rare taxa are, the zeros are the data.
        if (is_sparse | ~summary.varies).all():
            is_sparse = lacking > most
        failures = {
            "empty feature": summary.observed == 0,
            "sparse feature": is_sparse,
            "constant feature": ~summary.varies,
        }
        if data.background is not None:
            scales = np.array([detect_scale(data.block(one)) for one in data.block_columns])
            near_blank = (data.background > 0) & (summary.mean < data.background)
            failures["noisy feature"] = np.isinf(data.background)
            failures["background feature"] = near_blank & (scales != "none")[data.block_numbers]
        failed = np.zeros(len(summary.mean), bool)
        for code, failing in failures.items():
            failures[code], failed = failing & ~failed, failed | failing
        return failures

    def learn(self, data: Matrix) -> Select:
        failures, n_samples = self.failures(data), len(data.values)
        kept = np.flatnonzero(~np.any(list(failures.values()), axis=0))
        if not len(kept):
            codes = [code for code in failures if failures[code].any()]
            reasons = (
                words(exclusion(code, "feature", [], most=self.max_missing)) for code in codes
            )
            raise InputError(
                f"No feature is usable in {n_samples} sample{'s' * (n_samples > 1)}: each is "
                f"{' or '.join(reasons)}. Check the table, or relax that filter."
            )
        return Select(kept)

    def output_names(self, names: np.ndarray) -> np.ndarray:
        return names[self.operation_.columns]


def _undetected(data: Matrix) -> Integers:
    """For each feature, its zeros, if they mean not detected on its block's scale."""
    zeros = np.zeros(data.values.shape[1], int)
    for columns in data.block_columns:
        if (data.summary.minimum[columns] == 0).any():
            block = data.block(columns)
            if detect_scale(block) in ("raw", "counts"):
                zeros[columns] = (block.values == 0).sum(axis=0)
    return zeros
