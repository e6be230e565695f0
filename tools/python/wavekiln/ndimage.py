"""scipy.ndimage, on wavekiln's device: `from wavekiln import ndimage`.

The functions in __all__ have SciPy's parameters and results, and work under jit too. Any other name
is SciPy's own.
"""

import operator
from typing import Any

import numpy as np

from . import ops
from ._jit import jit
from ._operators import FUNCTIONS
from ._scipy import array, like, scipys

__all__ = [
    "gaussian_filter",
    "gaussian_filter1d",
    "map_coordinates",
    "maximum_filter",
    "maximum_filter1d",
    "median_filter",
    "minimum_filter",
    "minimum_filter1d",
    "percentile_filter",
    "rank_filter",
    "uniform_filter",
    "uniform_filter1d",
]

_ndimage = like("ndimage")
Steps = list[dict[str, Any]]  # The attributes of each use of an op.


def __getattr__(name: str) -> Any:
    return scipys("ndimage", name)


@jit
def _in_turn(op: str, steps: Steps, dtype: Any, x: Any, *more: Any) -> Any:
    """As in SciPy, each step's result has the output's type, so filters truncate integers."""
    for attrs in steps:
        if op in ("gaussian_filter", "uniform_filter", "map_coordinates"):
            x = x.astype(np.result_type(x.dtype, dtype, "f4" if x.dtype.kind in "fc" else "f8"))
        y = FUNCTIONS[op](x, *more, **attrs)
        x = (y + ops.copysign(0.5, y) if more and dtype.kind in "iu" else y).astype(dtype)
    return x.astype(dtype)


def _run(op: str, steps: Steps, output: Any, x: Any, *more: Any) -> Any:
    is_array = isinstance(output, np.ndarray)
    dtype = np.dtype(output.dtype if is_array else x.dtype if output is None else output)
    if x.dtype.kind == "c" != dtype.kind:
        raise TypeError(f"a complex input needs a complex output, not {dtype}")
    y = _in_turn(op, steps, dtype.newbyteorder("="), x, *more)
    if not is_array:
        return y
    if output.shape != y.shape:
        raise ValueError(f"output must have the shape {y.shape}, not {output.shape}")
    output[...] = y
    return output


def _axes(x: Any, axes: Any) -> list[int]:
    own = [range(x.ndim)[axis] for axis in (range(x.ndim) if axes is None else np.atleast_1d(axes))]
    if len(set(own)) < len(own):
        raise ValueError(f"axes must differ, but are {axes}")
    return own


def _each(value: Any, count: int) -> list[Any]:
    values = np.asarray(value, object).tolist()
    if not isinstance(values, list):
        values = [values] * count
    if len(values) != count:
        raise ValueError(f"{value} must be one value, or one for each of {count} axes")
    return [x.item() if isinstance(x, np.generic) else x for x in values]


def _steps(x: Any, axes: Any, cval: float, mode: Any, **attrs: Any) -> Steps:
    axes = _axes(x, axes)
    modes = [
        {"grid-mirror": "reflect"}.get(name, name.removeprefix("grid-"))
        for name in _each(mode, len(axes))
    ]
    columns = {name: _each(value, len(axes)) for name, value in attrs.items()} | {
        "axes": axes,
        "mode": modes,
    }
    cval = (
        float(cval)
        if x.dtype.kind in "fc" or "sigma" in attrs or float(cval).is_integer()
        else int(cval)
    )
    return [
        {name: column[i] for name, column in columns.items()} | {"cval": cval}
        for i in range(len(axes))
    ]


@_ndimage
def gaussian_filter(
    input: Any,
    sigma: Any,
    order: Any = 0,
    output: Any = None,
    mode: Any = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Any = None,
) -> Any:
    x = array(input)
    steps = _steps(x, axes, cval, mode, sigma=sigma, order=order, truncate=truncate, radius=radius)
    for step in steps:
        if (reach := step.pop("radius")) is not None and step["sigma"] > 0:
            step["truncate"] = operator.index(reach) / step["sigma"]
    return _run("gaussian_filter", steps, output, x)


@_ndimage
def gaussian_filter1d(
    input: Any,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Any:
    return gaussian_filter(
        input, sigma, order, output, mode, cval, truncate, radius=radius, axes=axis
    )


def _in_boxes(
    op: str, input: Any, size: Any, output: Any, mode: Any, cval: float, origin: Any, axes: Any
) -> Any:
    x = array(input)
    return _run(op, _steps(x, axes, cval, mode, size=size, origin=origin), output, x)


def _ranked(
    rank: Any,
    input: Any,
    size: Any,
    footprint: Any,
    output: Any,
    mode: Any,
    cval: float,
    origin: Any,
    axes: Any,
) -> Any:
    """`rank` is a function of the window's count of elements."""
    x = array(input)
    axes = _axes(x, axes)
    if footprint is None:
        footprint = np.ones(_each(size, len(axes)), bool)
    else:  # As in SciPy, its axes are in the input's order.
        footprint = np.asarray(footprint, bool).transpose(np.argsort(np.argsort(axes)))
    if footprint.ndim != len(axes) or not isinstance(mode, str):
        raise ValueError(f"the footprint must have {len(axes)} axes, and all of them one mode")
    steps = _steps(x, axes, cval, mode)[:1]
    for step in steps:
        step |= {
            "axes": axes,
            "size": footprint.shape,
            "origin": _each(origin, len(axes)),
            "rank": rank(int(footprint.sum())),
        }
        step["footprint"] = None if footprint.all() else footprint.ravel().astype(int)
    return _run("rank_filter", steps, output, x)


@_ndimage
def uniform_filter(
    input: Any,
    size: Any = 3,
    output: Any = None,
    mode: Any = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    return _in_boxes("uniform_filter", input, size, output, mode, cval, origin, axes)


@_ndimage
def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Any:
    return _in_boxes("uniform_filter", input, size, output, mode, cval, origin, axis)


@_ndimage
def minimum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Any:
    return _in_boxes("minimum_filter", input, size, output, mode, cval, origin, axis)


@_ndimage
def maximum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Any:
    return _in_boxes("maximum_filter", input, size, output, mode, cval, origin, axis)


@_ndimage
def minimum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    if footprint is None or np.all(footprint):
        size = size if footprint is None else np.shape(footprint)
        return _in_boxes("minimum_filter", input, size, output, mode, cval, origin, axes)
    return _ranked(lambda count: 0, input, size, footprint, output, mode, cval, origin, axes)


@_ndimage
def maximum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    if footprint is None or np.all(footprint):
        size = size if footprint is None else np.shape(footprint)
        return _in_boxes("maximum_filter", input, size, output, mode, cval, origin, axes)
    return _ranked(lambda count: -1, input, size, footprint, output, mode, cval, origin, axes)


@_ndimage
def median_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    return _ranked(
        lambda count: count // 2, input, size, footprint, output, mode, cval, origin, axes
    )


@_ndimage
def rank_filter(
    input: Any,
    rank: int,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    return _ranked(
        lambda count: operator.index(rank), input, size, footprint, output, mode, cval, origin, axes
    )


@_ndimage
def percentile_filter(
    input: Any,
    percentile: float,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    if not -100 <= percentile <= 100:
        raise ValueError(f"percentile must be from -100 to 100, not {percentile}")
    share = (percentile + 100 * (percentile < 0)) / 100
    return _ranked(
        lambda count: min(int(count * share), count - 1),
        input,
        size,
        footprint,
        output,
        mode,
        cval,
        origin,
        axes,
    )


@_ndimage
def map_coordinates(
    input: Any,
    coordinates: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
) -> Any:
    x, places = array(input), array(coordinates)
    if places.ndim < 2 or len(places) != x.ndim:
        raise ValueError(f"the coordinates must be [{x.ndim}, ...], but are {list(places.shape)}")
    step = {"order": order, "mode": mode, "cval": float(cval), "prefilter": bool(prefilter)}
    return _run("map_coordinates", [step], output, x, places)
