"""The default model: a committee of unlike learners for each block, blended."""

import numpy as np

from omisig.core.arrays import Floats, Mask
from omisig.core.estimator import Learner
from omisig.core.matrix import Matrix
from omisig.core.splits import count_subjects, inner_folds
from omisig.learners.blend import Blend
from omisig.learners.committee import LEARNERS, Committee


class ConsensusModel(Learner):
    """Blend kernel ridge regressions, a lasso and the undersampling ensemble. Gaps are allowed.

    Each block of features has its own committee, fitted to the samples that have that block.
    """

    allows_missing = True

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def learn(self, data: Matrix, is_case: Mask) -> None:
        self.seed_ = int(np.random.default_rng(self.random_state).integers(2**63))
        parts = data.by_block()
        self.committees_: list[Committee | None] = []
        held_out = np.full((len(is_case), len(parts), len(LEARNERS)), np.nan)
        for block, (rows, part) in enumerate(parts):
            # A block that one group (nearly) lacks cannot tell the groups apart.
            fewest = min(count_subjects(is_case[rows], part.subjects))
            usable = fewest >= (3 if len(parts) > 1 else 1)
            committee = Committee(part, is_case[rows], self.seed_) if usable else None
            self.committees_.append(committee)
            if committee:
                held_out[rows, block] = committee.held_out_scores()
        self._held_out = held_out.reshape(len(is_case), -1)
        self.blend_ = Blend(self._held_out, is_case, data.training_weights(is_case))

    def learner_scores(self, data: Matrix) -> Floats:
        """Samples by blocks by learners, NaN where a sample lacks the block."""
        scores = np.full((len(data.values), len(self.committees_), len(LEARNERS)), np.nan)
        for block, (rows, part) in enumerate(data.by_block()):
            if (committee := self.committees_[block]) and len(rows):
                scores[rows, block] = committee.scores(part)
        return scores

    def scores(self, data: Matrix) -> Floats:
        return self.blend_(self.learner_scores(data).reshape(len(data.values), -1))

    def held_out_scores(self, data: Matrix, is_case: Mask) -> Floats:
        """The weights too come from other subjects, or calibration would trust their luck."""
        scores, weights = np.zeros(len(is_case)), data.training_weights(is_case)
        for fold in inner_folds(is_case, data.subjects, np.random.default_rng(self.seed_)):
            blend = Blend(self._held_out[~fold], is_case[~fold], weights[~fold])
            scores[fold] = blend(self._held_out[fold])
        return scores

    @property
    def shares_(self) -> Floats:
        """Blocks by learners: each one's share of the weight, for a sample with every block."""
        available = np.repeat([one is not None for one in self.committees_], len(LEARNERS))
        weights = np.zeros(len(available))
        if available.any():
            weights[available] = self.blend_.weights(available)
        return (weights / (weights.sum() or 1)).reshape(-1, len(LEARNERS))
