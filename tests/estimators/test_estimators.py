"""One suite over every public estimator."""

import numpy as np
import pytest
from cohorts import two_groups
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import omisig
from omisig.settings import Recipe

SMALL = {"n_members": 3, "n_trees": 10}
ESTIMATORS = [
    omisig.ScaleTransform(),
    omisig.FeatureFilter(),
    omisig.ConfounderCorrection(),
    omisig.Standardiser(),
    omisig.HalfMinImputer(),
    omisig.Normaliser(),
    omisig.Normaliser("quantile"),
    omisig.MeanImputer(),
    omisig.KNNFeatureImputer(),
    omisig.EMImputer(),
    omisig.SVDImputer(),
    omisig.KMeansModules(),
    omisig.HierarchicalModules(),
    omisig.SparseCoding(),
    omisig.SparseCodingImputer(),
    omisig.FeatureSelector(),
    omisig.FeatureSelector("stability"),
    omisig.UndersamplingEnsemble(**SMALL),
    omisig.UndersamplingEnsemble("svm", "t", keep="auto", vote="weighted", **SMALL),
    omisig.SignatureClassifier("efsf", n_modules=2, **SMALL),
    omisig.SignatureClassifier(),
    omisig.SignatureRegressor(),
    omisig.SignatureSurvival(),
    omisig.ConsensusModel(),
    omisig.RidgeModel(),
    omisig.ElasticNetModel(),
    omisig.PLSDAModel(),
    omisig.LinearSVMModel(),
    omisig.RBFSVMModel(),
    omisig.PanelModel(),
]


@parametrize_with_checks(ESTIMATORS)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_every_public_estimator_is_checked():
    public = {name for name in omisig.__all__ if hasattr(getattr(omisig, name), "fit")}
    assert public == {type(estimator).__name__ for estimator in ESTIMATORS}


def test_the_classifier_takes_every_option_of_the_recipe():
    parameters = omisig.SignatureClassifier().get_params()
    assert parameters.keys() == {*Recipe.model_fields, "case", "random_state"}


def test_steps_keep_names_and_consume_covariates_in_a_users_pipeline():
    cohort, X, y = two_groups(effect=2)
    X = np.log(X).assign(storage=cohort.samples["storage_days"], site=["a", "b", "c"] * 15)
    pipeline = make_pipeline(
        omisig.ConfounderCorrection(["storage", "site"]),
        omisig.KNNFeatureImputer(),
        omisig.FeatureSelector("t", keep=5),
        LogisticRegression(),
    ).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"featureselector__keep": [2, 4]}, scoring="roc_auc", cv=3)
    best = search.fit(X, y).best_estimator_
    assert search.best_score_ > 0.9
    assert set(best[:-1].get_feature_names_out()) <= set(cohort.markers)


@pytest.mark.parametrize(
    "options", [{"imputer": "zero"}, {"keep": 0}, {"selector": "anova"}, {"model": "best"}]
)
def test_a_bad_option_is_named(options):
    _, X, y = two_groups()
    with pytest.raises(omisig.InputError, match=next(iter(options))):
        omisig.SignatureClassifier(**options).fit(X, y)
