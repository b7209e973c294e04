"""The Methods paragraph and the reporting checklist, from the settings that ran."""

from omisig.recipes import definition
from omisig.recipes.building import leaves_gaps
from omisig.report.outcome_words import metric_name, samples, who, words_of
from omisig.results import RunResults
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


def _preparation(results: RunResults) -> str:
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


def _gaps(recipe: Recipe) -> str:
    if recipe.modules == "sparse":
        return "Missing values were masked, not imputed."
    if leaves_gaps(recipe):
        return f"Missing values were {definition(recipe.model).own_gaps}."
    return f"Missing values were imputed {_IMPUTERS[recipe.imputer or 'knn']}."


def _model(results: RunResults) -> str:
    recipe, grouping = results.settings.recipe, ""
    kinds = {
        "kmeans": "k-means",
        "hierarchical": f"{recipe.linkage}-linkage clustering",
        "sparse": f"sparse coding (λ = {recipe.alpha})",
    }
    if recipe.modules in kinds:
        method = kinds[recipe.modules]
        grouping = f"Features were grouped into {results.model.modules} modules by {method}. "
    return (
        f"{grouping}The model was {definition(recipe.model).describe(recipe)}. "
        f"{words_of(results).fitting}"
    )


def _validation(results: RunResults) -> str:
    evidence, balanced_for = results.evidence, results.headline.balanced_for
    repeats = results.settings.validation.repeats
    text = (
        f"Performance was estimated by stratified {results.counts.folds}-fold cross-validation by "
        f"subject{f', repeated {repeats} times' * (repeats != 1)}, with every step that learns from "
        "study samples fitted within the training fold. "
    )
    if balanced_for:
        alike = " and ".join(["fold", *evidence.strata])
        how = words_of(results).balance.format(alike=alike)
        text += f"All figures were balanced for {', '.join(balanced_for)} {how}"
    else:
        text += words_of(results).metric
    if evidence.permutations_run:
        within = " and ".join(["folds", *evidence.strata])
        conditional = ", conditionally on the confounders" * _has_confounders(results)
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
        f"{', allowing for unequal variances' * is_robust}, with Benjamini-Hochberg q-values. "
        "Markers were called stable, module by module, under a bound of "
        f"{results.settings.extras.false_selections:g} expected false selections."
    )


def methods_paragraph(results: RunResults) -> str:
    counts, recipe, frames = results.counts, results.settings.recipe, results.frames
    sentences = [
        f"We analysed {counts.features:,} features in {samples(counts)} with "
        f"omisig {results.provenance.versions['omisig']} "
        f"(seed {results.settings.validation.seed}).",
        _preparation(results),
        _gaps(recipe),
        _model(results),
    ]
    if len(frames.blocks) and definition(recipe.model).blends_blocks:
        sentences.append(
            f"Each block ({', '.join(frames.blocks['block'])}) had its own preprocessing "
            "and learners, and a subject's score blended those of the blocks measured."
        )
    sentences += [_validation(results), _markers(results)]
    if len(frames.enrichment):
        releases = results.markers.databases.items()
        databases = [f"{name} release {about['release']}" for name, about in releases]
        sources = ", ".join([*frames.enrichment["source"].unique(), *databases])
        sentences.append(
            f"Sets ({sources}) were tested against the measured features, by over-representation and "
            "by a rank test with label permutation."
        )
    return " ".join(sentences)


def _performance(results: RunResults) -> str:
    if results.headline.estimate is None:
        return "None can be given, since too few samples can be compared like for like."
    return f"{metric_name(results)} {results.details.text}. {results.details.in_practice}"


def checklist(results: RunResults) -> list[tuple[str, str, str]]:
    """The TRIPOD+AI items that the software can answer: number, topic and answer."""
    counts, words = results.counts, words_of(results)
    left_out = "; ".join(f"{count} ({why})" for why, count in results.samples_left_out.items())
    sites = "Each site was left out in turn." if len(results.frames.sites) else "Not examined."
    candidates = f"All {counts.features:,} features; none was chosen outside the folds."
    files = "model.omisig and panel.omisig, for omisig predict; study.toml repeats the run."
    poor_input = "A few absent features count as missing. Too many, or another scale, is refused."
    unequal = [("13", "Unequal groups", words.fitting)] if counts.smallest_group else []
    return [
        ("7", "Preparing the data", _preparation(results)),
        ("9a", "Candidate predictors", candidates),
        ("11", "Gaps", _gaps(results.settings.recipe)),
        (
            "12a, 12c",
            "Fitting and internal validation",
            f"{_model(results)} {_validation(results)}",
        ),
        ("12d, 23b", "Differences between sites", sites),
        ("12e", "Measures", words.measures),
        *unequal,
        ("15", "What the model returns", words.returns),
        ("20a", "Who was left out", left_out or "No one."),
        ("21", "Numbers analysed", f"{who(counts)}."),
        ("22", "The model itself", files),
        ("23a", "Performance", _performance(results)),
        ("27a", "Poor input in use", poor_input),
    ]
