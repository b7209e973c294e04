"""The samples and features that a study uses."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from omisig.cohort import Cohort
from omisig.core.arrays import Floats, Mask
from omisig.core.blocks import Layout, block_mask, joint_names
from omisig.core.matrix import Matrix
from omisig.dataset.columns import covariate_frame, sample_column
from omisig.dataset.design import columns_in_use, find_structure
from omisig.dataset.duplicates import Neighbours
from omisig.dataset.inputs import Inputs
from omisig.dataset.rules import has_label, matches_rule
from omisig.errors import InputError, listing
from omisig.estimators.inputs import covariate_arrays, to_matrix
from omisig.findings import Finding, exclusion, note, warning
from omisig.outcomes import TwoGroups
from omisig.readers import read_names
from omisig.settings import Analysis, Columns, Groups, Selection
from omisig.spelling import fold, label_key, respelled


@dataclass(frozen=True)
class Dataset:
    """Samples are sorted by id, so that the order of the files' rows cannot change a result."""

    matrix: Matrix
    outcome: TwoGroups
    features: pd.Index
    samples: pd.DataFrame
    annotations: pd.DataFrame
    covariates: pd.DataFrame
    """The columns given to --adjust and --covariate."""
    columns: Columns
    group: str
    group_names: np.ndarray
    """For each sample, the words for its side of the contrast."""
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
    labels = _group_column(cohort.samples, groups)
    ids, of_samples = _samples(cohort, labels, groups, selection)
    samples, is_case = cohort.samples.loc[ids], has_label(labels[ids], groups.case)
    if is_case.all() or not is_case.any():
        raise InputError("The exclusions leave a group empty. Check --exclude-samples.")

    values, of_features = _features(cohort.values.loc[ids], is_case, selection.exclude_features)
    injections, group = inputs.injections.loc[values.columns], str(labels.name)
    background, of_qcs = _background(injections, selection)
    covariates = _covariates(
        samples, group, settings, columns_in_use(settings.columns, cohort.design, group)
    )
    adjusted = covariates[list(settings.recipe.adjust)]
    gaps = [
        warning("covariate gaps", column=name, samples=ids[column.isna()])
        for name, column in adjusted.items()
        if column.isna().any()
    ]
    blocks = block_mask(inputs.layout, values.columns) if inputs.layout else None
    matrix = Matrix(to_matrix(values).values, blocks=blocks, background=background)
    structure = find_structure(
        samples, group, is_case, settings.columns, cohort.design, adjusted, Neighbours.of(matrix)
    )
    return Dataset(
        matrix=replace(matrix, covariates=covariate_arrays(adjusted)),
        outcome=structure.groups,
        features=values.columns,
        samples=samples,
        annotations=cohort.annotations.loc[values.columns],
        covariates=covariates,
        columns=structure.columns,
        group=group,
        group_names=np.where(is_case, " or ".join(groups.case), " or ".join(groups.control)),
        qc_reference=injections["reference"] if injections["reference"].notna().any() else None,
        layout=inputs.layout,
        sources=cohort.sources,
        findings=(*inputs.findings, *of_samples, *of_features, *of_qcs, *gaps, *structure.findings),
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


def _group_column(samples: pd.DataFrame, groups: Groups) -> pd.Series:
    if not groups.group:
        raise InputError(f"Name the group column with --group. There are: {listing(samples, 12)}.")
    labels = sample_column(samples, groups.group)
    found = (
        f"Column {labels.name!r} holds {listing(labels[labels != ''].value_counts().index, 12)}."
    )
    if not groups.case or not groups.control:
        raise InputError(f"Name the labels with --case and --control. {found}")
    if both := set(map(label_key, groups.case)) & set(map(label_key, groups.control)):
        raise InputError(f"{listing(both)} cannot be both --case and --control.")
    if absent := [
        one for one in groups.case + groups.control if not has_label(labels, [one]).any()
    ]:
        raise InputError(f"No sample is labelled {listing(absent)}. {found}")
    return labels


def _samples(
    cohort: Cohort, labels: pd.Series, groups: Groups, selection: Selection
) -> tuple[pd.Index, list[Finding]]:
    wanted = groups.case + groups.control
    kept, findings = has_label(labels, wanted), list(_other_labels(labels, wanted))
    for rule in selection.exclude_samples:
        matching = kept & matches_rule(cohort.samples, rule)
        findings.append(exclusion("by rule", "sample", labels.index[matching], rule=rule))
        if not matching.any():
            findings.append(note("idle rule", "exclude_samples", rule=rule))
        kept = kept & ~matching
    empty = kept & cohort.values.isna().all(axis=1).to_numpy()
    findings.append(exclusion("empty sample", "sample", labels.index[empty]))
    return labels.index[kept & ~empty].sort_values(), findings


def _other_labels(labels: pd.Series, wanted: tuple[str, ...]) -> Iterator[Finding]:
    others = labels[~has_label(labels, wanted)]
    for label, ids in others.groupby(others).groups.items():
        yield exclusion("other group" if label else "no group", "sample", ids, label=label)
        close = difflib.get_close_matches(label_key(label), list(map(label_key, wanted)), 1, 0.8)
        if close and len(ids) <= 0.2 * has_label(labels, close).sum():
            yield warning("misspelt label", samples=ids, label=label, close=close[0])


def _features(
    values: pd.DataFrame, is_case: Mask, listed: Path | None
) -> tuple[pd.DataFrame, list[Finding]]:
    findings: list[Finding] = []
    if listed:
        unwanted, findings = named_features(values.columns, listed)
        findings.append(exclusion("listed", "feature", values.columns[unwanted], file=listed.name))
        values = values.loc[:, ~unwanted]
    cases, controls = (to_matrix(values[side]).summary for side in (is_case, ~is_case))
    apart = (cases.minimum > controls.maximum) | (cases.maximum < controls.minimum)
    apart &= (cases.observed > is_case.sum() / 2) & (controls.observed > (~is_case).sum() / 2)
    copies = apart & ~cases.varies & ~controls.varies
    if copies.any():
        findings.append(exclusion("copy of group", "feature", values.columns[copies]))
        findings.append(note("copies set aside", features=values.columns[copies]))
    if (apart & ~copies).any():
        separators = values.columns[apart & ~copies]
        findings.append(warning("perfect separator", "exclude_features", features=separators))
    return values.loc[:, ~copies], findings


def named_features(features: pd.Index, path: Path) -> tuple[Mask, list[Finding]]:
    """Which features a list names: exactly or, failing that, in another spelling."""
    names = pd.Index(respelled(read_names(path), features))
    loose, folded = names[~names.isin(features)], features.map(fold)
    unknown = loose[~loose.map(fold).isin(folded)]
    findings = [note("unknown features", file=path.name, features=unknown)] * bool(len(unknown))
    return features.isin(names) | folded.isin(loose.map(fold)), findings


def _covariates(
    samples: pd.DataFrame, group: str, settings: Analysis, columns: Columns
) -> pd.DataFrame:
    batches = [name for name in (columns.batch, columns.site) if name]
    names = (*settings.recipe.adjust, *settings.selection.covariate)
    covariates = covariate_frame(samples, names, batches)
    for name in (*covariates, *batches):
        if sample_column(samples, name).name == group:
            raise InputError(f"{name!r} holds the groups, so it cannot be a covariate too.")
    for name, column in covariates.items():
        if column.dtype != np.float64 and column.nunique() > len(column) / 2:
            raise InputError(f"Cannot use {name!r}: nearly every sample has its own category.")
        if column.isna().all():
            raise InputError(f"Cannot use {name!r}: it is empty for these samples.")
    return covariates
