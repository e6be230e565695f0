"""Files as inputs."""

import os
import warnings
from typing import Any, Protocol

from . import _core
from ._dtypes import DTYPES, Array, from_tensor


class HasInputs(Protocol):
    """What a recording needs of its Graph."""

    core: _core.Graph


class Recording:
    """A file as one input of a graph takes it, read only as it is needed. See Graph.open.

    It pickles as its path.
    """

    def __init__(
        self,
        graph: HasInputs,
        input: str,
        path: str | os.PathLike[str],
        format: str = "",
        channels: int = 1,
        iq: bool = False,
    ) -> None:
        self._arguments = (graph, input, os.path.abspath(path), format, channels, iq)
        self.source, self.rate, notes = _core.open_file(graph.core, *self._arguments[1:])
        self.dtype, self.shape = DTYPES[self.source.type[0]], self.source.type[1]
        self.ndim = len(self.shape)
        for note in notes:
            warnings.warn(f"{path}: {note}", stacklevel=3)

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Array:
        """Reads a block. Slices have a step of 1."""
        key = key if isinstance(key, tuple) else (key,)
        key += (slice(None),) * (self.ndim - len(key))
        spans = [range(size)[index] for index, size in zip(key, self.shape, strict=True)]
        if not all(isinstance(span, range) and span.step == 1 for span in spans):
            raise IndexError("a recording takes only slices with a step of 1")
        return from_tensor(self.source.read([s.start for s in spans], [len(s) for s in spans]))

    def __reduce__(self) -> tuple[Any, ...]:
        return Recording, self._arguments
