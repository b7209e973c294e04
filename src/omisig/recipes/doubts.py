"""Reasons not to trust a model's answer for a new table or a new sample."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from omisig.core.arrays import Floats, Mask, row_medians, summarise
from omisig.core.matrix import Matrix
from omisig.errors import InputError, listing
from omisig.preprocessing.scale import LARGEST_LOG
from omisig.recipes.experience import Experience, gap_shares

# An answer hangs on doubtful values if they can move its log odds this far across the threshold, or
# that far on one side of it.
_SWAY_ACROSS, _SWAY_WITHIN = 1.0, 4.0
_FEWEST_FOR_A_COHORT = 8
_SAME_SCALE = "Give the values in the training table's units, logged only if that was."


@dataclass(frozen=True)
class Assessment:
    scores: Floats
    distances: Floats
    """1 is that of a typical training sample. NaN for a sample without any value."""
    outlying: Mask
    faults: np.ndarray
    """For each sample: what is wrong with its values, so that its score means nothing; or ""."""
    warnings: list[str]


def assess(
    experience: Experience,
    data: Matrix,
    levels: Floats,
    names: np.ndarray,
    log_odds: Callable[[Matrix], Floats],
) -> Assessment:
    """`data` is standardised, and `log_odds` is relative to the model's threshold."""
    scores, distances = log_odds(data), experience.distances(data)
    is_measured = ~np.isnan(distances)
    # A few samples can lie further out than a whole cohort before the scale is to blame.
    if is_measured.any() and (typical := np.nanmedian(distances)) > 5 + 5 / is_measured.sum():
        raise InputError(
            f"These samples lie {typical:.0f} times as far from the training means as is typical, "
            f"so the table is on another scale. {_SAME_SCALE}"
        )
    off_level = experience.off_level(levels)
    if off_level.sum() > is_measured.sum() / 2:
        raise InputError(
            f"These samples' overall level is about {2 ** np.nanmedian(levels[off_level]):.2g} times "
            f"that in training, so the table is on another scale. {_SAME_SCALE}"
        )
    medians = row_medians(data.values.T)
    is_shifted = experience.beyond(medians, 1.0) & (np.isfinite(data.values).sum(axis=0) >= 3)
    extreme = experience.beyond(data.values) | (is_shifted & np.isfinite(data.values))

    faults = np.full(len(scores), "", object)
    for row in np.flatnonzero(_hangs_on(extreme, data, scores, log_odds)):
        worst = np.flatnonzero(extreme[row])[np.argsort(-np.abs(data.values[row, extreme[row]]))]
        faults[row] = f"{listing(names[worst], 3)} far outside the training range"
    too_empty = experience.too_empty(data)
    faults[too_empty] = [f"{share:.0%} of values missing" for share in gap_shares(data)[too_empty]]
    faults[off_level] = "overall level far outside the training range"
    faults[~is_measured] = "no measured value"

    warnings = []
    if is_shifted.any():
        warnings.append(
            f"Most samples have {listing(names[is_shifted])} outside the training range. Check that "
            "the units are those of the training table."
        )
    if _is_shifted_as_a_whole(data.values, distances[is_measured]):
        warnings.append(
            "The whole cohort is shifted from the training samples, as by another batch or platform. "
            "The order of the probabilities may hold, but their size and the calls may not. Run the "
            "training study's pooled QC with these samples, or train again on both cohorts with "
            "--batch."
        )
    return Assessment(scores, distances, distances > experience.distance_limit, faults, warnings)


def _hangs_on(
    doubtful: Mask, data: Matrix, scores: Floats, log_odds: Callable[[Matrix], Floats]
) -> Mask:
    """Score again, with the doubtful values low and then high in their usual range."""
    rows, swayed = np.flatnonzero(doubtful.any(axis=1)), np.zeros(len(scores), bool)
    if len(rows):
        part = data.take(rows)
        tries = [
            log_odds(part.with_values(np.where(doubtful[rows], z, part.values))) for z in (-2, 2)
        ]
        lowest, highest = np.sort([scores[rows], *tries], axis=0)[[0, -1]]
        limit = np.where((lowest < 0) & (highest > 0), _SWAY_ACROSS, _SWAY_WITHIN)
        swayed[rows] = highest - lowest > limit
    return swayed


def _is_shifted_as_a_whole(values: Floats, distances: Floats) -> bool:
    if len(distances) < _FEWEST_FOR_A_COHORT:
        return False
    # The lower quartile, since a cohort of patients differs from the training mix in its markers.
    means = summarise(values.clip(-3, 3))
    shift = np.quantile(np.abs(means.mean[means.observed > 0]), 0.25)
    return bool(np.median(distances) > 1.5 or shift > 0.15 + 0.6 / np.sqrt(len(distances)))


def check_kind_of_values(experience: Experience, raw: Matrix, scales: list[str]) -> None:
    """Refuse logs where the model takes measurements, which normalising could otherwise hide."""
    for columns, scale, were_whole in zip(
        raw.block_columns, scales, experience.whole_counts, strict=True
    ):
        values = raw.values[:, columns]
        values = values[np.isfinite(values)]
        if scale in ("raw", "counts") and len(values) and (values < 0).mean() > 0.15:
            evidence = "many negative values, and the model takes raw ones"
        elif (
            were_whole
            and (values % 1 > 0).sum() > (values > 0).sum() / 2
            and values.max() < LARGEST_LOG
        ):
            evidence = "small fractions, and the model takes counts"
        else:
            continue
        raise InputError(
            f"These samples have {evidence}, so the table is on another scale. {_SAME_SCALE}"
        )
