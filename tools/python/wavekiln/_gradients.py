"""Gradients of Python functions, as in JAX."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from . import ops
from ._errors import Error
from ._graph import Graph, building
from ._jit import Jit
from ._operand import Operand, graph_of
from ._trees import leaves_of, outline_of, rebuilt, skeleton_of

Function = Callable[..., Any]


def _varied(arrays: Sequence[Any]) -> tuple[list[Operand], list[Operand]]:
    """A node of its own for each, and a second handle that a function may change in place."""
    graph = building.get() or graph_of(arrays)
    assert graph is not None
    variables = [graph.apply("copy", [x], {}) for x in arrays]
    return variables, [Operand(graph, x.node) for x in variables]


def _as_inputs(tree: Any) -> list[Any]:
    return [np.asarray(x) if isinstance(x, int | float | complex) else x for x in leaves_of(tree)]


def pulled_back(
    function: Function, arrays: Sequence[Any], wanted: Sequence[int], cotangents: Iterable[Any]
) -> list[Operand]:
    """For a trace. A cotangent of None stands for zeros."""
    variables, handles = _varied([arrays[i] for i in wanted])
    given = dict(enumerate(arrays)) | dict(zip(wanted, handles, strict=True))
    total: Any = ops.zero([])
    for y, cotangent in zip(leaves_of(function(*given.values())), cotangents, strict=True):
        if cotangent is None:
            continue
        if np.shape(cotangent) not in [(), np.shape(y)]:
            raise Error(f"a cotangent has the shape {np.shape(cotangent)}, not {np.shape(y)}")
        total = total + ops.sum(ops.real(ops.conj(cotangent) * y))
    return [ops.grad(total, x) for x in variables]


class Gradient:
    """See grad."""

    def __init__(
        self, function: Function, argnums: int | Sequence[int], has_aux: bool, gives_value: bool
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._arguments = function, argnums, has_aux, gives_value
        self._function, self._argnums, self._has_aux, self._gives_value = self._arguments
        self._jit = Jit(self._build)

    def _flattened(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        """The skeletons of the varied arguments by their places, the others, and their leaves."""
        numbers = [self._argnums] if isinstance(self._argnums, int) else self._argnums
        if not all(-len(args) <= i < len(args) for i in numbers):
            raise TypeError(f"argnums is {self._argnums}, but {len(args)} arguments are positional")
        varied = {i % len(args): args[i] for i in numbers}
        others = [None if i in varied else x for i, x in enumerate(args)]
        return skeleton_of(varied), *others, *_as_inputs(varied)

    def _build(self, _varied_skeleton: dict[int, Any], /, *flat: Any, **kwargs: Any) -> Any:
        count = len(flat) - len(leaves_of(_varied_skeleton))
        variables, handles = _varied(flat[count:])
        args = dict(enumerate(flat[:count])) | rebuilt(_varied_skeleton, iter(handles))
        result = self._function(*args.values(), **kwargs)
        if self._has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
            raise TypeError("with has_aux, the function must return a pair")
        y = result[0] if self._has_aux else result
        if isinstance(y, tuple | list | dict | None):
            raise TypeError(f"the function must return one real number, not {type(y).__name__}")
        found = rebuilt(_varied_skeleton, (ops.grad(y, x) for x in variables))
        if isinstance(self._argnums, int):
            gradients = found[self._argnums % count]
        else:
            gradients = tuple(found[i % count] for i in self._argnums)
        if self._gives_value:
            return result, gradients
        return (gradients, result[1]) if self._has_aux else gradients

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._jit(*self._flattened(args), **kwargs)

    def trace(self, *args: Any, **kwargs: Any) -> Graph:
        """As that of a jitted function."""
        return self._jit.trace(*self._flattened(args), **kwargs)

    def explain(self, *args: Any, **kwargs: Any) -> str:
        return self._jit.explain(*self._flattened(args), **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Gradient, self._arguments


def grad(function: Any, argnums: Any = 0, has_aux: bool = False) -> Any:
    """A jitted function that gives the gradient of `function`, which returns one real number.

    `argnums` is the place of the argument to vary, or several. Each is an array, or tuples, lists
    and dicts of them. With `has_aux`, `function` returns a pair, whose second is passed on.

    On operands, grad(y, x) is the op.
    """
    if isinstance(function, Operand):
        return ops.grad(function, argnums)
    return Gradient(function, argnums, has_aux, gives_value=False)


def value_and_grad(
    function: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Gradient:
    """As grad, but it gives the function's result first."""
    return Gradient(function, argnums, has_aux, gives_value=True)


def vjp(function: Any, *primals: Any) -> Any:
    """The function's result, and a function from cotangents like that to the primals' gradients.

    The second computes again what it needs of the first. Each is traced anew at each call of vjp,
    so put a repeated one under jit. On operands, vjp(y, x, cotangent) is the op.
    """
    if isinstance(function, Operand):
        return ops.vjp(function, *primals)
    arrays = _as_inputs(primals)

    def flat(*leaves: Any) -> Any:
        return function(*rebuilt(primals, iter(leaves)))

    @Jit
    def backward(*both: Any) -> list[Operand]:
        return pulled_back(flat, both[: len(arrays)], range(len(arrays)), both[len(arrays) :])

    def pullback(cotangents: Any) -> Any:
        if outline_of(cotangents) != outline_of(result):
            raise TypeError("the cotangents must be arranged as the function's results are")
        return rebuilt(primals, iter(backward(*arrays, *_as_inputs(cotangents))))

    result = Jit(flat)(*arrays)
    return result, pullback
