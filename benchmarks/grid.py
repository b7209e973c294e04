"""The ensemble paper's 96 cells on 118 x 228: the saving from shared steps, and the winner on noise."""

import numpy as np
from common import print_table, real_cohort, simulated, timed

from omisig.analysis.presets import EXPERIMENTS
from omisig.estimators.inputs import to_matrix
from omisig.evaluation.bootstrap import correct_for_choice
from omisig.evaluation.folds import plan_folds
from omisig.evaluation.grid import score_grid
from omisig.execution.runner import Runner
from omisig.outcomes import TwoGroups
from omisig.settings import Recipe, Validation

RECIPES = [Recipe(model="efsf", **cell) for cell in EXPERIMENTS["ensemble"].cells]


def saving():
    X, y = simulated(2)
    data, plan, runner = to_matrix(X), plan_folds(TwoGroups(y), Validation(repeats=1)), Runner(1)
    score_grid(data, plan, RECIPES, runner)
    together = timed(score_grid, data, plan, RECIPES, runner)[0]
    alone = sum(timed(score_grid, data, plan, [recipe], runner)[0] for recipe in RECIPES)
    print_table([{"Grid, s": together, "Cell by cell, s": alone, "Share": together / alone}])


def shuffled():
    X, y = real_cohort("depression_menopause")
    rng, winners = np.random.default_rng(0), []
    for seed in range(20):
        plan = plan_folds(TwoGroups(rng.permutation(y)), Validation(repeats=1, seed=seed))
        winners.append(correct_for_choice(plan, score_grid(to_matrix(X), plan, RECIPES, Runner())))
    best, corrected = np.mean([(one.own, one.corrected) for one in winners], axis=0)
    print_table([{"Best cell's AUC": best, "Corrected": corrected}])


if __name__ == "__main__":
    saving()
    shuffled()
