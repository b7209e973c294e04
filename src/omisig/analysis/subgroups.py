"""For whom the model works: its performance, and the markers' effects, in each level of a column."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from omisig.analysis.overview import figures_of
from omisig.core.arrays import Floats, Integers
from omisig.core.balance import effective_subjects
from omisig.core.regression import simes
from omisig.dataset.columns import categories, sample_column
from omisig.dataset.selection import Dataset
from omisig.errors import InputError
from omisig.evaluation.evaluate import Evaluation
from omisig.evaluation.metrics import estimate
from omisig.evaluation.subgroups import Levels
from omisig.findings import Finding, warning
from omisig.markers.contrast import effects, plan_contrast, q_values
from omisig.markers.signature import Signature
from omisig.outcomes import TwoGroups
from omisig.outcomes.auc_intervals import proportion_interval
from omisig.outcomes.base import FEWEST_SUBJECTS
from omisig.results.tables import ABSENT

MOST_LEVELS = 12
# Columns that no one named are looked at if they have at most so many levels, two of this size.
_MOST_UNASKED_LEVELS, _FEWEST_UNASKED = 5, 10
# The chance of any false warning, which all columns and rates share.
_ALPHA = 0.04
_RATES = {"sensitivity": True, "specificity": False}


class Subgroups(NamedTuple):
    table: pd.DataFrame
    markers: pd.DataFrame
    findings: list[Finding]


def subgroup_columns(
    data: Dataset, asked: tuple[str, ...]
) -> tuple[dict[str, pd.Series], set[str]]:
    """Each column's labels; and the columns that are shown even if nothing differs."""
    named = {str(sample_column(data.samples, name).name) for name in asked}
    covariates = {str(sample_column(data.samples, name).name) for name in data.covariates}
    columns = {}
    for name in data.samples.columns:
        labels = categories(data.samples[name])
        sizes = labels[labels != ""].value_counts()
        if name in named and (name in data.asked or not 1 < len(sizes) <= MOST_LEVELS):
            raise InputError(
                f"--subgroup needs a column of 2 to {MOST_LEVELS} labels other than the outcome, and "
                f"{name!r} has {len(sizes)}. For a number, add a column of its bands."
            )
        is_promising = len(sizes) <= _MOST_UNASKED_LEVELS and (sizes >= _FEWEST_UNASKED).sum() > 1
        is_wanted = name in named | covariates and 1 < len(sizes) <= MOST_LEVELS
        if name not in data.asked and (is_wanted or (is_promising and name != data.columns.site)):
            spellings = data.samples[name].groupby(labels).transform("first")
            columns[name] = spellings.where(labels != "")
    return columns, (named | covariates) & columns.keys()


def examine_subgroups(
    columns: dict[str, pd.Series], shown: set[str], headline: Evaluation, signature: Signature
) -> Subgroups:
    tables, markers, findings = [], [], []
    for name, labels in columns.items() if headline.plan.comparable else ():
        rows = np.flatnonzero(labels.notna())
        codes, levels = pd.factorize(labels.iloc[rows], sort=True)
        table = _by_level(headline, rows, codes).assign(column=name, level=levels)
        found = list(_findings(table, headline, _ALPHA / len(columns)))
        if found or name in shown:
            tables.append(table[["column", "level", *table.columns[:-2]]])
            markers.append(_differing(headline, signature, rows, codes, levels).assign(column=name))
            findings += found
    if not tables:
        return Subgroups(ABSENT, ABSENT, [])
    return Subgroups(
        pd.concat(tables, ignore_index=True), pd.concat(markers, ignore_index=True), findings
    )


def _by_level(headline: Evaluation, rows: Integers, codes: Integers) -> pd.DataFrame:
    plan, scores, figures = headline.plan.among(rows), headline.scores[:, rows], []
    for level in range(codes.max() + 1):
        own, row = plan.among(np.flatnonzero(codes == level)), dict[str, Any]()
        row |= own.outcome.by_person.tally | dict.fromkeys(
            ("figure", "figure_low", "figure_high"), np.nan
        )
        if own.outcome.most_folds >= FEWEST_SUBJECTS:
            row |= figures_of(estimate(own, scores[:, codes == level]))
        figures.append(row)
    table, levels = pd.DataFrame(figures), Levels(plan, codes)
    table["p_value"] = levels.p_of_metric(scores) if table["figure"].count() > 1 else np.nan
    if isinstance(plan.outcome, TwoGroups) and (margins := headline.held_out.margins) is not None:
        is_right = ((margins[:, rows] > 0) == plan.outcome.is_case).mean(axis=0)
        for rate, side in _RATES.items():
            among = plan.outcome.is_case == side
            weights = [plan.weights * among * (codes == level) for level in table.index]
            table[[rate, f"{rate}_low", f"{rate}_high"]] = [_rate(is_right, one) for one in weights]
            table[f"{rate}_p"] = (
                levels.p_of_rate(is_right, among) if table[rate].count() > 1 else np.nan
            )
    return table


def _rate(is_right: Floats, weights: Floats) -> tuple[float, float, float]:
    if not weights.sum():
        return np.nan, np.nan, np.nan
    share = float(np.average(is_right, weights=weights))
    return share, *proportion_interval(share, effective_subjects(weights))


def _findings(table: pd.DataFrame, headline: Evaluation, alpha: float) -> Iterator[Finding]:
    """A level fails if the levels differ beyond chance, and the model is of no use in that one."""
    if headline.verdict != "signal":
        return
    outcome, rates = headline.plan.outcome, [rate for rate in _RATES if rate in table]
    alpha /= 1 + len(rates)
    for row in table.to_dict("records"):
        place = {"column": row["column"], "level": row["level"]}
        missed = [
            rate
            for rate in rates
            if row[f"{rate}_p"] <= alpha and row[rate] < 0.5 <= table[rate].max()
        ]
        is_useless = (
            row["figure"] < min(outcome.useful, headline.estimate)
            and row["figure_low"] <= outcome.chance
        )
        if missed:
            code = "subgroup missed" if missed[0] == "sensitivity" else "subgroup alarmed"
            yield warning(code, share=row[missed[0]], best=table[missed[0]].max(), **place)
        elif row["p_value"] <= alpha and is_useless:
            yield warning(
                "subgroup fails", figure=row["figure"], best=table["figure"].max(), **place
            )


def _differing(
    headline: Evaluation, signature: Signature, rows: Integers, codes: Integers, levels: pd.Index
) -> pd.DataFrame:
    """The markers whose effect differs between the levels at q < 0.05, by Welch's test."""
    outcome, values = headline.plan.outcome, signature.logged.to_numpy()
    parts = {name: rows[codes == level] for level, name in enumerate(levels)}
    parts = {
        name: own for name, own in parts.items() if outcome.take(own).most_folds >= FEWEST_SUBJECTS
    }
    columns = ["feature", "effects", "p_value", "q_value"]
    if len(parts) < 2:
        return pd.DataFrame(columns=columns)
    sizes = np.array([outcome.take(own).most_folds for own in parts.values()])
    by_question = [
        [effects(plan_contrast(question.take(own)), values[own]) for own in parts.values()]
        for question in outcome.questions
    ]
    p_values = np.column_stack([_welch(tables, sizes) for tables in by_question])
    p, best = simes(p_values), np.nan_to_num(p_values, nan=2).argmin(axis=1)
    table = pd.DataFrame(
        {"feature": signature.logged.columns, "p_value": p, "q_value": q_values(p)}
    )
    table = table.query("q_value < 0.05").sort_values("p_value")
    table["effects"] = [
        "; ".join(
            f"{name}: {one['effect_size'].iloc[feature]:z.2f}"
            for name, one in zip(parts, by_question[best[feature]], strict=True)
        )
        for feature in table.index
    ]
    return table[columns]


def _welch(tables: list[pd.DataFrame], sizes: Integers) -> Floats:
    differences, errors = (
        np.array([one[name] for one in tables]) for name in ("difference", "error")
    )
    weights, k = 1 / errors.clip(1e-12) ** 2, len(tables)
    shares = weights / weights.sum(axis=0)
    spread = (weights * (differences - (shares * differences).sum(axis=0)) ** 2).sum(axis=0) / (
        k - 1
    )
    doubt = ((1 - shares) ** 2 / (sizes[:, None] - 1)).sum(axis=0) / (k**2 - 1)
    return stats.f.sf(spread / (1 + 2 * (k - 2) * doubt), k - 1, 1 / (3 * doubt))
