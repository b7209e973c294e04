"""The formats that can be read, in the order in which a file is tried against them."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from omisig.cohort import Cohort
from omisig.errors import InputError
from omisig.readers.cells.columns import find_column
from omisig.readers.cells.parquet import PARQUET
from omisig.readers.cells.source import Source
from omisig.readers.formats.cls import is_cls
from omisig.readers.formats.declarations import DECLARATIONS
from omisig.readers.formats.declared import Declaration
from omisig.readers.formats.plain import read_plain_table
from omisig.readers.layout.request import Request


class Format(NamedTuple):
    name: str
    recognise: Callable[[Source, Request], bool]
    read: Callable[[Source, Request], Cohort]


def _from_file(name: str) -> Format:
    module = import_module(f"{__package__}.{name.replace('-', '')}")
    return Format(name, module.recognise, module.read)


def _declared(name: str) -> Format:
    layouts = DECLARATIONS[name]

    def fitting(source: Source, request: Request) -> Declaration | None:
        return next((one for one in layouts if one.recognise(source, request)), None)

    return Format(
        name,
        lambda source, request: fitting(source, request) is not None,
        lambda source, request: (fitting(source, request) or layouts[0]).read(source, request),
    )


FORMATS = (
    # These sign their files, which are not all tables.
    _from_file("h5ad"),
    _from_file("mwtab"),
    _from_file("mztab-m"),
    _from_file("geo"),
    _from_file("gct"),
    _from_file("somascan"),
    _from_file("perseus"),
    # These are known by the names of their sheets or columns.
    *map(_declared, DECLARATIONS),
    Format("parquet", lambda source, _: source.opening.startswith(PARQUET), read_plain_table),
    _from_file("olink-wide"),
    _from_file("nightingale"),
    _from_file("progenesis"),
    _from_file("cimcb"),
    _from_file("metabolon"),
    _from_file("biocrates"),
    _from_file("ms-dial"),
    _from_file("mzmine"),
    _from_file("isa-tab"),
    _from_file("xcms"),
    _from_file("w4m"),
    # The plain table takes any file, so what follows it is only ever chosen by name.
    Format("table", lambda *_: True, read_plain_table),
    Format("metaboanalyst", lambda *_: True, read_plain_table),
)
_GENE_SET = rb"\A[^\t\n]+\thttps?://\S+\t[A-Za-z0-9]"


def choose_format(source: Source, request: Request, name: str | None) -> Format:
    if name is None:
        _refuse_other_inputs(source)
        return next(known for known in FORMATS if known.recognise(source, request))
    by_name = {known.name: known for known in FORMATS}
    spellings = {known.replace("-", ""): known for known in by_name}
    return by_name[find_column(by_name, spellings.get(name.lower(), name), what="format")]


def _refuse_other_inputs(source: Source) -> None:
    if re.match(_GENE_SET, source.opening) or ".gmt" in map(str.lower, source.path.suffixes):
        raise InputError(
            f"{source.name} lists sets of features (GMT), not measurements. Give it with --pathways."
        )
    if source.opens_with(rb"\^(DATABASE|SERIES|PLATFORM|SAMPLE) = "):
        raise InputError(
            f"{source.name} is in GEO's SOFT format. Download the Series Matrix file from the same page."
        )
    if is_cls(source):
        raise InputError(
            f"{source.name} holds class labels (CLS), not measurements. Give it with --samples."
        )
