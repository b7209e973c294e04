"""What the commands print. Users' text is never read as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from omisig.errors import listing
from omisig.spelling import printable


def say(text: str) -> None:
    print(printable(text))


def fail(message: str) -> None:
    print(printable(f"omisig: {message}"), file=sys.stderr)


def show_messages(messages: Iterable[str], kind: str = "Note") -> None:
    for message in messages:
        print(printable(f"{kind}: {message}"), file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str, int], Callable[[int], None]]]:
    from rich.console import Console
    from rich.progress import Progress

    from omisig.cli.compiling import compiling

    console = Console(stderr=True)

    bars = Progress(console=console, disable=not console.is_terminal)
    with bars, compiling():

        def start(stage: str, total: int) -> Callable[[int], None]:
            if bars.disable:
                console.print(f"{stage}...", markup=False)
            task = bars.add_task(stage, total=total)
            return lambda done: bars.advance(task, done)

        yield start


def _show_cohort(summary: dict[str, Any]) -> None:
    show_messages(summary["notes"])
    show_messages(summary["warnings"], "Warning")
    say(f"{summary['cases']} cases, {summary['controls']} controls, {summary['features']} features")
    for reason, count in summary["samples_left_out"].items():
        say(f"Left out: {count} ({reason})")


def _show_verdict(summary: dict[str, Any], figures: Callable[[], None]) -> None:
    from omisig.report.verdict import headline, like_for_like

    _show_cohort(summary)
    say(headline(summary))
    if summary["estimate"] is not None:
        figures()
    if sentence := like_for_like(summary):
        say(sentence)


def _auc(summary: dict[str, Any]) -> str:
    low, high = summary["auc_interval"]
    return f"AUC {summary['auc']:.2f} (95% interval {low:.2f} to {high:.2f})"


def show_comparison(summary: dict[str, Any], out: Path) -> None:
    def figures() -> None:
        say(f"Best of {summary['cells']} cells: {summary['best']['cell']}")
        uncorrected = summary["uncorrected_auc"]
        say(f"{_auc(summary)}, corrected for the choice; {uncorrected:.2f} uncorrected")

    _show_verdict(summary, figures)
    say(f"Report: {out / 'report.html'}")


def show_results(summary: dict[str, Any], out: Path) -> None:
    from omisig.report.verdict import p_text

    def figures() -> None:
        tested = summary["permutation_p"] is not None
        say(_auc(summary) + (f", permutation {p_text(summary)}" if tested else ""))
        say(f"Sensitivity {summary['sensitivity']:.0%}, specificity {summary['specificity']:.0%}")
        say(f"Stable markers: {summary['stable_markers']}")

    _show_verdict(summary, figures)
    if dropped := summary["features"] - summary["features_used"]:
        say(f"Features that failed the filters: {dropped} (see tables/exclusions.csv)")
    say(f"Report: {out / 'report.html'}")


def show_prediction(summary: dict[str, Any], out: Path) -> None:
    show_messages(note for note in summary["notes"] if note not in summary["warnings"])
    say(f"Scored {summary['scored']} samples, assuming {summary['prevalence']:.0%} cases: {out}")
    say(f"Median distance from the training data: {summary['median_distance']:.2f} (1 is typical)")
    show_messages(summary["warnings"], "Warning")
    if not (found := summary["validation"]):
        return
    alike = listing(found["balanced_for"])
    if found["auc"] is None:
        say(f"No validation: too few cases have a control that is alike in {alike}.")
    else:
        say(f"Validation on {found['cases']} cases and {found['controls']} controls: {_auc(found)}")
        if alike:
            say(f"That is balanced for {alike}. Unbalanced, it is {found['unbalanced_auc']:.2f}.")
        for name in ("sensitivity", "specificity"):
            low, high = found[f"{name}_interval"]
            say(f"{name.capitalize()} {found[name]:.0%} ({low:.0%} to {high:.0%})")


def show_inspection(found: dict[str, Any], block: str) -> None:
    if block:
        say(f"\nBlock {block}")
    for name in ("format", "orientation", "samples", "features", "missing", "zeros", "scale"):
        say(
            f"{name.capitalize():<13}{found[name] if found[name] is not None else 'as the format has it'}"
        )
    say(
        "Injections   "
        + ", ".join(f"{count} {role}" for role, count in found["injections"].items())
    )
    for name, column in found["design"].items():
        if column:
            say(f"{name.capitalize():<13}column {column!r}")
    say("Sample data, never used as features:")
    for name, counts in found["columns"].items():
        labels = ", ".join(f"{label or '(empty)'} ({count})" for label, count in counts.items())
        say(f"  {name}: {labels if len(counts) <= 12 else listing(counts, 3)}")
    show_messages(found["notes"])
    say(f"To start, fill in the labels:\n  {found['command']}")
