"""What each block adds, and the modules that span blocks."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from omisig.core.arrays import Floats
from omisig.dataset.selection import Dataset
from omisig.evaluation.bootstrap import paired_gain
from omisig.evaluation.cross_validation import Candidate, cross_validate
from omisig.evaluation.evaluate import Evaluation
from omisig.evaluation.folds import Plan
from omisig.evaluation.metrics import estimate
from omisig.execution.runner import Runner
from omisig.markers.signature import Signature
from omisig.outcomes import TwoGroups
from omisig.outcomes.base import FEWEST_SUBJECTS
from omisig.recipes import build
from omisig.results.tables import RunTables
from omisig.settings import Recipe

_NAMED_MEMBERS = 4


def with_block_tables(
    tables: RunTables,
    data: Dataset,
    recipe: Recipe,
    headline: Evaluation,
    signature: Signature,
    runner: Runner,
) -> RunTables:
    markers = tables.markers.copy()
    markers.insert(1, "block", markers["feature"].map(data.feature_blocks))
    return replace(
        tables,
        markers=markers,
        block_patterns=block_patterns(data),
        blocks=blocks_alone(data, headline.plan, recipe, headline.scores, runner),
        spanning_modules=spanning_modules(data, signature),
    )


def block_patterns(data: Dataset) -> pd.DataFrame:
    """Who has which blocks."""
    names = np.array(data.block_names)
    patterns = pd.Series([" + ".join(names[row]) for row in data.matrix.presence], name="blocks")
    columns: dict[str, Any] = {"samples": 1}
    if isinstance(data.outcome, TwoGroups):
        columns = {"cases": data.outcome.is_case, "controls": ~data.outcome.is_case}
    counts = pd.DataFrame(columns, patterns.index).groupby(patterns).sum()
    return counts.loc[patterns.value_counts().index].reset_index()


def blocks_alone(
    data: Dataset, plan: Plan, recipe: Recipe, together: Floats, runner: Runner
) -> pd.DataFrame:
    """Each block alone against all together, on the same folds and on the subjects who have it."""
    rows = []
    for number, (name, (having, part)) in enumerate(
        zip(data.block_names, data.matrix.by_block(), strict=True)
    ):
        own = plan.among(having)
        rows.append({"block": name, "features": part.values.shape[1], **own.outcome.tally})
        if own.outcome.most_folds < FEWEST_SUBJECTS or not own.is_trainable:
            continue
        options = {
            key: (getattr(recipe, key) * len(data.block_names))[number]
            for key in ("scale", "normalise")
        }
        candidates = [Candidate(partial(build, recipe.model_copy(update=options)))]
        scores = cross_validate(part, own, candidates, runner, f"Block {number + 1} alone")[
            0
        ].scores
        alone, gain = estimate(own, scores), paired_gain(own, together[:, having], scores)
        figures = (alone.value, *alone.interval, alone.value + gain[0], *gain)
        rows[-1] |= zip(
            ("figure", "figure_low", "figure_high", "together", "gain", "gain_low", "gain_high"),
            figures,
            strict=True,
        )
    return pd.DataFrame(rows)


def spanning_modules(data: Dataset, signature: Signature) -> pd.DataFrame:
    members = signature.members.assign(
        block=lambda table: table["feature"].map(data.feature_blocks)
    )
    members = members.sort_values("weight", key=abs, ascending=False, kind="stable")
    by_block = (
        members.groupby(["module", "block"], sort=False)["feature"].agg(_describe).reset_index()
    )
    by_block["text"] = by_block["block"] + ": " + by_block["feature"]
    spans = by_block.groupby("module").agg(blocks=("block", "size"), members=("text", ". ".join))
    shown = signature.modules[["module", "rank", "effect_size", "q_value"]]
    return shown.join(spans.query("blocks > 1"), on="module", how="inner").reset_index(drop=True)


def _describe(features: pd.Series) -> str:
    further = len(features) - _NAMED_MEMBERS
    return "; ".join(features[:_NAMED_MEMBERS]) + (f" and {further} more" if further > 0 else "")
