"""The formats that can be read, in the order in which a file is tried against them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from omisig.cohort import Cohort
from omisig.errors import InputError
from omisig.readers.columns import find_column
from omisig.readers.parquet import PARQUET
from omisig.readers.plain import read_plain_table
from omisig.readers.request import Request
from omisig.readers.source import Source
from omisig.readers.vendors import (
    biocrates,
    cimcb,
    gct,
    geo,
    h5ad,
    isatab,
    metabolon,
    msdial,
    mwtab,
    mzmine,
    mztab,
    w4m,
    xcms,
)
from omisig.readers.vendors.cls import is_cls


class Format(NamedTuple):
    name: str
    recognise: Callable[[Source, Request], bool]
    read: Callable[[Source, Request], Cohort]


FORMATS = (
    # These sign their files, which are not all tables.
    Format("h5ad", h5ad.recognise, h5ad.read),
    Format("parquet", lambda source, _: source.opening.startswith(PARQUET), read_plain_table),
    Format("mwtab", mwtab.recognise, mwtab.read),
    Format("mztab-m", mztab.recognise, mztab.read),
    Format("geo", geo.recognise, geo.read),
    Format("gct", gct.recognise, gct.read),
    # These are known by the names of their sheets or columns.
    Format("cimcb", cimcb.recognise, cimcb.read),
    Format("metabolon", metabolon.recognise, metabolon.read),
    Format("biocrates", biocrates.recognise, biocrates.read),
    Format("ms-dial", msdial.recognise, msdial.read),
    Format("mzmine", mzmine.recognise, mzmine.read),
    Format("isa-tab", isatab.recognise, isatab.read),
    Format("xcms", xcms.recognise, xcms.read),
    Format("w4m", w4m.recognise, w4m.read),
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
