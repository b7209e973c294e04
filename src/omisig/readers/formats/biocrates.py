"""Biocrates MetIDQ and WebIDQ exports: a row for each injection, analytes after the time."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from omisig.cohort import SAMPLE, STANDARD, Cohort, Design
from omisig.errors import InputError
from omisig.readers.cells.kinds import matches
from omisig.readers.cells.source import Source
from omisig.readers.formats.export import Export, first_filled
from omisig.readers.formats.landmarks import Header, headers, required
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Field, Table
from omisig.readers.layout.vocabulary import is_named, named

_TIME, _BAR_CODE, _NAME = "measurement time", "sample bar code", "sample identification"
_TITLE = re.compile(r"(Met|Web)IDQ")
_MOMENT = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d:\d\d(?::\d\d)?)")
_UNDETECTED = r"< *(lod|threshold)"
_UNDETECTED_FILLS = {"A28BA3", "BBA7B9", "6A5ACD"}
_FAILURES = (
    r"> *uloq|.*out of range|no intercept\w*|invalid|incomplete|std/qc.*|missing.*|removed"
    r"|not (measured|calculated)|-?(∞|infinity)"
)


def recognise(source: Source, request: Request) -> bool:
    return any(_headers(source, request))


def read(source: Source, request: Request) -> Cohort:
    grid, top = required(_headers(source, request), source, "'Measurement Time'")
    whole = Table(grid.row(top), grid.spelled(missing_words=_FAILURES))
    time, notes = whole.find(_TIME) or 0, list[str]()
    rows = _injections(whole, top, notes)
    table = Table(whole.header, whole.body[rows, :])
    position = {name: column for column, name in enumerate(table.header) if column > time and name}
    statuses = {n[:-7]: c for n, c in position.items() if n.lower().endswith(" status")}
    skipped = set(statuses.values())
    analytes = [c for c, n in enumerate(table.header) if c > time and n and c not in skipped]
    if not analytes:
        raise InputError(f"{grid.name} has no analytes after 'Measurement Time'. Export it again.")
    names, block = [table.header[column] for column in analytes], table.body[:, analytes]

    undetected = np.zeros(block.shape, bool)
    if source.workbook:
        undetected = source.workbook.filled_with(block, _UNDETECTED_FILLS)
    for feature, name in enumerate(names):
        if name in statuses:
            undetected[:, feature] = matches(table.body[:, [statuses[name]]].text(), _UNDETECTED)

    labels = table.cells(_NAME)
    unique = all(labels) and len(set(labels)) == len(labels)
    ids = labels if unique else first_filled(table.cells(_BAR_CODE), labels)
    export = Export(
        block, ids, names, _sample_fields(table, time), undetected=undetected, notes=notes
    )
    export.feature_fields = _annotations(
        Table(whole.header, grid[top + 1 : rows[0], :]), time, analytes, notes
    )
    export.aliases = [
        name for name in table.header[:time] if is_named(name, f"{_BAR_CODE}|{_NAME}")
    ]
    export.design = Design(subject="Sample Identification", batch="Plate Bar Code")
    export.roles = _other_qc_levels(table.cells("sample type"), notes)
    if above := int(matches(block.text(), r"> *uloq").sum()):
        notes.append(
            f"{above:,} cell(s) say '> ULOQ' and are missing. Export their numbers instead."
        )
    return export.cohort(request)


def _headers(source: Source, request: Request) -> Iterator[Header]:
    return headers(source, request, _TIME, f"plate bar code|{_BAR_CODE}|{_NAME}")


def _injections(whole: Table, top: int, notes: list[str]) -> list[int]:
    """An export may list every injection again under further titles, as areas or retention times."""
    ids = first_filled(whole.cells(_BAR_CODE), whole.cells(_NAME))
    blocks: dict[str, list[int]] = {}
    title = ""
    for row, first in enumerate(whole.body.column(0)):
        if _TITLE.search(first):
            title = first
        elif row > top and ids[row] == ids[top] and whole.body.row(row) != whole.header:
            raise InputError(f"{whole.name}, row {row + 1}: another header starts. Split the file.")
        elif row > top and ids[row] not in ("", ids[top]):
            blocks.setdefault(title, []).append(row)
    if not blocks:
        raise InputError(f"{whole.name} has no rows with a sample bar code. Export it again.")
    read = [title for title in blocks if "concentration" in title.lower()] or list(blocks)[:1]
    if len(read) < len(blocks):
        notes.append(
            f"Read the block {read[0][:80]!r}, and left out {len(blocks) - len(read)} that give "
            "other quantities for the same injections."
        )
    return sorted(row for title in read for row in blocks[title])


def _sample_fields(table: Table, time: int) -> list[Field]:
    """A row merges its LC and FIA runs, which the export lists in any order."""
    fields = [
        (name, [" | ".join(sorted(map(str.strip, cell.split("|")))) for cell in cells])
        if is_named(name, "plate bar code")
        else (name, cells)
        for name, cells in table.fields(range(time + 1))
    ]
    starts = [min(_MOMENT.findall(cell), default=()) for cell in table.body.column(time)]
    if all(starts) and table.find("injection order") is None:
        rank = {start: str(order) for order, start in enumerate(sorted(set(starts)), 1)}
        fields.append(("injection order", [rank[start] for start in starts]))
    return fields


def _annotations(above: Table, time: int, analytes: list[int], notes: list[str]) -> list[Field]:
    """The rows above the injections. One without a label continues the last, as Bio ID does."""
    fields: list[Field] = []
    for row, label in enumerate(above.body.column(time)):
        cells = above.body[:, analytes].row(row)
        if label:
            fields.append((label, cells))
        elif fields:
            name, earlier = fields.pop()
            fields.append(
                (name, ["; ".join(filter(None, p)) for p in zip(earlier, cells, strict=True)])
            )
    # A sum or ratio of analytes is measured by no operating procedure.
    procedures = [cells for name, cells in fields if name.startswith("OP ")]
    derived = named(dict(fields).get("Class", [""] * len(analytes)), ".*indicators?")
    if procedures:
        derived |= np.array(first_filled(*procedures)) == ""
    if derived.any():
        fields.append(("derived", ["yes" if is_derived else "no" for is_derived in derived]))
        notes.append(
            f"{derived.sum():,} features are sums or ratios of others (metabolism indicators). "
            "They were kept, and are marked in the annotation 'derived'."
        )
    return fields


def _other_qc_levels(types: list[str], notes: list[str]) -> np.ndarray:
    """The kit's QC levels differ in concentration, so only one of them can show repeatability."""
    levels = Counter(kind for kind in types if re.match(r"QC Level", kind, re.IGNORECASE))
    usual = max(levels, key=lambda level: (levels[level], level.endswith("2")), default="")
    if len(levels) > 1:
        notes.append(f"{usual!r} serves as the QC. The other QC levels count as standards.")
    return np.array([STANDARD if kind in levels and kind != usual else SAMPLE for kind in types])
