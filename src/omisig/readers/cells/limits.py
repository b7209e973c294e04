"""Sizes past which a file is refused. All are far above real use."""

from omisig.errors import InputError

MAX_FEATURES = 1_000_000
MAX_SAMPLES = 100_000
MAX_CELLS = 200_000_000
MAX_BYTES = 2_000_000_000  # also keeps the offsets of cells within 32 bits
# Tables shrink about tenfold. Bounding the ratio stops a tiny archive long before MAX_BYTES.
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 100_000_000
# Room for titles, sample fields and annotations around the longest table allowed.
MARGIN = 10_000


def check_limit(name: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"{name} has {count:,} {what}, and the limit is {limit:,}. "
            "Check that it is the right file, or remove what is not needed."
        )


def check_grid(name: str, rows: int, columns: int) -> None:
    check_limit(name, rows, MAX_FEATURES + MARGIN, "rows")
    check_limit(name, columns, MAX_FEATURES + MARGIN, "columns")
    check_limit(name, rows * columns, MAX_CELLS, "cells, empty ones included")


def check_cohort(name: str, samples: int, features: int) -> None:
    check_limit(name, samples, MAX_SAMPLES, "samples")
    check_limit(name, features, MAX_FEATURES, "features")


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    limit = min(MAX_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed))
    if unpacked > limit:
        raise InputError(
            f"{name} unpacks to more than {limit:,} bytes, the limit for an archive of its size. "
            "Check that it is the right file, or save it as plain CSV."
        )
