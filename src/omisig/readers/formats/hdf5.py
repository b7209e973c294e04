"""Read the arrays of an HDF5 file within the size limits, and never from another file."""

import io
import math
import struct
from typing import Any

import numpy as np

from omisig.errors import InputError
from omisig.readers.cells.limits import check_unpacked
from omisig.readers.cells.source import Source

_HEAP = b"GCOL\x01"
_HEAP_HEADER = struct.Struct("<H6xQ")  # of a heap and of its objects: an index, then a size


class Store:
    def __init__(self, source: Source) -> None:
        import h5py

        self.name, self._packed, self._unpacked = source.name, len(source.content), 0
        _check_heaps(source.content)
        self.root = h5py.File(io.BytesIO(source.content))

    def close(self) -> None:
        self.root.close()

    def find(self, path: str) -> Any:
        """The group or dataset at a path, or None. Each step is checked before it is followed."""
        import h5py

        node = self.root
        for step in path.split("/"):
            link = node.get(step, getlink=True) if isinstance(node, h5py.Group) else None
            if link is None:
                return None
            node = node[step] if isinstance(link, h5py.HardLink) else None
            if node is None or (
                isinstance(node, h5py.Dataset) and (node.external or node.is_virtual)
            ):
                raise InputError(
                    f"{self.name}: {path!r} links to data elsewhere. Write it as one whole file."
                )
        return node

    def is_group(self, path: str) -> bool:
        return hasattr(self.find(path), "keys")

    def attribute(self, path: str, *spellings: str) -> Any:
        """The first of the attributes that the node has, or an empty list."""
        attributes = self.find(path).attrs
        for name in filter(attributes.__contains__, spellings):
            _check_type(attributes.get_id(name).dtype)
            return attributes[name]
        return []

    def array(self, path: str) -> np.ndarray:
        dataset = self.find(path)
        _check_type(dataset.dtype)
        # A chunk is unpacked whole, even if it is larger than the array.
        cells = max(math.prod(dataset.shape), math.prod(dataset.chunks or ()))
        self._unpacked += cells * dataset.dtype.itemsize
        check_unpacked(self.name, self._packed, self._unpacked)
        return np.asarray(dataset[()])


def _check_type(dtype: np.dtype) -> None:
    """A damaged string type passes for a list type, and reading it crashes the HDF5 library."""
    import h5py

    for name in dtype.names or ():
        _check_type(dtype[name])
    if dtype.hasobject and not dtype.names and not h5py.check_string_dtype(dtype):
        raise TypeError("neither numbers nor text")


def _check_heaps(content: bytes) -> None:
    """The HDF5 library loops forever on a damaged heap of strings, so walk each one first."""
    end, step = 0, _HEAP_HEADER.size
    while 0 <= (start := content.find(_HEAP, end)) <= len(content) - step:
        size = _HEAP_HEADER.unpack_from(content, start)[1]
        # A heap that outgrows the file is chance bytes, or else the library refuses it.
        end = start + (size if step < size <= len(content) - start else step)
        position = start + step
        while position + step <= end:
            index, size = _HEAP_HEADER.unpack_from(content, position)
            # Index 0 is the free space, whose size includes its header.
            length = step + -(-size // 8) * 8 if index else size
            if not 0 < length <= end - position:
                raise ValueError("an object does not fit its heap")
            position += length
