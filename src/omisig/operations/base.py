"""The two kinds of fitted value, and the list of those that a model file may hold."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, dataclass_transform

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix

# By the name that each has in a model file.
KINDS: dict[str, Any] = {}


@dataclass_transform(frozen_default=True, eq_default=False)
def stored[T](kind: str) -> Callable[[type[T]], type[T]]:
    def register(plain: type[T]) -> type[T]:
        KINDS[kind] = dataclass(frozen=True, eq=False)(plain)
        return KINDS[kind]

    return register


class Operation:
    """Changes each sample by itself. As it stands, it changes nothing."""

    def __call__(self, data: Matrix) -> Matrix:
        return data

    def for_storing(self) -> Operation:
        """Complete, and without what only training needs."""
        return self

    @property
    def signature(self) -> Hashable | None:
        """Equal for equal operations, where other labels are likely to give the same one again."""
        return () if self is UNCHANGED else None


UNCHANGED = Operation()


class Scorer:
    def __call__(self, values: Floats) -> Floats:
        """A score for each sample. With two groups it is positive for a case; classes have one each."""
        raise NotImplementedError


def apply_all(operations: Iterable[Operation], data: Matrix) -> Matrix:
    for operation in operations:
        data = operation(data)
    return data
