"""Report a binary file that its library cannot read."""

from collections.abc import Iterator
from contextlib import contextmanager

from omisig.errors import InputError


@contextmanager
def reporting_damage(name: str, kind: str, advice: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    # No library lists what it raises for damaged bytes: each was seen to raise a dozen types.
    except Exception as error:
        raise InputError(f"{name} is damaged or is no {kind}. {advice}") from error
