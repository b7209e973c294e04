"""Covariates as numbers, and taking their part out of the features."""

from collections.abc import Mapping
from itertools import accumulate, pairwise, starmap

import numpy as np

from omisig.core.arrays import Floats, summarise
from omisig.core.matrix import Matrix
from omisig.errors import InputError
from omisig.operations.base import Operation, stored

Levels = Mapping[str, tuple[str, ...] | None]


@stored("covariate terms")
class CovariateTerms:
    """Standardised columns, one per number and one per category. A gap stands at the average."""

    levels: Levels
    """For each covariate: its categories, or None for a number."""
    mean: Floats
    sd: Floats

    @classmethod
    def of(cls, covariates: Mapping[str, np.ndarray]) -> CovariateTerms:
        levels = {
            name: None if column.dtype.kind == "f" else tuple(sorted(set(column.tolist()) - {""}))
            for name, column in covariates.items()
        }
        summary = summarise(_columns(levels, covariates))
        return cls(levels, summary.mean, summary.divisor)

    @property
    def names(self) -> list[str]:
        return [
            term
            for name, levels in self.levels.items()
            for term in ([name] if levels is None else [f"[{name} is {one}]" for one in levels])
        ]

    @property
    def slices(self) -> list[slice]:
        """Each covariate's columns."""
        widths = [1 if levels is None else len(levels) for levels in self.levels.values()]
        return list(starmap(slice, pairwise(accumulate(widths, initial=0))))

    def __call__(self, covariates: Mapping[str, np.ndarray]) -> Floats:
        return np.nan_to_num((_columns(self.levels, covariates) - self.mean) / self.sd)


def _columns(known: Levels, covariates: Mapping[str, np.ndarray]) -> Floats:
    columns = []
    for name, levels in known.items():
        column = covariates[name]
        if levels is None:
            if column.dtype.kind != "f":
                raise InputError(f"Covariate {name!r} held numbers in training but is text.")
            columns.append(column[:, None])
        else:
            indicators = column.astype(str)[:, None] == np.array(levels, dtype=str)
            columns.append(np.where(indicators.any(axis=1)[:, None], indicators, np.nan))
    return np.hstack(columns)


@stored("subtract covariates")
class SubtractCovariates(Operation):
    terms: CovariateTerms
    slopes: Floats
    """Terms by features."""
    floors: Floats
    """Values at or below these are left alone."""

    def __call__(self, data: Matrix) -> Matrix:
        explained = self.terms(data.covariates) @ self.slopes
        explained[data.values <= self.floors] = 0
        return data.with_values(data.values - explained)
