"""Files as inputs."""

import math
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
        opened = _core.open_file(graph.core, *self._arguments[1:])
        self.source, self.rate, notes, self._places = opened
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

    def restored(self, result: Any) -> Any:
        """A result with the axes that the graph got of a picture, in the file's order again."""
        if not self._places or result.ndim != self.ndim or result.shape[:-2] != self.shape[:-2]:
            return result
        added = [axis for axis in range(self.ndim) if axis not in self._places]
        return result.transpose(self._places + added)[(..., *[0] * len(added))]

    def __reduce__(self) -> tuple[Any, ...]:
        return Recording, self._arguments


def in_file_order(inputs: dict[str, Any], results: dict[str, Any]) -> dict[str, Any]:
    """That of the largest input, if it is a file."""
    main = max(inputs.values(), key=lambda x: math.prod(x.shape), default=None)
    if not isinstance(main, Recording):
        return results
    return {name: main.restored(result) for name, result in results.items()}
