"""The tables in the files that are given with --samples and --annotations."""

from contextlib import suppress

from omisig.errors import InputError
from omisig.readers.source import Source
from omisig.readers.table import Table, find_table
from omisig.readers.vendors.cls import is_cls
from omisig.readers.vendors.isatab import without_ontology
from omisig.readers.vendors.mwtab import is_results_of
from omisig.readers.vendors.mwtab_blocks import is_mwtab, read_blocks


def sample_tables(source: Source, main: Source, main_sheet: str | None) -> tuple[Table, ...]:
    if is_cls(source):  # it has no ids to join by
        return ()
    if is_mwtab(source):
        return (read_blocks(source).samples,)
    return tuple(map(without_ontology, _tables(source, main, main_sheet)))


def annotation_tables(source: Source, main: Source, main_sheet: str | None) -> tuple[Table, ...]:
    if is_mwtab(source):
        return tuple(filter(None, [read_blocks(source).metabolites]))
    return _tables(source, main, main_sheet)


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
