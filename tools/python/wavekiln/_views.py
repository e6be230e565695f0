"""NumPy's views, for operands: a change in place shows in all that share the elements."""

import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._operators import FUNCTIONS


@dataclass(frozen=True)
class Step:
    """How a view is taken. `read` works on NumPy's arrays too."""

    read: Callable[[Any], Any]
    # From the whole and a new value of the view, to the new whole.
    write: Callable[[Any, Any], Any]


def moving(read: Callable[[Any], Any]) -> Step:
    """For a view that only picks elements and moves them."""

    def write(whole: Any, part: Any) -> Any:
        targets = np.ravel(read(np.arange(whole.size).reshape(whole.shape)))
        if np.array_equal(targets, np.arange(whole.size)):
            return part.reshape(whole.shape)
        if not targets.size:
            return whole
        sources = np.full(whole.size, -1, np.int32)
        sources[targets] = np.arange(targets.size)
        sources = sources.reshape(whole.shape)
        return FUNCTIONS["where"](sources >= 0, part.reshape(-1)[sources], whole)

    return Step(read, write)


REAL = Step(lambda x: x.real, lambda z, re: FUNCTIONS["complex"](re, z.imag))
IMAG = Step(lambda x: x.imag, lambda z, im: FUNCTIONS["complex"](z.real, im))


class Memory:
    """What an operand shares with its views. Its values are operands that nobody changes.

    A change reaches the whole only once that is read again, since most never are.
    """

    def __init__(self, whole: Any) -> None:
        self._whole = whole
        self._pending: list[tuple[tuple[Step, ...], Any]] = []
        self.version = 0

    def can_view(self, path: tuple[Step, ...], shape: tuple[int, ...]) -> bool:
        """Whether NumPy could reshape that view without a copy: no new axis may span a gap."""
        try:
            part = np.empty(self._whole.shape, self._whole.dtype)  # It is never touched.
        except MemoryError:  # Then NumPy has no answer to agree with.
            return True
        for step in path:
            part = step.read(part)
        axes = [axis for axis in zip(part.shape, part.strides, strict=True) if axis[0] != 1]
        counts = itertools.accumulate((size for size, _ in axes), operator.mul)
        gaps = {
            count
            for count, ((_, outer), (size, inner)) in zip(counts, itertools.pairwise(axes))  # noqa: B905
            if outer != size * inner
        }
        return gaps <= set(itertools.accumulate(shape, operator.mul))

    def write(self, path: tuple[Step, ...], value: Any) -> None:
        if not path:
            self._pending.clear()
        elif self._pending and self._pending[-1][0] == path:
            self._pending.pop()
        self._pending.append((path, value))
        self.version += 1

    def read(self, path: tuple[Step, ...]) -> Any:
        for changed, value in self._pending:
            for step, whole in zip(changed[::-1], self._along(changed)[-2::-1], strict=True):
                value = step.write(whole, value)
            self._whole = value
        self._pending.clear()
        return self._along(path)[-1]

    def _along(self, path: tuple[Step, ...]) -> list[Any]:
        values = [self._whole]
        for step in path:
            values.append(step.read(values[-1]))
        return values
