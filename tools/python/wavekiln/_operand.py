"""A node of a graph that is being built."""

import sys
from collections.abc import Iterable
from typing import Any, Protocol

from . import _core
from ._dtypes import Type
from ._operators import Operators


class Builder(Protocol):
    """What an operand needs of its Graph."""

    def type_of(self, node: _core.Node) -> Type: ...
    def apply(
        self, op: str, inputs: Iterable[Any], attrs: dict[str, Any], body: str | None = None
    ) -> "Operand": ...


class Operand(Operators):
    """It has a shape and a dtype if its graph's inputs leave nothing open."""

    __slots__ = ("_type", "graph", "node")

    def __init__(self, graph: Builder, node: _core.Node) -> None:
        self.graph, self.node = graph, node
        self._type: Type | None = None

    @property
    def type(self) -> Type:
        self._type = self._type or self.graph.type_of(self.node)
        return self._type

    def __repr__(self) -> str:
        return f"<wavekiln.Operand {self.node.position}>"

    def __bool__(self) -> bool:
        raise TypeError("an operand has no value while it is traced; use wavekiln.where")

    def __array__(self, *args: Any, **options: Any) -> Any:
        raise TypeError("an operand has no values while it is traced; use wavekiln's functions")


def users_line() -> tuple[str, int]:
    """The innermost place outside this package and NumPy."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in (
        "wavekiln",
        "numpy",
    ):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno
