"""The Methods paragraph and the reporting checklist, from the settings that ran."""

from typing import Any

from omisig.preprocessing.filters import NEAR_BLANK, NOISY
from omisig.report.verdict import auc_text
from omisig.study.results import Results

_SCALES = {
    "raw": "log2-transformed, with zeros at half the feature's minimum",
    "counts": "transformed as log2(count + 1)",
    "signed": "transformed by a generalised logarithm",
    "none": "used on the scale given",
}
_NORMALISATIONS = {
    "ratio": "the median of ratios",
    "pqn": "probabilistic quotient",
    "library": "library size",
}
_SLOPES = {
    "groups": "within the groups, with slopes shrunk by empirical Bayes",
    "all": "on all samples",
    "controls": "on the controls",
}
_IMPUTERS = {
    "halfmin": "at half the feature's minimum",
    "knn": "from the three nearest features",
    "em": "by expectation maximisation under a shrunk Gaussian",
    "svd": "by iterative low-rank completion",
    "sparse": "by sparse coding",
    "mean": "at the feature's mean",
}
_SELECTORS = {
    "t": "t-test",
    "fisher": "Fisher score",
    "gini": "Gini index",
    "stability": "stability selection",
}
_MODELS = {
    "consensus": (
        "a blend of three kernel ridge regressions, a lasso and an undersampling ensemble of random "
        "forests, with weights from inner cross-validation shrunk towards equal"
    ),
    "ridge": "ridge regression, tuned by inner cross-validation",
    "elastic-net": "elastic-net logistic regression, tuned by inner cross-validation",
    "plsda": "PLS-DA, tuned by inner cross-validation",
    "svm-linear": "a linear support vector machine, tuned by inner cross-validation",
    "svm-rbf": "a Gaussian support vector machine, tuned by inner cross-validation",
    "panel": "ridge regression on {keep} features chosen by forward selection",
}


def _filters(results: Results) -> str:
    settings, reasons = results.summary["settings"], set(results.tables["exclusions"]["reason"])
    rules = ["were constant", f"were missing in over {settings['max_missing']:.0%} of samples"]
    if NOISY in reasons:
        rules.append(f"had a relative SD above {settings['max_qc_variation']:.0%} in the QCs")
    if NEAR_BLANK in reasons:
        rules.append(f"averaged under {settings['blank_ratio']:g} times the blanks")
    return (
        f"Features that {', '.join(rules[:-1])} or {rules[-1]} were dropped, which left "
        f"{results.summary['features_used']:,} in the final model."
    )


def _preparation(results: Results) -> str:
    summary, settings = results.summary, results.summary["settings"]
    scales = "; or ".join(_SCALES[scale] for scale in dict.fromkeys(summary["scale"].split(", ")))
    sentences = ["Drift and batch levels were corrected from pooled QC injections."] * summary[
        "qc_corrected"
    ]
    sentences += [_filters(results), f"Values were {scales}."]
    if used := [
        _NORMALISATIONS.get(name, name)
        for name in dict.fromkeys(summary["normalisation"])
        if name != "none"
    ]:
        sentences.append(f"Samples were normalised by {' or '.join(used)}.")
    if settings["adjust"]:
        sentences.append(
            f"Each feature was adjusted for {', '.join(settings['adjust'])} by least squares "
            f"{_SLOPES[settings['adjust_on']]}."
        )
    return " ".join([*sentences, "Features were standardised."])


def _gaps(settings: dict[str, Any]) -> str:
    if settings["modules"] == "sparse":
        return "Missing values were masked, not imputed."
    if settings["imputer"]:
        return f"Missing values were imputed {_IMPUTERS[settings['imputer']]}."
    if settings["modules"] != "none":
        return f"Missing values were imputed {_IMPUTERS['knn']}."
    return (
        "Missing values were set to the feature's mean for some "
        "learners, and below its minimum for others."
    )


def _model(summary: dict[str, Any]) -> str:
    settings, grouping = summary["settings"], ""
    if settings["modules"] != "none":
        kinds = {
            "kmeans": "k-means",
            "hierarchical": f"{settings['linkage']}-linkage clustering",
            "sparse": f"sparse coding (λ = {settings['alpha']})",
        }
        grouping = (
            f"Features were grouped into {summary['modules']} modules "
            f"by {kinds[settings['modules']]}. "
        )
    if settings["model"] in _MODELS:
        return f"{grouping}The classifier was {_MODELS[settings['model']].format(**settings)}."
    members = (
        "linear SVMs"
        if settings["member"] == "svm"
        else f"random forests of {settings['n_trees']} trees"
    )
    number = "a tuned number of" if settings["keep"] == "auto" else f"the top {settings['keep']}"
    kept = (
        ""
        if settings["keep"] == "all"
        else f" and to {number} inputs by {_SELECTORS[settings['selector']]}"
    )
    return (
        f"{grouping}The classifier was a {settings['vote']} vote of {settings['n_members']} {members}, "
        f"each fitted to a balanced undersample{kept}."
    )


def _validation(summary: dict[str, Any]) -> str:
    settings = summary["settings"]
    repeats = "" if settings["repeats"] == 1 else f", repeated {settings['repeats']} times"
    text = (
        f"Performance was estimated by stratified {summary['folds']}-fold cross-validation by subject"
        f"{repeats}, with every step that learns from study samples fitted within the training fold. "
    )
    if summary["balanced_for"]:
        alike = " and ".join(["fold", *summary["strata"]])
        text += (
            f"All figures were balanced for {', '.join(summary['balanced_for'])} by overlap weights "
            "(Li, Morgan and Zaslavsky 2018), with splines for numbers. The AUC is over the pairs "
            f"that share their {alike} (Janes and Pepe 2008), with a score interval for the effective "
            "sample size, widened for cross-validation."
        )
    else:
        text += (
            "The AUC is the mean over folds, with a score interval widened for cross-validation."
        )
    if summary["permutations_run"]:
        within = " and ".join(["folds", *summary["strata"]])
        conditional = ", conditionally on the confounders" * bool(
            settings["adjust"] or summary["balanced_for"]
        )
        text += (
            f" The model was refitted to {summary['permutations_run']} permutations of the labels within "
            f"{within}{conditional}."
        )
    return text


def methods_paragraph(results: Results) -> str:
    summary, settings = results.summary, results.summary["settings"]
    sentences = [
        f"We analysed {summary['features']:,} features in {summary['cases']} "
        f"case and {summary['controls']} "
        f"control samples with omisig {summary['versions']['omisig']} (seed {settings['seed']}).",
        _preparation(results),
        _gaps(settings),
        _model(summary),
        _validation(summary),
        f"Features were tested by {'paired ' * summary['paired_design']}t-tests on subject means"
        f"{', with the confounders as terms' * bool(settings['adjust'] or summary['balanced_for'])}"
        f"{', allowing for unequal variances' * ('design' in summary)}, "
        "with Benjamini-Hochberg q-values. "
        "Markers were called stable, module by module, under a bound of "
        f"{settings['false_selections']:g} expected false selections.",
    ]
    if "blocks" in results.tables and settings["model"] == "consensus":
        sentences.insert(
            4,
            f"Each block ({', '.join(results.tables['blocks']['block'])}) had its own preprocessing "
            "and learners, and a subject's score blended those of the blocks measured.",
        )
    if len(results.tables["enrichment"]):
        databases = [
            f"{name} release {about['release']}" for name, about in summary["databases"].items()
        ]
        sources = ", ".join([*results.tables["enrichment"]["source"].unique(), *databases])
        sentences.append(
            f"Sets ({sources}) were tested against the measured features, by over-representation and "
            "by a rank test with label permutation."
        )
    return " ".join(sentences)


def checklist(results: Results) -> list[tuple[str, str, str]]:
    """The TRIPOD+AI items that the software can answer: number, topic and answer."""
    summary, settings = results.summary, results.summary["settings"]
    left_out = "; ".join(
        f"{count} ({reason})" for reason, count in summary["samples_left_out"].items()
    )
    sites = (
        "Each site was left out in turn."
        if len(results.tables.get("sites", ()))
        else "Not examined."
    )
    return [
        ("7", "Preparing the data", _preparation(results)),
        (
            "9a",
            "Candidate predictors",
            f"All {summary['features']:,} features; none was chosen outside the folds.",
        ),
        ("11", "Gaps", _gaps(settings)),
        (
            "12a, 12c",
            "Fitting and internal validation",
            f"{_model(summary)} {_validation(summary)}",
        ),
        ("12d, 23b", "Differences between sites", sites),
        (
            "12e",
            "Measures",
            "AUC, sensitivity, specificity, calibration, Brier score and net benefit.",
        ),
        (
            "13",
            "Unequal groups",
            "Both groups weigh the same in fitting; probabilities are "
            "then calibrated to their true shares.",
        ),
        (
            "15",
            "What the model returns",
            f"A probability, called a case above {summary['threshold']:.2f}, the training share of cases.",
        ),
        ("20a", "Who was left out", left_out or "No one."),
        (
            "21",
            "Numbers analysed",
            f"{summary['case_subjects']} case and {summary['control_subjects']} control subjects.",
        ),
        (
            "22",
            "The model itself",
            "model.omisig and panel.omisig, for omisig predict; study.toml repeats the run.",
        ),
        (
            "23a",
            "Performance",
            f"AUC {auc_text(summary)}; Brier score {summary['brier_score']:.3f}."
            if summary["estimate"] is not None
            else "None can be given, since the groups cannot be compared like for like.",
        ),
        (
            "27a",
            "Poor input in use",
            "A few absent features count as missing. Too many, or another scale, is refused.",
        ),
    ]
