"""Steps that replace correlated features by modules."""

from omisig.modules.base import Modules
from omisig.modules.hierarchical import HierarchicalModules
from omisig.modules.kmeans import KMeansModules
from omisig.modules.sparse_coding import SparseCoding, SparseCodingImputer

__all__ = ["HierarchicalModules", "KMeansModules", "Modules", "SparseCoding", "SparseCodingImputer"]
