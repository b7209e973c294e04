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
from omisig.readers.formats.plain import read_plain_table
from omisig.readers.layout.request import Request


class Format(NamedTuple):
    name: str
    recognise: Callable[[Source, Request], bool]
    read: Callable[[Source, Request], Cohort]


def _from_file(name: str) -> Format:
    module = import_module(f"{__package__}.{name.replace('-', '')}")
    return Format(name, module.recognise, module.read)


FORMATS = (
    # These sign their files, which are not all tables.
    _from_file("h5ad"),
    Format("parquet", lambda source, _: source.opening.startswith(PARQUET), read_plain_table),
    _from_file("mwtab"),
    _from_file("mztab-m"),
    _from_file("geo"),
    _from_file("gct"),
    # These are known by the names of their sheets or columns.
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
    if is_cls(source):
        raise InputError(
            f"{source.name} holds class labels (CLS), not measurements. Give it with --samples."
        )
