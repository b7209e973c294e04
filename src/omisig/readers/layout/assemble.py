"""Make a cohort from a block of cells and its labels. Every format's reader ends here."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from omisig.cohort import Cohort
from omisig.errors import InputError, listing
from omisig.readers.cells.grid import Grid
from omisig.readers.cells.kinds import BELOW_DETECTION, is_number, missing_code
from omisig.readers.cells.limits import check_cohort
from omisig.readers.layout.names import notes_on_names, numbered_repeats

Fields = Iterable[tuple[str, Sequence[str]]]


def assemble(
    block: Grid,
    sample_ids: Sequence[str],
    feature_names: Sequence[str],
    *,
    sample_fields: Fields = (),
    feature_fields: Fields = (),
    notes: Iterable[str] = (),
    undetected: np.ndarray | None = None,
) -> Cohort:
    """`block` is samples by features. A field is a name and a text for each sample or feature.

    `undetected` marks cells that the format flags as below detection, whatever they hold.
    """
    check_cohort(block.name, *block.shape)
    if 0 in block.shape:
        raise InputError(
            f"{block.name} holds no measurements. It needs numbers in columns that are separated "
            "by commas, semicolons, tabs or spaces."
        )
    ids = _checked_ids(block, sample_ids)
    features = pd.Index(numbered_repeats(feature_names), dtype=str)
    values = block.numbers(sample_ids, feature_names)
    missing = values.size - int(np.count_nonzero(is_number(block.kinds)))
    notes = [*notes, *notes_on_names(feature_names)]

    if code := missing_code(values):
        notes.append(f"{(values == code).sum():,} cell(s) of {code} were read as missing.")
        values = np.where(values == code, np.nan, values)
    below = block.kinds == BELOW_DETECTION
    if undetected is not None:
        below |= undetected
    if below.any():
        # Among negative values zero is an ordinary level, and cannot stand for "not detected".
        signed = bool((values[~below] < 0).any())
        values = np.where(below, np.nan if signed else 0.0, values)
        reading = "missing, because the table has negative values" if signed else "0, not detected"
        notes.append(f"{below.sum():,} cell(s) below detection were read as {reading}.")
    return Cohort(
        values=pd.DataFrame(values, index=ids, columns=features, copy=False),
        samples=text_frame(sample_fields, ids),
        annotations=text_frame(feature_fields, features),
        missing=missing,
        notes=tuple(notes),
    )


def text_frame(fields: Fields, index: pd.Index) -> pd.DataFrame:
    pairs = list(fields)
    names = numbered_repeats([name for name, _ in pairs])
    columns = {name: list(cells) for name, (_, cells) in zip(names, pairs, strict=True)}
    return pd.DataFrame(columns, index=index, columns=pd.Index(names, dtype=str), dtype=str)


def _checked_ids(block: Grid, sample_ids: Sequence[str]) -> pd.Index:
    ids = pd.Index(sample_ids, dtype=str, name="sample_id")
    if "" in ids:
        place = block.address(list(sample_ids).index(""), 0)
        raise InputError(
            f"{block.name}: the sample that starts at {place} has no id. Give it one or delete it."
        )
    if not ids.is_unique:
        raise InputError(
            f"{block.name} repeats the sample ids {listing(ids[ids.duplicated()].unique())}. "
            "Give each sample its own id. If these are not the ids, pass --id-column or "
            "--orientation."
        )
    return ids
