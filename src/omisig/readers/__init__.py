"""Read a study's files into a cohort."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from omisig.cohort import Cohort
from omisig.readers.cells.columns import find_column
from omisig.readers.cells.source import FilePath, Source
from omisig.readers.formats.catalogue import choose_format
from omisig.readers.formats.cls import is_cls, with_classes
from omisig.readers.formats.isatab import assignment_file
from omisig.readers.join.blocks import block_names, merge_blocks
from omisig.readers.join.bookkeeping import notes_on_failures, without_bookkeeping
from omisig.readers.join.covariates import as_covariate
from omisig.readers.join.design import with_design
from omisig.readers.join.side_files import annotation_tables, sample_tables
from omisig.readers.layout.names import read_names
from omisig.readers.layout.request import ORIENTATIONS, Request
from omisig.readers.layout.sheets import join_annotations, join_samples

__all__ = ["as_covariate", "find_column", "read_cohort", "read_names"]


def read_cohort(
    table: FilePath | Sequence[FilePath],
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
    study_labels: Mapping[str, Sequence[str]] | None = None,
) -> Cohort:
    """Read a table of measurements, with its sample sheet and feature annotations if given.

    Args:
        table: A CSV, TSV, xlsx or Parquet table or a vendor's export, gzipped or not. Files that
            belong with it, such as a GCT file's CLS, are found in its folder. A list of tables
            gives one cohort of blocks, whose columns have the two levels block and feature.
        samples: A sample sheet, joined by id. The table's order of samples is kept.
        annotations: A table about the features, joined by name.
        format: The table's format. By default it is recognised.
        sheet: The worksheet that holds the table. By default, the largest. In h5ad, a layer.
        orientation: "auto", "samples-in-rows" or "samples-in-columns".
        id_column: The column of sample ids, in the table or the sample sheet. When samples are
            in columns: the row of sample ids, or the column of feature names.
        sample_columns: Names that are sample data if the table has them.
        feature_columns: Names that are features, even if they look like sample data.
        expected_features: A saved model's features. They are features if the table has them.
        study_labels: By column, the labels of the groups to study. An id such as QC-003 does not
            make a sample that has one a quality control. Without labels, any number but 0 is one.

    Raises:
        InputError: The files cannot be read as they are. The message names the place and the fix.
    """
    if not isinstance(table, str | PathLike):
        read = partial(
            read_cohort,
            samples=samples,
            annotations=annotations,
            format=format,
            sheet=sheet,
            orientation=orientation,
            id_column=id_column,
            sample_columns=_as_names(sample_columns),
            feature_columns=_as_names(feature_columns),
            expected_features=_as_names(expected_features),
            study_labels=study_labels,
        )
        return merge_blocks(dict(zip(block_names(table), map(read, table), strict=True)))
    source = Source(assignment_file(Path(table)))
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
        sample_sheets=sample_tables(sample_source, source, sheet) if sample_source else (),
        annotation_sheets=annotation_tables(annotation_source, source, sheet)
        if annotation_source
        else (),
        side_files=tuple(filter(None, (sample_source, annotation_source))),
    )
    chosen = choose_format(source, request, format)
    wanted = request.feature_columns + request.expected_features
    cohort = without_bookkeeping(chosen.read(source, request), wanted)
    if sample_source and is_cls(sample_source):
        cohort = with_classes(cohort, sample_source)
    if request.sample_sheets:
        cohort = join_samples(cohort, request)
    if request.annotation_sheets:
        cohort = join_annotations(cohort, request)
    paths = [opened.path for opened in (source, *request.side_files)]
    cohort = with_design(replace(cohort, format=chosen.name), study_labels or {})
    return replace(
        cohort,
        notes=tuple(dict.fromkeys([*cohort.notes, *notes_on_failures(cohort)])),
        sources=tuple(dict.fromkeys([*paths, *cohort.sources])),
    )


def _as_names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))
