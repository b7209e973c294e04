"""Steps that replace correlated features by modules."""

from omisig.modules.base import Modules
from omisig.modules.hierarchical import HierarchicalModules
from omisig.modules.kmeans import KMeansModules

__all__ = ["HierarchicalModules", "KMeansModules", "Modules"]
