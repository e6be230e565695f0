"""A node of a graph that is being built."""

import inspect
import sys
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np

from . import _core
from ._dtypes import Type, described
from ._errors import Error
from ._operators import FUNCTIONS, NUMPY, Operators, as_numpy, is_basic
from ._views import IMAG, REAL, Memory, Step, moving


class Builder(Protocol):
    """What an operand needs of its Graph."""

    follows_numpy: bool
    depth: int

    def type_of(self, node: _core.Node) -> Type: ...
    def apply(
        self, op: str, inputs: Iterable[Any], attrs: dict[str, Any], body: str | None = None
    ) -> "Operand": ...


class _NoValuesError(TypeError):
    pass


def _in_place(name: str) -> Callable[["Operand", Any], Any]:
    return lambda self, other: self._changed_to(FUNCTIONS[name](self, other))


class Operand(Operators):
    """It has a shape and a dtype if its graph's inputs leave nothing open."""

    __slots__ = ("_memory", "_node", "_path", "_type", "_version", "graph")

    def __init__(self, graph: Builder, node: _core.Node) -> None:
        self.graph, self._node = graph, node
        self._type: Type | None = None
        # Once it has a view or is one: what they share, where it lies in that, and as of when.
        self._memory: Memory | None = None
        self._path: tuple[Step, ...] = ()
        self._version = 0

    @property
    def node(self) -> _core.Node:
        if self._memory and self._version != self._memory.version:
            self._node, self._version = self._memory.read(self._path).node, self._memory.version
        return self._node

    @property
    def type(self) -> Type:
        self._type = self._type or self.graph.type_of(self._node)
        return self._type

    def _viewed(self, view: Any, step: Step) -> Any:
        if self.graph.follows_numpy:
            self._memory = self._memory or Memory(Operand(self.graph, self._node))
            view._memory, view._path = self._memory, (*self._path, step)
            view._version = self._memory.version
        return view

    def _changed_to(self, result: "Operand") -> "Operand":
        """What NumPy could not do in place only binds the name anew, as it does for a scalar."""
        if not (
            self.graph.follows_numpy
            and result.graph is self.graph
            and self.shape == result.shape != ()
            and np.can_cast(result.dtype, self.dtype, "same_kind")
        ):
            return result
        result = result.astype(self.dtype)
        self._node = result.node
        if self._memory:
            self._memory.write(self._path, result)
            self._version = self._memory.version
        return self

    def __getitem__(self, key: Any) -> Any:
        view = super().__getitem__(key)
        if not (self.graph.follows_numpy and is_basic(key) and view.shape):
            return view
        return self._viewed(Operand(self.graph, view.node), moving(lambda x: x[key]))

    def __setitem__(self, key: Any, value: Any) -> None:
        if not (self.graph.follows_numpy and self.shape):
            raise TypeError("only under jit can elements be assigned; use wavekiln.where")
        value = self.graph.apply("cast", [value], {"dtype": self.dtype})
        if isinstance(key, Operand) and key.dtype == bool and value.size == 1:
            mask = key.reshape(key.shape + (1,) * (self.ndim - key.ndim))
            self._changed_to(FUNCTIONS["where"](mask, value.reshape(()), self))
            return
        shape = np.broadcast_to(0, self.shape)[key].shape
        part = FUNCTIONS["broadcast_to"](value, shape)
        self._changed_to(moving(lambda x: x[key]).write(Operand(self.graph, self.node), part))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        (target,) = options.pop("out", [None])
        result = super().__array_ufunc__(ufunc, method, *inputs, **options)
        if target is None:
            return result
        if not isinstance(target, Operand):
            raise TypeError(
                f"numpy.{ufunc.__name__} cannot put an operand in an array; write a = a + b"
            )
        target[...] = result
        return target

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
        if name in NUMPY:
            try:
                inspect.signature(NUMPY[name]).bind(*args, **options)
            except TypeError as error:
                raise TypeError(f"wavekiln does not serve numpy.{name} so: {error}") from None
            return NUMPY[name](*args, **options)
        # Many need only shapes, methods, and other functions.
        try:
            return function._implementation(*args, **options)
        except (_NoValuesError, AttributeError):
            raise TypeError(f"wavekiln does not serve numpy.{name}") from None

    def transpose(self, *axes: Any) -> Any:
        return self._viewed(super().transpose(*axes), moving(lambda x: x.transpose(*axes)))

    def reshape(self, *shape: Any) -> Any:
        view, step = super().reshape(*shape), moving(lambda x: x.reshape(*shape))
        if self._memory and self._path and not self._memory.can_view(self._path, view.shape):
            return view
        return self._viewed(view, step)

    def _part(self, name: str, step: Step) -> Any:
        part = FUNCTIONS[name](self)
        if not self.graph.follows_numpy or self.dtype.kind == "c":
            return self._viewed(part, step)
        return self._viewed(part, moving(lambda x: x)) if step is REAL else part

    def flatten(self) -> Any:
        return FUNCTIONS["reshape"](self, [-1])

    # A device array lacks these, so NumPy's functions of their names take it to the host.
    var, any, all, cumsum, dot = map(as_numpy, ["var", "any", "all", "cumsum", "dot"])
    squeeze, swapaxes, ravel, copy = map(as_numpy, ["squeeze", "swapaxes", "ravel", "copy"])
    clip, round, take, repeat = map(as_numpy, ["clip", "round", "take", "repeat"])
    argsort, trace, diagonal, conjugate = map(
        as_numpy, ["argsort", "trace", "diagonal", "conjugate"]
    )
    mT = property(lambda self: self.swapaxes(-1, -2))
    T = property(lambda self: self.transpose())
    real = property(lambda self: self._part("real", REAL))
    imag = property(lambda self: self._part("imag", IMAG))
    __iadd__, __isub__, __imul__ = map(_in_place, ["add", "sub", "mul"])
    __itruediv__, __ifloordiv__, __imod__ = map(_in_place, ["div", "floor_divide", "remainder"])
    __iand__, __ior__, __ixor__ = map(_in_place, ["bitwise_and", "bitwise_or", "bitwise_xor"])
    __ilshift__, __irshift__ = map(_in_place, ["left_shift", "right_shift"])
    __ipow__, __imatmul__ = map(_in_place, ["pow", "matmul"])

    def __repr__(self) -> str:
        try:
            return f"<wavekiln.Operand {described(self.type)}>"
        except Error:
            return f"<wavekiln.Operand {self.node.position}, whose type is open>"

    def __bool__(self) -> bool:
        raise TypeError("an operand has no value while it is traced; use wavekiln.where")

    def __array__(self, *args: Any, **options: Any) -> Any:
        raise _NoValuesError(
            "an operand has no values while it is traced; use wavekiln's functions"
        )


def graph_of(values: Iterable[Any]) -> Builder | None:
    """The innermost of those that the operands among them are in."""
    graphs = [x.graph for x in values if isinstance(x, Operand)]
    return max(graphs, key=lambda graph: graph.depth, default=None)


def users_line() -> tuple[str, int]:
    """The innermost place outside this package and NumPy."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in (
        "wavekiln",
        "numpy",
    ):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno
