"""The blocks of a Metabolomics Workbench file, from its text or its JSON form."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from omisig.errors import InputError
from omisig.readers.cells.columns import find_column
from omisig.readers.cells.damage import reporting_damage
from omisig.readers.cells.kinds import EMPTY
from omisig.readers.cells.source import Source
from omisig.readers.layout.table import Table, find_table, table_of_records

SUBJECT = "Subject ID"
_SAMPLE, _ALL_FACTORS = "Sample ID", "Factors"
_SAMPLE_LINE = re.compile(r"^SUBJECT_SAMPLE_FACTORS *\t(.*)", re.MULTILINE)
_RESULTS_NAME = re.compile(r'_RESULTS_FILE[":\s]+([^\s"]+)')
_ANALYSIS = re.compile(rb"^#METABOLOMICS WORKBENCH", re.MULTILINE)
_ANALYSIS_ID = re.compile(rb"ANALYSIS_ID[:\s]+(AN\d+)")
_AGAIN = "\N{OBJECT REPLACEMENT CHARACTER}"
_DATA = r"(?:MS|NMR|DIRECT_INFUSION)_(?:METABOLITE|BINNED)_DATA"

Pairs = dict[str, str]


@dataclass(frozen=True)
class Blocks:
    samples: Table  # ids first
    factors: list[str]  # columns of `samples`
    values: Table | None
    metabolites: Table | None
    results_name: str


def is_mwtab(source: Source) -> bool:
    return source.opens_with(rb'#METABOLOMICS WORKBENCH|\[?\s*\{\s*"METABOLOMICS WORKBENCH"') or (
        source.opens_with(rb"\A\s*\{") and b'"SUBJECT_SAMPLE_FACTORS"' in source.content
    )


def analyses_in(source: Source) -> dict[str, slice]:
    """A study's download holds its analyses one after another. Each one's place in the text."""
    starts = [found.start() for found in _ANALYSIS.finditer(source.text)]
    parts = starmap(slice, pairwise([0, *starts[1:], len(source.text)]))
    found = {}
    for number, part in enumerate(parts, start=1):
        named = _ANALYSIS_ID.search(source.text, part.start, part.stop)
        found[named[1].decode() if named else f"analysis {number}"] = part
    return found


def read_blocks(source: Source, analysis: str | None = None) -> Blocks:
    parts = analyses_in(source)
    part = parts[find_column(parts, analysis or next(iter(parts)), what="analysis")]
    text = source.text[part].decode()
    if text.lstrip().startswith(("{", "[")):
        with reporting_damage(source.name, "mwTab JSON of one analysis", "Download it again."):
            samples, values, metabolites = _from_json(
                source.name, json.loads(text, object_pairs_hook=_all_kept)
            )
    else:
        samples = [_sample_line(line) for line in _SAMPLE_LINE.findall(text)]
        values, metabolites = _block(source, part, _DATA), _block(source, part, "METABOLITES")
    if not samples:
        raise InputError(f"{source.name} has no SUBJECT_SAMPLE_FACTORS. Download it again.")
    factors = list(dict.fromkeys(name for _, _, levels, _ in samples for name in levels))
    records = []
    for sample, subject, levels, more in samples:
        record = {_SAMPLE: sample, SUBJECT: "" if subject == "-" else subject, **levels}
        if len(factors) > 1:
            record[_ALL_FACTORS] = " | ".join(f"{name}:{level}" for name, level in levels.items())
        records.append(record | {name: more[name] for name in more if name not in record})
        records[-1][_SAMPLE] = sample
    results = _RESULTS_NAME.search(text)
    table = table_of_records(source.name, records)
    return Blocks(table, factors, values, metabolites, results[1] if results else "")


def _sample_line(line: str) -> tuple[str, str, Pairs, Pairs]:
    subject, sample, factors, more = [*map(str.strip, line.split("\t")), "", "", ""][:4]
    return sample, subject, _pairs(factors, "|", ":"), _pairs(more, ";", "=")


def _pairs(text: str, between: str, within: str) -> Pairs:
    parts = (pair.partition(within) for pair in text.split(between))
    return {name.strip(): value.strip() for name, found, value in parts if found}


def _block(source: Source, part: slice, name: str) -> Table | None:
    opening = re.compile(rf"^({name})_START.*\n".encode(), re.MULTILINE)
    start = opening.search(source.text, part.start, part.stop)
    if not start:
        return None
    end = source.text.find(b"\n" + start[1] + b"_END", start.end() - 1, part.stop) + 1
    if not end:
        raise InputError(f"{source.name} has no {start[1].decode()}_END. Download it again.")
    grid = source.section(start.end(), end)
    is_factors = np.array([cell.lower() == "factors" for cell in grid.column(0)])
    grid = grid[(grid.kinds != EMPTY).any(axis=1) & ~is_factors, :]
    if grid.shape[0] < 2:
        return None
    # Annotations are often ragged, which is no reason to refuse the measurements.
    return find_table(grid) if name == _DATA else Table(grid.row(0), grid[1:, :])


def _from_json(
    name: str, study: Any
) -> tuple[list[tuple[str, str, Pairs, Pairs]], Table | None, Table | None]:
    (study,) = study if isinstance(study, list) else [study]
    samples = [
        (
            _text(sample[_SAMPLE]),
            _text(sample.get(SUBJECT)),
            _texts(sample.get(_ALL_FACTORS) or {}),
            _texts(sample.get("Additional sample data") or {}),
        )
        for sample in study["SUBJECT_SAMPLE_FACTORS"]
    ]
    data: Any = next((study[key] for key in study if re.fullmatch(_DATA, key)), {})
    values, metabolites = (
        table_of_records(name, [_name_first(_texts(row)) for row in rows]) if rows else None
        for rows in (data.get("Data"), data.get("Metabolites"))
    )
    if values:
        values = Table([name.rstrip(_AGAIN) for name in values.header], values.body)
    return samples, values, metabolites


def _all_kept(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A sample that was measured twice is a key that stands twice."""
    record: dict[str, Any] = {}
    for key, value in pairs:
        while key in record:
            key += _AGAIN
        record[key] = value
    return record


def _name_first(row: Pairs) -> Pairs:
    name = row.pop("Bin range(ppm)", "")
    return {"Metabolite": row.pop("Metabolite", name), **row}


def _texts(record: dict[str, Any]) -> Pairs:
    return {_text(key): _text(value) for key, value in record.items()}


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()
