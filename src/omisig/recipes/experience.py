"""What a model saw in training, for judging whether new samples are like that."""

import numpy as np

from omisig.core.arrays import Floats, Mask, row_medians
from omisig.core.matrix import Matrix
from omisig.operations.base import stored

# A value is extreme this many SDs outside the training samples' range.
_EXTREME_SDS = 2.5
# A sample may lack this share of the features more than nearly all training samples did.
MOST_ABSENT = 0.2
# A level is implausible this many doublings outside the training samples' range.
_LEVEL_MARGIN = 4.0


def deviations(standardised: Matrix) -> Floats:
    """Each sample's median distance from the training means, in SDs. NaN for an empty sample."""
    return row_medians(np.abs(standardised.values))


@stored("experience")
class Experience:
    lowest: Floats
    """For each feature, once standardised."""
    highest: Floats
    gap_shares: Floats
    """For each feature, among the samples that have its block."""
    usual_gap_share: float
    """Of a sample: the share of gaps that nearly all training samples stayed under."""
    levels: Floats
    """The lowest and the highest level that normalising took out, for each block."""
    whole_counts: tuple[bool, ...]
    """For each block."""
    typical_deviation: float
    distance_limit: float
    """The multiple of the typical deviation beyond which a sample is outlying."""

    @classmethod
    def of(cls, standardised: Matrix, levels: Floats, whole_counts: tuple[bool, ...]) -> Experience:
        summary, expected = standardised.summary, standardised.expected
        known = np.sort(deviations(standardised)[expected.any(axis=1)])
        low, median, high = known[len(known) * np.arange(1, 4) // 4]
        # Mostly undetected features sit at their floor, which would make every other value look far.
        typical = max(float(median), 0.4)
        return cls(
            lowest=summary.minimum,
            highest=summary.maximum,
            gap_shares=1 - summary.observed / expected.sum(axis=0).clip(1),
            usual_gap_share=float(np.quantile(gap_shares(standardised), 0.98)),
            levels=np.array([np.fmin.reduce(levels), np.fmax.reduce(levels)]),
            whole_counts=whole_counts,
            typical_deviation=typical,
            distance_limit=max(float(high + 3 * (high - low)) / typical, 1.5),
        )

    def distances(self, standardised: Matrix) -> Floats:
        """1 is that of a typical training sample."""
        return deviations(standardised) / self.typical_deviation

    def beyond(self, values: Floats, margin: float = _EXTREME_SDS) -> Mask:
        return (values < self.lowest - margin) | (values > self.highest + margin)

    def too_empty(self, standardised: Matrix) -> Mask:
        usual = self.usual_gap_share
        return gap_shares(standardised) > usual + min(MOST_ABSENT, (1 - usual) / 2) + 1e-9

    def off_level(self, levels: Floats) -> Mask:
        lowest, highest = self.levels
        return ((levels < lowest - _LEVEL_MARGIN) | (levels > highest + _LEVEL_MARGIN)).any(axis=1)


def gap_shares(data: Matrix) -> Floats:
    """Each sample's, in the blocks that it has."""
    expected = data.expected
    return (np.isnan(data.values) & expected).sum(axis=1) / expected.sum(axis=1).clip(1)
