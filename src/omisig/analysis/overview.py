"""The parts that the results of `run` and `compare` have in common."""

import platform
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from omisig import __version__
from omisig.core.arrays import Floats
from omisig.evaluation.calls import performance
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import Estimate, estimate
from omisig.evaluation.verdict import judge
from omisig.files.fingerprints import fingerprints
from omisig.findings import Finding
from omisig.outcomes import Outcome, Survival, TwoGroups
from omisig.results.figures import Counts, Headline, InputFile, Provenance
from omisig.settings import Analysis, Columns, Composed
from omisig.settings.options import map_paths
from omisig.spelling import printable

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


def figures_of(found: Estimate) -> dict[str, float]:
    return {
        "figure": found.value,
        "figure_low": found.interval[0],
        "figure_high": found.interval[1],
    }


def performance_table(plan: Plan, scores: Iterable[Floats]) -> pd.DataFrame:
    """One row for each model's out-of-fold scores."""
    if not isinstance(plan.outcome, TwoGroups):
        return pd.DataFrame([figures_of(estimate(plan, one)) for one in scores])
    found = [performance(plan, one) for one in scores]
    return pd.DataFrame(
        [figures_of(Estimate(one.auc, one.auc_interval)) | one.rates for one in found]
    )


def headline(
    plan: Plan, found: Estimate, unbalanced: float, p: float | None, fails_in: Iterable[str] = ()
) -> Headline:
    return Headline(
        outcome=plan.outcome.kind,
        metric=plan.outcome.metric,
        estimate=found.value,
        interval=found.interval,
        verdict=judge(type(plan.outcome), found.interval, p),
        unbalanced_estimate=unbalanced,
        balanced_for=plan.confounders.names,
        fails_in=list(fails_in),
        inseparable_from=_inseparable_from(plan),
    )


def _inseparable_from(plan: Plan) -> list[str]:
    """The confounders that alone leave nothing to compare, or all if only together they do."""
    if plan.comparable:
        return []
    names, only = plan.confounders.names, plan.confounders.only
    return [name for name in names if not plan.balanced_for(only(name)).comparable] or names


def counts(plan: Plan, sides: pd.Categorical, n_features: int) -> Counts:
    outcome = plan.outcome
    by_person = outcome.by_person
    own: dict[str, Any] = {"events": by_person.n_events} if isinstance(by_person, Survival) else {}
    if outcome.has_groups:
        own["smallest_group"] = by_person.most_folds
    if isinstance(outcome, TwoGroups):
        own["cases"], own["controls"] = int(outcome.is_case.sum()), int((~outcome.is_case).sum())
        own["case_subjects"], own["control_subjects"] = outcome.people_counts
        own["effective_cases"], own["effective_controls"] = plan.sizes.groups
    return Counts(
        samples=len(outcome),
        subjects=len(by_person.subject_kinds),
        features=n_features,
        folds=plan.n_folds,
        sides=sides.value_counts().to_dict(),
        **own,
    )


def worded_for(outcome: Outcome, findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """With the facts that every sentence may need."""
    facts = {"metric": outcome.metric, "has_groups": outcome.has_groups}
    return tuple(replace(one, facts=one.facts | facts) for one in findings)


def provenance(sources: Iterable[Path], columns: Columns, settings: Composed) -> Provenance:
    paths = dict.fromkeys(path.resolve() for path in (*sources, *settings.input_files))
    ours, hashes = {"omisig": __version__, "python": platform.python_version()}, fingerprints()
    return Provenance(
        design=dict(columns),
        versions=ours | {name: version(name) for name in _LIBRARIES},
        inputs=[
            InputFile(file=printable(one.name), sha256=hashes[one])
            for one in paths
            if one in hashes
        ],
    )


def for_sharing[Settings: Analysis](settings: Settings) -> Settings:
    """A report is passed on to others, so it names files but not the user's folders or machines."""
    options = settings.flat(exclude={"jobs", "scheduler"})
    return settings.parse(map_paths(options, lambda path: printable(path.name)))
