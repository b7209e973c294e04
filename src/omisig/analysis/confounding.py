"""Is it biology? The outcome against every sample column and against missingness, before any model."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import stats

from omisig.analysis.table_one import by_subject, short_number, table_one
from omisig.core.arrays import Floats, Mask
from omisig.core.confounders import orthonormal
from omisig.core.regression import simes
from omisig.dataset.columns import covariate_frame, sample_column
from omisig.dataset.selection import Dataset
from omisig.days import DAY_ZERO
from omisig.errors import InputError
from omisig.evaluation.folds import plan_one_test
from omisig.findings import Finding, warning
from omisig.markers.contrast import q_values
from omisig.outcomes import Outcome, TwoGroups
from omisig.outcomes.base import FEWEST_SUBJECTS
from omisig.readers.join.covariates import holds_dates

_PERMUTATIONS = 999
MISSINGNESS = "share of values missing or zero"
BALANCED, NAMED, OTHER, MEASURED, BLOCK = "balanced for", "named", "not named", "measured", "block"
DESCRIBED = "described"


def basis_of(column: pd.Series) -> Floats:
    """Columns that span a covariate's categories, or its ranks and then their distance from the middle."""
    if column.dtype != np.float64:
        return orthonormal(pd.get_dummies(column, dtype=float).to_numpy())
    ranks = column.rank()
    level = orthonormal((ranks - ranks.mean()).fillna(0).to_numpy()[:, None])
    distance = (ranks - ranks.mean()).abs()
    spread = (distance - distance.mean()).fillna(0).to_numpy()[:, None]
    return np.hstack([level, orthonormal((spread - level @ (level.T @ spread)).round(9))])


def _explained(labels: Floats, basis: Floats) -> Floats:
    """`labels` is draws by questions by samples."""
    centred = labels - labels.mean(axis=2, keepdims=True)
    return ((centred @ basis) ** 2).sum(axis=(1, 2)) / (centred**2).sum(axis=(1, 2))


def _targets(outcome: Outcome) -> Floats:
    return np.array([one.target for one in outcome.questions])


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
    return "{} (SD {}, {} to {})".format(*map(short_number, (mean, sd, low, high)))


def check_confounding(
    data: Dataset, seed: int, described: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame, list[Finding]]:
    """A row for each column, with a permutation test by subject; and the same as a paper's Table 1.

    Of the columns that the study does not use, they hold those that are `described`, or that go
    with the outcome.
    """
    columns, headings = _columns(data), side_headings(data)
    wanted = {str(sample_column(data.samples, name).name) for name in described}
    for name in sorted(
        wanted - {*columns, *(sample_column(data.samples, one).name for one in data.covariates)}
    ):
        columns[name] = (DESCRIBED, covariate_frame(data.samples, [name])[name])
    everyone = plan_one_test(data.outcome, seed).unbalanced
    draws = range(_PERMUTATIONS if columns else 0)
    outcomes = [everyone.outcome, *(everyone.permuted(one).outcome for one in draws)]
    labels = np.array(list(map(_targets, outcomes)))
    rows = []
    for name, (role, column) in columns.items():
        basis = basis_of(column)
        explained = _explained(labels, basis)
        by_chance = float(explained[1:].mean())
        is_a_column = role not in (MEASURED, BLOCK)
        dated = is_a_column and holds_dates(sample_column(data.samples, name))
        in_level = _explained(labels[:1], basis[:, :1])[0]
        rows.append(
            {
                "covariate": name,
                "role": role,
                **{
                    key: _describe(by_subject(data, column, side), dated)
                    for side, key in headings.items()
                },
                "adjusted": role == BALANCED,
                "explained": max(explained[0] - by_chance, 0) / max(1 - by_chance, 1e-9),
                "p_value": (explained >= explained[0] - 1e-12).mean(),
                "in_spread": bool(column.dtype == np.float64 and in_level < explained[0] / 2),
            }
        )
    names = ["covariate", "role", *headings.values(), "adjusted", "explained", "p_value"]
    table = pd.DataFrame(rows, columns=[*names, "in_spread"])
    others = table.query("role == @OTHER")
    is_idle = table.index.isin(others.index[q_values(others["p_value"].to_numpy(float)) >= 0.05])
    findings = list(_findings(table[~is_idle].query("p_value < 0.05 and role != @DESCRIBED")))
    table = table[~is_idle | table["covariate"].isin(wanted)]
    shown = {row.covariate: (columns[row.covariate][1], row.p_value) for row in table.itertuples()}
    by_question = [_detection_p(data, one.is_upper) for one in everyone.outcome.questions]
    if len(uneven := data.features[q_values(simes(np.column_stack(by_question))) < 0.05]):
        findings.append(warning("uneven detection", features=uneven))
    return table.reset_index(drop=True), table_one(data, shown, headings), findings


def side_headings(data: Dataset) -> dict[str, str]:
    """Each side's column in the cohort table."""
    if isinstance(data.outcome, TwoGroups):
        return dict(zip(data.sides.categories[::-1], ("cases", "controls"), strict=True))
    return {side: f"in {side}" for side in data.sides.categories}


def _columns(data: Dataset) -> dict[str, tuple[str, pd.Series]]:
    """What to test, each with its role."""
    ids, confounders, presence = data.samples.index, data.outcome.confounders, data.matrix.presence
    columns = {name: (BALANCED, pd.Series(one, ids, object)) for name, one in data.batches.items()}
    columns |= {name: (BALANCED, pd.Series(one, ids)) for name, one in confounders.orders.items()}
    for name, column in data.covariates.items():
        if sample_column(data.samples, name).name not in columns:
            columns[name] = (BALANCED if name in confounders.names else NAMED, column)
    used = {sample_column(data.samples, name).name for name in columns}
    for name, column in usable_columns(data).items():
        if name not in used and name not in dict(data.columns).values():
            columns[name] = (OTHER, column)
    share = data.undetected.sum(axis=1) / (presence @ np.bincount(data.matrix.block_numbers))
    if np.ptp(share) > 0:
        columns[MISSINGNESS] = (MEASURED, pd.Series(share, ids))
    for name, has in zip(data.block_names, presence.T, strict=True):
        if not has.all():
            answers = pd.Series(np.where(has, "yes", "no"), ids, object)
            columns[f"having the block {name}"] = (BLOCK, answers)
    return columns


def usable_columns(data: Dataset) -> dict[str, pd.Series]:
    """The sample columns, other than the outcome's, that can be read and tested."""
    columns = {}
    for name in data.samples.columns.difference(data.asked, sort=False):
        with suppress(InputError):  # A column that no one asked for must not stop the run.
            column = covariate_frame(data.samples, [name], list(data.batches))[name]
            if _is_testable(column, data.sides):
                columns[name] = column
    return columns


def _is_testable(column: pd.Series, sides: pd.Categorical) -> bool:
    most = np.inf if column.dtype == np.float64 else column.count() / 2
    known = [column[sides == side].count() >= FEWEST_SUBJECTS for side in sides.categories]
    return sum(known) > 1 and 1 < column.nunique() <= most


def _findings(differing: pd.DataFrame) -> Iterator[Finding]:
    codes = {
        BALANCED: "differs, balanced",
        NAMED: "differs",
        MEASURED: "gaps differ",
        BLOCK: "blocks differ",
    }
    for row in differing.query("role != @OTHER").itertuples():
        aspect, option = (
            "spread" if row.in_spread else "values",
            "adjust" if row.role == NAMED else None,
        )
        yield warning(codes[row.role], option, column=row.covariate, aspect=aspect, p=row.p_value)
    others = differing.query("role == @OTHER").sort_values("explained", ascending=False)
    for in_spread, names in others.groupby("in_spread")["covariate"]:
        yield warning("others spread" if in_spread else "others differ", "adjust", columns=names)


def _detection_p(data: Dataset, is_case: Mask) -> Floats:
    """Fisher's exact test for each feature that has gaps, on each subject's first sample."""
    subjects = data.outcome.subjects
    rows = slice(None) if subjects is None else np.unique(subjects, return_index=True)[1]
    undetected, is_case = data.undetected[rows], is_case[rows]
    presence, blocks = data.matrix.presence[rows], data.matrix.block_numbers
    sizes = presence.sum(axis=0)[blocks], presence[is_case].sum(axis=0)[blocks]
    counts = np.column_stack([undetected[is_case].sum(axis=0), undetected.sum(axis=0), *sizes])
    distinct, position = np.unique(counts[counts[:, 1] > 0], axis=0, return_inverse=True)
    chance = stats.hypergeom(distinct[:, 2], distinct[:, 1], distinct[:, 3])
    p = 2 * np.minimum(chance.cdf(distinct[:, 0]), chance.sf(distinct[:, 0] - 1))
    p_values = np.full(len(counts), np.nan)
    p_values[counts[:, 1] > 0] = p.clip(0, 1)[position]
    return p_values
