"""Steps that take a raw table to a complete, standardised one."""

from omisig.preprocessing.confounders import ConfounderCorrection
from omisig.preprocessing.em import EMImputer
from omisig.preprocessing.filters import FeatureFilter
from omisig.preprocessing.half_min import HalfMinImputer
from omisig.preprocessing.knn import KNNFeatureImputer
from omisig.preprocessing.mean import MeanImputer
from omisig.preprocessing.normalise import Normaliser
from omisig.preprocessing.scale import ScaleTransform
from omisig.preprocessing.standardise import Standardiser
from omisig.preprocessing.svd import SVDImputer

__all__ = [
    "ConfounderCorrection",
    "EMImputer",
    "FeatureFilter",
    "HalfMinImputer",
    "KNNFeatureImputer",
    "MeanImputer",
    "Normaliser",
    "SVDImputer",
    "ScaleTransform",
    "Standardiser",
]
