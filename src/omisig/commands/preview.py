"""What a front can show before a run: a table as it was understood, and what a question would meet."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from omisig.analysis.confounding import check_confounding, usable_columns
from omisig.analysis.quality import principal_components
from omisig.cohort import SAMPLE, Cohort, Design
from omisig.commands.inspect import likely_group
from omisig.commands.studies import read_inputs
from omisig.core.arrays import Floats
from omisig.dataset.contrasts import single_studies
from omisig.dataset.inputs import combine, read_tables
from omisig.dataset.selection import select
from omisig.estimators.inputs import to_matrix
from omisig.preprocessing import ScaleTransform
from omisig.preprocessing.scale import EVIDENCE
from omisig.preprocessing.zeros import scales_of
from omisig.settings import Columns, Reading, Scale, Study

_ENOUGH_FEATURES = 2000


@dataclass(frozen=True)
class Preview:
    cohort: Cohort
    scale: Scale
    scale_evidence: str
    components: Floats
    """Samples by the first two principal components."""
    shares: list[float]
    kinds: pd.Series
    """Each sample's likely group, or else its role."""


def preview(table: Path, reading: Reading, scale: Scale = "auto") -> Preview:
    (cohort,) = read_tables([table], reading).values()
    data = to_matrix(cohort.values)
    (found,) = scales_of(data, scale)
    some = data.select(
        np.arange(0, data.values.shape[1], 1 + data.values.shape[1] // _ENOUGH_FEATURES)
    )
    logged = ScaleTransform(found).learn(some)(some)
    components, _, shares = principal_components(logged, logged.take(np.empty(0, int)))
    group = likely_group(cohort)
    kinds = (
        cohort.roles.mask(cohort.roles == SAMPLE, cohort.samples[group]) if group else cohort.roles
    )
    evidence = EVIDENCE[found] if scale == "auto" else "your choice"
    return Preview(cohort, found, evidence, components, shares, kinds)


def sample_sheet(tables: tuple[Path, ...], reading: Reading) -> tuple[pd.DataFrame, Design]:
    """The study samples' columns, from all tables."""
    cohort = combine(read_tables(tables, reading), None, Columns(), correct=False).cohort
    return cohort.samples, cohort.design


def unevenness(study: Study) -> pd.DataFrame:
    """How each sample column goes with the outcome."""
    data = select(read_inputs(study, ()), study)
    others = [
        name
        for name in usable_columns(data)
        if name not in (data.columns.subject, data.columns.sets)
    ]
    table = check_confounding(data, study.validation.seed, others)[0]
    return table[table["covariate"].isin(data.samples.columns)]


def check(study: Study) -> None:
    """Raises at once most of what a run would."""
    inputs = read_inputs(study, study.extras.contrast)
    for one in single_studies(study, inputs.cohort.samples):
        select(inputs, one)
