"""The reporting checklist."""

from omisig.report.methods import gaps_text, model_text, preparation_text, validation_text
from omisig.report.outcome_words import metric_name, who, words_of
from omisig.results import RunResults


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
        ("7", "Preparing the data", preparation_text(results)),
        ("9a", "Candidate predictors", candidates),
        ("11", "Gaps", gaps_text(results.settings.recipe)),
        (
            "12a, 12c",
            "Fitting and internal validation",
            f"{model_text(results)} {validation_text(results)}",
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
