"""Read a study's files into a cohort."""

from collections.abc import Iterable
from dataclasses import replace

from omisig.cohort import Cohort
from omisig.readers.columns import find_column
from omisig.readers.covariates import as_covariate
from omisig.readers.design import with_design
from omisig.readers.formats import choose_format
from omisig.readers.names import read_names
from omisig.readers.request import ORIENTATIONS, Request
from omisig.readers.sheets import join_annotations, join_samples, side_tables
from omisig.readers.source import FilePath, Source

__all__ = ["as_covariate", "find_column", "read_cohort", "read_names"]


def read_cohort(
    table: FilePath,
    samples: FilePath | None = None,
    annotations: FilePath | None = None,
    *,
    format: str | None = None,
    sheet: str | None = None,
    orientation: str = "auto",
    id_column: str | None = None,
    sample_columns: Iterable[str] = (),
    feature_columns: Iterable[str] = (),
    expected_features: Iterable[str] = (),
) -> Cohort:
    """Read a table of measurements, with its sample sheet and feature annotations if given.

    Args:
        table: A CSV, TSV or xlsx file, gzipped or not.
        samples: A sample sheet, joined by id. The table's order of samples is kept.
        annotations: A table about the features, joined by name.
        format: The table's format. By default it is recognised.
        sheet: The worksheet that holds the table. By default, the largest.
        orientation: "auto", "samples-in-rows" or "samples-in-columns".
        id_column: The column of sample ids, in the table or the sample sheet. When samples are
            in columns: the row of sample ids, or the column of feature names.
        sample_columns: Names that are sample data if the table has them.
        feature_columns: Names that are features, even if they look like sample data.
        expected_features: A saved model's features. They are features if the table has them.

    Raises:
        InputError: The files cannot be read as they are. The message names the place and the fix.
    """
    source = Source(table)
    sample_source, annotation_source = (
        None if path is None else Source(path) for path in (samples, annotations)
    )
    request = Request(
        sheet=sheet,
        orientation=find_column(ORIENTATIONS, orientation, what="orientation"),
        id_column=id_column,
        sample_columns=_as_names(sample_columns),
        feature_columns=_as_names(feature_columns),
        expected_features=_as_names(expected_features),
        sample_sheets=side_tables(sample_source, source, sheet) if sample_source else (),
        annotation_sheets=side_tables(annotation_source, source, sheet)
        if annotation_source
        else (),
    )
    chosen = choose_format(source, format)
    cohort = chosen.read(source, request)
    if sample_source:
        cohort = join_samples(cohort, request)
    if annotation_source:
        cohort = join_annotations(cohort, request)
    paths = [opened.path for opened in (source, sample_source, annotation_source) if opened]
    sources = tuple(dict.fromkeys([*paths, *cohort.sources]))
    return replace(with_design(cohort), format=chosen.name, sources=sources)


def _as_names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))
