"""`omisig inspect`: what was understood of a table."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from omisig.cohort import SAMPLE, Cohort
from omisig.dataset.inputs import read_tables
from omisig.estimators.inputs import to_matrix
from omisig.preprocessing.scale import EVIDENCE
from omisig.preprocessing.zeros import scales_of
from omisig.readers.plan import ReadPlan
from omisig.settings import Reading

_NAMES_SHOWN = 3


def inspect(tables: Sequence[Path], reading: Reading) -> dict[str, Any]:
    """For several tables, the findings stand under each block's name."""
    found = {
        name: _findings(one, tables, reading) for name, one in read_tables(tables, reading).items()
    }
    return {"blocks": found} if len(found) > 1 else next(iter(found.values()))


def _findings(cohort: Cohort, tables: Sequence[Path], reading: Reading) -> dict[str, Any]:
    data, group = to_matrix(cohort.values), likely_group(cohort)
    return {
        "format": cohort.format,
        "orientation": cohort.orientation,
        "samples": len(cohort.values),
        "features": cohort.values.shape[1],
        "first_samples": cohort.values.index[:_NAMES_SHOWN].tolist(),
        "first_features": cohort.values.columns[:_NAMES_SHOWN].tolist(),
        "missing": cohort.missing,
        "zeros": int((data.values == 0).sum()),
        "scale": (scale := scales_of(data)[0]),
        "injections": cohort.roles.value_counts().to_dict(),
        "design": asdict(cohort.design) | {"group": group},
        "columns": {
            name: column.value_counts().to_dict() for name, column in cohort.samples.items()
        },
        "notes": list(cohort.notes),
        "plan": {**vars(ReadPlan.of(cohort)), "scale": scale, "scale_evidence": EVIDENCE[scale]},
        "command": _command(tables, reading, group),
    }


def likely_group(cohort: Cohort) -> str | None:
    samples = cohort.samples[cohort.roles == SAMPLE]
    few_labels = (
        name for name, column in samples.items() if 2 <= column[column != ""].nunique() <= 6
    )
    return cohort.design.group or next(few_labels, None)


def _command(tables: Sequence[Path], reading: Reading, group: str | None) -> str:
    """The case group is never guessed, so the labels are left for the user."""
    words = ["omisig", "run", *map(str, tables)]
    for name, value in reading.model_dump(exclude_defaults=True).items():
        for one in value if isinstance(value, tuple) else [value]:
            words += [f"--{name.replace('_', '-')}", str(one)]
    words += ["--group", group or "COLUMN", "--case", "LABEL", "--control", "LABEL"]
    return as_command([*words, "--out", "results"])


def as_command(words: Sequence[str]) -> str:
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """Double quotes mean the same in cmd, PowerShell and Unix shells, but for a few characters."""
    if re.fullmatch(r"[\w./:=+-]+", word):
        return word
    if not re.search(r'[$`"!%]|\\(\\|$)', word):
        return f'"{word}"'
    return "'{}'".format(word.replace("'", "''")) if os.name == "nt" else shlex.quote(word)
