"""What the modules that stand in for SciPy's have in common."""

import functools
import importlib
import importlib.util
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from ._dtypes import as_array, dtype_name
from ._errors import LimitError, UnsupportedError
from ._operators import Operators

Function = TypeVar("Function", bound=Callable[..., Any])


def scipys(module: str, name: str) -> Any:
    if name.startswith("__") or not importlib.util.find_spec("scipy"):
        raise AttributeError(
            f"wavekiln.{module} has no {name} of its own, and SciPy is not at hand"
        )
    return getattr(importlib.import_module(f"scipy.{module}"), name)


def like(module: str) -> Callable[[Function], Function]:
    """For a function with the name of SciPy's. If that refuses a call too, its error is raised."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **options: Any) -> Any:
            try:
                return function(*args, **options)
            except (LimitError, UnsupportedError):
                raise
            except (ValueError, TypeError, LookupError):
                on_host = not any(isinstance(x, Operators) for x in (*args, *options.values()))
                if on_host and importlib.util.find_spec("scipy"):
                    scipys(module, function.__name__)(*args, **options)
                raise

        call.__doc__ = f"As scipy.{module}.{function.__name__}. {function.__doc__ or ''}".strip()
        return cast(Function, call)

    return decorate


def array(x: Any) -> Any:
    if isinstance(x, Operators):
        return x
    x = as_array(x)
    return x.astype("f4" if x.dtype == np.float16 else dtype_name(x.dtype), copy=False)


def moved(x: Any, source: Any, destination: Any) -> Any:
    """numpy.moveaxis, which for a device array stays on the device."""
    order = np.moveaxis(np.broadcast_to(0, range(x.ndim)), source, destination).shape
    return x if order == tuple(range(x.ndim)) else x.transpose(order)
