"""The leading markers, joined by module, correlation and shared pathway."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import linalg

from omisig.markers.contrast import Contrast, have_same_rows
from omisig.markers.stable import unit_columns

NODES, CORRELATED = 40, 0.6
# A set larger than this share of the features, or this number, links too much to mean anything.
_WIDEST_SHARE, _WIDEST = 0.1, 60


def marker_network(
    leading: pd.DataFrame, sets: pd.DataFrame, contrasts: Sequence[Contrast], logged: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Nodes and edges. `leading` is the markers table, best first. Correlations are within groups."""
    nodes = leading.head(NODES).sort_values("rank", kind="stable").reset_index(drop=True)
    names = nodes["feature"].tolist()
    contrast = contrasts[0]
    residuals = contrast.residuals(contrast.rows(logged[names].to_numpy()))
    of_same_rows = [one for one in contrasts if have_same_rows(one, contrast)]
    group = linalg.orth(np.column_stack([one.direction for one in of_same_rows]), rcond=1e-8)
    within = unit_columns(residuals - group @ (group.T @ residuals))
    correlations = within.T @ within

    sizes = sets.groupby(["source", "set"])["feature"].transform("size")
    narrow = sets.assign(size=sizes)[sizes <= np.clip(_WIDEST_SHARE * logged.shape[1], 10, _WIDEST)]
    narrow = narrow[narrow["feature"].isin(names)].sort_values("size", kind="stable")
    pathways = narrow.groupby("feature")["set"].agg(list).to_dict()
    edges = []
    for first, second in combinations(range(len(names)), 2):
        one, other, r = names[first], names[second], float(correlations[first, second])
        shared = [name for name in pathways.get(one, []) if name in pathways.get(other, [])]
        module = nodes["module"][first]
        links = {
            "module": module if module == nodes["module"][second] else "",
            "correlation": f"r = {r:.2f}" if abs(r) >= CORRELATED else "",
            "pathway": shared[0] if shared else "",
        }
        edges += [(one, other, kind, detail, r) for kind, detail in links.items() if detail]
    shown = [
        "feature",
        "module",
        "class",
        "direction",
        "fold_change",
        "effect_size",
        "q_value",
        "stable",
    ]
    return nodes[shown], pd.DataFrame(
        edges, columns=["source", "target", "kind", "detail", "correlation"]
    )
