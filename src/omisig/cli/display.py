"""What the commands print. Users' text is never read as markup."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omisig.errors import listing
from omisig.findings import Finding, sentences
from omisig.findings.wording import METRICS
from omisig.spelling import printable

if TYPE_CHECKING:  # These load the numeric libraries.
    from omisig.execution.events import Listener, Progress
    from omisig.results import ModelResults, Prediction, Results


def say(text: str) -> None:
    print(printable(text))


def fail(message: str) -> None:
    print(printable(f"omisig: {message}"), file=sys.stderr)


def show_messages(messages: Iterable[str], kind: str = "Note") -> None:
    for message in messages:
        print(printable(f"{kind}: {message}"), file=sys.stderr)


@contextmanager
def progress(as_json: bool) -> Iterator[Listener]:
    from rich.console import Console
    from rich.progress import Progress as Bars

    from omisig.cli.compiling import compiling

    console = Console(stderr=True)
    bars = Bars(console=console, disable=as_json or not console.is_terminal)

    def show(event: Progress) -> None:
        if as_json:
            print(json.dumps(vars(event)), flush=True)
        elif event.done:
            bars.update(bars.task_ids[-1], completed=event.done)
        else:
            bars.add_task(event.stage, total=event.total)
            if bars.disable:
                console.print(f"{event.stage}...", markup=False)

    with bars, compiling():
        yield show


def _show_findings(findings: Iterable[Finding]) -> None:
    show_messages(sentences(findings, "note"))
    show_messages(sentences(findings, "warning"), "Warning")


def show_results(results: Results, out: Path) -> None:
    from omisig.report.outcome_words import metric_name
    from omisig.report.verdict import conclusion, contrast_line, like_for_like, p_text
    from omisig.results import ComparisonResults, RunResults

    counts, has_figures = results.counts, results.headline.estimate is not None
    _show_findings(results.findings)
    samples = (
        f"{counts.cases} cases, {counts.controls} controls"
        if counts.cases
        else f"{counts.samples} samples"
    )
    events = "" if counts.events is None else f", {counts.events} events"
    say(f"{samples}{events}, {counts.features} features")
    for reason, count in results.samples_left_out.items():
        say(f"Left out: {count} ({reason})")
    if isinstance(results, RunResults) and (
        dropped := counts.features - results.model.features_used
    ):
        say(f"Features that failed the filters: {dropped} (see tables/exclusions.csv)")
    say(conclusion(results))
    if has_figures and isinstance(results, RunResults):
        p = p_text(results.evidence)
        say(f"{metric_name(results)} {results.details.text}" + (f", permutation {p}" if p else ""))
        if results.details.in_practice:
            say(results.details.in_practice)
        say(f"Stable markers: {results.markers.stable_markers}")
    if has_figures and isinstance(results, ComparisonResults):
        winner = results.winner
        say(f"Best of {winner.cells} combinations: {winner.best['cell']}")
        say(
            f"AUC {winner.text}, corrected for the choice; {winner.uncorrected_figure:.2f} uncorrected"
        )
    if sentence := like_for_like(results):
        say(sentence)
    if isinstance(results, RunResults):
        for row in results.frames.contrasts.to_dict("records"):
            say(contrast_line(row))
    say(f"Report: {out / 'report.html'}")


def show_prediction(prediction: Prediction, out: Path) -> None:
    _show_findings(prediction.findings)
    assuming = f", assuming {prediction.prevalence:.0%} cases" if prediction.prevalence else ""
    until = f", with risks up to time {prediction.horizon:g}" if prediction.horizon else ""
    say(f"Scored {prediction.scored} samples{assuming}{until}: {out}")
    say(f"Median distance from the training data: {prediction.median_distance:.2f} (1 is typical)")
    if prediction.validation:
        _show_validation(prediction.validation)
        say(f"Report: {out.with_suffix('.html')}")


def _show_validation(results: ModelResults) -> None:
    from omisig.report.outcome_words import who
    from omisig.results.figures import CallDetails

    found, details = results.headline, results.details
    alike = listing(found.balanced_for)
    if details.figure is None:
        say(
            f"No validation: too few samples can be compared{f' that are alike in {alike}' * bool(alike)}."
        )
        return
    say(f"Validation on {who(results.counts)}: {METRICS[found.metric][1]} {details.text}")
    if alike:
        say(f"That is balanced for {alike}. Unbalanced, it is {found.unbalanced_estimate:z.2f}.")
    if isinstance(details, CallDetails):
        for name, share, interval in (
            ("Sensitivity", details.sensitivity, details.sensitivity_interval),
            ("Specificity", details.specificity, details.specificity_interval),
        ):
            if interval:
                say(f"{name} {share:.0%} ({interval[0]:.0%} to {interval[1]:.0%})")
    elif details.in_practice:
        say(details.in_practice)


def show_inspection(found: dict[str, Any], block: str) -> None:
    if block:
        say(f"\nBlock {block}")
    plan = found["plan"]
    say(f"Format       {plan['format']}")
    if plan["orientation"]:
        say(f"Orientation  {plan['orientation']} ({plan['orientation_evidence']})")
    for name in ("samples", "features", "missing", "zeros"):
        say(f"{name.capitalize():<13}{found[name]}")
    say(f"Scale        {plan['scale']} ({plan['scale_evidence']})")
    say(f"Sample ids   {listing(found['first_samples'])}, ...")
    say(f"Names        {listing(found['first_features'])}, ...")
    say(
        "Injections   "
        + ", ".join(f"{count} {role}" for role, count in found["injections"].items())
    )
    for name, column in found["design"].items():
        if column:
            say(f"{name.capitalize():<13}column {column!r}")
    if plan["annotations"]:
        say(f"Annotations  {listing(plan['annotations'], 12)}")
    say("Sample data, never used as features:")
    for name, counts in found["columns"].items():
        labels = ", ".join(f"{label or '(empty)'} ({count})" for label, count in counts.items())
        say(f"  {name}: {labels if len(counts) <= 12 else listing(counts, 3)}")
    show_messages(found["notes"])
    say(f"To start, fill in the labels:\n  {found['command']}")
