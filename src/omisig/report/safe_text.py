"""Users' text, in a form that figures and pages can hold."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from omisig.results import Results
from omisig.spelling import printable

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


def for_pages[Kind: Results](results: Kind) -> Kind:
    return _with_text(results, printable)


def for_charts[Kind: Results](results: Kind) -> Kind:
    return _with_text(results, lambda text: printable(text) + " " * (text in _JAVASCRIPT_KEYS))


def _with_text[Kind: Results](results: Kind, change: Callable[[str], str]) -> Kind:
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

    tables = {name: changed_table(table) for name, table in results.own_tables.items()}
    findings = tuple(replace(one, facts=changed(one.facts)) for one in results.findings)
    return results.of_views(changed(results.summary), tables, findings)
