"""From the markers to classes, pathways and a network."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omisig.analysis.marker_values import TOP_MODULES
from omisig.dataset.selection import Dataset
from omisig.findings import Finding, warning
from omisig.markers.signature import Signature
from omisig.pathways.downloads import cached
from omisig.pathways.enrichment import class_purity, enrich
from omisig.pathways.identifiers import Identifiers, identify
from omisig.pathways.network import marker_network
from omisig.pathways.sets import annotated_sets, chemical_classes, matched_sets, read_gmt
from omisig.readers.cells.source import Source
from omisig.readers.layout.assemble import text_frame
from omisig.readers.layout.table import find_table
from omisig.results.tables import ABSENT, RunTables
from omisig.settings import Extras


@dataclass(frozen=True)
class Knowledge:
    """What is known of the features. It is gathered first, so that a bad file fails at once."""

    identifiers: Identifiers
    classes: pd.Series
    sets: pd.DataFrame
    databases: dict[str, Any]
    findings: list[Finding]


def gather_knowledge(data: Dataset, extras: Extras) -> Knowledge:
    identifiers = identify(
        data.annotations, [_synonyms(path) for path in extras.synonyms], data.feature_blocks
    )
    paths, databases = [], {}
    for given in extras.pathways:
        if isinstance(given, Path):
            paths.append(given)
        else:
            files, databases[str(given)] = cached(given)
            paths += files
    from_files = [matched_sets(path.name, read_gmt(path), identifiers.keys) for path in paths]
    problems, findings = identifiers.problems, []
    if paths:
        unmapped = data.features.difference(pd.concat(from_files)["feature"], sort=False)
        has_id = (identifiers.table.loc[unmapped] != "").any(axis=1)
        details = np.where(has_id, "its ids are in no set", "no id, and its name is in no set")
        listed = pd.DataFrame(
            {"feature": unmapped, "problem": "not in any pathway", "detail": details}
        )
        problems = pd.concat([problems, listed], ignore_index=True)
        if len(unmapped) == len(data.features):
            findings.append(warning("no pathway matches", "synonyms"))
    sets = pd.concat([annotated_sets(data.annotations), *from_files], ignore_index=True)
    identifiers = Identifiers(identifiers.table, identifiers.keys, problems)
    return Knowledge(identifiers, chemical_classes(data.annotations), sets, databases, findings)


def _synonyms(path: Path) -> pd.DataFrame:
    """Indexed by its first column."""
    table = find_table(Source(path).grid())
    return text_frame(
        table.fields(range(len(table.header))), pd.Index(table.body.column(0), dtype=str)
    )


def with_marker_tables(
    tables: RunTables, signature: Signature, knowledge: Knowledge, seed: int
) -> RunTables:
    markers = signature.markers.set_index("feature")
    markers["direction"] = np.sign(markers["effect_size"]).map({1: "up", -1: "down"}).fillna("")
    if has_selectors := "rank_gini" in markers:
        agreeing = markers.filter(like="rank_") <= TOP_MODULES
        markers["selectors_agreeing"] = agreeing.sum(axis=1).astype(int)
    markers = markers.join(knowledge.classes.rename("class")).join(knowledge.identifiers.table)
    top = signature.modules[(signature.modules.filter(like="rank") <= TOP_MODULES).any(axis=1)]
    members = signature.members[signature.members["module"].isin(top["module"])]
    modules = signature.modules.join(class_purity(members, knowledge.classes, seed), on="module")
    markers = markers.sort_values(["stable", "p_value"], ascending=[False, True], kind="stable")
    evidence, leading = (signature.contrasts, signature.logged), markers.dropna(subset="p_value")
    nodes, edges = marker_network(leading.reset_index(), knowledge.sets, *evidence)
    return replace(
        tables,
        markers=markers.reset_index(),
        signature=markers.query("selectors_agreeing > 0")
        .sort_values("rank", kind="stable")
        .reset_index()
        if has_selectors
        else ABSENT,
        modules=modules,
        module_members=signature.members,
        enrichment=enrich(knowledge.sets, markers, *evidence, seed),
        identifier_problems=knowledge.identifiers.problems,
        network_nodes=nodes,
        network_edges=edges,
    )
