import json

import numpy as np
import pandas as pd
import pytest
from cohorts import groups, omisig, two_groups, write_study
from sklearn.metrics import roc_auc_score

from omisig.analysis.presets import cross
from omisig.estimators.inputs import to_matrix
from omisig.evaluation.bootstrap import bootstrap_counts, correct_for_choice
from omisig.evaluation.folds import plan_folds
from omisig.evaluation.grid import score_grid
from omisig.execution.runner import Runner
from omisig.preprocessing import EMImputer
from omisig.settings import Recipe, Validation

pytestmark = pytest.mark.draws

SMALL = ["--folds", 3, "--repeats", 1, "--n-members", 4, "--n-trees", 10]


def test_a_cell_scores_as_it_does_alone_and_shared_steps_are_fitted_once(monkeypatch):
    _, X, y = two_groups(missing=0.05)
    data, plan = to_matrix(X), plan_folds(groups(y), Validation(folds=3, repeats=1))
    cells = cross(
        vote=["majority", "weighted"],
        member=["forest", "svm"],
        selector=["fisher", "gini", "t"],
        keep=[3, 6],
        modules=["none", "kmeans", "sparse"],
        imputer=["knn", "em"],
    )
    recipes = [Recipe(model="efsf", n_members=3, n_trees=10, **cell) for cell in cells]
    alone = [score_grid(data, plan, [recipe], Runner(1))[0] for recipe in recipes[::5]]
    fits, learn = [], EMImputer.learn
    monkeypatch.setattr(EMImputer, "learn", lambda *args: fits.append(1) or learn(*args))
    np.testing.assert_array_equal(score_grid(data, plan, recipes, Runner(1))[::5], alone)
    assert len(fits) == 3


def test_the_correction_agrees_with_a_literal_bootstrap():
    rng, y = np.random.default_rng(0), np.arange(40) < 15
    plan = plan_folds(groups(y), Validation(repeats=1, folds=3))
    scores = [rng.normal(size=(1, 40)) + 0.5 * y for _ in range(3)]
    left_out = []
    for counts in bootstrap_counts(plan):
        wins = [(one[0, y, None] > one[0, ~y]) for one in scores]
        best = scores[np.argmax([counts[y] @ won @ counts[~y] for won in wins])]
        left_out.append(roc_auc_score(y[counts == 0], best[0, counts == 0]))
    assert correct_for_choice(plan, scores).corrected == pytest.approx(np.mean(left_out))


def test_the_corrected_winner_of_noise_is_at_chance():
    rng, y = np.random.default_rng(0), np.arange(118) < 21
    plan = plan_folds(groups(y), Validation(repeats=1))
    winners = [correct_for_choice(plan, list(rng.normal(size=(48, 1, 118)))) for _ in range(20)]
    assert np.mean([winner.own for winner in winners]) > 0.62
    assert np.mean([winner.corrected for winner in winners]) == pytest.approx(0.5, abs=0.04)


def test_presets_give_the_papers_tables(tmp_path):
    cohort = two_groups()[0]
    (tmp_path / "immune.txt").write_text("\n".join(cohort.values.columns[:24]))
    presets = ["--preset", "ensemble", "--preset", "sparse-metabolites", "--preset", "sparse-genes"]
    options = [*write_study(tmp_path, cohort), *SMALL, "--feature-list", tmp_path / "immune.txt"]
    assert omisig("compare", *options, *presets, "--out", tmp_path / "out") == 0
    tables = {path.stem: pd.read_csv(path) for path in (tmp_path / "out").rglob("*.csv")}
    grid = tables["grid"]
    assert len(grid.query("experiment == 'ensemble' and features == 'all'")) == 96
    assert not grid.filter(like="optimistic").size
    assert grid["auc"].notna().all()
    svm = tables["ensemble_table_3"].set_index(["Features", "Measure"])
    cell = "features == 'all' and member == 'svm' and modules == 'kmeans' and imputer == 'em'"
    expected = grid.query(f"{cell} and selector == 'gini'")["sensitivity"].item()
    assert svm.shape == (12, 16)
    assert svm.loc[("K-means", "Sensitivity"), "EM / Gini"] == expected
    assert len(tables["sparse_table_1"]) == len(tables["sparse_table_2_list_1"]) == 7
    assert set(tables["sparse_figure_1"]["n_modules"]) == {10, 20, 30, 40}
    summary = json.loads((tmp_path / "out" / "summary.json").read_text(encoding="utf-8"))
    assert summary["auc"] < summary["uncorrected_auc"] == pytest.approx(grid["auc"].max())


def test_optimistic_figures_stand_beside_the_honest_ones(tmp_path):
    options = [*write_study(tmp_path, two_groups()[0]), *SMALL]
    options += ["--grid.modules", "kmeans", "--grid.modules", "sparse", "--grid.keep", 5]
    assert omisig("compare", *options, "--out", tmp_path / "plain") == 0
    again = ["--config", tmp_path / "plain" / "study.toml", "--optimistic"]
    assert omisig("compare", *again, "--out", tmp_path / "both") == 0
    plain, both = (pd.read_csv(tmp_path / name / "grid.csv") for name in ("plain", "both"))
    pd.testing.assert_frame_equal(both[plain.columns], plain)
    assert (both["optimistic_auc"] != both["auc"]).any()
    assert "optimistic" in (tmp_path / "both" / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"), [(["--grid.imputer", "zero"], "zero"), (["--grid.alpha", 2], "alpha")]
)
def test_an_unknown_grid_value_is_named(tmp_path, capsys, options, message):
    assert omisig("compare", "table.csv", *options, "--out", tmp_path) == 2
    assert message in capsys.readouterr().err
