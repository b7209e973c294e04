"""The default model: a committee of unlike learners for each block, blended."""

import numpy as np

from omisig.core.arrays import Floats, Integers
from omisig.core.matrix import Matrix
from omisig.estimators.base import Learner
from omisig.learners.blend import fit_blend
from omisig.learners.committee import LEARNERS, PreparedBlock, fit_committee
from omisig.operations.blend import Committee, Consensus
from omisig.outcomes import Outcome

# For each block: the samples that have it, and it prepared, unless there are none.
Blocks = list[tuple[Integers, PreparedBlock | None]]


class ConsensusModel(Learner):
    """Blend kernel ridge regressions, a lasso and the undersampling ensemble. Gaps are allowed.

    Each block of features has its own committee, fitted to the samples that have that block.
    """

    allows_missing = True

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def prepare(self, data: Matrix) -> Blocks:
        columns = [None] if data.blocks is None else data.block_columns
        return [
            (rows, PreparedBlock(part, own) if len(rows) else None)
            for (rows, part), own in zip(data.by_block(), columns, strict=True)
        ]

    def learn(self, prepared: Blocks, outcome: Outcome) -> Consensus:
        self.seed_ = int(np.random.default_rng(self.random_state).integers(2**63))
        committees: list[Committee | None] = [None] * len(prepared)
        held_out = np.full((len(outcome), len(prepared), len(LEARNERS)), np.nan)
        for number, (rows, block) in enumerate(prepared):
            own = outcome if len(rows) == len(outcome) else outcome.take(rows)
            # A block that one group (nearly) lacks cannot tell the groups apart.
            if block and own.most_folds >= (3 if len(prepared) > 1 else 1):
                committees[number], held_out[rows, number] = fit_committee(block, own, self.seed_)
        self._held_out = held_out.reshape(len(outcome), -1)
        blend = fit_blend(self._held_out, outcome, outcome.training_weights)
        return Consensus(tuple(committees), blend)

    def held_out_scores(self, prepared: Blocks, outcome: Outcome) -> Floats:
        """The weights too come from other subjects, or calibration would trust their luck."""
        scores = np.zeros(len(outcome))
        for fold in outcome.inner_folds(np.random.default_rng(self.seed_)):
            blend = fit_blend(self._held_out, outcome, outcome.training_weights * ~fold)
            scores[fold] = blend(self._held_out[fold])
        return scores
