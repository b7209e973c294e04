"""Choosing samples by their labels, or by a rule on a column."""

import operator
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from omisig.core.arrays import Mask
from omisig.errors import InputError
from omisig.readers import as_covariate, find_column
from omisig.spelling import label_key

_OPERATORS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_RULE = re.compile(rf"\s*(.+?)\s*({'|'.join(_OPERATORS)})\s*(.*?)\s*")


def has_label(column: pd.Series, labels: Sequence[str]) -> Mask:
    return (
        column.map(label_key)
        .isin([label_key(label) for label in labels])
        .to_numpy(dtype=bool, copy=True)
    )


def matches_rule(samples: pd.DataFrame, rule: str) -> Mask:
    parts = _RULE.fullmatch(rule)
    if not parts:
        raise InputError(f'Cannot read the rule {rule!r}. Write it like "storage_days>=200".')
    columns = samples.assign(sample_id=samples.index)
    column, value = columns[find_column(columns.columns, parts[1])], parts[3].strip("'\"")
    compare = _OPERATORS[parts[2]]
    if compare in (operator.eq, operator.ne):
        return compare(has_label(column, [value]), True)
    # Read together, so that the rule's number or date is spelled as the column's are.
    numbers = as_covariate(pd.concat([column, pd.Series([value], ["the rule"], name=column.name)]))
    if numbers.dtype != np.float64 or np.isnan(numbers.iloc[-1]):
        raise InputError(f"The rule {rule!r} needs numbers or dates on both sides. Use == or !=.")
    return compare(numbers.to_numpy()[:-1], numbers.iloc[-1])
