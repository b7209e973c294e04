"""Fitted values as a JSON tree and arrays, and back. Reading checks every field against its type."""

from collections.abc import Mapping
from dataclasses import fields
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from scipy import sparse

from omisig.core.arrays import Floats, Integers, Mask
from omisig.errors import InputError
from omisig.operations import KINDS, UNCHANGED, Operation

# Named here, since what these types are made of changes with NumPy's version.
_ELEMENTS: dict[Any, Any] = {Floats: np.floating, Integers: np.integer, Mask: np.bool_}


def encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Arrays go into `arrays`, and their names into the tree."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        items = (item.for_storing() if isinstance(item, Operation) else item for item in value)
        return [encode(item, arrays) for item in items if item is not UNCHANGED]
    if isinstance(value, Mapping):
        return {key: encode(item, arrays) for key, item in value.items()}
    if isinstance(value, sparse.csc_array):
        return encode([value.data, value.indices, value.indptr, value.shape], arrays)
    if isinstance(value, np.ndarray):
        arrays[name := f"a{len(arrays)}"] = value
        return name
    for name, kind in KINDS.items():
        if type(value) is kind:
            return {"kind": name} | {
                one.name: encode(getattr(value, one.name), arrays) for one in fields(value)
            }
    raise InputError(
        "A model with a scikit-learn member of your own cannot be saved, because model files hold no "
        'code. Use member="forest" or "svm".'
    )


def decode(tree: Any, wanted: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """Raises ValueError, KeyError or TypeError if the tree does not hold the `wanted` type."""
    origin, arguments = get_origin(wanted) or wanted, get_args(wanted)
    if origin in (Union, UnionType):  # Always of one type and None.
        return None if tree is None else decode(tree, arguments[0], arrays)
    if origin is tuple:
        return tuple(decode(item, arguments[0], arrays) for item in _of_type(tree, list))
    if origin is Mapping:
        return {
            key: decode(item, arguments[1], arrays) for key, item in _of_type(tree, dict).items()
        }
    if origin is sparse.csc_array:
        matrix = sparse.csc_array(tuple(arrays[name] for name in tree[:3]), shape=tuple(tree[3]))
        matrix.check_format()
        return matrix
    if wanted in _ELEMENTS:
        if not np.issubdtype(arrays[tree].dtype, _ELEMENTS[wanted]):
            raise TypeError(tree)
        return arrays[tree]
    if origin in (str, bool, int, float):
        return _of_type(tree, float | int if origin is float else origin)
    kind = KINDS[tree["kind"]]
    hints = get_type_hints(kind)
    types = {one.name: hints[one.name] for one in fields(kind)}
    if not issubclass(kind, origin) or tree.keys() != {"kind", *types}:
        raise ValueError(tree["kind"])
    return kind(**{name: decode(tree[name], one, arrays) for name, one in types.items()})


def _of_type(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(value)
    return value
