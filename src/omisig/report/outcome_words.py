"""How the report speaks of each kind of outcome."""

from dataclasses import dataclass

from omisig.findings.wording import METRICS
from omisig.outcomes import KINDS
from omisig.results import Results
from omisig.results.figures import (
    Counts,
)

_OF_PAIRS = {0.9: "very well", 0.8: "well", 0.7: "moderately well", 0.0: "only weakly"}


@dataclass(frozen=True)
class Words:
    scale: str
    """What the metric's values mean."""
    achievement: str
    strengths: dict[float, str]
    """By the least figure that earns each."""
    compared: str
    """Who was compared, before "alike in"."""
    everyone: str
    """The comparison without balance."""
    cannot_tell: str
    effect: str
    """The heading of a marker's effect size."""
    directions: tuple[str, str]
    """Of a marker that goes up, and of one that goes down."""
    # For the Methods.
    metric: str
    balance: str
    fitting: str
    tests: str
    measures: str
    returns: str


_OVERLAP = (
    "by overlap weights (Li, Morgan and Zaslavsky 2018), with splines for numbers. The AUC is over the "
    "pairs that share their {alike} (Janes and Pepe 2008), with a score interval for the effective sample "
    "size, widened for cross-validation."
)
_EVENLY = (
    "The groups weigh the same in fitting; probabilities are then calibrated to their true shares."
)
_WORDS = {
    "two groups": Words(
        scale="where 0.5 is chance and 1 is perfect",
        achievement="tell the groups apart",
        strengths=_OF_PAIRS,
        compared="Cases were compared only with controls",
        everyone="Comparing every case with every control",
        cannot_tell="the groups cannot be separated from {names}. Too few cases have a control like them",
        effect="Effect size",
        directions=("up", "down"),
        metric="The AUC is the mean over folds, with a score interval widened for cross-validation.",
        balance=_OVERLAP,
        fitting=_EVENLY,
        tests="{paired}t-tests on subject means",
        measures="AUC, sensitivity, specificity, calibration, Brier score and net benefit.",
        returns="A probability, called a case above the training share of cases.",
    ),
    "classes": Words(
        scale="on average over the pairs of classes, where 0.5 is chance and 1 is perfect",
        achievement="tell the classes apart",
        strengths=_OF_PAIRS,
        compared="Each class was compared only with samples",
        everyone="Comparing every sample with every other",
        cannot_tell=(
            "the classes cannot be separated from {names}. Some have too few samples like another's"
        ),
        effect="Effect size against the rest",
        directions=("up", "down"),
        metric=(
            "The one-against-one AUC (Hand and Till 2001) is the mean over pairs of classes and folds, "
            "with a score interval widened for cross-validation."
        ),
        balance=f"for each pair of classes (Hand and Till 2001) {_OVERLAP}",
        fitting=f"Each class was learned against the rest. {_EVENLY}",
        tests="{paired}t-tests of each class against the rest on subject means, combined by Simes' method",
        measures="One-against-one AUC, each pair's AUC, confusion matrix, calibration and Brier score.",
        returns="A probability for each class. The call is the one furthest above its training share.",
    ),
    "continuous": Words(
        scale="the share of the variation that is explained, where 0 is no better than the mean",
        achievement="predict the outcome",
        strengths={0.7: "very well", 0.5: "well", 0.25: "moderately well", 0.0: "only weakly"},
        compared="Only differences count that remain between samples",
        everyone="Counting all differences between samples",
        cannot_tell="the outcome cannot be separated from {names}. Too little of it varies otherwise",
        effect="Effect size",
        directions=("rises with it", "falls with it"),
        metric=(
            "R² is that of all held-out predictions of a repeat together, with a score interval on the "
            "log of the unexplained share, widened for cross-validation."
        ),
        balance=(
            "by regressing them, with splines for numbers, out of the outcome and out of the held-out "
            "predictions. R² is the share of the remaining variance that is explained, with a score "
            "interval widened for cross-validation."
        ),
        fitting="Prediction intervals are conformal, from errors held out within the training samples.",
        tests="{paired}regression on the outcome, by subject",
        measures="R², correlation, mean absolute and root mean squared error, and the intervals' coverage.",
        returns="A prediction in the outcome's units, with a 95% interval.",
    ),
    "survival": Words(
        scale=(
            "the chance of ranking first whoever has the event first, where 0.5 is chance and 1 "
            "is perfect"
        ),
        achievement="rank the subjects by their risk",
        strengths={0.8: "very well", 0.72: "well", 0.65: "moderately well", 0.0: "only weakly"},
        compared="Subjects were compared only with those",
        everyone="Comparing every subject with every other",
        cannot_tell="the times cannot be separated from {names}. Too few subjects can be compared",
        effect="Log hazard ratio per SD",
        directions=("more means sooner", "more means later"),
        metric="Harrell's C is the mean over folds, with a score interval widened for cross-validation.",
        balance=(
            "by weighing each pair by the chance that a Cox model of them, with splines for numbers, gave "
            "to the opposite order. Harrell's C is over the pairs that share their {alike}, with a score "
            "interval for the effective sample size, widened for cross-validation."
        ),
        fitting=(
            "Learners were fitted to deviance residuals. Risks come from a Cox model of the scores held "
            "out within the training samples, with Breslow's baseline."
        ),
        tests="regression on martingale residuals, by subject, with hazard ratios from Cox models",
        measures="Harrell's C, Kaplan-Meier curves of risk groups, and AUC and calibration at the horizon.",
        returns="The risk up to the horizon, the relative hazard, and the third of risk.",
    ),
}


def words_of(results: Results) -> Words:
    return _WORDS[results.headline.outcome]


def metric_name(results: Results) -> str:
    return METRICS[results.headline.metric][1]


def chance(results: Results) -> float:
    return KINDS[results.headline.outcome].chance


def title(results: Results) -> str:
    groups, sides = results.settings.groups, list(results.counts.sides)
    if groups.time:
        return f"{groups.time} until {' or '.join(groups.event_label) or groups.event}"
    if groups.outcome:
        return f"Predicting {groups.outcome}"
    return " against ".join(sides if groups.classes else sides[::-1])


def who(counts: Counts) -> str:
    """The subjects."""
    if counts.case_subjects is not None:
        return f"{counts.case_subjects} cases and {counts.control_subjects} controls"
    with_event = "" if counts.events is None else f", {counts.events} of them with the event"
    return f"{counts.subjects} subjects{with_event}"


def samples(counts: Counts) -> str:
    if counts.cases is not None:
        return f"{counts.cases} case and {counts.controls} control samples"
    return f"{counts.samples} samples"
