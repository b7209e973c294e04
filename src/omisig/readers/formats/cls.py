"""CLS: class labels that belong to a table's samples by position."""

from dataclasses import replace

from omisig.cohort import Cohort
from omisig.errors import InputError, listing
from omisig.readers.cells.source import Source

_COLUMN = "class"


def is_cls(source: Source) -> bool:
    return source.opens_with(rb"\A\s*(\d+[ \t]+\d+[ \t]+1\s+#|#numeric\s)")


def with_classes(cohort: Cohort, source: Source) -> Cohort:
    first, _, rest = source.text.decode().strip().partition("\n")
    notes = [f"The labels of {source.name} were given to the samples in their order."]
    if first.startswith("#"):
        profiles = (profile.partition("\n") for profile in rest.split("#")[1:])
        columns = {name.strip(): cells.split() for name, _, cells in profiles}
    else:
        names, _, codes = rest.strip().partition("\n")
        columns = {_COLUMN: _labels(source, names.lstrip("#").split(), codes.split(), notes)}
    samples = cohort.samples.copy()
    for name, cells in columns.items():
        if len(cells) != len(samples):
            raise InputError(
                f"{source.name} has {len(cells):,} labels for {len(samples):,} samples. "
                "Give the CLS file that belongs to this table with --samples."
            )
        samples[name] = cells
    return replace(
        cohort,
        samples=samples,
        design=replace(cohort.design, group=_COLUMN),
        notes=(*cohort.notes, *notes),
        sources=(*cohort.sources, source.path),
    )


def _labels(source: Source, names: list[str], codes: list[str], notes: list[str]) -> list[str]:
    met = list(dict.fromkeys(codes))
    by_number = {str(number): name for number, name in enumerate(names)}
    if set(met) <= set(names):
        return codes
    if set(met) <= set(by_number):
        meaning = by_number
    elif len(met) == len(names):
        meaning = dict(zip(met, names, strict=True))
    else:
        raise InputError(
            f"{source.name} names the classes {listing(names)} but uses the labels {listing(met)}. "
            "List one name, without spaces, for each label."
        )
    # GenePattern goes by the number, and GSEA by the order in which labels first appear.
    if met != sorted(met):
        pairs = listing(f"{code} = {meaning[code]}" for code in met)
        notes.append(
            f"Tools differ on labels out of order. Check that {source.name} means {pairs}."
        )
    return [meaning[code] for code in codes]
