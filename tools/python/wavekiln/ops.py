"""A function for each row of the engine's table of ops.

On operands they build a graph. On arrays they run at once, each as a small graph of its own.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Any

import numpy as np

from . import _core
from ._dtypes import as_array, dtype_name
from ._graph import building
from ._jit import Jit
from ._operand import Operand, graph_of
from ._operators import FUNCTIONS


def _signature(inputs: list[str], spare: int, attrs: list[_core.AttrRow]) -> inspect.Signature:
    """Inputs and required attributes may be positional. The last `spare` inputs may be left out."""
    needed = len(inputs) - spare
    names = [*inputs[:needed], *(name for name, _, _, _, required, _ in attrs if required)]
    optional = {name: default for name, _, _, _, required, default in attrs if not required}
    if "axes" in optional:
        optional.setdefault("axis", None)
    return inspect.Signature(
        [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names]
        + [
            Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=None)
            for name in inputs[needed:]
        ]
        + [
            Parameter(name, Parameter.KEYWORD_ONLY, default=value)
            for name, value in optional.items()
        ]
    )


def _function(
    op: str,
    doc: str,
    inputs: list[str],
    variadic: bool,
    attrs: list[_core.AttrRow],
    spare: int,
    settings: list[str],
) -> Callable[..., Any]:
    signature = _signature(inputs, spare, attrs)
    has_axes = any(row[0] == "axes" for row in attrs)

    def build(*operands: Any, attrs: dict[str, Any]) -> Operand:
        operands = tuple(x[0] if isinstance(x, list) else x for x in operands)
        graph = graph_of(operands) or building.get()
        assert graph is not None
        return graph.apply(op, operands, attrs)

    eager = Jit(build)

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{op}() {error}") from None
        operands = [given.pop(name, None) for name in inputs]
        while len(operands) > len(inputs) - spare and operands[-1] is None:
            operands.pop()
        if variadic:
            operands = [*operands[:-1], *operands[-1]]
        if has_axes and given.get("axis") is not None:
            if given.get("axes") is not None:
                raise TypeError(f"{op}() takes axis or axes, not both")
            given["axes"] = given.pop("axis")
        if given.get("dtype") is not None and not isinstance(given["dtype"], _core.Param):
            given["dtype"] = dtype_name(given["dtype"])
        operands = [as_array(x) if isinstance(x, list | tuple) else x for x in operands]
        # An array in a list is a part of the graph, and not an input.
        for i in map(inputs.index, settings):
            if i < len(operands) and isinstance(operands[i], np.ndarray | np.generic):
                operands[i] = [np.asarray(operands[i])]
        return eager(*operands, attrs=given)

    lines = [f"{name} ({values})\n    {meaning}" for name, _, values, meaning, _, _ in attrs]
    call.__doc__ = "\n\n".join([doc, *lines, *["axis\n    Another name for axes."] * has_axes])
    call.__name__ = call.__qualname__ = op
    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


FUNCTIONS.update({row[0]: _function(*row) for row in _core.ops()})
globals().update(FUNCTIONS)
__all__ = list(FUNCTIONS)
