"""AnnData h5ad: the matrix X or a layer, with obs for the samples and var for the features."""

from contextlib import closing

import numpy as np

from omisig.cohort import Cohort
from omisig.errors import InputError
from omisig.readers.cells.columns import find_column
from omisig.readers.cells.damage import reporting_damage
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.limits import check_cohort, check_grid
from omisig.readers.cells.page import page_of_numbers
from omisig.readers.cells.source import Source
from omisig.readers.formats.export import Export
from omisig.readers.formats.hdf5 import Store
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Field
from omisig.readers.layout.vocabulary import SAMPLE_ID, is_named

_RAW = "raw/X"


def recognise(source: Source, request: Request) -> bool:
    return source.opening.startswith(b"\x89HDF\r\n\x1a\n")


def read(source: Source, request: Request) -> Cohort:
    with (
        reporting_damage(source.name, "AnnData file", "Write it again with write_h5ad."),
        closing(Store(source)) as store,
    ):
        path, notes = _matrix_path(store, request.sheet)
        shape = _shape(store, path)
        check_cohort(source.name, *shape)
        check_grid(source.name, *shape)
        ids, sample_fields = _frame(store, "obs", shape[0])
        names, feature_fields = _frame(store, "raw/var" if path == _RAW else "var", shape[1])
        block = Grid.of(page_of_numbers(source.name, _matrix(store, path, shape)))
    aliases = [name for name, _ in sample_fields if is_named(name, SAMPLE_ID)]
    return Export(block, ids, names, sample_fields, feature_fields, aliases, notes=notes).cohort(
        request
    )


def _matrix_path(store: Store, layer: str | None) -> tuple[str, list[str]]:
    layers = {name: f"layers/{name}" for name in store.find("layers") or []}
    if store.find(_RAW) is not None:
        layers.setdefault("raw", _RAW)
    if layer not in (None, "X"):
        return layers.get(find_column(["X", *layers], str(layer), what="layer"), "X"), []
    others = f"--sheet names a layer: {', '.join(layers)}." if layers else ""
    if store.find("X") is None:
        raise InputError(f"{store.name} has no matrix X. {others or 'Write it again with one.'}")
    return "X", [f"Read X of {store.name}. {others}"] if layers else []


def _shape(store: Store, path: str) -> tuple[int, int]:
    rows, columns = (
        store.attribute(path, "shape", "h5sparse_shape")
        if store.is_group(path)
        else store.find(path).shape
    )
    return int(rows), int(columns)


def _matrix(store: Store, path: str, shape: tuple[int, int]) -> np.ndarray:
    from scipy import sparse

    if not store.is_group(path):
        return _floats(store.array(path))
    layout = _text(store.attribute(path, "encoding-type", "h5sparse_format"))
    data, indices, starts = (
        store.array(f"{path}/{part}") for part in ("data", "indices", "indptr")
    )
    build = {"csr": sparse.csr_array, "csc": sparse.csc_array}[layout[:3]]
    matrix = build((_floats(data), indices, starts), shape=shape)
    matrix.check_format(full_check=True)  # toarray trusts the indices
    return matrix.toarray()


def _floats(numbers: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # signalling NaNs
        return numbers.astype(float, casting="same_kind")


def _frame(store: Store, path: str, length: int) -> tuple[list[str], list[Field]]:
    """The index and the columns of obs or var."""
    if store.is_group(path):
        index, columns = store.attribute(path, "_index"), store.attribute(path, "column-order")
        names = map(_text, [index, *np.ravel(columns)])
        fields = [(name, _column(store, path, name)) for name in names]
    else:  # before anndata 0.7: one array of records, with the categories in uns
        records = store.array(path)
        fields = [
            (name, _decoded(store, records[name], f"uns/{name}_categories"))
            for name in records.dtype.names or ()
        ]
    if any(len(cells) != length for _, cells in fields):
        raise InputError(f"{store.name}: {path} does not fit the matrix. Write the file again.")
    return fields[0][1], fields[1:]


def _column(store: Store, frame: str, name: str) -> list[str]:
    path = f"{frame}/{name}"
    if store.find(f"{path}/codes") is not None:
        return _decoded(store, store.array(f"{path}/codes"), f"{path}/categories")
    if store.is_group(path):
        return _texts(store, path)
    return _decoded(store, store.array(path), f"{frame}/__categories/{name}")  # anndata 0.7


def _decoded(store: Store, cells: np.ndarray, categories: str) -> list[str]:
    """The cells as text, or their categories if there are any. Code -1 means missing."""
    if store.find(categories) is None:
        return [*map(_text, cells)]
    labels = [*_texts(store, categories), ""]
    return [labels[code] for code in cells]


def _texts(store: Store, path: str) -> list[str]:
    if not store.is_group(path):
        return [*map(_text, store.array(path))]
    cells = zip(store.array(f"{path}/values"), store.array(f"{path}/mask"), strict=True)
    return ["" if masked else _text(cell) for cell, masked in cells]


def _text(cell: object) -> str:
    if isinstance(cell, np.floating):
        return "" if np.isnan(cell) else str(cell).removesuffix(".0")
    return (cell.decode() if isinstance(cell, bytes) else str(cell)).strip()
