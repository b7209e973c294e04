"""Times to an event, some of them censored: Cox's model, Harrell's C and the Kaplan-Meier curve."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import kernel

_MOST_STEPS, _LONGEST_STEP, _SETTLED = 50, 3.0, 1e-9


class RiskSets(NamedTuple):
    """Samples by stratum and then by falling time, so that those at risk at a time precede it."""

    order: Integers
    time: Floats
    event: Mask
    weights: Floats
    strata: Integers

    @classmethod
    def of(
        cls,
        time: Floats,
        event: Mask,
        weights: Floats | None = None,
        strata: Integers | None = None,
    ) -> RiskSets:
        weights = np.ones(len(time)) if weights is None else weights
        strata = np.zeros(len(time), np.int64) if strata is None else strata.astype(np.int64)
        # Someone who is censored at the time of an event has outlived it.
        order = np.lexsort((event, -time, strata))
        return cls(order, time[order], event[order], weights[order], strata[order])

    def cox(self, terms: Floats, ridge: float = 0.0) -> Floats:
        """The log hazard ratios, with Efron's treatment of ties."""
        centred = np.ascontiguousarray(terms[self.order] - terms.mean(axis=0))
        return _fit_cox(centred, np.zeros(len(terms)), *self[1:], ridge)[0]

    def cox_of_each(self, values: Floats, offset: Floats) -> tuple[Floats, Floats]:
        """Each column's own log hazard ratio, over its observed cells, and its standard error."""
        columns = np.ascontiguousarray(values[self.order].T)
        slopes, information = _fit_each(columns, offset[self.order], *self[1:])
        return slopes, 1 / np.sqrt(information)

    def cumulative_hazard(self, log_hazards: Floats) -> Floats:
        """Breslow's baseline, at each sample's own time and in its own stratum."""
        hazard = np.empty(len(self.order))
        hazard[self.order] = _cumulative_hazard(np.exp(log_hazards[self.order]), *self[1:])
        return hazard

    def concordance(self, scores: Floats, counts: Floats, log_hazards: Floats) -> Floats:
        """Harrell's C within strata, for each row of `counts`, which multiply the samples' weights.

        A pair weighs as much as the chance that `log_hazards` gave to the opposite order.
        """
        weights = np.ascontiguousarray((counts[:, self.order] * self.weights).T)
        hazards = np.exp(log_hazards[self.order])
        return _concordance(
            scores[self.order], hazards, self.time, self.event, weights, self.strata
        )

    def pair_totals(self, log_hazards: Floats) -> Floats:
        """By sample, the weight of its pairs: where it is first, where second, and squared."""
        totals = np.empty((3, len(self.order)))
        totals[:, self.order] = _pair_totals(np.exp(log_hazards[self.order]), *self[1:])
        return totals


class Curve(NamedTuple):
    """A step function from time 0, with its 95% band."""

    time: Floats
    survival: Floats
    low: Floats
    high: Floats
    at_risk: Floats

    def at(self, times: Floats | float) -> Curve:
        steps = np.searchsorted(self.time, times, side="right") - 1
        return Curve(*(one[steps] for one in self))


def kaplan_meier(time: Floats, event: Mask, leaving_first: Mask | None = None) -> Curve:
    """The band is Greenwood's, on the log of the hazard. `leaving_first` precede the events they tie."""
    times, step = np.unique(np.r_[0, time], return_inverse=True)
    step = step[1:]
    at_risk: np.ndarray = np.bincount(step, minlength=len(times))[::-1].cumsum()[::-1]
    if leaving_first is not None:
        at_risk = at_risk - np.bincount(step, leaving_first, len(times))
    events = np.bincount(step, event, len(times))
    survival = np.cumprod(1 - events / np.maximum(at_risk, 1))
    variance = np.cumsum(events / np.maximum(at_risk * (at_risk - events), 1))
    hazard = -np.log(survival.clip(1e-12, 1 - 1e-12))
    factor = np.exp(np.minimum(ndtri(0.975) * np.sqrt(variance) / hazard, 30))
    return Curve(times, survival, survival**factor, survival ** (1 / factor), 1.0 * at_risk)


@kernel
def _fit_cox(
    terms: Floats,
    offset: Floats,
    time: Floats,
    event: Mask,
    weights: Floats,
    strata: Integers,
    ridge: float,
) -> Floats:
    """Newton's method. Returns the slopes, and below them the information matrix."""
    width = terms.shape[1]
    fit, gradient, hazards = np.zeros((width + 1, width)), np.empty(width), np.exp(offset)
    slopes, information = fit[0], fit[1:]
    for _ in range(_MOST_STEPS):
        _efron(terms, hazards, time, event, weights, strata, gradient, information)
        for a in range(width):
            gradient[a] -= ridge * slopes[a]
            information[a, a] += ridge + 1e-10
        step = np.linalg.solve(information, gradient)
        change = terms @ step
        longest = np.abs(change).max()
        damping = _LONGEST_STEP / max(longest, _LONGEST_STEP)
        slopes += damping * step
        hazards *= np.exp(damping * change)
        if longest < _SETTLED:
            break
    return fit


@kernel
def _efron(
    terms: Floats,
    hazards: Floats,
    time: Floats,
    event: Mask,
    weights: Floats,
    strata: Integers,
    gradient: Floats,
    information: Floats,
) -> None:
    """Fills in the last two."""
    size, width = terms.shape
    # Row 0 sums over all who are at risk, and row 1 over the events that tie at this time.
    totals, firsts, seconds = np.zeros(2), np.zeros((2, width)), np.zeros((2, width, width))
    mean, n_tied, tied_weight = np.empty(width), 0, 0.0
    gradient[:], information[:] = 0, 0
    for i in range(size):
        is_event, hazard = event[i] and weights[i] > 0, weights[i] * hazards[i]
        n_tied += is_event
        tied_weight += is_event * weights[i]
        for row in range(1 + is_event):
            totals[row] += hazard
            for a in range(width):
                firsts[row, a] += hazard * terms[i, a]
                gradient[a] += row * weights[i] * terms[i, a]
                for b in range(width):
                    seconds[row, a, b] += hazard * terms[i, a] * terms[i, b]
        ends_stratum = i == size - 1 or strata[i + 1] != strata[i]
        if not ends_stratum and time[i + 1] == time[i]:
            continue
        for gone in range(n_tied):
            share, weight = gone / n_tied, tied_weight / n_tied
            total = totals[0] - share * totals[1]
            for a in range(width):
                mean[a] = (firsts[0, a] - share * firsts[1, a]) / total
                gradient[a] -= weight * mean[a]
            for a in range(width):
                for b in range(width):
                    second = (seconds[0, a, b] - share * seconds[1, a, b]) / total
                    information[a, b] += weight * (second - mean[a] * mean[b])
        for row in range(0 if ends_stratum else 1, 2):
            totals[row], firsts[row], seconds[row] = 0, 0, 0
        n_tied, tied_weight = 0, 0.0


@kernel
def _fit_each(
    columns: Floats, offset: Floats, time: Floats, event: Mask, weights: Floats, strata: Integers
) -> Floats:
    fits, terms, own = np.empty((2, len(columns))), np.empty((len(time), 1)), np.empty(len(time))
    for j in range(len(columns)):
        for i in range(len(time)):
            is_known = columns[j, i] == columns[j, i]
            terms[i, 0], own[i] = columns[j, i] if is_known else 0.0, weights[i] * is_known
        fit = _fit_cox(terms, offset, time, event, own, strata, 1e-6)
        fits[0, j], fits[1, j] = fit[0, 0], fit[1, 0]
    return fits


@kernel
def _cumulative_hazard(
    hazards: Floats, time: Floats, event: Mask, weights: Floats, strata: Integers
) -> Floats:
    size = len(time)
    jumps, at_risk, events = np.zeros(size), 0.0, 0.0
    for i in range(size):
        at_risk += weights[i] * hazards[i]
        events += weights[i] * event[i]
        ends_stratum = i == size - 1 or strata[i + 1] != strata[i]
        if ends_stratum or time[i + 1] != time[i]:
            jumps[i], events = events / at_risk, 0.0
            at_risk *= not ends_stratum
    for i in range(size - 2, -1, -1):
        jumps[i] += jumps[i + 1] * (strata[i + 1] == strata[i])
    return jumps


@kernel
def _concordance(
    scores: Floats, hazards: Floats, time: Floats, event: Mask, weights: Floats, strata: Integers
) -> Floats:
    """`weights` is samples by draws."""
    n_draws = weights.shape[1]
    won, pairs, start = np.zeros(n_draws), np.zeros(n_draws), 0
    for first in range(len(time)):
        start = start if strata[first] == strata[start] else first
        for later in range(start, first if event[first] else start):
            if event[later] and time[later] == time[first]:
                break
            surprise = hazards[later] / (hazards[later] + hazards[first])
            right = (scores[first] > scores[later]) + (scores[first] == scores[later]) / 2
            for draw in range(n_draws):
                weight = surprise * weights[first, draw] * weights[later, draw]
                pairs[draw] += weight
                won[draw] += weight * right
    return won / pairs


@kernel
def _pair_totals(
    hazards: Floats, time: Floats, event: Mask, weights: Floats, strata: Integers
) -> Floats:
    totals, start = np.zeros((3, len(time))), 0
    for first in range(len(time)):
        start = start if strata[first] == strata[start] else first
        for later in range(start, first if event[first] else start):
            if event[later] and time[later] == time[first]:
                break
            surprise = hazards[later] / (hazards[later] + hazards[first])
            weight = surprise * weights[first] * weights[later]
            totals[0, first] += weight
            totals[1, later] += weight
            totals[2, first] += surprise * weight
    return totals
