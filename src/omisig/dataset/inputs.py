"""From a study's files to one table, with each run corrected from its own QC injections."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from omisig.cohort import QC, SAMPLE, Cohort
from omisig.core.blocks import Layout, joint_names, layout_of
from omisig.dataset.design import columns_in_use
from omisig.dataset.injections import assess_injections
from omisig.errors import InputError
from omisig.findings import Finding, exclusion, note
from omisig.readers import read_cohort
from omisig.readers.join.blocks import block_names, merge_blocks
from omisig.settings import Columns, Reading, one_each

_PER_TABLE = ("format", "sheet", "orientation")


@dataclass(frozen=True)
class Inputs:
    cohort: Cohort
    """The study samples of all tables, with features under their joint names."""
    layout: Layout | None
    """None for a single table."""
    injections: pd.DataFrame
    """For each feature: its reference level and variation in the QCs, and its level in the blanks."""
    controls: pd.DataFrame
    """The QC injections' values, under the same names."""
    findings: list[Finding]


def read_tables(
    tables: Sequence[Path],
    reading: Reading,
    sample_columns: Iterable[str | None] = (),
    study_labels: Mapping[str, Sequence[str]] | None = None,
    expected_features: Sequence[str] = (),
) -> dict[str, Cohort]:
    """Each table, by the name of its block."""
    if not tables:
        raise InputError("Name the table of measurements.")
    if len({path.resolve() for path in tables}) < len(tables) and len(set(reading.sheet)) < len(
        tables
    ):
        raise InputError(
            "A table is named twice. For several sheets of one workbook, give a --sheet for each."
        )
    options = {
        name: one_each(Any, getattr(reading, name) or "auto", len(tables), name)
        for name in _PER_TABLE
    }
    named = [*reading.sample_column, *filter(None, sample_columns)]
    names = reading.sheet if len(set(tables)) < len(tables) else block_names(tables)
    return {
        name: read_cohort(
            table,
            reading.samples,
            reading.annotations,
            **{key: values[number] for key, values in options.items() if values[number] != "auto"},
            id_column=reading.id_column,
            sample_columns=named,
            feature_columns=reading.feature_column,
            expected_features=expected_features,
            study_labels=study_labels,
        )
        for number, (name, table) in enumerate(zip(names, tables, strict=True))
    }


def combine(
    cohorts: Mapping[str, Cohort],
    group: str | None,
    columns: Columns,
    correct: bool,
    layout: Layout | None = None,
    reference: pd.Series | None = None,
) -> Inputs:
    """New samples pass the model's `layout`, and its QC `reference` by joint name."""
    pa.default_memory_pool().release_unused()  # Or what reading took stays taken.
    if layout is None and len(cohorts) > 1:
        layout = layout_of({name: one.values for name, one in cohorts.items()})
    findings: list[Finding] = []
    parts, features, controls = {}, [], []
    for block, cohort in cohorts.items():
        own = cohort.values.columns
        names = (
            own
            if layout is None
            else pd.Index(
                joint_names(layout)[block].reindex(own).fillna(f"{block}:" + own.to_series())
            )
        )
        known = None if reference is None else reference.reindex(names).to_numpy()
        found = assess_injections(
            cohort, columns_in_use(columns, cohort.design, group), correct, known
        )
        features.append(found.features.set_axis(names))
        findings += found.findings
        for reason, unused in cohort.left_out.items():
            findings.append(exclusion("as said", "feature", unused, text=reason))
        for role, ids in cohort.roles.groupby(cohort.roles).groups.items():
            if role != SAMPLE:
                findings.append(exclusion("injection", "sample", ids, role=role))
        controls.append(found.values[(cohort.roles == QC).to_numpy()].set_axis(names, axis=1))
        rows = (cohort.roles == SAMPLE).to_numpy()
        kept = found.values if rows.all() else found.values[rows]
        parts[block] = replace(
            cohort, values=kept, samples=cohort.samples[rows], roles=cohort.roles[rows]
        )
    injections = pd.concat(features)
    merged = (
        merge_blocks(parts, [name for name in (group, columns.subject) if name])
        if layout
        else parts[block]
    )
    annotations = merged.annotations.set_axis(injections.index)
    if layout:
        own_names = merged.values.columns.get_level_values("feature")
        given = annotations.get("name", "")
        annotations = annotations.assign(name=np.where(given == "", own_names, given))
    cohort = replace(
        merged, values=merged.values.set_axis(injections.index, axis=1), annotations=annotations
    )
    of_reading = [note("as said", text=text) for text in cohort.notes]
    return Inputs(cohort, layout, injections, pd.concat(controls, axis=1), [*of_reading, *findings])
