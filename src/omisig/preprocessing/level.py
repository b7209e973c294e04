"""A sample's overall level, which dilution and loading set, and the features that show it."""

import numpy as np

from omisig.core.arrays import Floats, Mask, fill_gaps, row_medians, summarise

# In a narrower table, a rise in most features may well be the disease.
FEWEST_FEATURES = 50
_ENOUGH_FEATURES = 2000
# A feature whose difference lies this many robust SDs from the common one is a marker.
_TYPICAL_WITHIN = 2.5


class Yardstick:
    """The features that can show a sample's level. Making one reads no label."""

    def __init__(self, logs: Floats) -> None:
        """`logs` has NaN where a feature was not detected or is unfit for this."""
        usable = np.flatnonzero(2 * np.isfinite(logs).sum(axis=0) > len(logs))
        self.columns = usable[:: 1 + len(usable) // _ENOUGH_FEATURES]
        logs = logs[:, self.columns]
        self.profile = row_medians(logs.T)
        sd = summarise(logs).sd
        # A nearly constant feature must not outvote the others.
        self.sd = np.maximum(sd, np.quantile(sd, 0.05) + 1e-12) if len(sd) else sd
        self.deviations = fill_gaps((logs - self.profile).clip(-3 * self.sd, 3 * self.sd))
        self.observed = 1.0 * np.isfinite(logs)

    def typical(self, is_case: Mask) -> Mask:
        """Those that differ between the groups as most do. Markers would bend the level."""
        sides = 1.0 * np.array([is_case, ~is_case])
        cases, controls = sides @ self.deviations / (sides @ self.observed).clip(1)
        difference, typical = cases - controls, np.ones(len(self.columns), bool)
        for _ in range(2):
            distance = np.abs(difference - np.median(difference[typical])) / self.sd
            typical = distance <= _TYPICAL_WITHIN * 1.4826 * np.median(distance[typical])
        return typical

    def levels(self, features: Mask) -> Floats:
        """Steady features show the level best, so they weigh most."""
        weights = features / self.sd**2
        totals = self.observed @ weights
        return self.deviations @ weights / np.where(totals > 0, totals, np.nan)
