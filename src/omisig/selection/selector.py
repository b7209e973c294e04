"""The four selectors behind one call, and as a scikit-learn step."""

from functools import cached_property

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.matrix import Matrix
from omisig.errors import InputError
from omisig.estimators.base import SupervisedStep
from omisig.operations.scales import Select
from omisig.outcomes import Outcome, as_two_groups
from omisig.selection.gini import gini_scores, presort
from omisig.selection.mean_difference import fisher_scores, t_scores
from omisig.selection.stability import stability_scores
from omisig.settings import Selector, checked

# Stability selection draws about this many pairs of halves in all, and at least the second number
# on each subsample.
_PAIRS_IN_ALL, _FEWEST_PAIRS = 50, 6


class Rankable:
    """A table, with what the selectors need of it whatever the labels."""

    def __init__(self, data: Matrix) -> None:
        self.data, self.values = data, data.values

    @cached_property
    def presorted(self) -> tuple[Integers, Mask]:
        return presort(self.values)

    @cached_property
    def standardised(self) -> Floats:
        return self.data.standardised


def score_features(
    selector: Selector, data: Rankable, is_case: Mask, subsamples: Integers, seed: int
) -> Floats:
    """Subsamples by features, higher for more discriminative. `subsamples` holds row numbers."""
    if checked(Selector, selector, "selector") == "t":
        return t_scores(data.values, is_case, subsamples)
    fisher = fisher_scores(data.values, is_case, subsamples)
    if selector == "fisher":
        return fisher
    if selector == "gini":
        scores = gini_scores(*data.presorted, is_case, subsamples)
    else:
        n_pairs = max(_FEWEST_PAIRS, _PAIRS_IN_ALL // len(subsamples))
        values = data.standardised
        scores = stability_scores(values, is_case, subsamples, n_pairs, np.random.default_rng(seed))
    # These two scores take few values. The Fisher score breaks their ties, not the column order.
    return scores + 1e-10 * fisher / (1 + fisher)


def top_features(scores: Floats, keep: int) -> Integers:
    """The best `keep` columns of each row, best first."""
    if keep < 1:
        raise InputError(f"keep must be at least 1, not {keep}.")
    keep = min(keep, scores.shape[1])
    best = np.sort(np.argpartition(-scores, keep - 1, axis=1)[:, :keep], axis=1)
    rows = np.arange(len(scores))[:, None]
    return best[rows, np.argsort(-scores[rows, best], axis=1, kind="stable")]


class FeatureSelector(SupervisedStep):
    """Keep the `keep` features that rank highest. `scores_` holds every feature's score.

    Parameters
    ----------
    selector
        "t", "fisher", "gini" or "stability".
    """

    allows_missing = False

    def __init__(
        self, selector: Selector = "gini", keep: int = 15, random_state: int | None = None
    ) -> None:
        self.selector = selector
        self.keep = keep
        self.random_state = random_state

    def prepare(self, data: Matrix) -> Rankable:
        return Rankable(data)

    def learn_from(self, prepared: Rankable, outcome: Outcome | None) -> Select:
        is_case = as_two_groups(outcome).is_case
        seed = int(np.random.default_rng(self.random_state).integers(2**63))
        scores = score_features(
            self.selector, prepared, is_case, np.arange(len(is_case))[None], seed
        )
        self.scores_, self.kept_ = scores[0], np.sort(top_features(scores, self.keep)[0])
        return Select(self.kept_)

    def output_names(self, names: np.ndarray) -> np.ndarray:
        return names[self.kept_]
