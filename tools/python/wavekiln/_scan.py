"""Feedback: a Python function as the step of a loop."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from . import _core
from ._dtypes import DTYPES, Type, dtype_name, is_number
from ._errors import Error
from ._graph import Graph, Values, building
from ._jit import Jit
from ._operand import Operand, graph_of
from ._trees import leaves_of, outline_of, rebuilt

Step = Callable[[Any, Any], tuple[Any, Any]]


def _type_if_known(x: Operand, leading_axes: int = 0) -> Type | None:
    try:
        dtype, shape = x.type
    except Error:  # Its graph leaves something open, or it has a fault that will be reported.
        return None
    return dtype, shape[leading_axes:]


class _StepGraph(Graph):
    """Arrays, and operands of the graphs around it, become its fixed inputs."""

    def __init__(self, outer: Graph) -> None:
        super().__init__()
        self.outer, self.depth, self.follows_numpy = outer, outer.depth + 1, outer.follows_numpy
        self.fixed: dict[str, Operand] = {}
        self.params: dict[str, _core.Param] = {}
        self._captured: dict[int, _core.Node] = {}

    def typed_input(self, name: str, type: Type | None) -> Operand:
        return self.input(name, *type) if type else self.input(name)

    def apply(
        self, op: str | _core.Op, inputs: Iterable[Any], attrs: Values, body: str | None = None
    ) -> Operand:
        inputs = list(inputs)
        for x in leaves_of([inputs, attrs]):
            if isinstance(x, _core.Param) and x.name not in self.params:
                self.params[x.name] = self.param(x.name)
        return super().apply(op, inputs, attrs, body)

    def _operand(self, x: Any) -> Operand:
        if isinstance(x, Operand) and x.graph is self:
            return x
        x = self.outer._operand(x)
        if x.node.position not in self._captured:
            name = f"fixed{len(self.fixed)}"
            self.fixed[name] = Operand(self.outer, x.node)
            self._captured[x.node.position] = self.typed_input(name, _type_if_known(x)).node
        return Operand(self, self._captured[x.node.position])


def _precision_of(streams: list[Type | None]) -> np.dtype[Any]:
    floats = [DTYPES[type[0]] for type in streams if type and DTYPES[type[0]].kind in "fc"]
    return np.result_type(*(np.finfo(dtype).dtype for dtype in floats or [np.dtype(float)]))


def _retyped(types: list[Any], given: list[Any], numbers: list[int], real: np.dtype[Any]) -> bool:
    """States that start as Python numbers take the types that the step gives them."""
    wrong = [i for i in numbers if types[i] and given[i] and given[i] != types[i]]
    # An integer that meets float32 gives float64, but a Python one would not.
    whole = [
        i for i in wrong if DTYPES[types[i][0]].kind in "bi" and DTYPES[given[i][0]].kind in "fc"
    ]
    for i in whole:
        types[i] = dtype_name(np.result_type(real, DTYPES[given[i][0]].type(0).item())), given[i][1]
    for i in [] if whole else wrong:
        types[i] = given[i]
    return bool(wrong)


def _trace(
    outer: Graph, step: Step, init: Any, xs: Any, states: list[Any], streams: list[Any]
) -> tuple[_StepGraph, list[Any], Any]:
    """The step's graph, the types of its next states, and the tree of its results."""
    with _StepGraph(outer) as graph:
        state = [graph.typed_input(f"state{i}", type) for i, type in enumerate(states)]
        samples = [graph.typed_input(f"x{i}", type) for i, type in enumerate(streams)]
        result = step(rebuilt(init, iter(state)), rebuilt(xs, iter(samples)))
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError("the step must return a pair: its next state, and its result or None")
        if outline_of(result[0]) != outline_of(init):
            raise TypeError("the step must return a state with the structure of init")
        given = []
        for i, (type, x) in enumerate(zip(states, leaves_of(result[0]), strict=True)):
            if is_number(x) and type:
                x = graph.apply(
                    "broadcast_to",
                    [graph.apply("cast", [x], {"dtype": type[0]})],
                    {"shape": type[1]},
                )
            graph.output(f"state{i}", x := graph.apply("copy", [x], {}))
            given.append(_type_if_known(x))
        for i, y in enumerate(leaves_of(result[1])):
            graph.output(f"y{i}", y)
    return graph, given, result[1]


def _scan_in(outer: Graph, step: Step, init: Any, xs: Any, attrs: Values) -> tuple[Any, Any]:
    first = [x if is_number(x) else outer._operand(x) for x in leaves_of(init)]
    streams = [outer._operand(x) for x in leaves_of(xs)]
    items = [_type_if_known(x, attrs["axis"] + 1) for x in streams]
    real = _precision_of(items)
    numbers = [i for i, x in enumerate(first) if is_number(x)]
    types = [None if is_number(x) else _type_if_known(x, attrs["axis"]) for x in first]
    for i in numbers if all(items) else []:
        if not isinstance(x := first[i], _core.Param):
            types[i] = dtype_name(type(x) if isinstance(x, int) else np.result_type(real, x)), ()
    for _ in range(2 * len(numbers) + 1):
        graph, given, ys = _trace(outer, step, init, xs, types, items)
        if not _retyped(types, given, numbers, real):
            break

    op = outer.keep("scan", graph.to_json(), list(graph.fixed))
    inputs = [*first, *streams, *graph.fixed.values()]

    def results(kind: str, tree: Any) -> Any:
        own = attrs | graph.params | {"last": kind == "state"}
        count = len(leaves_of(tree))
        return rebuilt(
            tree, (outer.apply(op, inputs, own | {"result": f"{kind}{i}"}) for i in range(count))
        )

    return results("state", init), results("y", ys)


def scan(
    step: Step,
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
    *,
    batch_axes: int = 0,
) -> tuple[Any, Any]:
    """Runs `state, y = step(state, x)` along the first axis of xs, as jax.lax.scan does.

    It returns the last state, and the results in a row. States, xs and results may be tuples, lists
    or dicts of arrays. The step is traced, and may use the operands around it. With `batch_axes`,
    that many axes of xs and of init come first, and are lines that are each stepped apart.
    """
    attrs = {"axis": batch_axes, "length": length, "reverse": bool(reverse)}
    leaves = leaves_of([init, xs])
    outer = building.get() or graph_of(leaves)
    if isinstance(outer, Graph):
        return _scan_in(outer, step, init, xs, attrs)

    traced = []

    def run(*arrays: Any) -> list[Any]:
        first, samples = rebuilt([init, xs], iter(arrays))
        traced.append(scan(step, first, samples, length, reverse, batch_axes=batch_axes))
        return leaves_of(traced[0])

    results = Jit(run)(*leaves)
    state, ys = rebuilt(traced[0], iter(results))
    return state, ys
