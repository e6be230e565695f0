"""Python functions as graphs."""

import functools
import hashlib
import inspect
import sys
import weakref
from collections.abc import Callable, Hashable
from enum import Enum
from types import FunctionType, NoneType
from typing import Any

import numpy as np

from . import _core
from ._device import Device, DeviceArray, get_device, is_default
from ._dtypes import Spec, Type, as_array, as_dense, to_attr, type_of
from ._errors import Error
from ._graph import Compiled, Graph, Values, building, types_of
from ._operand import Operand
from ._trees import leaves_of, rebuilt, skeleton_of

_MOST_TRACES = 256
_KEYED = (
    *(NoneType, int, float, complex, str, bytes, range, slice, Enum, _core.Param),
    *(np.ndarray, np.generic, np.dtype, np.ufunc, FunctionType),
)
Arranger = Callable[[Values], Any]  # From a graph's outputs to what the function returned.
Traced = tuple[Graph, Arranger]


def _is_array(x: object) -> bool:
    return (
        isinstance(x, np.ndarray | np.generic | Spec)
        or hasattr(x, "__dlpack__")
        or hasattr(x, "__array__")
    )


def _layout_of(x: Any) -> Hashable:
    if type(x) is np.ndarray:
        return x.dtype, x.shape, x.flags.num
    return x.key if type(x) is DeviceArray else None


def _sole_device(args: tuple[Any, ...]) -> Device | None:
    """If all are arrays that one device can take as they are."""
    devices: set[Device | None] = set()
    for x in args:
        if type(x) is DeviceArray:
            devices.add(x.device)
        elif type(x) is np.ndarray and as_dense(x) is x:
            devices.add(None)
        else:
            return None
    return (devices.pop() or get_device()) if len(devices) == 1 else None


def _is_compiled_for_host_arrays(inputs: Values) -> bool:
    return DeviceArray not in map(type, inputs.values()) and not get_device().info.is_cpu


def _remember(cache: dict[Hashable, Any], key: Hashable, value: object) -> None:
    cache[key] = value
    for oldest in list(cache)[:-_MOST_TRACES]:
        cache.pop(oldest, None)


class Jit:
    """See jit."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        parameters = inspect.signature(function).parameters.values()
        self._names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        self._traces: dict[Hashable, Traced] = {}
        self._open_graphs: dict[Hashable, Graph] = {}
        self._shortcuts: dict[Hashable, tuple[weakref.ref[Compiled], Arranger, list[str]]] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if building.get():
            return self._function(*args, **kwargs)
        # Calls on arrays alone are the ones where microseconds count.
        key = tuple(map(_layout_of, args))
        if not kwargs and (found := self._shortcuts.get(key)) and (compiled := found[0]()):
            arrays = dict(zip(found[2], args))  # noqa: B905
            if type(args[0]) is DeviceArray:
                return found[1](compiled.enqueue(arrays))
            if is_default(compiled.device):
                return found[1](compiled.run(arrays))
        if Operand in map(type, (*args, *kwargs.values())):
            return self._function(*args, **kwargs)
        (graph, arrange), inputs = self._traced(args, kwargs)
        if len(self._traces) > 1 and _is_compiled_for_host_arrays(inputs):
            graph = self._opened(graph)
        results = graph.run(inputs, {})
        device = None if kwargs else _sole_device(args)
        if device and (compiled := graph.compiled_already(device, types_of(inputs), {})):
            _remember(self._shortcuts, key, (weakref.ref(compiled), arrange, list(inputs)))
        return arrange(results)

    def _opened(self, graph: Graph) -> Graph:
        """Traces that differ only in their inputs' shapes become one graph, and share kernels."""
        if graph not in self._open_graphs:
            _remember(self._open_graphs, graph, graph.with_open_shapes())
        return self._open_graphs[graph]

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else _Method(self, instance)

    def __repr__(self) -> str:
        return (
            f"<wavekiln.Jit {getattr(self, '__qualname__', '')}{inspect.signature(self._function)}>"
        )

    def trace(self, *args: Any, **kwargs: Any) -> Graph:
        """The graph for arguments like these. Arrays may be Specs."""
        return self._traced(args, kwargs)[0][0]

    def explain(self, *args: Any, **kwargs: Any) -> str:
        """The steps for arguments like these, on the device that would run them."""
        (graph, _), inputs = self._traced(args, kwargs)
        return graph.explain(**inputs)

    def _traced(self, args: tuple[Any, ...], kwargs: Values) -> tuple[Traced, Values]:
        names = self._names
        if len(args) > len(names):
            names = names + [f"arg{i}" for i in range(len(names), len(args))]
        given = dict(zip(names, args, strict=False), **kwargs)
        inputs: Values = {}
        types: dict[str, Type] = {}
        static: Values = {}
        for name, x in given.items():
            if type(x) is DeviceArray:
                inputs[name], types[name] = x, x.type
            elif _is_array(x):
                inputs[name] = x if isinstance(x, Spec) else as_array(x)
                types[name] = type_of(inputs[name])
            else:
                static[name] = x
        if _may_change(static):
            return self._retrace(given, types, len(args)), inputs
        key = len(args), tuple(types.items()), key_of(static)
        traced = self._traces.get(key)
        if traced is None:
            traced = self._trace(given, types, len(args))
            _remember(self._traces, key, traced)
        return traced, inputs

    def _retrace(self, given: Values, types: dict[str, Type], positional: int) -> Traced:
        """A graph that comes out as an earlier one did is not compiled again."""
        graph, arrange = self._trace(given, types, positional)
        try:
            key = hashlib.sha256(graph.to_json().encode()).digest()
        except Error:  # No file can hold it.
            return graph, arrange
        if key not in self._traces:
            _remember(self._traces, key, (graph, arrange))
        return self._traces.get(key, (graph,))[0], arrange

    def _trace(self, given: Values, types: dict[str, Type], positional: int) -> Traced:
        with Graph() as graph:
            graph.follows_numpy = True
            items = [
                (name, graph.input(name, *types[name]) if name in types else x)
                for name, x in given.items()
            ]
            result = self._function(*(x for _, x in items[:positional]), **dict(items[positional:]))
        if result is None:
            raise TypeError(f"{self._function} returns nothing")
        arrange: Arranger
        if _is_nested(result):
            outputs, skeleton = (
                {f"y{i}": y for i, y in enumerate(leaves_of(result))},
                skeleton_of(result),
            )
            arrange = lambda results: rebuilt(skeleton, map(results.get, graph.outputs))  # noqa: E731
        elif isinstance(result, dict):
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


class _Method(functools.partial[Any]):
    def __getattr__(self, name: str) -> Any:
        if name not in ("trace", "explain"):
            raise AttributeError(name)
        return functools.partial(getattr(self.func, name), *self.args)


def _is_nested(result: Any) -> bool:
    """A list of numbers among the results is an array."""
    if not isinstance(result, tuple | list | dict):
        return False
    return any(
        x is None
        or isinstance(x, dict)
        or (isinstance(x, tuple | list) and Operand in map(type, leaves_of(x)))
        for x in (result.values() if isinstance(result, dict) else result)
    )


def _may_change(x: Any) -> bool:
    """Whether it may differ from one call to the next while its key does not."""
    if isinstance(x, list | tuple | dict):
        return any(map(_may_change, x.values() if isinstance(x, dict) else x))
    if isinstance(x, type):  # A class of one's own has attributes.
        return not issubclass(x, np.generic | int | float | complex)
    return not isinstance(x, _KEYED)


def key_of(x: Any) -> Hashable:
    """Numbers that are equal may still give different graphs: 1 and 1.0, or 0.0 and -0.0."""
    if isinstance(x, list | tuple):
        return tuple(map(key_of, x))
    if isinstance(x, dict):
        return tuple((name, key_of(value)) for name, value in x.items())
    if isinstance(x, np.ndarray | np.generic):
        return str(x.dtype), key_of(to_attr(x))
    key: Hashable = repr(x) if isinstance(x, int | float | complex | slice) else (x,)
    return key


def jit(function: Callable[..., Any]) -> Jit:
    """Traces the function once for each set of shapes and dtypes, and runs it fused.

    Arrays and NumPy's scalars are inputs. Any other argument, a Python number too, is part of the
    graph, so a new value traces again. So does each call with an object that may have changed. The
    function returns an operand, or tuples and dicts of them.
    """
    return Jit(function)
