"""Is it biology? The group against every sample column and against missingness, before any model."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from omisig.biology.contrast import q_values
from omisig.core.arrays import Floats, Mask
from omisig.core.confounders import orthonormal
from omisig.core.days import DAY_ZERO
from omisig.errors import InputError, listing
from omisig.evaluation.folds import FEWEST_SUBJECTS, Plan, plan_one_test
from omisig.evaluation.permutation import permuted_labels
from omisig.readers.covariates import holds_dates
from omisig.study.columns import covariate_frame, sample_column
from omisig.study.data import StudyData

_PERMUTATIONS = 999
MISSINGNESS = "share of values missing or zero"
BALANCED, NAMED, OTHER, MEASURED, BLOCK = "balanced for", "named", "not named", "measured", "block"


def _basis(column: pd.Series) -> Floats:
    """Columns that span a covariate's categories, or its ranks and then their distance from the middle."""
    if column.dtype != np.float64:
        return orthonormal(pd.get_dummies(column, dtype=float).to_numpy())
    ranks = column.rank()
    level = orthonormal((ranks - ranks.mean()).fillna(0).to_numpy()[:, None])
    distance = (ranks - ranks.mean()).abs()
    spread = (distance - distance.mean()).fillna(0).to_numpy()[:, None]
    return np.hstack([level, orthonormal((spread - level @ (level.T @ spread)).round(9))])


def _explained(labels: Floats, basis: Floats) -> Floats:
    centred = labels - labels.mean(axis=1, keepdims=True)
    return ((centred @ basis) ** 2).sum(axis=1) / (centred**2).sum(axis=1)


def _describe(column: pd.Series, dated: bool) -> str:
    if column.dtype != np.float64:
        counts = column.value_counts().sort_index()
        shown = [f"{label}: {count}" for label, count in counts.items()]
        return ", ".join(shown[:8]) + (", …" if len(shown) > 8 else "")
    if not column.count():
        return ""
    mean, sd, low, high = column.agg(["mean", "std", "min", "max"]).fillna(0)
    if dated:
        middle, first, last = (DAY_ZERO + pd.to_timedelta([mean, low, high], "D")).date
        return f"{middle} (SD {sd:.0f} days, {first} to {last})"
    return (
        f"{mean:.5g} (SD {sd:.3g}, {low:.5g} to {high:.5g})"
        if mean > 1e3
        else f"{mean:.3g} (SD {sd:.2g}, {low:.3g} to {high:.3g})"
    )


def check_confounding(data: StudyData, seed: int) -> pd.DataFrame:
    """The cohort table, with a permutation test by subject for each row. Adds to the warnings.

    Of the columns that the study does not use, it holds those that differ between the groups.
    """
    is_case, columns = data.is_case, _columns(data)
    everyone = plan_one_test(data.matrix, is_case, seed).unbalanced
    draws = range(_PERMUTATIONS if columns else 0)
    labels = np.array([is_case, *(permuted_labels(everyone, one) for one in draws)], dtype=float)
    rows = []
    for name, (role, column) in columns.items():
        basis = _basis(column)
        explained = _explained(labels, basis)
        by_chance = explained[1:].mean()
        is_a_column = role not in (MEASURED, BLOCK)
        dated = is_a_column and holds_dates(sample_column(data.samples, name))
        in_level = _explained(labels[:1], basis[:, :1])[0]
        rows.append(
            {
                "covariate": name,
                "role": role,
                "cases": _describe(column[is_case], dated),
                "controls": _describe(column[~is_case], dated),
                "adjusted": role == BALANCED,
                "explained": max(explained[0] - by_chance, 0) / max(1 - by_chance, 1e-9),
                "p_value": (explained >= explained[0] - 1e-12).mean(),
                "in_spread": bool(column.dtype == np.float64 and in_level < explained[0] / 2),
            }
        )
    names = ["covariate", "role", "cases", "controls", "adjusted", "explained", "p_value"]
    table = pd.DataFrame(rows, columns=[*names, "in_spread"])
    others = table.query("role == @OTHER")
    table = table.drop(others.index[q_values(others["p_value"].to_numpy(float)) >= 0.05])
    data.log.warnings += _warnings(table.query("p_value < 0.05"))
    if uneven := _unevenly_detected(data.undetected, data):
        data.log.warnings.append(
            f"{uneven} features are missing or zero more often in one group (q < 0.05). That can "
            "be a low concentration, or a difference in how the groups were measured."
        )
    return table.reset_index(drop=True)


def _columns(data: StudyData) -> dict[str, tuple[str, pd.Series]]:
    """What to test, each with its role."""
    ids, confounders, presence = data.samples.index, data.matrix.confounders, data.matrix.presence
    columns = {name: (BALANCED, pd.Series(one, ids, object)) for name, one in data.batches.items()}
    columns |= {name: (BALANCED, pd.Series(one, ids)) for name, one in confounders.orders.items()}
    for name, column in data.covariates.items():
        if sample_column(data.samples, name).name not in columns:
            columns[name] = (BALANCED if name in confounders.names else NAMED, column)
    used = {sample_column(data.samples, name).name for name in columns}
    for name in data.samples.columns.difference([data.group, *used], sort=False):
        if name not in data.design_columns.values():
            with suppress(InputError):  # A column that no one asked for must not stop the run.
                column = covariate_frame(data.samples, [name])[name]
                if _is_testable(column, data.is_case):
                    columns[name] = (OTHER, column)
    share = data.undetected.sum(axis=1) / (presence @ np.bincount(data.matrix.block_numbers))
    if np.ptp(share) > 0:
        columns[MISSINGNESS] = (MEASURED, pd.Series(share, ids))
    for name, has in zip(data.block_names, presence.T, strict=True):
        if not has.all():
            answers = pd.Series(np.where(has, "yes", "no"), ids, object)
            columns[f"having the block {name}"] = (BLOCK, answers)
    return columns


def _is_testable(column: pd.Series, is_case: Mask) -> bool:
    most = np.inf if column.dtype == np.float64 else column.count() / 2
    in_both = min(column[is_case].count(), column[~is_case].count()) >= FEWEST_SUBJECTS
    return in_both and 1 < column.nunique() <= most


def _warnings(differing: pd.DataFrame) -> list[str]:
    warnings = []
    for row in differing.query("role != @OTHER").itertuples():
        subject = {MEASURED: f"the {row.covariate}", BLOCK: row.covariate}.get(row.role)
        consequence = {
            BALANCED: "Cases were compared with controls who are alike in it.",
            BLOCK: "The consensus model does not use that as evidence; any other model may.",
        }.get(row.role, "The model may be using it.")
        warnings.append(
            f"The groups differ in {'the spread of ' * row.in_spread}"
            f"{subject or repr(row.covariate)} (p = {row.p_value:.2g}). {consequence}"
        )
    others = differing.query("role == @OTHER").sort_values("explained", ascending=False)
    if len(others):
        names = others["covariate"] + np.where(others["in_spread"], " (in spread)", "")
        warnings.append(
            f"The groups also differ in {listing(names, 12)}. If one of these is not part of the "
            "condition, it may explain the result: name it with --adjust."
        )
    return warnings


def inseparable_from(plan: Plan) -> list[str]:
    """The confounders that alone leave nothing to compare, or all if only together they do."""
    if plan.comparable:
        return []
    names = plan.confounders.names
    alone = {name: replace(plan, confounders=plan.confounders.only(name)) for name in names}
    return [name for name in names if not alone[name].comparable] or names


def _unevenly_detected(undetected: Mask, data: StudyData) -> int:
    """Fisher's exact test for each feature, on each subject's first sample."""
    subjects = data.matrix.subjects
    rows = slice(None) if subjects is None else np.unique(subjects, return_index=True)[1]
    undetected, is_case = undetected[rows], data.is_case[rows]
    presence, blocks = data.matrix.presence[rows], data.matrix.block_numbers
    sizes = presence.sum(axis=0)[blocks], presence[is_case].sum(axis=0)[blocks]
    counts = np.column_stack([undetected[is_case].sum(axis=0), undetected.sum(axis=0), *sizes])
    distinct, position = np.unique(counts[counts[:, 1] > 0], axis=0, return_inverse=True)
    chance = stats.hypergeom(distinct[:, 2], distinct[:, 1], distinct[:, 3])
    p = 2 * np.minimum(chance.cdf(distinct[:, 0]), chance.sf(distinct[:, 0] - 1))
    return int((q_values(p.clip(0, 1)[position]) < 0.05).sum())
