"""Reasons not to trust a model's answer for a new table or a new sample."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omisig.core.arrays import Floats, Integers, Mask, row_medians, summarise
from omisig.core.matrix import Matrix
from omisig.errors import InputError, listing
from omisig.findings import Finding, warning
from omisig.operations import apply_all
from omisig.operations.answers import Answering
from omisig.operations.covariates import CovariateTerms, SubtractCovariates
from omisig.operations.scales import Log2
from omisig.preprocessing.scale import LARGEST_LOG
from omisig.readers.layout.vocabulary import names_a_batch
from omisig.recipes.experience import Experience, gap_shares
from omisig.recipes.predictor import Predictor, levels_taken_out
from omisig.recipes.reasons import main_reasons

_FAR_SDS = 5
# An answer hangs on doubtful values if they can move its log odds this far across the threshold, or
# that far on one side of it.
_SWAY_ACROSS, _SWAY_WITHIN = 1.0, 4.0
# Without a threshold: by the margin of a prediction, or by this much in the log hazard.
_SWAY_ANYWHERE = 2.0
_FEWEST_FOR_A_COHORT = 8
_SAME_SCALE = "Give the values in the training table's units, logged only if that was."


@dataclass(frozen=True)
class Assessment:
    scores: Floats
    distances: Floats
    """1 is that of a typical training sample. NaN for a sample without any value."""
    outlying: Mask
    faults: dict[int, Finding]
    """By row: what is wrong with a sample's values, so that its score means nothing."""
    findings: list[Finding]
    shifts: Callable[[], pd.Series]
    """Each feature's median, in the training samples' SDs from their mean."""
    main_reasons: Callable[[], list[str]]
    were_trained_on: Callable[[], Mask]


def assess(predictor: Predictor, raw: Matrix, names: np.ndarray) -> Assessment:
    """`names` are those of the features that the predictor selects."""
    experience, (to_logs, to_standard, rest) = predictor.experience, predictor.parts()
    correction = predictor.find(SubtractCovariates)
    findings = list(_check_covariates(correction.terms, raw)) if correction else []
    _check_kind_of_values(experience, raw, predictor.first(Log2).scales)
    logs = apply_all(to_logs, raw)
    data, levels = apply_all(to_standard, logs), levels_taken_out(to_standard, logs)
    distances, off_level = experience.distances(data), experience.off_level(levels)
    is_measured = ~np.isnan(distances)
    _check_scale(distances[is_measured], levels[off_level])

    def score(standardised: Matrix) -> Floats:
        return predictor.scorer(apply_all(rest, standardised).values)

    scores, is_known = score(data), np.isfinite(data.values)
    is_shifted = experience.beyond(row_medians(data.values.T), 1.0) & (is_known.sum(axis=0) >= 3)
    extreme, faults = experience.beyond(data.values) | (is_shifted & is_known), {}
    # Of several faults, the last one stands.
    for row in _hanging_on(extreme, data, scores, score, predictor.calibration):
        worst = np.flatnonzero(extreme[row])[np.argsort(-np.abs(data.values[row, extreme[row]]))]
        faults[row] = warning("extreme values", features=names[worst])
    shares = gap_shares(data)
    for row in np.flatnonzero(experience.too_empty(data)):
        faults[row] = warning("too many gaps", share=shares[row])
    faults |= dict.fromkeys(np.flatnonzero(off_level), warning("extreme level"))
    faults |= dict.fromkeys(np.flatnonzero(~is_measured), warning("empty sample"))
    if is_shifted.any():
        findings.append(warning("features shifted", features=names[is_shifted]))
    if _is_shifted_as_a_whole(data.values, distances[is_measured]):
        findings.append(warning("cohort shifted", "batch"))

    def evidence(standardised: Matrix) -> Floats:
        return predictor.calibration.evidence(score(standardised))

    return Assessment(
        scores,
        distances,
        distances > experience.distance_limit,
        faults,
        findings,
        shifts=lambda: pd.Series(row_medians(data.values.T), names),
        main_reasons=lambda: main_reasons(data, predictor.links, evidence, names),
        were_trained_on=lambda: predictor.fingerprints.recognises(raw.values),
    )


def _check_scale(distances: Floats, extreme_levels: Floats) -> None:
    # A few samples can lie further out than a whole cohort before the scale is to blame.
    if len(distances) and (typical := np.median(distances)) > _FAR_SDS * (1 + 1 / len(distances)):
        raise InputError(
            f"These samples lie {typical:.0f} times as far from the training means as is typical, "
            f"so the table is on another scale. {_SAME_SCALE}"
        )
    if len(extreme_levels) > len(distances) / 2:
        raise InputError(
            f"These samples' overall level is about {2 ** np.nanmedian(extreme_levels):.2g} times "
            f"that in training, so the table is on another scale. {_SAME_SCALE}"
        )


def _check_covariates(terms: CovariateTerms, raw: Matrix) -> Iterator[Finding]:
    for (name, levels), own in zip(terms.levels.items(), terms.slices, strict=True):
        column = raw.covariates[name]
        if levels is None:
            z = terms(raw.covariates)[:, own]
            if np.median(np.abs(z)) > _FAR_SDS * (1 + 1 / len(z)):
                raise InputError(
                    f"{name!r} lies far from its training mean of {terms.mean[own][0]:.3g}. "
                    "Give it in the same unit."
                )
            is_unknown = np.isnan(column)
        else:
            is_unknown = ~np.isin(column, levels)
            # New samples are bound to come in new batches.
            if (new := set(column[is_unknown]) - {""}) and not names_a_batch(name):
                raise InputError(
                    f"{name!r} holds {listing(sorted(new))}, and the model knows only "
                    f"{listing(levels, 12)}. Use those, or leave the cell empty."
                )
        if is_unknown.any():
            yield warning("covariate unknown", column=name)


def _hanging_on(
    doubtful: Mask,
    data: Matrix,
    scores: Floats,
    score: Callable[[Matrix], Floats],
    answering: Answering,
) -> Integers:
    """The rows whose answer changes when the doubtful values lie low or high in their usual range."""
    rows = np.flatnonzero(doubtful.any(axis=1))
    if not len(rows):
        return rows
    part = data.take(rows)
    tries = [score(part.with_values(np.where(doubtful[rows], z, part.values))) for z in (-2, 2)]
    evidence = answering.evidence(np.array([scores[rows], *tries])).reshape(3, len(rows), -1)
    lowest, highest = evidence.min(axis=0), evidence.max(axis=0)
    allowed = np.where((lowest < 0) & (highest > 0), _SWAY_ACROSS, _SWAY_WITHIN)
    return rows[
        (highest - lowest > (allowed if answering.has_threshold else _SWAY_ANYWHERE)).any(axis=1)
    ]


def _is_shifted_as_a_whole(values: Floats, distances: Floats) -> bool:
    if len(distances) < _FEWEST_FOR_A_COHORT:
        return False
    # The lower quartile, since a cohort of patients differs from the training mix in its markers.
    means = summarise(values.clip(-3, 3))
    shift = np.quantile(np.abs(means.mean[means.observed > 0]), 0.25)
    return bool(np.median(distances) > 1.5 or shift > 0.15 + 0.6 / np.sqrt(len(distances)))


def _check_kind_of_values(experience: Experience, raw: Matrix, scales: tuple[str, ...]) -> None:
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
