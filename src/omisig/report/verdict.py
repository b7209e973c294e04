"""The first screen: what the study found, in plain words. The terminal prints the same sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from omisig.errors import listing
from omisig.findings import Finding, sentences, warning
from omisig.results import ComparisonResults, Results, RunResults
from omisig.results.figures import Evidence, Headline

_STRENGTH = {0.9: "very well", 0.8: "well", 0.7: "moderately well", 0.0: "only weakly"}
_NAMED_MARKERS, _SMALL_GROUP = 6, 20


@dataclass(frozen=True)
class FirstScreen:
    tone: str
    """The verdict."""
    headline: str
    answers: dict[str, str]
    worries: list[str]


def conclusion(headline: Headline) -> str:
    if headline.estimate is None:
        return (
            f"This study cannot tell: the groups cannot be separated from "
            f"{listing(headline.inseparable_from)}. Too few cases have a control like them."
        )
    if headline.verdict == "signal":
        strength = next(word for least, word in _STRENGTH.items() if headline.estimate >= least)
        return f"There is a signal: the molecules tell the groups apart {strength}."
    if headline.verdict == "inconclusive":
        return "The result is inconclusive: a signal is neither shown nor ruled out."
    return "No signal was found: the model does no better than chance could."


def like_for_like(headline: Headline) -> str | None:
    """How the headline stands to the plain figure."""
    plain, names = headline.unbalanced_estimate, listing(headline.balanced_for, 8)
    if headline.verdict == "inseparable":
        return (
            f"Comparing every case with every control gives an AUC of {plain:.2f}, but "
            f"{listing(headline.inseparable_from)} alone could give that, so do not quote it."
        )
    if not headline.balanced_for:
        return None
    return (
        f"Cases were compared only with controls alike in {names}. Comparing every case with every "
        f"control gives {plain:.2f}, which also counts any trace that {names} left in the values."
    )


def p_text(evidence: Evidence) -> str | None:
    p, shuffles = evidence.permutation_p, evidence.permutations_run
    if p is None:
        return None
    at_floor = p <= 1 / (shuffles + 1) + 1e-12
    return f"p = {p:.2g}" + f", the smallest that {shuffles} shuffles can give" * at_floor


def _certainty(results: RunResults, low: float, high: float) -> str:
    counts, test = results.counts, "No permutation test was run."
    if p := p_text(results.evidence):
        test = f"Refitted to {results.evidence.permutations_run} shuffles of the labels, {p}."
    subjects = f"{counts.case_subjects} cases and {counts.control_subjects} controls"
    if results.headline.balanced_for:
        subjects += (
            f", who once balanced count as about {counts.effective_cases:.0f} and "
            f"{counts.effective_controls:.0f}"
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


def _general_worries(results: Results) -> Iterator[Finding]:
    headline, settings, counts = results.headline, results.settings, results.counts
    might_be_real = headline.verdict in ("signal", "inconclusive")
    is_checked = headline.balanced_for or settings.selection.covariate or settings.recipe.adjust
    if might_be_real and not is_checked:
        yield warning("nothing balanced", "adjust")
    if (fewest := min(counts.case_subjects, counts.control_subjects)) < _SMALL_GROUP:
        yield warning("small group", count=fewest)
    if might_be_real:
        yield warning("one cohort")


def _answers(results: Results) -> dict[str, str | None]:
    interval, balance = results.headline.interval, like_for_like(results.headline)
    if interval and isinstance(results, RunResults):
        calls = results.calls
        return {
            "How strong?": (
                f"AUC {calls.auc_text}, where 0.5 is chance and 1 is perfect. The model finds "
                f"{calls.sensitivity:.0%} of cases and clears {calls.specificity:.0%} of controls."
            ),
            "Like for like?": balance,
            "How sure?": _certainty(results, *interval),
            "Which markers?": _markers(results.frames.markers),
        }
    if interval and isinstance(results, ComparisonResults):
        winner = results.winner
        return {
            "How strong?": (
                f"AUC {winner.auc_text}, corrected for having picked the best of {winner.cells} cells."
            ),
            "Like for like?": balance,
            "Which cell?": (
                f"{winner.best['cell']}. Its own AUC, {winner.uncorrected_auc:.2f}, is optimistic."
            ),
        }
    return {
        "Why no figure?": balance,
        "What would help?": (
            "Measure cases and controls who are alike in this. If a column was taken for a batch, "
            "site or order by mistake, pass --batch none, --site none or --order none."
        ),
    }


def first_screen(results: Results) -> FirstScreen:
    answers = {question: answer for question, answer in _answers(results).items() if answer}
    worries = sentences([*results.findings, *_general_worries(results)], "warning")
    return FirstScreen(results.headline.verdict, conclusion(results.headline), answers, worries)
