"""What a study may conclude. `run`, `compare` and `evaluate` all judge by this."""

from math import isnan
from typing import Literal

Verdict = Literal["signal", "inconclusive", "none", "inseparable"]
# A study has found nothing only if it rules out an AUC as high as this.
USEFUL_AUC = 0.7


def judge(interval: tuple[float, float], p: float | None) -> Verdict:
    """The interval is NaN where the groups cannot be compared, and p is None without a test."""
    low, high = interval
    if isnan(low):
        return "inseparable"
    above_chance = low > 0.5
    passes = above_chance if p is None else p <= 0.05
    if passes and above_chance:
        return "signal"
    return "inconclusive" if passes or above_chance or high >= USEFUL_AUC else "none"
