"""The CIMCB workbook: sheet Data has the samples, and sheet Peak says which columns are features."""

from omisig.cohort import Cohort
from omisig.errors import InputError
from omisig.readers.cells.source import Source
from omisig.readers.formats.companions import look_up
from omisig.readers.formats.export import Export, first_filled
from omisig.readers.layout.request import Request
from omisig.readers.layout.sheets import Key
from omisig.readers.layout.table import find_table
from omisig.readers.layout.vocabulary import ANY_ID, is_named
from omisig.spelling import fold


def recognise(source: Source, request: Request) -> bool:
    sheets = set(map(fold, source.workbook.sheets)) if source.workbook else set()
    return {"data", "peak"} <= sheets and fold(request.sheet or "data") == "data"


def read(source: Source, request: Request) -> Cohort:
    if not source.workbook:
        raise InputError(f"{source.name} is no workbook with sheets Data and Peak. Check --format.")
    data, peaks = find_table(source.grid(request.sheet or "Data")), find_table(source.grid("Peak"))
    listed = set(map(fold, peaks.cells("name")))
    features = [column for column, name in enumerate(data.header) if name and fold(name) in listed]
    others = sorted(set(range(len(data.header))).difference(features))
    rows = [str(row + 1) for row in range(data.body.shape[0])]
    ids = first_filled(data.cells("sample id"), data.cells("idx"), rows)
    names = [data.header[column] for column in features]
    export = Export(data.body[:, features], ids, names, data.fields(others), notes=list(data.notes))
    export.aliases = [name for name, _ in export.sample_fields if is_named(name, ANY_ID)]
    export.feature_fields = look_up(Key(peaks, peaks.find("name") or 0), names, export.notes)
    return export.cohort(request)
