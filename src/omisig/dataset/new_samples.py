"""Reading new samples as a saved model expects them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from omisig.cohort import QC, Cohort
from omisig.core.blocks import Layout
from omisig.dataset.inputs import Inputs, combine, read_tables
from omisig.errors import InputError, listing
from omisig.preprocessing.drift import FEWEST_FOR_A_CURVE
from omisig.readers.cells.columns import positions_named
from omisig.recipes import SignatureModel
from omisig.recipes.whole import Origin
from omisig.settings import Columns, Groups, Scoring
from omisig.spelling import respelled


def read_new_samples(
    model: SignatureModel, origin: Origin, tables: Sequence[Path], scoring: Scoring
) -> tuple[Inputs, Columns]:
    """Also the design columns to use: those named, or else the training study's if they are there."""
    features = [name for name in model.feature_names_in_ if name not in model.covariate_names]
    groups, layout = groups_of(origin, scoring.groups), model.layout_
    named = [
        *model.covariate_names,
        *groups.columns,
        *dict(scoring.columns).values(),
        *origin.columns.values(),
    ]
    expected = [name for names in layout.values() for name in names] if layout else features
    cohorts = read_tables(tables, scoring.reading, named, groups.labels, expected)
    if layout:
        cohorts = _by_block(cohorts, layout)
    elif len(cohorts) > 1:
        raise InputError("This model was fitted to one table, so give it one.")
    else:
        cohorts = {name: _spelled_as(one, features) for name, one in cohorts.items()}
    shared = {
        role: name
        for role, name in origin.columns.items()
        if name and all(positions_named(list(one.samples), [name]) for one in cohorts.values())
    }
    columns = scoring.columns.with_defaults(shared)
    if origin.qc_reference is not None:
        for cohort in cohorts.values():
            _require_order(origin.columns.get("order"), cohort, columns)
    reference = pd.Series(np.nan if origin.qc_reference is None else origin.qc_reference, features)
    return combine(cohorts, scoring.groups.main_column, columns, True, layout, reference), columns


def as_question(groups: Groups) -> dict[str, tuple[str, ...]]:
    """For a model file. The horizon is kept with the model's risks."""
    given = groups.model_dump(exclude_defaults=True, exclude={"horizon"})
    return {name: one if isinstance(one, tuple) else (one,) for name, one in given.items()}


def groups_of(origin: Origin, asked: Groups) -> Groups:
    """Those of the training study, but for what is asked."""
    several = {name for name, one in Groups() if isinstance(one, tuple)}
    stored = {name: one if name in several else one[0] for name, one in origin.question.items()}
    if asked.event and not asked.event_label:  # Another column may have other labels.
        stored.pop("event_label", None)
    return Groups.parse(stored | asked.model_dump(exclude_defaults=True))


def _require_order(trained: str | None, cohort: Cohort, columns: Columns) -> None:
    has_curve = (cohort.roles == QC).sum() >= FEWEST_FOR_A_CURVE
    if trained and has_curve and not (columns.order or cohort.design.order):
        raise InputError(
            f"The model was trained after correcting drift along {trained!r}, which these samples "
            "lack. Name their injection order with --order, or pass --order none."
        )


def _spelled_as(cohort: Cohort, features: list[str]) -> Cohort:
    names = pd.Index(respelled(cohort.values.columns.tolist(), features))
    values, annotations = cohort.values.set_axis(names, axis=1), cohort.annotations.set_axis(names)
    return replace(cohort, values=values, annotations=annotations)


def _by_block(cohorts: dict[str, Cohort], layout: Layout) -> dict[str, Cohort]:
    """A table is the block whose features it has. If blocks share those, the file's name decides."""
    matched: dict[str, Cohort] = {}
    for name, cohort in cohorts.items():
        spelled = {block: _spelled_as(cohort, names) for block, names in layout.items()}
        shares = {
            block: spelled[block].values.columns.isin(layout[block]).sum() for block in layout
        }
        likely = [block for block in layout if shares[block] >= 0.8 * max(1, *shares.values())]
        file = cohort.sources[0].name.casefold()
        named = [block for block in likely if block == name or block.casefold() in file]
        chosen = likely if len(likely) == 1 else named
        if len(chosen) != 1 or chosen[0] in matched:
            raise InputError(
                f"Cannot tell which of the model's blocks, {listing(layout)}, {cohort.sources[0].name} "
                "is. Give one table for each, with its features, and put the block's name in the file's."
            )
        matched[chosen[0]] = spelled[chosen[0]]
    return matched
