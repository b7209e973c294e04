"""Doing a piece of work once."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """A property that is computed once.

    Before Python 3.12, `functools.cached_property` holds one lock for all instances of a class,
    which would make folds on different threads wait for each other.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self.compute.__name__] = self.compute(instance)
        return value


class Latest(Generic[T]):
    """The result for the latest key. Grid cells come in an order that makes one enough."""

    def __init__(self) -> None:
        self._entry: tuple[object, T] | None = None

    def get(self, key: object, compute: Callable[[], T]) -> T:
        if self._entry is None or self._entry[0] != key:
            self._entry = (key, compute())
        return self._entry[1]


class OnlyFields:
    """A dataclass whose lazy properties are neither sent to workers nor hashed."""

    def __getstate__(self) -> dict[str, Any]:
        dataclass: Any = self
        return {one.name: getattr(self, one.name) for one in fields(dataclass)}
