"""Join a sample sheet or feature annotations to a cohort, by id."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from omisig.cohort import Cohort
from omisig.errors import InputError, listing
from omisig.readers.cells.columns import positions_named
from omisig.readers.layout.assemble import text_frame
from omisig.readers.layout.names import numbered_repeats
from omisig.readers.layout.request import Request
from omisig.readers.layout.table import Table
from omisig.readers.layout.vocabulary import ANY_ID, FEATURE_ID, ORIGINAL_ID, SAMPLE_ID, named
from omisig.spelling import as_r_name, fold, respelled

_KEYS_TRIED = 200
_RAW_FILE = re.compile(
    r"(?:.*[/\\])?([^/\\]+?)\.(mzml|mzxml|mzdata|cdf|raw|wiff2?|htrms|cel|[bs]am|cram)(\.gz|\.dia)?"
    r"|.*[/\\]([^/\\]+)\.d",  # Bruker's ending is too short to tell without its folder.
    re.IGNORECASE,
)
_QUANTITY = re.compile(r" peak (area|height)$")


@dataclass(frozen=True)
class Key:
    """The column of a side table that holds the labels of the main one."""

    table: Table
    column: int
    overlap: int = 0


def best_key(
    tables: Iterable[Table], labels: Iterable[str], name: str | None = None, *, by_r: bool = False
) -> Key | None:
    """The column with most of the labels in it, among those called `name` if there are any."""
    spell = (lambda label: as_r_name(_bare(label))) if by_r else _bare
    wanted = {spell(label) for label in labels if label}
    best, best_rank = None, (0, False, False)
    for table in tables:
        chosen = positions_named(table.header, [name] if name else [])
        is_sample_id = named(table.header, SAMPLE_ID)
        is_id = named(table.header, f"{ANY_ID}|{FEATURE_ID}")
        for column in chosen or range(min(len(table.header), _KEYS_TRIED)):
            overlap = len(wanted.intersection(map(spell, set(table.body.column(column)))))
            rank = overlap, bool(is_sample_id[column]), bool(is_id[column])
            if overlap and rank > best_rank:
                best, best_rank = Key(table, column, overlap), rank
    return best


def join_samples(cohort: Cohort, request: Request) -> Cohort:
    ids = list(cohort.values.index)
    search = (request.sample_sheets, ids, request.id_column)
    key = best_key(*search) or best_key(*search, by_r=True)
    if key is None:
        sheet = request.sample_sheets[0]
        raise InputError(
            f"No column of {sheet.name} holds the table's sample ids, such as {listing(ids, 3)}. "
            f"Its first column has {listing(sheet.body.column(0), 3)}. Spell the ids alike in "
            "both files, or pass --id-column or --orientation."
        )
    sheet = key.table
    keys = respelled_ids(sheet.body.column(key.column), ids)
    counts = Counter(keys)
    # Repeated injections share their sample's row, unless the sheet lists them apart.
    originals = cohort.samples.get(ORIGINAL_ID, ids)
    ids = [own if own in counts else original for own, original in zip(ids, originals, strict=True)]
    if repeats := [sample for sample in ids if counts[sample] > 1]:
        raise InputError(
            f"{sheet.name} has several rows for {listing(repeats)} in column "
            f"{sheet.header[key.column]!r}. Keep one row for each sample."
        )
    notes = list(sheet.notes)
    if absent := [sample for sample in ids if sample not in counts]:
        notes.append(f"{len(absent):,} sample(s) have no row in {sheet.name}: {listing(absent)}.")
    if extra := sorted(counts.keys() - {"", *ids}):
        notes.append(f"{len(extra):,} id(s) of {sheet.name} are not measured: {listing(extra)}.")

    keep_key = key.column in positions_named(sheet.header, request.sample_columns)
    joined = _aligned(key, keys, pd.Index(ids, dtype=str), keep_key).set_axis(cohort.values.index)
    samples = cohort.samples.copy()
    own_names = {fold(name): name for name in samples.columns}
    relied_on = {fold(name) for name in request.sample_columns}
    for name in joined.columns:
        if own_name := own_names.pop(fold(name), None):
            own = samples.pop(own_name)
            notes += _disagreement(own, joined[name], sheet.name, fold(name) in relied_on)
            joined[name] = joined[name].where(joined[name] != "", own)
    samples = pd.concat([samples, joined], axis=1)
    return replace(cohort, samples=samples, notes=(*cohort.notes, *notes))


def join_annotations(cohort: Cohort, request: Request) -> Cohort:
    features = cohort.values.columns
    key = best_key(request.annotation_sheets, features.tolist())
    if key is None:
        # No error, because one file may annotate just some of a study's tables.
        note = (
            f"{request.annotation_sheets[0].name} was not used: none of its columns holds "
            f"feature names such as {listing(features, 3)}."
        )
        return replace(cohort, notes=(*cohort.notes, note))
    # Repeated names pair up in their order.
    keys = respelled_ids(numbered_repeats(key.table.body.column(key.column)), features.tolist())
    joined = _aligned(key, keys, features, keep_key=False)
    own = cohort.annotations.drop(columns=joined.columns, errors="ignore")
    notes = list(key.table.notes)
    if len(absent := features[~features.isin(keys)]):
        notes.append(
            f"{len(absent):,} feature(s) have no row in {key.table.name}: {listing(absent)}."
        )
    annotations = pd.concat([own, joined], axis=1)
    return replace(cohort, annotations=annotations, notes=(*cohort.notes, *notes))


def file_stem(label: str) -> str:
    """A raw file's name without its folder and ending. Any other label stays as it is."""
    found = "." in label and _RAW_FILE.fullmatch(label)
    return found[1] or found[4] if found else label


def _bare(label: str) -> str:
    """Sheets name a raw file with or without its folder and ending."""
    folded = fold(label)
    return file_stem(_QUANTITY.sub("", folded) if " peak " in folded else folded)


def respelled_ids(keys: Sequence[str], labels: Iterable[str]) -> list[str]:
    return respelled(keys, labels, _bare)


def _aligned(key: Key, keys: list[str], index: pd.Index, keep_key: bool) -> pd.DataFrame:
    fields = [
        (name, key.table.body.column(column))
        for column, name in enumerate(key.table.header)
        if keep_key or column != key.column
    ]
    frame = text_frame(fields, pd.Index(keys, dtype=str))
    return frame[~frame.index.duplicated()].reindex(index, fill_value="")


def _disagreement(own: pd.Series, given: pd.Series, sheet: str, relied_on: bool) -> list[str]:
    """Compare a column of the table with the sheet's. Another coding of it is no conflict."""
    pairs = pd.DataFrame({"own": own.map(fold), "given": given.map(fold)})
    pairs = pairs[(pairs != "").all(axis=1)]
    numbers = pairs.apply(pd.to_numeric, errors="coerce")
    differing = pairs.index[(pairs.own != pairs.given) & (numbers.own != numbers.given)]
    if differing.empty:
        return []
    one_to_one = len(pairs.drop_duplicates()) == pairs.own.nunique() == pairs.given.nunique()
    recoded = one_to_one and len(differing) == len(pairs) and set(pairs.own) != set(pairs.given)
    first = differing[0]
    finding = (
        f"{given.name!r} of sample {first!r} is {own[first]!r} in the table "
        f"but {given[first]!r} in {sheet}"
    )
    if relied_on and not recoded:
        raise InputError(f"{finding}. Correct one of them, or delete one of the two columns.")
    return [f"{finding}. The sheet's column was used."]
