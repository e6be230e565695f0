"""Which calls get kernels of their own, on a device where those take long to compile."""

from collections import deque
from collections.abc import Hashable
from typing import NamedTuple

from ._dtypes import Type

_RECENT_CALLS = 16
_OFTEN = 4  # A shape that so many of those have had is worth its own kernels.


class Varying(NamedTuple):
    """The inputs whose size differs from call to call: on their last axis, or on their first."""

    inputs: list[str]
    in_batch: bool = False


class ShapeHistory:
    """Of the calls of one graph with the same dtypes, ranks and parameters."""

    device_bytes = 0

    def __init__(self, types: dict[str, Type]) -> None:
        self._first = types
        self._recent: deque[Hashable] = deque(maxlen=_RECENT_CALLS)

    def note(self, types: dict[str, Type]) -> Varying | None:
        """How the call can share kernels with others, unless it should have its own."""
        key = tuple(types.items())
        self._recent.append(key)
        changed = {name: type[1] for name, type in types.items() if type != self._first[name]}
        if not changed or self._recent.count(key) >= _OFTEN or not all(map(all, changed.values())):
            return None
        for axis in (-1, 0):
            differs = all(
                shape[axis] != self._first[name][1][axis] for name, shape in changed.items()
            )
            if differs and len({shape[axis] for shape in changed.values()}) == 1:
                return Varying(list(changed), in_batch=axis == 0)
        return None
