"""A new kind of outcome needs no change to folds, steps, learners or the permutation test."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from cohorts import two_groups

from omisig.core.balance import Balance
from omisig.estimators.inputs import to_matrix
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.folds import plan_folds
from omisig.evaluation.metrics import estimate
from omisig.evaluation.permutation import permutation_test
from omisig.evaluation.verdict import judge
from omisig.execution.runner import Runner
from omisig.outcomes import Outcome
from omisig.recipes import build
from omisig.settings import Recipe, Validation


class Number(Outcome):
    """For independent samples without confounders."""

    kind, metric, chance, useful = "number", "r", 0.0, 0.4

    @property
    def target(self):
        return self.values - self.values.mean()

    def weigh(self, subjects):
        return Balance(np.zeros(len(self)), np.ones(len(self)), np.ones(len(self)), len(self))

    def permuted(self, rng, cells, leanings):
        values = np.empty(len(self))
        values[np.lexsort((rng.random(len(self)), cells))] = self.values[np.argsort(cells)]
        return replace(self, values=values)

    def measure(self, scores, weights, cells=None):
        return np.array(
            [[np.corrcoef(row[w > 0], self.values[w > 0])[0, 1] for w in weights] for row in scores]
        )

    def interval(self, estimate, sizes, *, cross_validated):
        margin = 2.8 / np.sqrt(sizes.groups[0] - 3)
        return tuple(np.tanh(np.arctanh(estimate) + np.array([-margin, margin])))

    def calibrate(self, held_out_scores):
        return np.poly1d(np.polyfit(held_out_scores, self.values, 1))


@pytest.mark.parametrize("model", ["ridge", "plsda"])
@pytest.mark.parametrize("is_real", [True, False])
def test_a_numeric_outcome_is_evaluated(model, is_real):
    X = two_groups(0, 50, 50, effect=0, missing=0)[1]
    values = np.random.default_rng(0).normal(size=100) + is_real * np.log2(X).iloc[:, :5].sum(
        axis=1
    )
    data, plan = to_matrix(X), plan_folds(Number(values.to_numpy()), Validation(folds=5, repeats=1))
    candidate, runner = Candidate(partial(build, Recipe(model=model, normalise="none"))), Runner(1)
    (found,) = cross_validate(data, plan, [candidate], runner)
    p = permutation_test(data, plan, candidate, found.scores, 19, runner).p
    assert (judge(Number, estimate(plan, found.scores).interval, p) == "signal") == is_real
