"""Tables that describe the data, for the report. Nothing here feeds back into a model."""

from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils.extmath import randomized_svd

from omisig.core.arrays import Floats, Mask, fill_gaps
from omisig.core.confounders import orthonormal
from omisig.core.matrix import Matrix
from omisig.dataset.columns import as_spelled
from omisig.dataset.selection import Dataset
from omisig.findings import Finding, exclusion, note
from omisig.markers.signature import Signature
from omisig.operations import apply_all
from omisig.operations.covariates import CovariateTerms
from omisig.operations.scales import Select
from omisig.preprocessing import FeatureFilter
from omisig.recipes.experience import Experience
from omisig.recipes.predictor import Predictor
from omisig.results.tables import RunTables
from omisig.settings import Recipe

_MAP_ROWS, _MAP_COLUMNS = 60, 80
_QQ_POINTS = 200


def with_quality_tables(
    tables: RunTables, data: Dataset, recipe: Recipe, predictor: Predictor, signature: Signature
) -> tuple[RunTables, list[float], list[Finding]]:
    """Also the principal components' shares of the variance.

    The findings name the features that the filter drops on all samples, and the outlying samples.
    """
    to_logs, (levelling, *to_standard), _ = predictor.parts()
    logged = levelling(apply_all(to_logs, data.matrix))
    standardised = apply_all(to_standard, logged)
    before_filter = takewhile(lambda one: not isinstance(one, Select), to_logs)
    failures = FeatureFilter(recipe.max_missing).failures(apply_all(before_filter, data.matrix))
    findings = [
        exclusion(code, "feature", data.features[dropped], most=recipe.max_missing)
        for code, dropped in failures.items()
        if dropped.any()
    ]
    others = Matrix(
        np.ascontiguousarray(data.bystanders.to_numpy(float)), blocks=data.matrix.blocks
    )
    others = (
        apply_all((*to_logs, levelling), others)
        if len(others.values)
        else logged.take(np.empty(0, int))
    )
    components, of_others, shares = principal_components(logged, others)
    samples = _samples(data, components, standardised, predictor.experience)
    if len(of_others):
        placed = pd.DataFrame(of_others, data.bystanders.index, ["pc1", "pc2"])
        tables = replace(tables, other_samples=placed.reset_index())
    if samples["outlying"].any():
        findings.append(note("outlying samples", samples=samples.query("outlying")["sample_id"]))
    p_values = {"features": signature.markers["p_value"], "modules": signature.modules["p_value"]}
    tables = replace(tables, samples=samples, qq_group=_qq(p_values))
    if (gaps := np.isnan(data.matrix.values) | (data.matrix.values == 0)).any():
        tables = replace(tables, missingness=_missingness(data, gaps))
    if (gaps := np.isnan(logged.values) & ~np.isnan(signature.imputed)).any():
        tables = replace(tables, imputed=_imputed(signature.imputed, gaps))
    if data.batches:
        tables = replace(
            tables, batches=samples.value_counts(["batch", "group"], sort=False).reset_index()
        )
    if logged.covariates:
        terms = CovariateTerms.of(logged.covariates)(logged.covariates)
        stages = {"before correction": logged, "after correction": standardised}
        dependence = {name: _dependence(one, terms) for name, one in stages.items()}
        tables = replace(tables, qq_confounders=_qq(dependence))
    return tables, shares, findings


def principal_components(logged: Matrix, others: Matrix) -> tuple[Floats, Floats, list[float]]:
    """The first two, of the study's samples and of others that had no say in them; and their shares."""
    summary = logged.summary
    own, placed = (
        fill_gaps((one.values - summary.mean) / summary.divisor) for one in (logged, others)
    )
    _, sizes, found = randomized_svd(own, min(2, *own.shape), random_state=0)
    axes, shares = np.zeros((2, own.shape[1])), np.zeros(2)
    axes[: len(sizes)], shares[: len(sizes)] = found, sizes**2 / max(np.vdot(own, own), 1e-12)
    return own @ axes.T, placed @ axes.T, shares.tolist()


def _samples(
    data: Dataset, components: Floats, standardised: Matrix, experience: Experience
) -> pd.DataFrame:
    distance, batch = experience.distances(standardised), next(iter(data.batches), None)
    columns = {
        "group": data.group_names,
        "batch": as_spelled(data.samples[batch]).to_numpy() if batch else "",
        "pc1": components[:, 0],
        "pc2": components[:, 1],
        "missing": np.isnan(data.matrix.values).mean(axis=1),
        "distance": distance,
        "outlying": distance > experience.distance_limit,
    }
    return pd.DataFrame(columns, data.samples.index).reset_index()


def _missingness(data: Dataset, gaps: Mask) -> pd.DataFrame:
    """Shares of missing or zero cells, in tiles: samples by group, and features by their gaps."""
    gaps = gaps[:, np.argsort(-gaps.sum(axis=0), kind="stable")]
    edges = np.unique(np.linspace(0, gaps.shape[1], _MAP_COLUMNS + 1).astype(int))
    shares = np.add.reduceat(gaps, edges[:-1], axis=1, dtype=float) / np.diff(edges)
    tiles = []
    for name in pd.unique(data.group_names):
        rows = shares[data.group_names == name]
        parts = np.array_split(rows, min(len(rows), _MAP_ROWS // 2))
        for number, part in enumerate(parts):
            place = {
                "group": name,
                "row": number,
                "first_feature": edges[:-1],
                "last_feature": edges[1:],
            }
            tiles.append(pd.DataFrame({**place, "share": part.mean(axis=0)}))
    return pd.concat(tiles, ignore_index=True)


def _imputed(values: Floats, gaps: Mask) -> pd.DataFrame:
    edges, parts = np.linspace(-5, 5, 41), []
    for kind, cells in ("observed", ~gaps & gaps.any(axis=0)), ("imputed", gaps):
        counts = np.histogram(values[cells].clip(-5, 5), edges)[0]
        parts.append(
            pd.DataFrame({"kind": kind, "value": edges[1:] - 0.125, "share": counts / counts.sum()})
        )
    return pd.concat(parts, ignore_index=True)


def _dependence(data: Matrix, design: Floats) -> Floats:
    """The p-value of each feature's regression on the covariates, with gaps at the mean."""
    axes, centred = orthonormal(design), np.nan_to_num(data.standardised)
    explained = ((axes.T @ centred) ** 2).sum(axis=0) / (centred**2).sum(axis=0).clip(1e-12)
    rank = max(axes.shape[1], 1)
    return stats.beta.sf(explained, rank / 2, max(len(design) - rank - 1, 1) / 2)


def _qq(p_values: dict[str, Floats]) -> pd.DataFrame:
    parts = []
    for name, values in p_values.items():
        ordered = np.sort(np.asarray(values)[np.isfinite(values)])
        ranks = (
            np.unique(np.geomspace(1, len(ordered), _QQ_POINTS).round().astype(int))
            if len(ordered)
            else np.empty(0, int)
        )
        expected, observed = ranks / (len(ordered) + 1), ordered[ranks - 1].clip(1e-300)
        parts.append(
            pd.DataFrame(
                {"set": name, "expected": -np.log10(expected), "observed": -np.log10(observed)}
            )
        )
    return pd.concat(parts, ignore_index=True)
