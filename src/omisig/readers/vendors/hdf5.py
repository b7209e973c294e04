"""Read the arrays of an HDF5 file within the size limits, and never from another file."""

import io
import math
from typing import Any

import numpy as np

from omisig.errors import InputError
from omisig.readers.limits import check_unpacked
from omisig.readers.source import Source


class Store:
    def __init__(self, source: Source) -> None:
        import h5py

        self.name, self._packed, self._unpacked = source.name, len(source.content), 0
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

    def array(self, path: str) -> np.ndarray:
        dataset = self.find(path)
        # A chunk is unpacked whole, even if it is larger than the array.
        cells = max(math.prod(dataset.shape), math.prod(dataset.chunks or ()))
        self._unpacked += cells * dataset.dtype.itemsize
        check_unpacked(self.name, self._packed, self._unpacked)
        return np.asarray(dataset[()])
