"""The first screen: what the study found, in plain words."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from omisig.errors import listing
from omisig.study.results import Results

_STRENGTH = {0.9: "very well", 0.8: "well", 0.7: "moderately well", 0.0: "only weakly"}
_NAMED_MARKERS, _SMALL_GROUP = 6, 20


@dataclass(frozen=True)
class FirstScreen:
    tone: str
    """The verdict."""
    headline: str
    answers: dict[str, str]
    worries: list[str]


def auc_text(figures: dict[str, Any]) -> str:
    if figures["auc"] is None:
        return "not estimable"
    low, high = figures["auc_interval"]
    return f"{figures['auc']:.2f} (95% interval {low:.2f} to {high:.2f})"


def headline(summary: dict[str, Any]) -> str:
    match summary["verdict"]:
        case "inseparable":
            return (
                f"This study cannot tell: the groups cannot be separated from "
                f"{listing(summary['inseparable_from'])}. Too few cases have a control like them."
            )
        case "signal":
            strength = next(word for least, word in _STRENGTH.items() if summary["auc"] >= least)
            return f"There is a signal: the molecules tell the groups apart {strength}."
        case "inconclusive":
            return "The result is inconclusive: a signal is neither shown nor ruled out."
    return "No signal was found: the model does no better than chance could."


def like_for_like(summary: dict[str, Any]) -> str | None:
    """How the headline stands to the plain figure."""
    plain, names = summary["unbalanced_estimate"], listing(summary["balanced_for"], 8)
    if summary["verdict"] == "inseparable":
        return (
            f"Comparing every case with every control gives an AUC of {plain:.2f}, but "
            f"{listing(summary['inseparable_from'])} alone could give that, so do not quote it."
        )
    if not summary["balanced_for"]:
        return None
    return (
        f"Cases were compared only with controls alike in {names}. Comparing every case with every "
        f"control gives {plain:.2f}, which also counts any trace that {names} left in the values."
    )


def p_text(summary: dict[str, Any]) -> str:
    p, shuffles = summary["permutation_p"], summary["permutations_run"]
    at_floor = p <= 1 / (shuffles + 1) + 1e-12
    return f"p = {p:.2g}" + f", the smallest that {shuffles} shuffles can give" * at_floor


def _certainty(summary: dict[str, Any]) -> str:
    low, high = summary["interval"]
    test = "No permutation test was run."
    if summary["permutation_p"] is not None:
        test = (
            f"Refitted to {summary['permutations_run']} shuffles of the labels, {p_text(summary)}."
        )
    subjects = f"{summary['case_subjects']} cases and {summary['control_subjects']} controls"
    if summary["balanced_for"]:
        subjects += (
            f", who once balanced count as about {summary['effective_cases']:.0f} and "
            f"{summary['effective_controls']:.0f}"
        )
    limit = f" A true AUC as high as {high:.2f} is not ruled out." * (low <= 0.5)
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


def _worries(results: Results) -> list[str]:
    summary, worries = results.summary, list(results.summary["warnings"])
    might_be_real = summary["verdict"] in ("signal", "inconclusive")
    settings = summary["settings"]
    if might_be_real and not (
        summary["balanced_for"] or settings["covariate"] or settings["adjust"]
    ):
        worries.append(
            "Nothing was balanced for. Age, batch or storage time could explain a signal."
        )
    if (fewest := min(summary["case_subjects"], summary["control_subjects"])) < _SMALL_GROUP:
        worries.append(f"The smaller group has only {fewest} subjects.")
    if might_be_real:
        worries.append(
            "The estimate is from cross-validation in one cohort. Only another cohort can confirm it."
        )
    return worries


def _answers(results: Results) -> dict[str, str | None]:
    summary = results.summary
    if summary["verdict"] == "inseparable":
        return {
            "Why no figure?": like_for_like(summary),
            "What would help?": (
                "Measure cases and controls who are alike in this. If a column was taken for a "
                "batch, site or order by mistake, pass --batch none, --site none or --order none."
            ),
        }
    if "grid" in results.tables:
        return {
            "How strong?": (
                f"AUC {auc_text(summary)}, corrected for having picked "
                f"the best of {summary['cells']} cells."
            ),
            "Like for like?": like_for_like(summary),
            "Which cell?": (
                f"{summary['best']['cell']}. Its own AUC, "
                f"{summary['uncorrected_auc']:.2f}, is optimistic."
            ),
        }
    return {
        "How strong?": (
            f"AUC {auc_text(summary)}, where 0.5 is chance and 1 is perfect. The model finds "
            f"{summary['sensitivity']:.0%} of cases and clears "
            f"{summary['specificity']:.0%} of controls."
        ),
        "Like for like?": like_for_like(summary),
        "How sure?": _certainty(summary),
        "Which markers?": _markers(results.tables["markers"]),
    }


def verdict(results: Results) -> FirstScreen:
    answers = {question: answer for question, answer in _answers(results).items() if answer}
    summary = results.summary
    return FirstScreen(summary["verdict"], headline(summary), answers, _worries(results))
