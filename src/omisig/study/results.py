"""What a study found, as plain data."""

import math
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, NamedTuple

import pandas as pd

from omisig import __version__
from omisig.core.splits import count_subjects
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import Performance
from omisig.evaluation.verdict import Verdict
from omisig.files.fingerprints import fingerprints
from omisig.settings import Analysis
from omisig.spelling import printable
from omisig.study.confounding import inseparable_from
from omisig.study.data import StudyData
from omisig.study.study_file import map_paths


@dataclass(frozen=True, repr=False)
class Results:
    summary: dict[str, Any]
    """The content of summary.json."""
    tables: dict[str, pd.DataFrame]


class Headline(NamedTuple):
    estimate: float
    interval: tuple[float, float]
    verdict: Verdict
    unbalanced_estimate: float


def figures(result: Performance) -> dict[str, Any]:
    return {name: getattr(result, name) for name in Performance.__dataclass_fields__}


def performance_table(results: Iterable[Performance]) -> pd.DataFrame:
    table = pd.DataFrame(map(figures, results))
    low, high = zip(*table.pop("auc_interval"), strict=True)
    table.insert(1, "auc_low", low)
    table.insert(2, "auc_high", high)
    return table


def shared_summary(
    data: StudyData, plan: Plan, settings: Analysis, headline: Headline, own: dict[str, Any]
) -> dict[str, Any]:
    """A command's `own` findings, with the counts, settings, versions and input hashes."""
    cases, controls = count_subjects(
        plan.is_case, plan.subjects if plan.people is None else plan.people
    )
    left_out = data.log.table().query("kind == 'sample'")["reason"].value_counts()
    libraries = ("numpy", "scipy", "scikit-learn", "numba", "pandas")
    versions = {"omisig": __version__, "python": platform.python_version()}
    inputs = dict.fromkeys(path.resolve() for path in (*data.sources, *settings.input_files))
    hashes = fingerprints()
    summary = {
        "outcome": "two groups",
        "metric": "auc",
        **headline._asdict(),
        "balanced_for": plan.confounders.names,
        "inseparable_from": inseparable_from(plan),
        "design": data.design_columns,
        "effective_cases": plan.sizes.cases,
        "effective_controls": plan.sizes.controls,
        "cases": int(data.is_case.sum()),
        "controls": int((~data.is_case).sum()),
        "features": len(data.features),
        **own,
        "case_subjects": cases,
        "control_subjects": controls,
        "samples_left_out": left_out.to_dict(),
        "folds": plan.n_folds,
        "warnings": data.log.warnings,
        "notes": data.log.notes,
        # A report is passed on to others, so it names files but not the user's folders.
        "settings": map_paths(
            settings.model_dump(exclude={"jobs", "scheduler"}), lambda path: printable(path.name)
        ),
        "versions": versions | {name: version(name) for name in libraries},
        "inputs": [
            {"file": printable(path.name), "sha256": hashes[path]}
            for path in inputs
            if path in hashes
        ],
    }
    return without_nan(summary)


def without_nan(value: Any) -> Any:
    """A figure that does not exist becomes None, and so does an interval of such."""
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    first = value[0] if isinstance(value, tuple) and value else value
    return None if isinstance(first, float) and math.isnan(first) else value
