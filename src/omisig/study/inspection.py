"""`omisig inspect`: what was understood of a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omisig.core.estimator import to_matrix
from omisig.preprocessing.scale import detect_scale
from omisig.settings import Reading
from omisig.study.data import load


def inspect(tables: Sequence[Path], reading: Reading) -> dict[str, Any]:
    cohort = load(tables, reading)
    data = to_matrix(cohort.values)
    return {
        "format": cohort.format,
        "samples": len(cohort.values),
        "features": cohort.values.shape[1],
        "missing": cohort.missing,
        "zeros": int((data.values == 0).sum()),
        "scale": detect_scale(data),
        "columns": {
            name: column.value_counts().to_dict() for name, column in cohort.samples.items()
        },
        "notes": list(cohort.notes),
    }
