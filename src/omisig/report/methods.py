"""The Methods text, from the settings that ran."""

from collections.abc import Sequence

from omisig.analysis.panel import NEAR
from omisig.recipes import definition
from omisig.recipes.building import leaves_gaps
from omisig.report.outcome_words import samples, words_of
from omisig.report.terms import model_label
from omisig.results import ComparisonResults, Results, RunResults
from omisig.settings import Recipe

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
    "groups": "given the outcome, with slopes shrunk by empirical Bayes",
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
_AXES = {
    "imputer": "imputation",
    "modules": "grouping of features into modules",
    "linkage": "linkage",
    "n_modules": "number of modules",
    "alpha": "sparse coding's λ",
    "selector": "selection",
    "keep": "inputs kept",
    "member": "classifier",
    "vote": "vote",
}


def _filters(results: RunResults) -> str:
    selection, codes = results.settings.selection, {one.code for one in results.findings}
    rules = [
        "were constant",
        f"were missing or undetected in over {results.settings.recipe.max_missing:.0%} of samples",
    ]
    if "noisy feature" in codes:
        rules.append(f"had a relative SD above {selection.max_qc_variation:.0%} in the QCs")
    if "background feature" in codes:
        rules.append(f"averaged under {selection.blank_ratio:g} times the blanks")
    return (
        f"Features that {', '.join(rules[:-1])} or {rules[-1]} were dropped, which left "
        f"{results.model.features_used:,} in the final model."
    )


def preparation_text(results: RunResults) -> str:
    model, recipe = results.model, results.settings.recipe
    scales = "; or ".join(_SCALES[scale] for scale in dict.fromkeys(model.scale.split(", ")))
    sentences = [
        "Drift and batch levels were corrected from pooled QC injections."
    ] * model.qc_corrected
    sentences += [_filters(results), f"Values were {scales}."]
    methods = dict.fromkeys(name for name in model.normalisation if name != "none")
    if methods:
        used = " or ".join(_NORMALISATIONS.get(name, name) for name in methods)
        sentences.append(f"Samples were normalised by {used}.")
    if "depth differs" in {one.code for one in results.findings}:
        sentences.append("Since depth went with the outcome, counts were first thinned at random.")
    if recipe.adjust:
        sentences.append(
            f"Each feature was adjusted for {', '.join(recipe.adjust)} by least squares "
            f"{_SLOPES[recipe.adjust_on]}."
        )
    return " ".join([*sentences, "Features were standardised."])


def gaps_text(recipe: Recipe) -> str:
    if recipe.modules == "sparse":
        return "Missing values were masked, not imputed."
    if leaves_gaps(recipe):
        return f"Missing values were {definition(recipe.model).own_gaps}."
    return f"Missing values were imputed {_IMPUTERS[recipe.imputer or 'knn']}."


def _grouping(recipe: Recipe, kind: str | None) -> str:
    kinds = {
        "kmeans": "k-means",
        "hierarchical": f"{recipe.linkage}-linkage clustering",
        "sparse": f"sparse coding (λ = {recipe.alpha})",
    }
    return kinds.get(kind or "", "")


def model_text(results: RunResults) -> str:
    recipe = results.settings.recipe
    text = f"The model was {definition(recipe.model).describe(recipe)}. {words_of(results).fitting}"
    if method := _grouping(recipe, recipe.modules):
        return f"Features were grouped into {results.model.modules} modules by {method}. {text}"
    return text


def _cross_validation(results: Results, strata: Sequence[str] = ()) -> str:
    balanced_for = results.headline.balanced_for
    repeats = results.settings.validation.repeats
    text = (
        f"Performance was estimated by stratified {results.counts.folds}-fold cross-validation by "
        f"subject{f', repeated {repeats} times' * (repeats != 1)}, with every step that learns from "
        "study samples fitted within the training fold. "
    )
    if balanced_for:
        alike = " and ".join(["fold", *strata])
        how = words_of(results).balance.format(alike=alike)
        text += f"All figures were balanced for {', '.join(balanced_for)} {how}"
    else:
        text += words_of(results).metric
    return text


def validation_text(results: RunResults) -> str:
    evidence = results.evidence
    text = _cross_validation(results, evidence.strata)
    if evidence.permutations_run:
        within = " and ".join(["folds", *evidence.strata])
        conditional = ", conditionally on the confounders (Berrett et al. 2020)" * _has_confounders(
            results
        )
        text += (
            f" The model was refitted to {evidence.permutations_run} permutations of the labels within "
            f"{within}{conditional}."
        )
    return text


def _has_confounders(results: RunResults) -> bool:
    return bool(results.settings.recipe.adjust or results.headline.balanced_for)


def _markers(results: RunResults) -> str:
    # The first release, which recorded no design, assumed equal variances.
    tests = words_of(results).tests.format(paired="paired " * results.markers.paired_design)
    is_robust = results.provenance.design is not None
    return (
        f"Features were tested by {tests}"
        f"{', with the confounders as terms' * _has_confounders(results)}"
        f"{', allowing for unequal variances' * is_robust}, with q-values (Benjamini and Hochberg 1995). "
        f"{_modules(results)} A marker was called stable if its module was stronger than those of permuted "
        "labels and was among the leading ones in most of 100 random halves of the subjects, "
        "under a bound of "
        f"{results.settings.extras.false_selections:g} expected false selections."
    )


def _modules(results: RunResults) -> str:
    recipe = results.settings.recipe
    own = recipe.modules if definition(recipe.model).ranks_modules else "kmeans"
    if own == "none":
        return "Each feature was a module of its own."
    return (
        f"For this, correlated features were grouped into {len(results.frames.modules):,} modules "
        f"by {_grouping(recipe, own)}."
    )


def _subjects(results: Results) -> str:
    counts = results.counts
    text = (
        f"We analysed {counts.features:,} features in {samples(counts)} "
        f"from {counts.subjects} subjects with omisig {results.provenance.versions['omisig']} "
        f"(seed {results.settings.validation.seed})."
    )
    for kind, rows in results.exclusions.groupby("kind", sort=False):
        reasons = "; ".join(
            f"{count:,} ({why})" for why, count in rows["reason"].value_counts().items()
        )
        text += f" {str(kind).capitalize()}s left out: {reasons}."
    return text


def _comparisons(results: RunResults) -> str:
    frames, recipe, sentences = results.frames, results.settings.recipe, []
    if recipe.aim:
        sentences.append(
            f"The cut-off was set for a {recipe.aim[0]} of {recipe.aim[1]:.0%}, on scores held out "
            "within each training fold."
        )
    others = "; ".join(map(model_label, frames.models["model"][1:]))
    sentences.append(
        f"On the same folds it was compared with: {others}. Intervals of differences come from a "
        "bootstrap of subjects, widened for cross-validation."
    )
    if added := results.evidence.added:
        sentences.append(
            f"What the molecules add to {', '.join(added.covariates)} was measured on the same folds, "
            "as the gain of a model of both over one of the covariates alone."
        )
    if len(frames.sites):
        sentences.append("Each site was also predicted by a model of the other sites.")
    if len(frames.blocks):
        sentences.append("Each block was also evaluated alone, on the subjects who have it.")
    if len(frames.subgroups):
        sentences.append(
            "Performance was compared between the levels of "
            f"{', '.join(frames.subgroups['column'].unique())} "
            "by permuting the levels among subjects of like outcome, and markers' effects by Welch's test."
        )
    if len(frames.learning_curve) > 1:
        sentences.append("For the learning curve, each training fold was thinned at random.")
    return " ".join(sentences)


def _panel(results: RunResults) -> str:
    panel, source = results.model.panel, results.settings.extras.panel_from
    how = (
        "named by the user"
        if panel.chosen == "by the user"
        else "chosen by forward selection within each training fold"
    )
    among = (
        f", among {'the identified features' if source == 'identified' else f'those of {source}'}"
    )
    text = (
        f"The panel is a ridge regression on {len(panel.analytes)} analytes, "
        f"{how}{among if source else ''}."
    )
    if panel.chosen == "for size":
        text += (
            f" Its size is the smallest within {NEAR} of the full model, or else the best, and its "
            "performance was corrected for that choice by bootstrap (Tsamardinos et al. 2018)."
        )
    return text


def _pathways(results: RunResults) -> str:
    if not len(results.frames.enrichment):
        return ""
    databases = [
        f"{name} release {about['release']}" for name, about in results.markers.databases.items()
    ]
    sources = ", ".join([*results.frames.enrichment["source"].unique(), *databases])
    return (
        f" Sets ({sources}) were tested against the measured features, by over-representation and "
        "by a rank test with label permutation."
    )


def _of_run(results: RunResults) -> dict[str, str]:
    recipe, frames, model = results.settings.recipe, results.frames, model_text(results)
    if len(frames.blocks) and definition(recipe.model).blends_blocks:
        model += (
            f" Each block ({', '.join(frames.blocks['block'])}) had its own preprocessing "
            "and learners, and a subject's score blended those of the blocks measured."
        )
    checks = " Sample columns were tested against the outcome by permuting subjects." * bool(
        len(frames.covariates)
    )
    if len(frames.clouds.columns):
        checks += (
            " The first principal components and the leading markers were tested for two modes."
        )
    return {
        "Samples": _subjects(results) + checks,
        "Preparation": f"{preparation_text(results)} {gaps_text(recipe)}",
        "Model": model,
        "Validation": f"{validation_text(results)} {_comparisons(results)}",
        "Markers": _markers(results) + _pathways(results),
        "Panel": _panel(results),
    }


def _of_comparison(results: ComparisonResults) -> dict[str, str]:
    grid, recipe = results.frames.grid, results.settings.recipe
    tried = "; ".join(
        f"{words}: {', '.join(f'{one:g}' if isinstance(one, float) else str(one) for one in values)}"
        for axis, words in _AXES.items()
        if axis in grid and len(values := grid[axis].dropna().unique())
    )
    adjusted = (
        f" Features were adjusted for {', '.join(recipe.adjust)} {_SLOPES[recipe.adjust_on]}."
    )
    optimistic = " Figures labelled optimistic fitted the preprocessing and modules on all samples."
    return {
        "Samples": _subjects(results),
        "Models": (
            f"Features missing or undetected in over {recipe.max_missing:.0%} of samples were dropped, and "
            f"the rest standardised.{adjusted * bool(recipe.adjust)} We compared {results.winner.cells} "
            f"combinations of methods, each an ensemble of {recipe.n_members} classifiers fitted to "
            f"balanced undersamples. They differed in {tried}."
        ),
        "Validation": (
            f"{_cross_validation(results)} All combinations had the same folds. The best one's AUC was "
            "corrected for its choice by bootstrap (Tsamardinos et al. 2018)."
            f"{optimistic * results.settings.search.optimistic}"
        ),
    }


def methods(results: Results) -> dict[str, str]:
    """Paragraphs by heading."""
    if isinstance(results, ComparisonResults):
        return _of_comparison(results)
    return _of_run(results) if isinstance(results, RunResults) else {}
