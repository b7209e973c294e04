"""Drop the features that the training samples cannot describe."""

import numpy as np

from omisig.core.arrays import Mask
from omisig.core.estimator import Step
from omisig.core.matrix import Matrix
from omisig.errors import InputError
from omisig.preprocessing.scale import detect_scale

NOISY, NEAR_BLANK = "varies too much in the QC injections", "too close to the blanks"


class FeatureFilter(Step):
    """Drop features that are empty, constant or missing in over `max_missing` of the samples."""

    def __init__(self, max_missing: float = 0.8) -> None:
        self.max_missing = max_missing

    def reasons(self, data: Matrix) -> dict[str, Mask]:
        """Which features fail, each under the first reason that applies."""
        summary = data.summary
        # A subject who lacks a whole block does not count against its features.
        expected = (
            len(data.values)
            if data.blocks is None
            else data.presence.sum(axis=0)[data.block_numbers]
        )
        failures = {
            "empty": summary.observed == 0,
            f"over {self.max_missing:.0%} missing": expected - summary.observed
            > self.max_missing * expected,
            "constant": ~summary.varies,
        }
        if data.background is not None:
            is_raw = np.array(
                [detect_scale(data.block(one)) != "none" for one in data.block_columns]
            )
            near_blank = (data.background > 0) & (summary.mean < data.background)
            failures[NOISY] = np.isinf(data.background)
            failures[NEAR_BLANK] = near_blank & is_raw[data.block_numbers]
        failed = np.zeros(len(summary.mean), bool)
        for reason, failing in failures.items():
            failures[reason], failed = failing & ~failed, failed | failing
        return failures

    def learn(self, data: Matrix, is_case: Mask) -> None:
        reasons, n_samples = self.reasons(data), len(data.values)
        self.kept_ = np.flatnonzero(~np.any(list(reasons.values()), axis=0))
        if not len(self.kept_):
            raise InputError(
                f"No feature is usable in {n_samples} sample{'s' * (n_samples > 1)}: each is "
                f"{' or '.join(name for name in reasons if reasons[name].any())}. Check the table, "
                "or relax that filter."
            )

    def apply(self, data: Matrix) -> Matrix:
        return data if len(self.kept_) == data.values.shape[1] else data.select(self.kept_)

    def output_names(self, names: np.ndarray) -> np.ndarray:
        return names[self.kept_]
