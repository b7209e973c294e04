"""Drift and batch correction from pooled quality controls. It never learns from a study sample."""

from typing import NamedTuple

import numpy as np

from omisig.core.arrays import Floats, Integers, Mask, row_medians

FEWEST_FOR_A_LEVEL, FEWEST_FOR_A_CURVE = 2, 5
# Gaussian-process smoothers: the length scale as a share of the run, and signal over noise.
_SMOOTHERS = [(1.0, 0.0), (1.0, 3.0), (1.0, 30.0), (0.3, 1.0), (0.3, 10.0), (0.12, 3.0)]
# A more flexible curve must predict left-out controls this much better than a simpler one.
_PARSIMONY = 1.05
# An injection has failed if its typical error is this many times that of the others.
_FAILED = 5


class Corrected(NamedTuple):
    values: Floats
    reference: Floats
    """Each feature's log level in the controls, which every batch is brought to."""
    variation: Floats
    """Each feature's relative SD in controls that were left out of the fit; NaN if too few."""
    uncorrected: Mask
    """The samples whose batch has too few controls."""


def correct_drift(
    values: Floats,
    is_qc: Mask,
    batches: Integers,
    order: Floats | None = None,
    reference: Floats | None = None,
) -> Corrected:
    """Divide raw values by the controls' trend along the injection order, batch by batch.

    Each feature takes the smoother that best predicts left-out controls. Without an order, or with
    few controls, only the batch's level is corrected. New samples pass the training `reference`.
    """
    logs = np.log(np.where(values[is_qc] > 0, values[is_qc], np.nan))
    reference = row_medians(logs.T) if reference is None else reference
    corrected, uncorrected = values.copy(), np.ones(len(values), bool)
    errors = np.full(logs.shape, np.nan)
    for batch in np.unique(batches):
        rows, controls = batches == batch, batches[is_qc] == batch
        if controls.sum() < FEWEST_FOR_A_LEVEL:
            continue
        position = np.zeros(rows.sum()) if order is None else order[rows]
        trend, errors[controls] = _trend(logs[controls], position[is_qc[rows]], position)
        corrected[rows] *= np.exp(np.nan_to_num(reference - trend))
        uncorrected[rows] = False
    counts = np.isfinite(errors).sum(axis=0)
    variance = np.nansum(errors**2, axis=0) / np.where(counts >= FEWEST_FOR_A_CURVE, counts, np.nan)
    return Corrected(corrected, reference, np.sqrt(np.expm1(variance)), uncorrected)


def _trend(logs: Floats, fitted_at: Floats, wanted_at: Floats) -> tuple[Floats, Floats]:
    """The log trend at `wanted_at`, and the controls' leave-one-out errors. NaN where unseen."""
    level = row_medians(logs.T)
    level[np.isfinite(logs).mean(axis=0) < 0.5] = np.nan
    deviations = logs - level
    # A failed injection must not bend the curve.
    limit = 5 * row_medians(np.abs(deviations).T)
    robust = np.nan_to_num(np.clip(deviations, -limit, limit))
    placed = (
        np.isfinite(fitted_at).all() and np.ptp(fitted_at) > 0 and len(logs) >= FEWEST_FOR_A_CURVE
    )
    if placed:
        low, high = float(fitted_at.min()), float(fitted_at.max())
        wanted_at = (np.nan_to_num(wanted_at, nan=(low + high) / 2).clip(low, high) - low) / (
            high - low
        )
        fitted_at = (fitted_at - low) / (high - low)
    else:
        fitted_at, wanted_at = np.zeros(len(logs)), np.zeros(len(wanted_at))
    trend, errors = np.zeros((len(wanted_at), len(level))), np.zeros(logs.shape)
    best = np.full(len(level), np.inf)
    for length, signal in _SMOOTHERS if placed else _SMOOTHERS[:1]:
        among, across = (
            # The constant leaves the level free.
            1e4 + signal * np.exp(-(((at[:, None] - fitted_at) / length) ** 2) / 2)
            for at in (fitted_at, wanted_at)
        )
        inverse = np.linalg.inv(among + np.eye(len(logs)))
        weights = inverse @ robust
        left_out = weights / inverse.diagonal()[:, None]
        loss = (left_out**2).sum(axis=0)
        better = loss * _PARSIMONY < best
        best[better], errors[:, better] = loss[better], left_out[:, better]
        trend[:, better] = across @ weights[:, better]
    # What the clipping took away is part of a feature's noise, unless the whole injection failed.
    errors += deviations - robust
    sizes = row_medians(np.abs(errors))
    errors[sizes > _FAILED * np.median(np.nan_to_num(sizes)) + 1e-9] = np.nan
    return level + trend, errors
