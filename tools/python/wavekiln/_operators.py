"""NumPy's operators, methods and slicing, for operands and for device arrays."""

import operator
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from ._dtypes import DTYPES, Type
from ._errors import Error

# One for each op. The module ops fills it in.
FUNCTIONS: dict[str, Callable[..., Any]] = {}

# NumPy's functions and ufuncs that operands take, by their names there. _numpy fills it in.
NUMPY: dict[str, Callable[..., Any]] = {}


def _op(name: str, *inputs: Any, **attrs: Any) -> Any:
    return FUNCTIONS[name](*inputs, **attrs)


def _method(name: str) -> Callable[..., Any]:
    return lambda *operands: _op(name, *operands)


def as_numpy(name: str) -> Callable[..., Any]:
    return lambda *args, **options: NUMPY[name](*args, **options)


def _binary(name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _method(name), lambda b, a: _op(name, a, b)


def _index_axis(x: Any, index: Any, axis: int) -> Any:
    if index is None:
        return _op("expand_dims", x, axis)
    if isinstance(index, slice):
        return _op("slice", x, axis=axis, start=index.start, stop=index.stop, step=index.step)
    if not _is_integer(index):
        return _op("gather", x, index, axis=axis)
    i = operator.index(index)
    return _op("squeeze", _op("slice", x, axis=axis, start=i, stop=i + 1 or None), axis)


def _is_integer(index: object) -> bool:
    return isinstance(index, int | np.integer) and not isinstance(index, bool)


def _may_be_mask(index: Any) -> bool:
    try:
        return bool((index if isinstance(index, Operators) else np.asarray(index)).dtype == bool)
    except Error:  # Its type is open.
        return False


def is_basic(key: Any) -> bool:
    """Whether NumPy gives a view for this index."""
    return all(
        index is None or index is ... or isinstance(index, slice) or _is_integer(index)
        for index in (key if isinstance(key, tuple) else (key,))
    )


def _spelt_out(key: tuple[Any, ...], rank: int) -> list[Any]:
    """With slices for the ellipsis, and the positions of each mask's elements for it."""
    parts: list[Any] = []
    for index in key:
        if isinstance(index, list | tuple | range | bool):
            index = np.asarray(index, None if np.size(index) else int)
        is_mask = getattr(index, "dtype", None) == np.dtype(bool)
        if is_mask and not (isinstance(index, np.ndarray) and index.ndim):
            raise IndexError(
                "a mask must be a NumPy array, since it sets the shape; use where or compress"
            )
        parts += np.nonzero(index) if is_mask else [index]
    spare = rank - sum(index is not None and index is not ... for index in parts)
    if spare < 0:
        raise IndexError(f"there are too many indices for {rank} axes")
    # An ellipsis parts the arrays around it, even if it is empty.
    return [y for x in parts for y in ([..., *[slice(None)] * spare] if x is ... else [x])]


def _picked(x: Any, key: list[Any]) -> Any:
    """The axes of the arrays stand where those do if they are side by side, and else first."""
    picks = [i for i, index in enumerate(key) if _is_integer(index) or not is_basic(index)]
    before = list(accumulate((not (i is ... or _is_integer(i)) for i in key), initial=0))
    arrays = {before[i]: key[i] for i in picks if not _is_integer(key[i])}
    x = indexed(x, tuple(i if is_basic(i) else slice(None) for i in key if i is not ...))
    place = before[picks[0]] if picks[-1] - picks[0] < len(picks) else 0
    others = [axis for axis in range(x.ndim) if axis not in arrays]
    flat, size = 0, 1
    for axis, index in reversed(arrays.items()):
        steps = np.arange(x.shape[axis]) * size
        flat = flat + (
            steps[index] if isinstance(index, np.ndarray) else _op("gather", steps, index)
        )
        size *= x.shape[axis]
    shape = [x.shape[axis] for axis in others]
    x = _op("transpose", x, perm=[*others[:place], *arrays, *others[place:]])
    return _op(
        "gather", _op("reshape", x, [*shape[:place], size, *shape[place:]]), flat, axis=place
    )


def indexed(x: Any, key: Any) -> Any:
    """With one array at most, it needs no shape: axes after an ellipsis count from the end."""
    key = key if isinstance(key, tuple) else (key,)
    dots = [i for i, index in enumerate(key) if index is ...]
    if len(dots) > 1:
        raise IndexError("an index may have only one ellipsis")
    picks = [index for index in key if _is_integer(index) or not is_basic(index)]
    if not is_basic(key) and (len(picks) > 1 or _may_be_mask(picks[0])):
        return _picked(x, _spelt_out(key, x.ndim))
    split = dots[0] if dots else len(key)
    # From the inside out, so that no step moves an axis that a later one counts.
    head, tail = key[:split], key[split + 1 :]
    for i in reversed(range(len(head))):
        x = _index_axis(x, head[i], sum(index is not None for index in head[:i]))
    for i in range(len(tail)):
        x = _index_axis(x, tail[i], -1 - sum(index is not None for index in tail[i + 1 :]))
    return x


class Operators:
    __slots__ = ()

    @property
    def type(self) -> Type:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, ...]:
        return self.type[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self.type[0]]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        return indexed(self, key)

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        if method == "outer" and ufunc.__name__ in NUMPY:
            return ufunc(
                _op("reshape", inputs[0], np.shape(inputs[0]) + (1,) * np.ndim(inputs[1])),
                inputs[1],
                **options,
            )
        if method == "__call__" and (dtype := options.pop("dtype", None)) is not None:
            return ufunc(*(_op("cast", x, dtype) for x in inputs), **options)
        if name not in NUMPY:
            raise TypeError(f"wavekiln does not serve numpy.{name}")
        if method == "__call__" and options:
            raise TypeError(f"wavekiln does not serve numpy.{name} with {', '.join(options)}=")
        return NUMPY[name](*inputs, **options)

    def reshape(self, *shape: Any) -> Any:
        return _op("reshape", self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Any:
        return _op("transpose", self, perm=axes[0] if len(axes) == 1 else axes or None)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Any:
        return _op("cast", self, dtype) if copy or self.dtype != dtype else self

    __add__, __radd__ = _binary("add")
    __sub__, __rsub__ = _binary("sub")
    __mul__, __rmul__ = _binary("mul")
    __truediv__, __rtruediv__ = _binary("div")
    __floordiv__, __rfloordiv__ = _binary("floor_divide")
    __mod__, __rmod__ = _binary("remainder")
    __pow__, __rpow__ = _binary("pow")
    __matmul__, __rmatmul__ = _binary("matmul")
    __and__, __rand__ = _binary("bitwise_and")
    __or__, __ror__ = _binary("bitwise_or")
    __xor__, __rxor__ = _binary("bitwise_xor")
    __lshift__, __rlshift__ = _binary("left_shift")
    __rshift__, __rrshift__ = _binary("right_shift")
    __lt__, __le__ = _method("less"), _method("less_equal")
    __gt__, __ge__ = _method("greater"), _method("greater_equal")
    __eq__, __ne__ = _method("equal"), _method("not_equal")
    __neg__, __pos__, __abs__ = _method("neg"), _method("copy"), _method("abs")
    __invert__, conj = _method("bitwise_not"), _method("conj")
    T, real, imag = (property(_method(name)) for name in ["transpose", "real", "imag"])
    sum, prod, mean, std = map(as_numpy, ["sum", "prod", "mean", "std"])
    min, max, argmin, argmax = map(as_numpy, ["min", "max", "argmin", "argmax"])
