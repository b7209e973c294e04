"""Tables that describe the data, for the report. Nothing here feeds back into a model."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils.extmath import randomized_svd

from omisig.biology.markers import Signature
from omisig.core.arrays import Floats, Mask
from omisig.core.confounders import orthonormal
from omisig.core.matrix import Matrix
from omisig.core.regression import Design
from omisig.errors import listing
from omisig.preprocessing import FeatureFilter, Standardiser
from omisig.recipes import SignatureClassifier
from omisig.recipes.pipeline import apply_steps
from omisig.study.data import StudyData

_MAP_ROWS, _MAP_COLUMNS = 60, 80
_QQ_POINTS = 200


def describe_quality(
    data: StudyData, model: SignatureClassifier, signature: Signature
) -> dict[str, pd.DataFrame]:
    """Also logs the features that the filter drops on all samples, and the outlying samples."""
    pipeline = model.pipeline_
    logged = apply_steps(pipeline.uncorrected_steps, data.matrix)
    standardised = apply_steps(pipeline.split_after(Standardiser)[0], data.matrix)
    for reason, dropped in pipeline.require(FeatureFilter).reasons(data.matrix).items():
        data.log.exclude("feature", data.features[dropped], reason)
    samples = _samples(data, standardised, model)
    if samples["outlying"].any():
        data.log.notes.append(
            f"Far from the other samples, but kept: {listing(samples.query('outlying')['sample_id'])}."
        )
    p_values = {"features": signature.markers["p_value"], "modules": signature.modules["p_value"]}
    tables = {"samples": samples, "qq_group": _qq(p_values)}
    if (gaps := np.isnan(data.matrix.values) | (data.matrix.values == 0)).any():
        tables["missingness"] = _missingness(data, gaps)
    if (gaps := np.isnan(logged.values) & ~np.isnan(signature.imputed)).any():
        tables["imputed"] = _imputed(signature.imputed, gaps)
    if data.batches:
        tables["batches"] = samples.value_counts(["batch", "group"], sort=False).reset_index()
    if logged.covariates:
        design = Design(logged.covariates)(logged.covariates)
        stages = {"before correction": logged, "after correction": standardised}
        tables["qq_confounders"] = _qq(
            {name: _dependence(one, design) for name, one in stages.items()}
        )
    return tables


def _samples(data: StudyData, standardised: Matrix, model: SignatureClassifier) -> pd.DataFrame:
    filled = np.nan_to_num(standardised.values)
    scores, sizes, _ = randomized_svd(filled, min(2, *filled.shape), random_state=0)
    components = np.zeros((len(filled), 2))
    components[:, : len(sizes)] = scores * sizes
    distance = model.experience_.distances(standardised)
    columns = {
        "group": data.group_names,
        "batch": next(iter(data.batches.values()), ""),
        "pc1": components[:, 0],
        "pc2": components[:, 1],
        "missing": np.isnan(data.matrix.values).mean(axis=1),
        "distance": distance,
        "outlying": distance > model.experience_.distance_limit,
    }
    return pd.DataFrame(columns, data.samples.index).reset_index()


def _missingness(data: StudyData, gaps: Mask) -> pd.DataFrame:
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
