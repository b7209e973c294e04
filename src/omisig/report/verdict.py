"""The first screen: what the study found, in plain words."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from omisig.errors import listing
from omisig.study.results import Results

_STRENGTH = {0.9: "very well", 0.8: "well", 0.7: "moderately well", 0.0: "only weakly"}
_NAMED_MARKERS, _SMALL_GROUP = 6, 20


@dataclass(frozen=True)
class Verdict:
    tone: str
    """signal, doubt or null."""
    headline: str
    answers: dict[str, str]
    worries: list[str]


def auc_text(figures: dict[str, Any]) -> str:
    low, high = figures["auc_interval"]
    return f"{figures['auc']:.2f} (95% interval {low:.2f} to {high:.2f})"


def _headline(summary: dict[str, Any]) -> tuple[str, str]:
    p, above_chance = summary.get("permutation_p"), summary["auc_interval"][0] > 0.5
    passes = above_chance if p is None else p <= 0.05
    strength = next(word for least, word in _STRENGTH.items() if summary["auc"] >= least)
    if rivals := summary.get("inseparable_from"):
        return (
            "doubt",
            f"The groups cannot be separated from {listing(rivals)}, so "
            "this study cannot tell biology from that.",
        )
    if passes and above_chance:
        return "signal", f"There is a signal: the molecules tell the groups apart {strength}."
    if passes or above_chance:
        return "doubt", "There may be a signal, but the evidence is not firm."
    return "null", "No signal was found: the model does no better than chance could."


def _certainty(summary: dict[str, Any]) -> str:
    high, p = summary["auc_interval"][1], summary["permutation_p"]
    test = "No permutation test was run."
    if p is not None:
        test = f"Refitted to {summary['permutations_run']} shuffles of the labels, p = {p:.2g}."
    subjects = f"{summary['case_subjects']} cases and {summary['control_subjects']} controls"
    limit = (
        f" A true AUC as high as {high:.2f} is not ruled out."
        if summary["auc_interval"][0] <= 0.5
        else ""
    )
    return f"{test} The interval rests on {subjects}.{limit}"


def _markers(markers: pd.DataFrame) -> str:
    stable = markers[markers["stable"]].sort_values("p_value")
    if stable.empty:
        return "No marker is stable. Those ranked below may well be chance."
    named = ", ".join(
        f"{row.feature} ({row.direction})" for row in stable.head(_NAMED_MARKERS).itertuples()
    )
    modules = stable["module"].nunique()
    count = f"{len(stable)} stable marker{'s' * (len(stable) > 1)} in {modules} module{'s' * (modules > 1)}"
    return f"{count}{', led by' if len(stable) > _NAMED_MARKERS else ':'} {named}."


def _worries(results: Results, tone: str) -> list[str]:
    summary, worries = results.summary, list(results.summary["warnings"])
    if "models" in results.tables and tone != "null":
        baseline = results.tables["models"].query("model == 'covariates only' and gain_low <= 0")
        if len(baseline):
            worries.append(
                f"The covariates alone reach an AUC of {baseline['auc'].item():.2f}, "
                "and the gain over them is not certain."
            )
        if (
            len(
                results.tables["covariates"].query("covariate != 'share of values missing or zero'")
            )
            == 0
        ):
            worries.append(
                "No covariate was checked. Age, batch or storage time could explain the signal."
            )
    if (fewest := min(summary["case_subjects"], summary["control_subjects"])) < _SMALL_GROUP:
        worries.append(f"The smaller group has only {fewest} subjects.")
    if tone != "null":
        worries.append(
            "The estimate is from cross-validation in one cohort. Only another cohort can confirm it."
        )
    return worries


def verdict(results: Results) -> Verdict:
    summary = results.summary
    tone, headline = _headline(summary)
    if "grid" in results.tables:
        answers = {
            "How strong?": (
                f"AUC {auc_text(summary)}, corrected for having picked "
                f"the best of {summary['cells']} cells."
            ),
            "Which cell?": (
                f"{summary['best']['cell']}. Its own AUC, "
                f"{summary['uncorrected_auc']:.2f}, is optimistic."
            ),
        }
    else:
        answers = {
            "How strong?": (
                f"AUC {auc_text(summary)}, where 0.5 is chance and 1 is perfect. The model finds "
                f"{summary['sensitivity']:.0%} of cases and clears "
                f"{summary['specificity']:.0%} of controls."
            ),
            "How sure?": _certainty(summary),
            "Which markers?": _markers(results.tables["markers"]),
        }
    return Verdict(tone, headline, answers, _worries(results, tone))
