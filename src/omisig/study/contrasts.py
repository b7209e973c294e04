"""Several comparisons of groups in one study."""

import re

import pandas as pd

from omisig.errors import InputError
from omisig.settings import Study
from omisig.study.columns import sample_column
from omisig.study.results import Results
from omisig.study.rules import has_label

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
    is_main_named = bool(study.group or study.case or study.control) or not study.contrast
    updates: list[dict] = [{}] if is_main_named else []
    for group, *sides in map(_parts, study.contrast):
        column = sample_column(samples, group)
        case, control = (
            (side,) if has_label(column, [side]).any() else tuple(side.split(" or "))
            for side in sides
        )
        updates.append({"group": group, "case": case, "control": control})
    return [study.model_copy(update={**update, "contrast": ()}) for update in updates]


def contrast_name(study: Study) -> str:
    return f"{' or '.join(study.case)} vs {' or '.join(study.control)}"


def contrast_folder(number: int, study: Study) -> str:
    return f"contrasts/{number}-" + re.sub(r"\W+", "-", contrast_name(study))[:60].strip("-")


def side_by_side(studies: list[Study], results: list[Results]) -> pd.DataFrame:
    shown = ("accuracy", "sensitivity", "specificity", "permutation_p", "stable_markers")
    return pd.DataFrame(
        {
            "contrast": contrast_name(study),
            "column": study.group,
            "verdict": one.summary["verdict"],
            **{name: one.summary[name] for name in ("cases", "controls", "auc")},
            **dict(
                zip(("auc_low", "auc_high"), one.summary["interval"] or (None, None), strict=True)
            ),
            **{name: one.summary[name] for name in shown},
            "folder": contrast_folder(number, study) if number > 1 else ".",
        }
        for number, (study, one) in enumerate(zip(studies, results, strict=True), start=1)
    )
