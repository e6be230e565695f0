"""Graphs: building them, and calling them on arrays and files."""

import functools
import json
import os
from collections.abc import Hashable, Iterable, Iterator
from contextvars import ContextVar, Token
from itertools import starmap, zip_longest
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._device import Device, DeviceArray, get_device, to_device
from ._dtypes import (
    DTYPES,
    Spec,
    Type,
    as_array,
    as_dense,
    described,
    dtype_name,
    empty,
    is_number,
    to_attr,
    to_attrs,
    to_tensor,
    type_of,
)
from ._errors import Error, LimitError
from ._files import Recording, in_file_order
from ._live import Live
from ._operand import Operand, graph_of, users_line
from ._shapes import ShapeHistory, Varying

Values = dict[str, Any]
Strides = tuple[tuple[str, tuple[int, ...]], ...]  # In elements, of the inputs that are not dense.
# The graph that ops go into when none of their inputs says which.
building: ContextVar["Graph | None"] = ContextVar("building", default=None)


class Graph:
    """Call it with its inputs, in order or by name, and its parameters by name.

    An input is an array, a DeviceArray, or the path of a file. One output is returned as an array,
    and several as a dict. They stay on the device if an input was there.

        with wk.Graph() as graph:
            x = graph.input("x", "float32", ["clips", 16000])
            graph.output("power", wk.abs2(wk.rfft(x)))
    """

    depth = 0  # How many loops it is a step inside of.

    def __init__(self, core: _core.Graph | None = None) -> None:
        self.core = core or _core.Graph()
        self._entered: list[Token[Graph | None]] = []
        self.follows_numpy = False  # Whether operators such as *= change their operand in place.
        self._changed()

    def _changed(self) -> None:
        vars(self).pop("inputs", None)
        vars(self).pop("outputs", None)
        self._version = object()

    @functools.cached_property
    def inputs(self) -> list[str]:
        return self.core.inputs()

    @functools.cached_property
    def outputs(self) -> list[str]:
        return self.core.outputs()

    @functools.cached_property
    def _typer(self) -> _core.Typer:
        return _core.Typer(self.core)

    def type_of(self, node: _core.Node) -> Type:
        return self._typer.type_of(node)

    def __enter__(self) -> Self:
        self._entered.append(building.set(self))
        return self

    def __exit__(self, *failure: object) -> None:
        building.reset(self._entered.pop())
        vars(self).pop("_typer", None)  # It holds windows and other tables.

    def input(
        self, name: str, dtype: DTypeLike | None = None, shape: Iterable[Any] | None = None
    ) -> Operand:
        """A size may be a name. What is left out is taken from the data."""
        sizes = None if shape is None else to_attr(list(shape))
        node = self.core.add_input(
            name, None if dtype is None else dtype_name(dtype), sizes, users_line()
        )
        self._changed()
        return Operand(self, node)

    def param(self, name: str, default: Any = None, doc: str = "") -> _core.Param:
        """It can stand for an attribute or a number, until the graph is called."""
        return self.core.add_param(name, to_attr(default), doc)

    def output(self, name: str, value: Any) -> None:
        self.core.add_output(name, self.apply("copy", [value], {}).node)
        self._changed()

    def apply(
        self, op: str | _core.Op, inputs: Iterable[Any], attrs: Values, body: str | None = None
    ) -> Operand:
        """Appends a node. Inputs that are arrays become constants."""
        arguments = [to_attr(x) if is_number(x) else self._operand(x).node for x in inputs]
        if body is not None:
            op = self.keep(str(op), body)
        return Operand(self, self.core.add_node(op, arguments, to_attrs(attrs), users_line()))

    def keep(self, kind: str, body: str, fixed: list[str] | None = None) -> _core.Op:
        """The op for a graph's text: a subgraph, or with `fixed` a loop."""
        name = f"{kind}_{self.core.size()}"
        return self.core.keep(name, _with_subgraphs_under(name, body), fixed)

    def _operand(self, x: Any) -> Operand:
        if not isinstance(x, Operand):
            tensor = to_tensor(x)
            attrs = {"dtype": tensor.type[0], "shape": tensor.type[1], "values": tensor}
            return self.apply("constant", [], attrs)
        if x.graph is not self:
            raise Error("an operand is from another graph, or from an earlier trace")
        return x

    def to_json(self) -> str:
        """In graph format 1."""
        return self.core.to_json()

    def save(self, path: str | os.PathLike[str]) -> None:
        self.core.save(os.fspath(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_json, (self.to_json(),)

    def __repr__(self) -> str:
        return f"<wavekiln.Graph {self.core.describe()}>"

    def open(
        self, path: str | os.PathLike[str], input: str | None = None, **options: Any
    ) -> Recording:
        """A file for the first input, or another. The options are `format`, `channels` and `iq`."""
        return Recording(self, input or self.inputs[0], path, **options)

    def bind(self, args: tuple[Any, ...], kwargs: Values) -> tuple[Values, Values]:
        """The inputs and the parameters of a call. Files are opened, and give the rate."""
        inputs = dict(zip(self.inputs, args, strict=False))
        if len(args) > len(self.inputs) or not inputs.keys().isdisjoint(kwargs):
            raise TypeError(f"the graph takes each of its inputs once: {', '.join(self.inputs)}")
        params: Values = {}
        known = set(self.inputs)
        for name, value in kwargs.items():
            (inputs if name in known else params)[name] = value
        rates = set()
        for name, x in inputs.items():
            if isinstance(x, str | Path):
                inputs[name] = x = self.open(x, name)
            if isinstance(x, Recording) and x.rate is not None:
                rates.add(x.rate)
        if rates and params.get("rate") is None:
            if len(rates) > 1:
                raise Error(f"the files have the rates {sorted(rates)}; say which with rate=")
            params["rate"] = rates.pop()
        return inputs, to_attrs(params)

    def unwrap(self, results: Values) -> Any:
        names = self.outputs
        return results[names[0]] if len(names) == 1 else {name: results[name] for name in names}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        inputs, params = self.bind(args, kwargs)
        if outer := graph_of(inputs.values()):
            plain = self._plain_for(inputs)
            ordered = [inputs[name] for name in plain.inputs if name in inputs]
            return self.unwrap(
                {
                    y: outer.apply("subgraph", ordered, params, plain._json_of(y))
                    for y in self.outputs
                }
            )
        return self.unwrap(self.run(inputs, params))

    def _plain_for(self, inputs: Values) -> "Graph":
        return self

    def _json_of(self, output: str) -> str:
        """A subgraph has one output. What several have in common is still computed once."""
        if len(self.outputs) == 1:
            return self.to_json()
        data = json.loads(self.to_json())
        return json.dumps(data | {"outputs": {output: data["outputs"][output]}, "plots": {}})

    def run(self, inputs: Values, params: Values) -> Values:
        for x in inputs.values():
            if type(x) is DeviceArray:
                arrays = {name: to_device(y, x.device) for name, y in inputs.items()}
                types = {name: y.type for name, y in arrays.items()}
                return self.compiled(x.device, types, params).enqueue(arrays)
        device = get_device()
        inputs = {
            name: x if isinstance(x, Recording) else device.readable(x)
            for name, x in inputs.items()
        }
        types = types_of(inputs)
        files = [name for name, x in inputs.items() if isinstance(x, Recording)]
        varying = Varying(files[:1]) if files else self._varying(device, types, params)
        if varying is None:
            try:
                compiled = self.compiled(device, types, params, strides_of(inputs))
            except LimitError:
                varying = Varying([])
            else:
                return compiled.run(inputs)
        return in_file_order(inputs, self._run_in_blocks(inputs, types, params, varying))

    def _key(self, types: Iterable[Hashable], params: Values, strides: Strides = ()) -> Hashable:
        # Unlike the values, their text tells 1 from 1.0 and from True.
        return self._version, tuple(types), params and repr(params) or "", strides

    def _varying(self, device: Device, types: dict[str, Type], params: Values) -> Varying | None:
        if device.info.is_cpu or self.compiled_already(device, types, params):
            return None
        kinds = [(name, dtype, len(shape)) for name, (dtype, shape) in types.items()]
        history: ShapeHistory = device.kept(
            (ShapeHistory, self._key(kinds, params)), lambda: ShapeHistory(types)
        )
        return history.note(types)

    def compiled_already(
        self, device: Device, types: dict[str, Type], params: Values
    ) -> "Compiled | None":
        compiled: Compiled | None = device.found(self._key(types.items(), params))
        return compiled

    def compiled(
        self, device: Device, types: dict[str, Type], params: Values, strides: Strides = ()
    ) -> "Compiled":
        compiled: Compiled = device.kept(
            self._key(types.items(), params, strides),
            lambda: Compiled(self, types, params, device, strides),
        )
        return compiled

    def with_open_shapes(self) -> "Graph":
        """The same object for all graphs that differ only in the shapes of their inputs."""
        try:
            data = json.loads(self.to_json())
        except Error:  # No file can hold it.
            return self
        for spec in data.get("inputs", {}).values():
            spec.pop("shape", None)
        return _from_json(json.dumps(data))

    def _run_in_blocks(
        self, inputs: Values, types: dict[str, Type], params: Values, varying: Varying
    ) -> Values:
        device = get_device()
        runner = device.kept(self._version, lambda: _core.Blockwise(device.core, self.core))
        outputs = {
            name: (type, empty(type)) for name, type in self.core.infer(types, params).items()
        }
        runner.run(sources_of(inputs), params, outputs, *varying)
        return {name: array for name, (_, array) in outputs.items()}

    def compile(self, *args: Any, **kwargs: Any) -> "Compiled":
        """For inputs like these, which may be Specs. A call does this too, and keeps the result."""
        inputs, params = self.bind(args, kwargs)
        return Compiled(self, types_of(inputs), params)

    def explain(self, *args: Any, **kwargs: Any) -> str:
        """The steps for inputs like these, which may be Specs, and why each one ends."""
        inputs, params = self.bind(args, kwargs)
        device = next((x.device for x in inputs.values() if isinstance(x, DeviceArray)), None)
        return (device or get_device()).core.explain(self.core, types_of(inputs), params)

    def live(self, block: Any, /, controls: Values | None = None, **kwargs: Any) -> Live:
        """A run that is pushed samples as they come. Nothing is compiled after this returns.

        `block` is like the usual push: an array or a Spec, for the first input that is not given by
        name; or a dict of those, whose lengths relate as the inputs' rates do. `controls` has the
        first values of the inputs and parameters that may change meanwhile.
        """
        controls = controls or {}
        if not isinstance(block, dict):
            block = {
                next((name for name in self.inputs if name not in kwargs | controls), ""): block
            }
        return Live(self.core, types_of(block), *self._bound_whole(kwargs), controls)

    def stream(self, blocks: Iterable[Any], /, **kwargs: Any) -> Iterator[Any]:
        """Yields results as soon as they are final. Joined, they are those of the whole input.

        The blocks continue each other along their last axis, and go to the first input that is not
        given by name. Another input grows too if it is given as an iterator, or if each block is a
        dict. With several outputs, each dict that is yielded has those that have something new.
        """
        more = {name: x for name, x in kwargs.items() if isinstance(x, Iterator)}
        whole = {name: x for name, x in kwargs.items() if name not in more}
        first = next((name for name in self.inputs if name not in kwargs), "")
        live = None
        for block, *others in zip_longest(blocks, *more.values()):
            named = (block if isinstance(block, dict) else {first: block}) | dict(
                zip(more, others, strict=True)
            )
            named = {name: x for name, x in named.items() if x is not None}
            live = live or Live(self.core, types_of(named), *self._bound_whole(whole), {})
            if (new := live.push(named)) is not None:
                yield new
        if live and (new := live.finish()) is not None:
            yield new

    def _bound_whole(self, kwargs: Values) -> tuple[dict[str, _core.Source], Values]:
        others, params = self.bind((), kwargs)
        return sources_of(others), params


class Compiled:
    """A graph for inputs of fixed types. It pickles as that graph, and compiles where it lands."""

    def __init__(
        self,
        graph: Graph,
        types: dict[str, Type],
        params: Values,
        device: Device | None = None,
        strides: Strides = (),
    ) -> None:
        self.graph, self.types, self.params = graph, types, params
        self.device = device or get_device()
        self._runner = self.device.core.compile(graph.core, types, params, dict(strides))
        self._version = graph._version
        self._inputs, self._outputs = self._runner.inputs, self._runner.outputs
        self._specs = [(shape, DTYPES[name]) for name, shape in self._outputs.values()]
        self.device_bytes = self._runner.device_bytes

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        inputs, params = self.graph.bind(args, kwargs)
        types = {name: type for name, type in types_of(inputs).items() if name in self._inputs}
        if params or types != self._inputs:
            raise Error(f"it was compiled for {self._inputs}, not for {types | params}")
        if any(isinstance(x, DeviceArray) for x in inputs.values()):
            return self.graph.unwrap(
                self.enqueue({name: to_device(x, self.device) for name, x in inputs.items()})
            )
        return self.graph.unwrap(self._run_as_they_lie(inputs))

    def _run_as_they_lie(self, inputs: Values) -> Values:
        is_current = self._version is self.graph._version
        convert = self.device.readable if is_current else as_dense
        arrays = {name: convert(inputs[name]) for name in self._inputs}
        if strides := strides_of(arrays):
            return self.graph.compiled(self.device, self._inputs, self.params, strides).run(arrays)
        return self.run(arrays)

    def run(self, arrays: Values) -> Values:
        outputs = list(starmap(np.empty, self._specs))
        self._runner.run(list(map(arrays.__getitem__, self._inputs)), outputs)
        return dict(zip(self._outputs, outputs))  # noqa: B905

    def enqueue(self, arrays: dict[str, DeviceArray]) -> Values:
        device = self.device
        tensors = self._runner.enqueue(device.core, [arrays[name].tensor for name in self._inputs])
        return {
            name: DeviceArray(device, tensor, type)
            for (name, type), tensor in zip(self._outputs.items(), tensors, strict=True)
        }

    def explain(self) -> str:
        return self.device.core.explain(self.graph.core, self.types, self.params)

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{name}: {described(type)}" for name, type in types.items())
            for types in [self._inputs, self._outputs]
        )
        return f"<wavekiln.Compiled {inputs} -> {outputs}, on {self.device.info.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiled, (self.graph, self.types, self.params)


def types_of(inputs: Values) -> dict[str, Type]:
    return {
        name: type_of(x if isinstance(x, Spec | DeviceArray | Recording | Operand) else as_array(x))
        for name, x in inputs.items()
    }


def strides_of(arrays: Values) -> Strides:
    return tuple(
        (name, tuple(stride // x.itemsize for stride in x.strides))
        for name, x in arrays.items()
        if not x.flags.c_contiguous
    )


def sources_of(inputs: Values) -> dict[str, _core.Source]:
    def source(x: Any) -> _core.Source:
        if isinstance(x, Recording):
            return x.source
        array = as_dense(x)
        return _core.Source(type_of(array), array)

    return {name: source(x) for name, x in inputs.items()}


def _with_subgraphs_under(name: str, text: str) -> str:
    """A file has one set of names for all its subgraphs, however deep."""
    if '"subgraphs"' not in text:
        return text
    data = json.loads(text)
    subgraphs = data.get("subgraphs", [])
    names = {subgraph["name"]: f"{name}/{subgraph['name']}" for subgraph in subgraphs}
    for subgraph in subgraphs:
        subgraph["name"] = names[subgraph["name"]]
    for graph in [data, *subgraphs]:
        for node in graph["nodes"]:
            node["op"] = names.get(node["op"], node["op"])
    return json.dumps(data)


# So a worker that is sent one graph many times compiles it once.
@functools.lru_cache(16)
def _from_json(text: str) -> Graph:
    return Graph(_core.Graph.parse(text))
