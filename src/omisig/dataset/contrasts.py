"""Several comparisons of groups in one study."""

import re

import pandas as pd

from omisig.dataset.columns import sample_column
from omisig.dataset.rules import has_label
from omisig.errors import InputError
from omisig.settings import Study

_CONTRAST = re.compile(r"\s*(.+?)\s*:\s*(.+?)\s+vs\.?\s+(.+?)\s*", re.IGNORECASE)


def _parts(contrast: str) -> tuple[str, ...]:
    match = _CONTRAST.fullmatch(contrast)
    if not match:
        raise InputError(f'Cannot read the contrast {contrast!r}. Write "COLUMN: CASE vs CONTROL".')
    return match.groups()


def contrast_labels(contrasts: tuple[str, ...]) -> dict[str, list[str]]:
    """Each column that a contrast names, with what may be its labels."""
    labels: dict[str, list[str]] = {}
    for column, *sides in map(_parts, contrasts):
        labels.setdefault(column, []).extend([*sides, *" or ".join(sides).split(" or ")])
    return labels


def single_studies(study: Study, samples: pd.DataFrame) -> list[Study]:
    """One study per contrast, starting with that of --group, --case and --control."""
    if study.extras.contrast and study.groups.kind != "two groups":
        raise InputError(
            "--contrast adds to a study of --case against --control. Run it on its own."
        )
    is_main_named = any(dict(study.groups).values()) or not study.extras.contrast
    updates: list[dict] = [{}] if is_main_named else []
    for group, *sides in map(_parts, study.extras.contrast):
        column = sample_column(samples, group)
        case, control = (
            (side,) if has_label(column, [side]).any() else tuple(side.split(" or "))
            for side in sides
        )
        updates.append({"group": group, "case": case, "control": control})
    return [study.with_options(**update, contrast=()) for update in updates]
