"""Python functions as graphs."""

import functools
import inspect
import sys
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from ._device import DeviceArray
from ._dtypes import Spec, Type, as_array, to_attr, type_of
from ._graph import Graph, Values, building
from ._operand import Operand

_MOST_TRACES = 256
Traced = tuple[Graph, Callable[[Values], Any]]


def _is_array(x: object) -> bool:
    return (
        isinstance(x, np.ndarray | np.generic | Spec)
        or hasattr(x, "__dlpack__")
        or hasattr(x, "__array__")
    )


class Jit:
    """See jit."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        parameters = inspect.signature(function).parameters.values()
        self._names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        self._traces: dict[Hashable, Traced] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if building.get() or Operand in map(type, (*args, *kwargs.values())):
            return self._function(*args, **kwargs)
        (graph, arrange), inputs = self._traced(args, kwargs)
        return arrange(graph.run(inputs, {}))

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def trace(self, *args: Any, **kwargs: Any) -> Graph:
        """The graph for arguments like these. Arrays may be Specs."""
        return self._traced(args, kwargs)[0][0]

    def explain(self, *args: Any, **kwargs: Any) -> str:
        return self.trace(*args, **kwargs).explain()

    def _traced(self, args: tuple[Any, ...], kwargs: Values) -> tuple[Traced, Values]:
        names = self._names
        if len(args) > len(names):
            names = names + [f"arg{i}" for i in range(len(names), len(args))]
        given = dict(zip(names, args, strict=False), **kwargs)
        inputs: Values = {}
        types: dict[str, Type] = {}
        static = []
        for name, x in given.items():
            if type(x) is DeviceArray:
                inputs[name], types[name] = x, x.type
            elif _is_array(x):
                inputs[name] = x if isinstance(x, Spec) else as_array(x)
                types[name] = type_of(inputs[name])
            else:
                static.append((name, _key_of(x)))
        key = len(args), tuple(types.items()), tuple(static)
        traced = self._traces.get(key)
        if traced is None:
            traced = self._traces[key] = self._trace(given, types, len(args))
            for oldest in list(self._traces)[:-_MOST_TRACES]:
                self._traces.pop(oldest, None)
        return traced, inputs

    def _trace(self, given: Values, types: dict[str, Type], positional: int) -> Traced:
        with Graph() as graph:
            items = [
                (name, graph.input(name, *types[name]) if name in types else x)
                for name, x in given.items()
            ]
            result = self._function(*(x for _, x in items[:positional]), **dict(items[positional:]))
        if result is None:
            raise TypeError(f"{self._function} returns nothing")
        arrange: Callable[[Values], Any]
        if isinstance(result, dict):
            outputs, arrange = (
                result,
                lambda results: {name: results[name] for name in graph.outputs},
            )
        elif isinstance(result, tuple | list):
            outputs = {f"y{i}": y for i, y in enumerate(result)}
            arrange = lambda results: tuple(results[name] for name in graph.outputs)  # noqa: E731
        else:
            outputs, arrange = {"y": result}, graph.unwrap
        for name, value in outputs.items():
            graph.output(name, value)
        return graph, arrange

    def __reduce__(self) -> str | tuple[Any, ...]:
        name, module = self._function.__qualname__, self._function.__module__
        is_global = module != "__main__" and getattr(sys.modules.get(module), name, None) is self
        return name if is_global else (Jit, (self._function,))


def _key_of(x: Any) -> Hashable:
    """Numbers that are equal may still give different graphs: 1 and 1.0, or 0.0 and -0.0."""
    if isinstance(x, list | tuple):
        return tuple(map(_key_of, x))
    if isinstance(x, dict):
        return tuple((name, _key_of(value)) for name, value in x.items())
    if isinstance(x, np.ndarray | np.generic):
        return str(x.dtype), _key_of(to_attr(x))
    key: Hashable = repr(x) if isinstance(x, int | float | complex) else (x,)
    return key


def jit(function: Callable[..., Any]) -> Jit:
    """Traces the function once for each set of shapes and dtypes, and runs it fused.

    Arrays and NumPy's scalars are inputs. Any other argument, a Python number too, is part of the
    graph, so a new value traces again. The function returns an operand, or a tuple or dict of them.
    """
    return Jit(function)
