"""The parts that the results of `run` and `compare` have in common."""

import platform
from collections.abc import Iterable
from dataclasses import fields
from importlib.metadata import version
from typing import TypeVar

import pandas as pd

from omisig import __version__
from omisig.dataset.selection import Dataset
from omisig.evaluation.calls import Performance
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import Estimate
from omisig.evaluation.verdict import judge
from omisig.files.fingerprints import fingerprints
from omisig.outcomes import TwoGroups
from omisig.results.figures import Counts, Headline, InputFile, Provenance
from omisig.settings import Analysis
from omisig.settings.options import map_paths
from omisig.spelling import printable

Settings = TypeVar("Settings", bound=Analysis)
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


def performance_table(results: Iterable[Performance]) -> pd.DataFrame:
    names = [one.name for one in fields(Performance)]
    table = pd.DataFrame({name: getattr(one, name) for name in names} for one in results)
    low, high = zip(*table.pop("auc_interval"), strict=True)
    table.insert(1, "auc_low", low)
    table.insert(2, "auc_high", high)
    return table


def headline(
    plan: Plan[TwoGroups], found: Estimate, unbalanced: float, p: float | None
) -> Headline:
    return Headline(
        outcome=plan.outcome.kind,
        metric=plan.outcome.metric,
        estimate=found.value,
        interval=found.interval,
        verdict=judge(type(plan.outcome), found.interval, p),
        unbalanced_estimate=unbalanced,
        balanced_for=plan.confounders.names,
        inseparable_from=_inseparable_from(plan),
    )


def _inseparable_from(plan: Plan) -> list[str]:
    """The confounders that alone leave nothing to compare, or all if only together they do."""
    if plan.comparable:
        return []
    names, only = plan.confounders.names, plan.confounders.only
    return [name for name in names if not plan.balanced_for(only(name)).comparable] or names


def counts(data: Dataset, plan: Plan[TwoGroups]) -> Counts:
    is_case, people, effective = plan.outcome.is_case, plan.outcome.people_counts, plan.sizes.groups
    return Counts(
        cases=int(is_case.sum()),
        controls=int((~is_case).sum()),
        features=len(data.features),
        case_subjects=people[0],
        control_subjects=people[1],
        effective_cases=effective[0],
        effective_controls=effective[1],
        folds=plan.n_folds,
    )


def provenance(data: Dataset, settings: Analysis) -> Provenance:
    paths = dict.fromkeys(path.resolve() for path in (*data.sources, *settings.input_files))
    ours, hashes = {"omisig": __version__, "python": platform.python_version()}, fingerprints()
    return Provenance(
        design=dict(data.columns),
        versions=ours | {name: version(name) for name in _LIBRARIES},
        inputs=[
            InputFile(file=printable(one.name), sha256=hashes[one])
            for one in paths
            if one in hashes
        ],
    )


def for_sharing(settings: Settings) -> Settings:
    """A report is passed on to others, so it names files but not the user's folders or machines."""
    options = settings.flat(exclude={"jobs", "scheduler"})
    return settings.parse(map_paths(options, lambda path: printable(path.name)))
