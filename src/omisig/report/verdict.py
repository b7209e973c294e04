"""The first screen: what the study found, in plain words. The terminal prints the same sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from omisig.errors import listing
from omisig.findings import Finding, sentences, warning
from omisig.findings.wording import METRICS
from omisig.report.outcome_words import chance, metric_name, who, words_of
from omisig.results import ComparisonResults, Results, RunResults
from omisig.results.figures import Evidence

_NAMED_MARKERS, _SMALL_GROUP, _FEW_EVENTS = 6, 20, 30


@dataclass(frozen=True)
class FirstScreen:
    tone: str
    """The verdict."""
    headline: str
    answers: dict[str, str]
    worries: list[str]


def conclusion(results: Results) -> str:
    headline, words = results.headline, words_of(results)
    if headline.estimate is None:
        names = listing(headline.inseparable_from) or "chance"
        return f"This study cannot tell: {words.cannot_tell.format(names=names)}."
    if headline.verdict == "signal":
        strength = next(
            word for least, word in words.strengths.items() if headline.estimate >= least
        )
        return f"There is a signal: the molecules {words.achievement} {strength}."
    if headline.verdict == "inconclusive":
        return "The result is inconclusive: a signal is neither shown nor ruled out."
    return "No signal was found: the model does no better than chance could."


def like_for_like(results: Results) -> str | None:
    """How the headline stands to the plain figure."""
    headline, words = results.headline, words_of(results)
    plain, names = headline.unbalanced_estimate, listing(headline.balanced_for, 8)
    if plain is None:
        return None
    if headline.verdict == "inseparable":
        return (
            f"{words.everyone} gives {' '.join(METRICS[headline.metric])} of {plain:z.2f}, but "
            f"{listing(headline.inseparable_from)} alone could give that, so do not quote it."
        )
    if not headline.balanced_for:
        return None
    return (
        f"{words.compared} alike in {names}. {words.everyone} gives {plain:z.2f}, which also counts "
        f"any trace that {names} left in the values."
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
    subjects = who(counts)
    if results.headline.balanced_for and counts.effective_cases is not None:
        subjects += (
            f", who once balanced count as about {counts.effective_cases:.0f} and "
            f"{counts.effective_controls:.0f}"
        )
    limit = f" A true {metric_name(results)} as high as {high:z.2f} is not ruled out." * (
        low <= chance(results)
    )
    return f"{test} The interval rests on {subjects}.{limit}"


def _markers(results: RunResults) -> str:
    markers, (up, down) = results.frames.markers, words_of(results).directions
    stable = markers[markers["stable"]].sort_values("p_value")
    if stable.empty:
        return "No marker is stable. Those ranked below may well be chance."
    first = stable.head(_NAMED_MARKERS)
    how = first["direction"].replace({"up": up, "down": down}) + (
        " in " + first["stands_out"] if "stands_out" in first else ""
    )
    named = ", ".join(first["feature"] + " (" + how + ")")
    modules = stable["module"].nunique()
    count = f"{len(stable)} stable marker{'s' * (len(stable) > 1)} in {modules} module{'s' * (modules > 1)}"
    return f"{count}{', led by' if len(stable) > _NAMED_MARKERS else ':'} {named}."


def _general_worries(results: Results) -> Iterator[Finding]:
    headline, settings, counts = results.headline, results.settings, results.counts
    might_be_real = headline.verdict in ("signal", "inconclusive")
    is_checked = headline.balanced_for or settings.selection.covariate or settings.recipe.adjust
    if might_be_real and not is_checked:
        yield warning("nothing balanced", "adjust")
    if counts.smallest_group is not None:
        if counts.smallest_group < _SMALL_GROUP:
            yield warning("small group", count=counts.smallest_group)
    elif counts.events is not None and counts.events < _FEW_EVENTS:
        yield warning("few events", count=counts.events)
    elif counts.subjects < 2 * _SMALL_GROUP:
        yield warning("few subjects", count=counts.subjects)
    if might_be_real:
        yield warning("one cohort")


def _answers(results: Results) -> dict[str, str | None]:
    interval, balance = results.headline.interval, like_for_like(results)
    if interval and isinstance(results, RunResults):
        figure = f"{metric_name(results)} {results.details.text}, {words_of(results).scale}."
        return {
            "How strong?": f"{figure} {results.details.in_practice}".strip(),
            "Like for like?": balance,
            "How sure?": _certainty(results, *interval),
            "Which markers?": _markers(results),
        }
    if interval and isinstance(results, ComparisonResults):
        winner = results.winner
        return {
            "How strong?": (
                f"AUC {winner.text}, corrected for having picked the best of {winner.cells} cells."
            ),
            "Like for like?": balance,
            "Which cell?": (
                f"{winner.best['cell']}. Its own AUC, {winner.uncorrected_figure:.2f}, is optimistic."
            ),
        }
    return {
        "Why no figure?": balance,
        "What would help?": (
            "Measure subjects who are alike in this, and differ in the outcome. If a column "
            "was taken for a batch, "
            "site or order by mistake, pass --batch none, --site none or --order none."
        ),
    }


def first_screen(results: Results) -> FirstScreen:
    answers = {question: answer for question, answer in _answers(results).items() if answer}
    worries = sentences([*results.findings, *_general_worries(results)], "warning")
    return FirstScreen(results.headline.verdict, conclusion(results), answers, worries)
