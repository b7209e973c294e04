"""The samples and features that a study uses, and a log of those it leaves out."""

import difflib
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from omisig.cohort import Design
from omisig.core.arrays import Floats, Mask
from omisig.core.blocks import Layout, block_mask, joint_names
from omisig.core.inputs import covariate_arrays, to_matrix
from omisig.core.matrix import Matrix
from omisig.errors import InputError, listing
from omisig.readers import read_names
from omisig.settings import Analysis, Selection
from omisig.spelling import fold, label_key, respelled
from omisig.study.columns import covariate_frame, sample_column
from omisig.study.design import design_column, find_design
from omisig.study.duplicates import Neighbours
from omisig.study.inputs import Inputs
from omisig.study.log import Log
from omisig.study.rules import has_label, matches_rule


@dataclass(frozen=True)
class StudyData:
    """Samples are sorted by id, so that the order of the files' rows cannot change a result."""

    matrix: Matrix
    is_case: Mask
    features: pd.Index
    samples: pd.DataFrame
    annotations: pd.DataFrame
    covariates: pd.DataFrame
    """The columns given to --adjust and --covariate."""
    design_columns: dict[str, str | None]
    group: str
    group_names: np.ndarray
    """For each sample, the words for its side of the contrast."""
    qc_reference: pd.Series | None
    layout: Layout | None
    sources: tuple[Path, ...]
    log: Log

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
        groupings = self.matrix.confounders.groupings
        return {name: one for name, one in groupings.items() if name != self.design_columns["sets"]}


def select(inputs: Inputs, selection: Analysis) -> StudyData:
    cohort, log = inputs.cohort, deepcopy(inputs.log)
    groups = _groups(cohort.samples, selection, log)
    kept = has_label(groups, selection.case + selection.control)
    for rule in selection.exclude_samples:
        matching = kept & matches_rule(cohort.samples, rule)
        log.exclude("sample", groups.index[matching], f"rule {rule}")
        if not matching.any():
            log.notes.append(f"The rule {rule} matches no case or control.")
        kept = kept & ~matching
    empty = kept & cohort.values.isna().all(axis=1).to_numpy()
    log.exclude("sample", groups.index[empty], "no measured value")
    ids = groups.index[kept & ~empty].sort_values()
    samples, is_case = cohort.samples.loc[ids], has_label(groups[ids], selection.case)
    if is_case.all() or not is_case.any():
        raise InputError("The exclusions leave a group empty. Check --exclude-samples.")

    values = _features(cohort.values.loc[ids], is_case, selection.exclude_features, log)
    injections = inputs.injections.loc[values.columns]
    matrix = Matrix(
        to_matrix(values).values,
        blocks=block_mask(inputs.layout, values.columns) if inputs.layout else None,
        background=_background(injections, selection, log),
    )
    covariates = _covariates(samples, selection, cohort.design, log)
    adjusted = covariates[list(selection.adjust)]
    design = find_design(
        samples, is_case, selection, cohort.design, adjusted, log, Neighbours.of(matrix)
    )
    matrix = design.applied_to(replace(matrix, covariates=covariate_arrays(adjusted)))
    return StudyData(
        matrix=matrix,
        is_case=is_case,
        features=values.columns,
        samples=samples,
        annotations=cohort.annotations.loc[values.columns],
        covariates=covariates,
        design_columns=design.columns,
        group=str(groups.name),
        group_names=np.where(is_case, " or ".join(selection.case), " or ".join(selection.control)),
        qc_reference=injections["reference"] if injections["reference"].notna().any() else None,
        layout=inputs.layout,
        sources=cohort.sources,
        log=log,
    )


def _background(injections: pd.DataFrame, selection: Analysis, log: Log) -> Floats | None:
    noisy = injections["variation"].to_numpy() > (selection.max_qc_variation or np.inf)
    if noisy.mean() > 0.9:
        log.warnings.append(
            "Nearly every feature varies too much in the QC injections, so they are probably not "
            "one pooled sample. They were not used to filter features."
        )
        noisy[:] = False
    background = np.where(noisy, np.inf, selection.blank_ratio * injections["blank"].to_numpy())
    return background if background.any() else None


def _groups(samples: pd.DataFrame, selection: Selection, log: Log) -> pd.Series:
    if not selection.group:
        raise InputError(f"Name the group column with --group. There are: {listing(samples, 12)}.")
    groups = sample_column(samples, selection.group)
    counts = groups[groups != ""].value_counts()
    found = f"Column {groups.name!r} holds {listing(counts.index, 12)}."
    if not selection.case or not selection.control:
        raise InputError(f"Name the labels with --case and --control. {found}")
    if both := set(map(label_key, selection.case)) & set(map(label_key, selection.control)):
        raise InputError(f"{listing(both)} cannot be both --case and --control.")
    labels = selection.case + selection.control
    if absent := [label for label in labels if not has_label(groups, [label]).any()]:
        raise InputError(f"No sample is labelled {listing(absent)}. {found}")
    others = groups[~has_label(groups, labels)]
    for label, ids in others.groupby(others).groups.items():
        log.exclude("sample", ids, f"group {label}" if label else "no group label")
        close = difflib.get_close_matches(label_key(label), list(map(label_key, labels)), 1, 0.8)
        if close and len(ids) <= 0.2 * has_label(groups, close).sum():
            log.warnings.append(
                f"{listing(ids)} left out, labelled {label!r}. If that is a misspelling of "
                f"{close[0]!r}, correct it or name it as a further label."
            )
    return groups


def _features(values: pd.DataFrame, is_case: Mask, listed: Path | None, log: Log) -> pd.DataFrame:
    if listed:
        unwanted = named_features(values.columns, listed, log)
        log.exclude("feature", values.columns[unwanted], f"listed in {listed.name}")
        values = values.loc[:, ~unwanted]
    cases, controls = (to_matrix(values[side]).summary for side in (is_case, ~is_case))
    apart = (cases.minimum > controls.maximum) | (cases.maximum < controls.minimum)
    apart &= (cases.observed > is_case.sum() / 2) & (controls.observed > (~is_case).sum() / 2)
    copies = apart & ~cases.varies & ~controls.varies
    log.exclude("feature", values.columns[copies], "a numeric copy of the group")
    if copies.any():
        log.notes.append(f"Set aside {listing(values.columns[copies])}: a copy of the group label.")
    if (apart & ~copies).any():
        log.warnings.append(
            f"Alone, {listing(values.columns[apart & ~copies])} separates the groups perfectly. "
            "Check that it is a measurement, and not a score or a trace of how samples were handled."
        )
    return values.loc[:, ~copies]


def named_features(features: pd.Index, path: Path, log: Log) -> Mask:
    """Which features a list names: exactly or, failing that, in another spelling."""
    names = pd.Index(respelled(read_names(path), features))
    loose, folded = names[~names.isin(features)], features.map(fold)
    if len(unknown := loose[~loose.map(fold).isin(folded)]):
        log.notes.append(f"{path.name} lists {listing(unknown)}, which the table does not have.")
    return features.isin(names) | folded.isin(loose.map(fold))


def _covariates(
    samples: pd.DataFrame, selection: Analysis, found: Design, log: Log
) -> pd.DataFrame:
    grouping = [design_column(selection, found, role) or "" for role in ("batch", "site")]
    covariates = covariate_frame(samples, (*selection.adjust, *selection.covariate), grouping)
    group = sample_column(samples, selection.group or "").name
    for name in filter(None, (*covariates, *grouping)):
        if sample_column(samples, name).name == group:
            raise InputError(f"{name!r} holds the groups, so it cannot be a covariate too.")
    for name, column in covariates.items():
        if column.dtype != np.float64 and column.nunique() > len(column) / 2:
            raise InputError(f"Cannot use {name!r}: nearly every sample has its own category.")
        if column.isna().all():
            raise InputError(f"Cannot use {name!r}: it is empty for these samples.")
        if column.isna().any() and name in selection.adjust:
            log.warnings.append(
                f"{name!r} is missing for {listing(column.index[column.isna()])}, which are "
                "balanced as a category of their own."
            )
    return covariates
