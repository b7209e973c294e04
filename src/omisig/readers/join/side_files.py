"""The tables in the files that are given with --samples and --annotations."""

from contextlib import suppress

import numpy as np

from omisig.errors import InputError
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.page import page_of_rows
from omisig.readers.cells.source import Source
from omisig.readers.formats.cls import is_cls
from omisig.readers.formats.geo import is_series_matrix, sample_sheet
from omisig.readers.formats.isatab import without_ontology
from omisig.readers.formats.mwtab import is_results_of
from omisig.readers.formats.mwtab_blocks import is_mwtab, read_blocks
from omisig.readers.layout.table import Table, find_table
from omisig.readers.layout.vocabulary import GROUP_NAMES, SAMPLE_FIELD, named


def sample_tables(source: Source, main: Source, main_sheet: str | None) -> tuple[Table, ...]:
    if is_cls(source):  # it has no ids to join by
        return ()
    if is_mwtab(source):
        return (read_blocks(source).samples,)
    if is_series_matrix(source):
        return (sample_sheet(source),)
    tables = _tables(source, main, main_sheet)
    return tuple(_upright(without_ontology(_without_repeated_forms(one))) for one in tables)


def annotation_tables(source: Source, main: Source, main_sheet: str | None) -> tuple[Table, ...]:
    if is_mwtab(source):
        return tuple(filter(None, [read_blocks(source).metabolites]))
    return _tables(source, main, main_sheet)


def _without_repeated_forms(sheet: Table) -> Table:
    """REDCap gives each filling of a repeating form a row of its own, below the record's."""
    is_own = np.array([not form for form in sheet.cells("redcap repeat instrument")], bool)
    if is_own.all() or not is_own.any():
        return sheet
    note = f"{sheet.name}: skipped {(~is_own).sum():,} row(s) of REDCap's repeating forms."
    return Table(sheet.header, sheet.body[is_own, :], (*sheet.notes, note))


def _upright(sheet: Table) -> Table:
    """Turn a sheet whose samples are columns, as its fields' names down the side show."""
    if sheet.body.shape[0] >= len(sheet.header):
        return sheet
    side, field = sheet.body.column(0), "|".join([SAMPLE_FIELD, *GROUP_NAMES])
    on_top, down_side = named(sheet.header[1:], field).any(), named(side, field).any()
    if on_top or not down_side or len(set(side)) < len(side):
        return sheet
    rows = [[name, *sheet.body.column(column)] for column, name in enumerate(sheet.header)]
    return Table(rows[0], Grid.of(page_of_rows(sheet.name, rows[1:])), sheet.notes)


def _tables(source: Source, main: Source, main_sheet: str | None) -> tuple[Table, ...]:
    """The tables of a side file, which may be the workbook that holds the measurements."""
    if is_results_of(source, main):
        return ()
    grids, tables = source.grids(), []
    if source.path.resolve() == main.path.resolve():
        grids = [grid for grid in grids if grid.name != main.grid(main_sheet).name]
        if not grids:
            raise InputError(f"{source.name} is the table itself. Give it only once.")
    for grid in grids:
        with suppress(InputError):  # a workbook may also have empty sheets, or sheets of prose
            tables.append(find_table(grid))
    return tuple(tables) or (find_table(grids[0] if grids else source.grid()),)
