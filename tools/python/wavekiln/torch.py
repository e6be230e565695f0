"""Graphs and jitted functions as ops of PyTorch, with autograd.

loss = wavekiln.torch.wrap(lambda x, y: abs(abs(wk.rfft(x)) - abs(wk.rfft(y))).mean())
loss(model(noise), speech).backward()
"""

import functools
import hashlib
import itertools
import sys
import warnings
import weakref
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar

from ._device import get_device, set_device
from ._dtypes import DTYPES, Array, Spec, as_array, dtype_name
from ._errors import Error
from ._gradients import pulled_back
from ._jit import Jit, key_of
from ._trees import leaves_of, rebuilt, skeleton_of

__all__ = ["Wrapped", "wrap"]

Tensors = list[torch.Tensor]
_TENSOR = "a tensor"  # Stands for one among the arguments of a call.
_DTYPES = {name: getattr(torch, name) for name in DTYPES if hasattr(torch, name)}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


class _Flat:
    """A function of tensors alone. PyTorch's graphs hold it by its key."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.skeleton: Any = None  # Of its result.
        self.jit = Jit(self._leaves)
        self._pullbacks: dict[str, _Flat] = {}

    def _leaves(self, *arrays: Any) -> list[Any]:
        result = self._function(*arrays)
        self.skeleton = skeleton_of(result)
        return leaves_of(result)

    def pullback(self, masks: str) -> "_Flat":
        """The masks have a 1 for each input that varies, and for each result with a cotangent."""
        varies, given = masks.split(":")

        def backward(*both: Any) -> list[Any]:
            cotangents = iter(both[len(varies) :])
            return pulled_back(
                self._function,
                both[: len(varies)],
                [i for i, bit in enumerate(varies) if bit == "1"],
                [next(cotangents) if bit == "1" else None for bit in given],
            )

        if masks not in self._pullbacks:
            self._pullbacks[masks] = _Flat(backward)
        return self._pullbacks[masks]


_flats: "weakref.WeakValueDictionary[str, _Flat]" = weakref.WeakValueDictionary()
_numbers = itertools.count()


def _find(key: str) -> _Flat:
    first, *masks = key.split("/")
    return functools.reduce(_Flat.pullback, masks, _flats[first])


def _specs_of(tensors: Tensors) -> list[Spec]:
    if others := {x.dtype for x in tensors} - _NAMES.keys():
        raise Error(f"the dtype {others.pop()} is not one of {', '.join(_DTYPES)}")
    return [Spec(tuple(map(int, x.shape)), _NAMES[x.dtype]) for x in tensors]


def _dtype_of(name: str) -> torch.dtype:
    if name not in _DTYPES:
        raise Error(f"a result is {name}, which PyTorch lacks; cast it")
    return _DTYPES[name]


def _place_of(tensors: Tensors) -> torch.device:
    return next((x.device for x in tensors if x.device.type != "cpu"), torch.device("cpu"))


@functools.cache
def _warn_once(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def _leave_a_lost_device() -> None:
    try:
        get_device()
    except RuntimeError:
        if torch.utils.data.get_worker_info() is None:
            raise
        _warn_once("wavekiln runs on cpu in this worker, since Vulkan does not survive a fork")
        set_device("cpu")


def _tensor_of(array: Array) -> torch.Tensor:
    dtype = _dtype_of(dtype_name(array.dtype))
    if dtype == torch.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(dtype)
    return torch.from_numpy(array)


def _compute(inputs: Tensors, key: str) -> Tensors:
    place = _place_of(inputs)
    if place.type != "cpu":
        _warn_once(f"wavekiln takes {place.type} tensors through the host, both ways")
    _leave_a_lost_device()
    results = _find(key).jit(*(as_array(x.detach().cpu()) for x in inputs))
    return [_tensor_of(y).to(place) for y in results]


def _infer(inputs: Tensors, key: str) -> Tensors:
    graph = _find(key).jit.trace(*_specs_of(inputs))
    types = graph.core.infer({}, {})
    return [
        torch.empty(shape, dtype=_dtype_of(name), device=_place_of(inputs))
        for name, shape in map(types.__getitem__, graph.outputs)
    ]


def _remember(ctx: Any, inputs: tuple[Tensors, str], output: Tensors) -> None:
    ctx.save_for_backward(*inputs[0])
    ctx.key, ctx.keeps_alive = inputs[1], _flats[inputs[1].split("/")[0]]


def _backward(ctx: Any, cotangents: list[torch.Tensor | None]) -> tuple[list[Any], None]:
    varies = ctx.needs_input_grad[0]
    given = [x is not None and (x.is_floating_point() or x.is_complex()) for x in cotangents]
    masks = ":".join("".join("01"[bit] for bit in bits) for bits in [varies, given])
    both = [*ctx.saved_tensors, *itertools.compress(cotangents, given)]
    gradients = iter(_run(both, f"{ctx.key}/{masks}"))
    return [next(gradients) if bit else None for bit in varies], None


_run = torch.library.custom_op(
    "wavekiln::run", _compute, mutates_args=(), schema="(Tensor[] inputs, str key) -> Tensor[]"
)
_run.register_fake(_infer)
_run.register_autograd(_backward, setup_context=_remember)


def _constant(x: Any) -> Any:
    """To torch.compile a number that has changed is a variable, unless its value is asked for."""
    return guard_scalar(x) if isinstance(x, int | float) else x


class Wrapped:
    """See wrap."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._known: dict[Hashable, tuple[str, _Flat]] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        leaves = leaves_of([args, kwargs])
        are_arrays = [isinstance(x, torch.Tensor | np.ndarray) for x in leaves]
        tensors = [
            torch.as_tensor(x) for x, is_array in zip(leaves, are_arrays, strict=True) if is_array
        ]
        rest = [
            _TENSOR if is_array else _constant(x)
            for x, is_array in zip(leaves, are_arrays, strict=True)
        ]
        key, skeleton = _prepare(self, rebuilt([args, kwargs], iter(rest)), *tensors)
        return rebuilt(skeleton, iter(_run(tensors, key)))

    def __reduce__(self) -> str | tuple[Any, ...]:
        name = getattr(self, "__qualname__", "")
        is_global = getattr(sys.modules.get(self.__module__), name, None) is self
        return name if is_global else (Wrapped, (self._function,))


def _prepare(wrapped: Wrapped, call: list[Any], *tensors: torch.Tensor) -> tuple[str, Any]:
    function = wrapped._function

    def with_arrays(*arrays: Any) -> Any:
        rest = iter(arrays)
        leaves = (next(rest) if x == _TENSOR else x for x in leaves_of(call))
        args, kwargs = rebuilt(call, leaves)
        return function(*args, **kwargs)

    if (known := key_of(call)) not in wrapped._known:
        flat = _Flat(with_arrays)
        # PyTorch keeps compiled graphs on the disk, so another function must have another key.
        text = flat.jit.trace(*_specs_of(list(tensors))).to_json()
        key = f"{next(_numbers)}-{hashlib.sha256(text.encode()).hexdigest()[:16]}"
        _flats[key] = flat
        wrapped._known[known] = key, flat
    key, flat = wrapped._known[known]
    return key, flat.skeleton


_prepare = torch.compiler.assume_constant_result(_prepare)


def wrap(function: Callable[..., Any]) -> Wrapped:
    """A graph, a jitted function, or one that could be, as a function of tensors with autograd.

    Other arguments are part of the graph. Only the inputs are saved for the backward pass, which
    computes again what it needs.
    """
    return Wrapped(function)
