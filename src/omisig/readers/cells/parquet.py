"""A Parquet file as a page of cells, so that it is understood just as a CSV file is."""

from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omisig.errors import InputError, listing
from omisig.readers.cells.damage import reporting_damage
from omisig.readers.cells.kinds import terminate
from omisig.readers.cells.limits import ALWAYS_UNPACKED_BYTES, check_grid, check_unpacked
from omisig.readers.cells.page import NumberPage, Page

PARQUET = b"PAR1\x15"  # with the first byte of a page, since PAR1 is also a gene
_CELLS_AT_ONCE = 8_000_000


def parquet_page(name: str, content: bytes) -> Page:
    import pyarrow.parquet as pq

    with reporting_damage(name, "Parquet file", "Write it again, or save it as CSV."):
        file = pq.ParquetFile(pa.BufferReader(content))
        schema = file.schema_arrow
        if unfit := [c.name for c in schema if c.type.num_fields or "binary" in str(c.type)]:
            raise InputError(f"{name}: {listing(unfit)} hold lists or bytes. Leave them out.")
        (order, header), kinds = _index_first(schema), schema.types
        width, is_double = len(header), np.array([kinds[c] == pa.float64() for c in order])
        doubles, others = order[is_double].tolist(), order[~is_double].tolist()
        texts, numbers, size = [terminate(header)], [np.full((1, width), np.nan)], 0
        for batch in file.iter_batches(_rows_at_once(name, len(content), file.metadata)):
            texts.append(_as_cells(batch.select(others), is_double))
            numbers.append(np.full((len(batch), width), np.nan))
            if doubles:
                numbers[-1][:, is_double] = batch.select(doubles).to_tensor(null_to_nan=True)
            size += texts[-1].nbytes + 8 * len(doubles) * len(batch)
            check_unpacked(name, len(content), size)
        cells = pa.concat_arrays(texts)
        cells.validate(full=True)
        widths = np.full(len(cells) // width, width)
        return NumberPage(name, cells, width, widths, numbers=np.vstack(numbers))


def _index_first(schema: pa.Schema) -> tuple[np.ndarray, list[str]]:
    """pandas stores its index last, under a made-up name if it has none."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    names = schema.names
    order = np.argsort([name not in index for name in names], kind="stable")
    return order, ["" if names[c].startswith("__index_level_") else names[c] for c in order]


def _rows_at_once(name: str, packed: int, metadata: pa.parquet.FileMetaData) -> int:
    """Check the declared sizes, and give a number of rows that is safe to unpack."""
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    rows = max(metadata.num_rows, sum(abs(group.num_rows) for group in groups))
    check_grid(name, rows, metadata.num_columns)
    check_unpacked(name, packed, sum(group.total_byte_size for group in groups))
    texts = [c for c, column in enumerate(metadata.schema) if column.physical_type == "BYTE_ARRAY"]
    # A text that is stored once may stand in every row.
    longest_row = max(
        (sum(group.column(c).total_uncompressed_size for c in texts) for group in groups), default=0
    )
    by_text = 5 * ALWAYS_UNPACKED_BYTES // max(1, longest_row)
    return max(1, min(_CELLS_AT_ONCE // metadata.num_columns, by_text))


def _as_cells(batch: pa.RecordBatch, is_double: np.ndarray) -> pa.Array:
    """`batch` holds the columns that are not doubles. The cells of those that are stay empty."""
    runs = [pa.array([""])]
    for kind, columns in groupby(batch.columns, lambda column: column.type):
        run = pa.chunked_array(columns)
        if pa.types.is_timestamp(kind):
            run = pc.cast(run, pa.timestamp("s"), safe=False)
        runs += pc.cast(run, pa.string()).chunks
    by_column = pc.binary_join_element_wise(pa.concat_arrays(runs).fill_null(""), "\n", "")
    positions = np.zeros((batch.num_rows, len(is_double)), np.int32)
    positions[:, ~is_double] = np.arange(1, len(by_column)).reshape(batch.shape[::-1]).T
    return by_column.take(positions.ravel())
