"""The samples and features that a study uses."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from omisig.cohort import Cohort
from omisig.core.arrays import Floats, Mask
from omisig.core.blocks import Layout, block_mask, joint_names
from omisig.core.matrix import Matrix
from omisig.dataset.columns import covariate_frame, sample_column
from omisig.dataset.copies import find_copies
from omisig.dataset.design import columns_in_use, find_structure
from omisig.dataset.duplicates import Neighbours
from omisig.dataset.inputs import Inputs
from omisig.dataset.question import Question, check_labels, read_question, sides
from omisig.dataset.rules import matches_rule
from omisig.errors import InputError, listing
from omisig.estimators.inputs import covariate_arrays, to_matrix
from omisig.findings import Finding, exclusion, note, warning
from omisig.outcomes import Continuous, Outcome, Survival
from omisig.readers import read_names
from omisig.settings import Analysis, Columns, Selection
from omisig.spelling import fold, respelled


@dataclass(frozen=True)
class Dataset:
    """Samples are sorted by id, so that the order of the files' rows cannot change a result."""

    matrix: Matrix
    outcome: Outcome
    features: pd.Index
    samples: pd.DataFrame
    annotations: pd.DataFrame
    covariates: pd.DataFrame
    """The columns given to --adjust and --covariate."""
    columns: Columns
    asked: tuple[str, ...]
    """The columns that hold the outcome."""
    sides: pd.Categorical
    """For each sample, the words for its group, or for its side of a number or an event."""
    bystanders: pd.DataFrame
    """The values of the QCs and of the groups that are not studied, by group and id, for charts."""
    qc_reference: pd.Series | None
    layout: Layout | None
    sources: tuple[Path, ...]
    findings: tuple[Finding, ...]

    @property
    def feature_blocks(self) -> pd.Series:
        """Each feature's block, if there are several."""
        names = joint_names(self.layout or {"": list(self.features)})
        return pd.Series(names.index.get_level_values(0), names.to_numpy())[self.features]

    @property
    def group_names(self) -> np.ndarray:
        return np.asarray(self.sides, str)

    @property
    def block_names(self) -> list[str]:
        return self.feature_blocks.unique().tolist()

    @property
    def undetected(self) -> Mask:
        """Cells that are missing or zero, other than those of a block that the sample lacks."""
        values = self.matrix.values
        return (np.isnan(values) | (values == 0)) & self.matrix.expected

    @property
    def batches(self) -> dict[str, np.ndarray]:
        """Each batch and site column."""
        groupings = self.outcome.confounders.groupings
        return {name: labels for name, labels in groupings.items() if name != self.columns.sets}


def select(inputs: Inputs, settings: Analysis) -> Dataset:
    cohort, groups, selection = inputs.cohort, settings.groups, settings.selection
    question = read_question(cohort.samples, groups)
    check_labels(cohort.samples, groups)
    ids, of_samples = _samples(cohort, question.ids, selection)
    samples, outcome = cohort.samples.loc[ids], question.outcome.take(question.ids.get_indexer(ids))
    _check_variety(outcome, question)

    values, of_features = _features(cohort.values.loc[ids], outcome, selection.exclude_features)
    injections, asked = inputs.injections.loc[values.columns], question.columns
    background, of_qcs = _background(injections, selection)
    design = columns_in_use(settings.columns, cohort.design, asked[0])
    covariates = _covariates(samples, asked, settings, design)
    adjusted = covariates[list(settings.recipe.adjust)]
    gaps = [
        warning("covariate gaps", column=name, samples=ids[column.isna()])
        for name, column in adjusted.items()
        if column.isna().any()
    ]
    blocks = block_mask(inputs.layout, values.columns) if inputs.layout else None
    matrix = Matrix(to_matrix(values).values, blocks=blocks, background=background)
    structure = find_structure(
        samples, asked, outcome, settings.columns, cohort.design, adjusted, Neighbours.of(matrix)
    )
    return Dataset(
        matrix=replace(matrix, covariates=covariate_arrays(adjusted)),
        outcome=structure.outcome,
        features=values.columns,
        samples=samples,
        annotations=cohort.annotations.loc[values.columns],
        covariates=covariates,
        columns=structure.columns,
        asked=asked,
        sides=sides(outcome, groups),
        bystanders=_bystanders(inputs, question)[values.columns],
        qc_reference=injections["reference"] if injections["reference"].notna().any() else None,
        layout=inputs.layout,
        sources=cohort.sources,
        findings=(
            *inputs.findings,
            *question.findings,
            *of_samples,
            *of_features,
            *of_qcs,
            *gaps,
            *structure.findings,
        ),
    )


def _background(
    injections: pd.DataFrame, selection: Selection
) -> tuple[Floats | None, list[Finding]]:
    noisy, findings = (
        injections["variation"].to_numpy() > (selection.max_qc_variation or np.inf),
        [],
    )
    if noisy.mean() > 0.9:
        findings.append(warning("qcs not pooled", "max_qc_variation"))
        noisy[:] = False
    background = np.where(noisy, np.inf, selection.blank_ratio * injections["blank"].to_numpy())
    return background if background.any() else None, findings


def _samples(
    cohort: Cohort, known: pd.Index, selection: Selection
) -> tuple[pd.Index, list[Finding]]:
    ids, findings = cohort.samples.index, []
    kept = ids.isin(known)
    for rule in selection.exclude_samples:
        matching = kept & matches_rule(cohort.samples, rule)
        findings.append(exclusion("by rule", "sample", ids[matching], rule=rule))
        if not matching.any():
            findings.append(note("idle rule", "exclude_samples", rule=rule))
        kept = kept & ~matching
    empty = kept & cohort.values.isna().all(axis=1).to_numpy()
    findings.append(exclusion("empty sample", "sample", ids[empty]))
    return ids[kept & ~empty].sort_values(), findings


def _bystanders(inputs: Inputs, question: Question) -> pd.DataFrame:
    parts = [("QC", inputs.controls)]
    for one in question.findings:
        if one.code == "other group":
            parts.append((one.facts["label"], inputs.cohort.values.loc[one.facts["names"]]))
    labels, tables = zip(*parts, strict=True)
    return pd.concat(tables, keys=labels, names=["group", "sample_id"])


def _check_variety(outcome: Outcome, question: Question) -> None:
    name, distinct = question.columns[0], np.unique(outcome.values)
    if outcome.has_groups and len(distinct) < len(np.unique(question.outcome.values)):
        raise InputError("The exclusions leave a group empty. Check --exclude-samples.")
    if not len(outcome):
        raise InputError(f"No sample is left that has a value in {listing(question.columns)}.")
    if isinstance(outcome, Continuous) and len(distinct) == 1:
        raise InputError(
            f"Column {name!r} is {distinct[0]:g} for everyone, so nothing can be predicted."
        )
    if isinstance(outcome, Continuous) and len(distinct) == 2:
        raise InputError(f"Column {name!r} has only two values. Use --group, --case and --control.")
    if isinstance(outcome, Survival) and not np.ptp(outcome.time):
        raise InputError(f"Column {name!r} is the same for everyone. Use --group for the event.")
    if isinstance(outcome, Survival) and outcome.horizon > outcome.time.max():
        raise InputError(
            f"No one was followed for {outcome.horizon:g}: the longest {name!r} is "
            f"{outcome.time.max():g}. Give a shorter --horizon, in that column's unit."
        )


def _features(
    values: pd.DataFrame, outcome: Outcome, listed: Path | None
) -> tuple[pd.DataFrame, list[Finding]]:
    findings: list[Finding] = []
    if listed:
        unwanted, findings = named_features(values.columns, listed)
        findings.append(exclusion("listed", "feature", values.columns[unwanted], file=listed.name))
        values = values.loc[:, ~unwanted]
    copies, separators = find_copies(to_matrix(values), outcome)
    if copies.any():
        findings.append(exclusion("copy of group", "feature", values.columns[copies]))
        findings.append(note("copies set aside", features=values.columns[copies]))
    if separators.any():
        features = values.columns[separators]
        findings.append(warning("perfect separator", "exclude_features", features=features))
    return values.loc[:, ~copies], findings


def named_features(features: pd.Index, path: Path) -> tuple[Mask, list[Finding]]:
    """Which features a list names: exactly or, failing that, in another spelling."""
    names = pd.Index(respelled(read_names(path), features))
    loose, folded = names[~names.isin(features)], features.map(fold)
    unknown = loose[~loose.map(fold).isin(folded)]
    findings = [note("unknown features", file=path.name, features=unknown)] * bool(len(unknown))
    return features.isin(names) | folded.isin(loose.map(fold)), findings


def _covariates(
    samples: pd.DataFrame, asked: tuple[str, ...], settings: Analysis, columns: Columns
) -> pd.DataFrame:
    batches = [name for name in (columns.batch, columns.site) if name]
    names = (*settings.recipe.adjust, *settings.selection.covariate)
    covariates = covariate_frame(samples, names, batches)
    for name in (*covariates, *batches):
        if sample_column(samples, name).name in asked:
            raise InputError(f"{name!r} holds the outcome, so it cannot be a covariate too.")
    for name, column in covariates.items():
        if column.dtype != np.float64 and column.nunique() > len(column) / 2:
            raise InputError(f"Cannot use {name!r}: nearly every sample has its own category.")
        if column.isna().all():
            raise InputError(f"Cannot use {name!r}: it is empty for these samples.")
    return covariates
