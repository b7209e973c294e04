"""Doing a piece of work once."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any


class Latest[T]:
    """The result for the latest key. Grid cells come in an order that makes one enough."""

    def __init__(self) -> None:
        self._entry: tuple[object, T] | None = None

    def get(self, key: object, compute: Callable[[], T]) -> T:
        if self._entry is None or self._entry[0] != key:
            self._entry = (key, compute())
        return self._entry[1]


class OnlyFields:
    """A dataclass whose cached properties are neither sent to workers nor hashed."""

    def __getstate__(self) -> dict[str, Any]:
        dataclass: Any = self
        return {one.name: getattr(self, one.name) for one in fields(dataclass)}
