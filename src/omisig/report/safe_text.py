"""Users' text, in a form that figures and pages can hold."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from omisig.spelling import printable
from omisig.study.results import Results

# Vega keeps its groups in plain JavaScript objects, which have these keys from the start.
_JAVASCRIPT_KEYS = {
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
    "__proto__",
    *(f"__{verb}{kind}__" for verb in ("define", "lookup") for kind in ("Getter", "Setter")),
}


def for_pages(results: Results) -> Results:
    return _with_text(results, printable)


def for_charts(results: Results) -> Results:
    return _with_text(results, lambda text: printable(text) + " " * (text in _JAVASCRIPT_KEYS))


def _with_text(results: Results, change: Callable[[str], str]) -> Results:
    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {changed(key): changed(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    def changed_table(table: pd.DataFrame) -> pd.DataFrame:
        for name in table.select_dtypes(exclude=["number", "bool"]):
            spellings = {
                one: new for one in table[name].dropna().unique() if (new := changed(one)) != one
            }
            if spellings:
                table = table.assign(**{name: table[name].replace(spellings)})
        return table

    return Results(
        changed(results.summary), {name: changed_table(one) for name, one in results.tables.items()}
    )
