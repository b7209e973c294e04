"""What a study may conclude. `run`, `compare` and `evaluate` all judge by this."""

from math import isnan
from typing import Literal

from omisig.outcomes import Outcome

Verdict = Literal["signal", "inconclusive", "none", "inseparable"]


def judge(kind: type[Outcome], interval: tuple[float, float], p: float | None) -> Verdict:
    """The interval is NaN where nothing can be compared, and p is None without a test."""
    low, high = interval
    if isnan(low):
        return "inseparable"
    above_chance = low > kind.chance
    passes = above_chance if p is None else p <= 0.05
    if passes and above_chance:
        return "signal"
    return "inconclusive" if passes or above_chance or high >= kind.useful else "none"
