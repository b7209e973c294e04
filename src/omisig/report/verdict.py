"""The first screen: what the study found, in plain words. The terminal prints the same sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from omisig.errors import listing
from omisig.findings import Finding, sentences, warning
from omisig.findings.wording import METRICS
from omisig.report.outcome_words import chance, metric_name, who, words_of
from omisig.results import ComparisonResults, ModelResults, Results, RunResults
from omisig.results.figures import Evidence

_NAMED_MARKERS, _SMALL_GROUP, _FEW_EVENTS = 6, 20, 30
_STABLE = "is stronger than chance makes any, and leads again in most random halves of the subjects"
VERDICTS = {
    "signal": "a signal",
    "inconclusive": "inconclusive",
    "none": "no signal",
    "inseparable": "cannot tell",
}


@dataclass(frozen=True)
class FirstScreen:
    tone: str
    """The verdict whose colour it takes."""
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
        failures = f", but the model fails in a subgroup ({'; '.join(headline.fails_in)})" * bool(
            headline.fails_in
        )
        return f"There is a signal: the molecules {words.achievement} {strength}{failures}."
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
        return f"No marker is stable: none {_STABLE}. Those ranked below may well be chance."
    first = stable.head(_NAMED_MARKERS)
    how = first["direction"].replace({"up": up, "down": down}) + (
        " in " + first["stands_out"] if "stands_out" in first else ""
    )
    named = ", ".join(first["feature"] + " (" + how + ")")
    count = f"{len(stable)} stable marker{'s' * (len(stable) > 1)}"
    return (
        f"{count}{', led by' if len(stable) > _NAMED_MARKERS else ':'} {named}. A stable marker "
        f"is one that {_STABLE}."
    )


def _strength(results: ModelResults) -> str:
    figure = f"{metric_name(results)} {results.details.text}, {words_of(results).scale}."
    return f"{figure} {results.details.in_practice}".strip()


def _beyond_covariates(results: RunResults) -> str | None:
    added = results.evidence.added
    if not added or not added.gain_interval:
        return None
    low, high = added.gain_interval
    answer = (
        "The molecules add to them" if low > 0 else "It is not shown that the molecules add to them"
    )
    return (
        f"{answer}. The covariates alone ({listing(added.covariates, 8)}) reach "
        f"{' '.join(METRICS[results.headline.metric])} "
        f"of {added.covariates_alone:z.2f}; with the molecules, {added.figure:z.2f}. That is a gain of "
        f"{added.gain:z.2f} ({low:z.2f} to {high:z.2f})."
    )


def _blocks(results: RunResults) -> str | None:
    blocks = results.frames.blocks
    if "figure" not in blocks or results.headline.verdict != "signal":
        return None
    ranked = (
        blocks.dropna(subset="figure").sort_values("figure", ascending=False).to_dict("records")
    )
    if not ranked:
        return None
    each = ", ".join(f"{one['block']} {one['figure']:z.2f}" for one in ranked)
    gain = "clearly" if ranked[0]["gain_low"] > 0 else "not clearly"
    return (
        f"Alone, {ranked[0]['block']} predicts best ({metric_name(results)}: {each}). All blocks "
        f"together are {gain} better than it."
    )


def _pathways(results: RunResults) -> str | None:
    """By the rank test, since over-representation overstates sets of correlated members."""
    sets = results.frames.enrichment
    if sets.empty:
        return None
    found = sets[sets["rank_q"] < 0.05].sort_values("rank_q", kind="stable")["set"].unique()
    if not len(found):
        return f"None of the {len(sets):,} pathways and classes differs beyond chance."
    return f"{listing(found)} (q < 0.05, among {len(sets):,} pathways and classes)."


def _general_worries(results: Results) -> Iterator[Finding]:
    headline, settings, counts = results.headline, results.settings, results.counts
    might_be_real = headline.verdict in ("signal", "inconclusive")
    is_checked = headline.balanced_for or settings.selection.covariate or settings.recipe.adjust
    if might_be_real and not is_checked and results.command != "predict":
        yield warning("nothing balanced", "adjust")
    if counts.smallest_group is not None:
        if counts.smallest_group < _SMALL_GROUP:
            yield warning("small group", count=counts.smallest_group)
    elif counts.events is not None and counts.events < _FEW_EVENTS:
        yield warning("few events", count=counts.events)
    elif counts.subjects < 2 * _SMALL_GROUP:
        yield warning("few subjects", count=counts.subjects)
    if might_be_real and results.command != "predict":
        yield warning("one cohort")


def _answers(results: Results) -> dict[str, str | None]:
    interval, balance = results.headline.interval, like_for_like(results)
    if interval and isinstance(results, RunResults):
        return {
            "How strong?": _strength(results),
            "Like for like?": balance,
            "How sure?": _certainty(results, *interval),
            "Beyond the covariates?": _beyond_covariates(results),
            "Which markers?": _markers(results),
            "Which block?": _blocks(results),
            "Which pathways?": _pathways(results),
        }
    if interval and isinstance(results, ModelResults):
        return {"How strong?": _strength(results), "Like for like?": balance}
    if interval and isinstance(results, ComparisonResults):
        winner = results.winner
        return {
            "How strong?": (
                f"AUC {winner.text}, corrected for having picked the best of {winner.cells} "
                "combinations of methods."
            ),
            "Like for like?": balance,
            "Which was best?": (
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
    tone = "inconclusive" if results.headline.fails_in else results.headline.verdict
    return FirstScreen(tone, conclusion(results), answers, worries)


def contrast_line(row: dict[str, Any]) -> str:
    """From a row of the table of contrasts."""
    if row["verdict"] == "inseparable":
        return f"{row['contrast']}: the study cannot tell"
    figures = "AUC {figure:z.2f} ({figure_low:z.2f} to {figure_high:z.2f})".format(**row)
    return f"{row['contrast']}: {figures}, {VERDICTS[row['verdict']]}"
