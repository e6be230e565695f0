"""Built-in graphs, graph files and models."""

import functools
import os
import pickle
import warnings
from pathlib import Path
from typing import Any

from . import _core
from ._errors import Error
from ._graph import Graph, Values, sources_of, types_of


class Model(Graph):
    """An ONNX model or a GraphDef. `fixed` has the inputs that settle shapes, axes or lengths."""

    def __init__(self, data: bytes, path: str, fixed: Values) -> None:
        self._arguments = data, path, fixed
        self._fixed = fixed
        self._model = _core.Model(data, path)
        for note in self._model.warnings():
            warnings.warn(f"{path}: {note}", stacklevel=3)
        super().__init__(self._model.graph(sources_of(fixed)))

    def bind(self, args: tuple[Any, ...], kwargs: Values) -> tuple[Values, Values]:
        inputs, params = super().bind(args, kwargs)
        return self._fixed | inputs, params

    def convert(self, *args: Any, **kwargs: Any) -> Graph:
        """A graph of standard ops, which can be saved, for inputs like these. They may be Specs."""
        return Graph(
            self._model.convert(types_of(self.bind(args, kwargs)[0]), sources_of(self._fixed))
        )

    def _plain_for(self, inputs: Values) -> Graph:
        return self.convert(**inputs)

    def to_json(self) -> str:
        raise Error("a model becomes a plain graph for given shapes; call its convert first")

    def save(self, path: str | os.PathLike[str]) -> None:
        self.to_json()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (pickle.dumps(self._arguments),)


@functools.lru_cache(16)
def _unpickled(arguments: bytes) -> Model:
    return Model(*pickle.loads(arguments))


def load(name: str | os.PathLike[str], fixed: Values | None = None) -> Graph:
    """A built-in graph, or a .json, .onnx or .pb file. `fixed` is for a Model."""
    path = Path(name)
    if path.suffix.lower() in (".onnx", ".pb"):
        return Model(path.read_bytes(), os.path.abspath(path), fixed or {})
    if fixed:
        raise TypeError("only a model has fixed inputs")
    if isinstance(name, str) and (
        name in _core.builtin_graphs() or not (path.suffix or path.exists())
    ):
        return _builtin(name)
    return Graph(_core.Graph.load(os.fspath(path)))


@functools.cache
def _builtin(name: str) -> Graph:
    return Graph(_core.Graph.builtin(name))
