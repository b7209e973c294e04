"""Several contrasts' results, side by side."""

import re

import pandas as pd

from omisig.results import RunResults
from omisig.settings import Groups


def contrast_name(groups: Groups) -> str:
    return f"{' or '.join(groups.case)} vs {' or '.join(groups.control)}"


def contrast_folder(number: int, groups: Groups) -> str:
    """The first one is in the run's own folder."""
    name = re.sub(r"\W+", "-", contrast_name(groups))[:60].strip("-")
    return f"contrasts/{number}-{name}" if number > 1 else "."


def side_by_side(contrasts: list[RunResults]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "contrast": contrast_name(one.settings.groups),
            "column": one.settings.groups.group,
            "verdict": one.headline.verdict,
            "cases": one.counts.cases,
            "controls": one.counts.controls,
            "figure": one.headline.estimate,
            **dict(
                zip(
                    ("figure_low", "figure_high"),
                    one.headline.interval or (None, None),
                    strict=True,
                )
            ),
            **one.details.model_dump(include={"accuracy", "sensitivity", "specificity"}),
            "permutation_p": one.evidence.permutation_p,
            "stable_markers": one.markers.stable_markers,
            "folder": contrast_folder(number, one.settings.groups),
        }
        for number, one in enumerate(contrasts, start=1)
    )
