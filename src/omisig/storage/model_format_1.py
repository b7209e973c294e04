"""The one migration of the first release's model files, which held its estimators' attributes.

The numbers here are the constants that this release applied. They must never change.
"""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from omisig.core.arrays import Mask
from omisig.operations import Operation, Scorer
from omisig.operations.answers import Calibration
from omisig.operations.blend import Blend, Committee, Consensus, Viewed, Views
from omisig.operations.covariates import CovariateTerms, SubtractCovariates
from omisig.operations.gaps import Fill, FillFromBasis, FillFromNeighbours
from omisig.operations.modules import AverageModules, EncodeModules
from omisig.operations.scales import Log2, Rescale, Rescaling, Select, Standardise
from omisig.operations.scorers import Centred, KernelScore, LinearScore
from omisig.operations.votes import Ballot, Forests, LinearMembers
from omisig.recipes.experience import Experience
from omisig.recipes.predictor import Predictor
from omisig.recipes.recognition import NO_FINGERPRINTS
from omisig.recipes.whole import Origin


def as_format_2(tree: Any, arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    old = _objects(tree, arrays)
    operations = tuple(map(_operation, old.pipeline_.steps))
    select, logs = operations[:2]
    assert isinstance(select, Select) and isinstance(logs, Log2)
    blocks = None if old.block_mask_ is None else old.block_mask_[:, select.columns]
    calibration = Calibration(old.calibration_.prevalence, old.calibration_.slope)
    scorer, state = _scorer(old.pipeline_.learner, blocks), vars(old)
    origin = None
    if labels := state.get("labels_"):
        question = {
            "group": (labels["group"],),
            "case": labels["case"],
            "control": labels["control"],
        }
        origin = Origin(question, {}, state.get("qc_reference_"))
    names = state.get("feature_names_in_")
    return {
        "outcome": "two groups",
        "predictor": Predictor(
            operations,
            scorer,
            calibration,
            _experience(old, logs),
            np.ones(len(logs.floors)),
            NO_FINGERPRINTS,
        ),
        "origin": origin,
        "options": {
            key: one for key, one in state.items() if key != "kind" and not key.endswith("_")
        },
        "columns": None if names is None else names.tolist(),
        "width": old.n_features_in_,
        "layout": old.layout_,
        "blocks": old.block_mask_,
        "classes": old.classes_.tolist(),
        "case": 1,
    }


def _objects(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    match value:
        case list():
            return [_objects(item, arrays) for item in value]
        case {"dict": items}:
            return {key: _objects(item, arrays) for key, item in items.items()}
        case {"labels": labels}:
            return np.array(labels, dtype=object)
        case {"csc": parts}:
            *entries, shape = _objects(parts, arrays)
            return sparse.csc_array(tuple(entries), shape=shape)
        case {"array": name}:
            return arrays[name]
        case {"class": name, "state": state}:
            return SimpleNamespace(kind=name, **_objects(state, arrays))
    return value


def _operation(old: Any) -> Operation:
    match old.kind:
        case "FeatureFilter":
            return Select(old.kept_)
        case "ScaleTransform":
            return Log2(tuple(old.scales_), old.floor_)
        case "Normaliser":
            return Rescale(
                tuple(map(_rescaling, old.methods_, old.references_, old.counts_, strict=False))
            )
        case "ConfounderCorrection":
            terms = CovariateTerms(old.design_.levels, old.design_.mean, old.design_.sd)
            return SubtractCovariates(terms, old.slopes_, old.floor_)
        case "Standardiser":
            return Standardise(old.mean_, old.sd_)
        case "MeanImputer" | "HalfMinImputer":
            return Fill(old.fill_)
        case "KNNFeatureImputer":
            return FillFromNeighbours(
                old.mean_, old.sd_, old.neighbors_, old.weights_, old.n_neighbors
            )
        case "EMImputer" | "SVDImputer":
            return FillFromBasis(old.mean_, old.sd_, old.basis_, old.noise_)
        case "SparseCodingImputer":
            return FillFromBasis(old.mean_, old.norm_, old.basis_, old.ridge_)
        case "KMeansModules" | "HierarchicalModules":
            return AverageModules(old.mean_, old.sd_, old.labels_)
        case "SparseCoding":
            return EncodeModules(old.mean_, old.norm_, old.sparse_codes_, old.ridge_)
    raise ValueError(old.kind)


def _rescaling(method: str, reference: Any, counts: bool) -> Rescaling | None:
    """It moved undetected values too, and shifted the logs of signed ones."""
    if reference is None or not len(reference):
        return None
    floors, undetected = np.ones(len(reference)), np.full(len(reference), np.nan)
    return Rescaling(method, "counts" if counts else "none", floors, reference, undetected)


def _scorer(old: Any, blocks: Mask | None = None) -> Scorer:
    match old.kind:
        case "LinearScore":
            return LinearScore(old.weights, old.intercept)
        case "KernelScore":
            return KernelScore(
                old.columns, old.stretch, old.support, old.coefficients, old.intercept
            )
        case "PanelModel":
            return _scorer(old.scorer_)
        case "UndersamplingEnsemble":
            one = old.members_
            if one.kind == "Forests":
                return Ballot(
                    Forests(one.roots, one.feature, one.jump, one.threshold),
                    old.n_members,
                    old.vote,
                )
            return Ballot(LinearMembers(one.weights, one.intercepts), old.n_members, old.vote)
        case "ConsensusModel":
            columns = [None] if blocks is None else map(np.flatnonzero, blocks)
            one = old.blend_
            moments = (one.centre, one.sd, one.correlation, one.association, one.pull)
            return Consensus(
                tuple(map(_committee, old.committees_, columns, strict=False)),
                Blend(*moments, 0.1, 1e-3, 0.9),
            )
    return Centred(_scorer(old.scorer_), old.offset_)


def _committee(old: Any, columns: Any) -> Committee | None:
    if old is None:
        return None
    one = old.views
    centres, spreads = np.swapaxes([one.scaling[name] for name in Viewed._fields], 0, 1)
    views = Views(
        one.mean, one.sd, 2.0, one.below, one.pareto, len(one.mean) >= 20, centres, spreads
    )
    scorers = tuple(map(_scorer, (old.dense, old.strong, old.spread, old.sparse, old.ensemble)))
    return Committee(columns, views, scorers, ("typical", "low", "squared", "typical", "levelled"))


def _experience(old: Any, logs: Log2) -> Experience:
    """It kept no ranges. These are wide enough for heavy tails, many gaps and any dilution."""
    n_features = len(logs.floors)
    return Experience(
        lowest=np.full(n_features, -4.0),
        highest=np.full(n_features, 4.0),
        gap_shares=np.full(n_features, 0.1),
        usual_gap_share=0.4,
        levels=np.outer([-3.0, 3.0], np.ones(len(logs.scales))),
        whole_counts=tuple(scale == "counts" for scale in logs.scales),
        typical_deviation=old.typical_deviation_,
        distance_limit=old.distance_limit_,
    )
