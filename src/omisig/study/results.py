"""What a study found, as plain data."""

import hashlib
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from omisig import __version__
from omisig.core.splits import count_subjects
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import Performance
from omisig.settings import Analysis
from omisig.study.data import StudyData
from omisig.study.study_file import map_paths


@dataclass(frozen=True, repr=False)
class Results:
    summary: dict[str, Any]
    """The content of summary.json."""
    tables: dict[str, pd.DataFrame]


def figures(result: Performance) -> dict[str, Any]:
    return {name: getattr(result, name) for name in Performance.__dataclass_fields__}


def performance_table(results: Iterable[Performance]) -> pd.DataFrame:
    table = pd.DataFrame(map(figures, results))
    low, high = zip(*table.pop("auc_interval"), strict=True)
    table.insert(1, "auc_low", low)
    table.insert(2, "auc_high", high)
    return table


def shared_summary(
    data: StudyData, plan: Plan, settings: Analysis, own: dict[str, Any]
) -> dict[str, Any]:
    """A command's `own` findings, with the counts, settings, versions and input hashes."""
    cases, controls = count_subjects(plan.is_case, plan.subjects)
    left_out = data.log.table().query("kind == 'sample'")["reason"].value_counts()
    libraries = ("numpy", "scipy", "scikit-learn", "numba", "pandas")
    versions = {"omisig": __version__, "python": platform.python_version()}
    inputs = dict.fromkeys(
        path.resolve() for path in (*data.sources, *settings.input_files) if path.is_file()
    )
    return {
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
            settings.model_dump(exclude={"jobs", "scheduler"}), lambda path: path.name
        ),
        "versions": versions | {name: version(name) for name in libraries},
        "inputs": [{"file": path.name, "sha256": _sha256(path)} for path in inputs],
    }


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
