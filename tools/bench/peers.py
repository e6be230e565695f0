"""The libraries that wavekiln is compared with, each behind the few calls that the jobs need."""

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

Array = Any
Function = Callable[..., Array]


def threads() -> int:
    return len(os.sched_getaffinity(0))


class Peer:
    """NumPy's conventions, on the CPU."""

    name: str
    is_gpu = False
    xp: Any = np
    fft: Any
    signal: Any = None

    def upload(self, x: Array) -> Array:
        return x

    def download(self, x: Array) -> Array:
        return np.asarray(x)

    def wait(self, x: Array) -> None:
        pass

    def compile(self, function: Function) -> Function:
        return function

    def frames(self, x: Array, length: int, hop: int) -> Array:
        shape = (*x.shape[:-1], (x.shape[-1] - length) // hop + 1, length)
        return self.xp.lib.stride_tricks.as_strided(
            x, shape, (*x.strides[:-1], hop * x.itemsize, x.itemsize)
        )

    def complex_of(self, pairs: Array) -> Array:
        return pairs.astype("float32").view("complex64")[..., 0]

    def stft(self, x: Array, window: Array, hop: int) -> Array:
        """Centred frames of [clips, samples], as [clips, bins, frames]."""
        half = len(window) // 2
        frames = self.frames(self.xp.pad(x, ((0, 0), (half, half)), "reflect"), len(window), hop)
        return self.fft.rfftn(frames * window, None, (-1,)).swapaxes(1, 2)


class NumPy(Peer):
    name = "NumPy"
    fft = np.fft


class SciPy(Peer):
    name = "SciPy"

    def __init__(self) -> None:
        self.fft = import_module("scipy.fft")
        self.signal = import_module("scipy.signal")

    def compile(self, function: Function) -> Function:
        return self.fft.set_workers(threads())(function)  # type: ignore[no-any-return]


class FftwPlans:
    """Measured plans on all cores, each made once. Each reuses the memory of its result."""

    def __init__(self) -> None:
        self.builders = import_module("pyfftw.builders")
        self.plans: dict[tuple[Any, ...], Function] = {}

    def __getattr__(self, name: str) -> Function:
        def transform(x: Array, lengths: list[int] | None, axes: tuple[int, ...]) -> Array:
            key = (name, x.shape, x.dtype, str(lengths), axes)
            if key not in self.plans:
                build = getattr(self.builders, name)
                self.plans[key] = build(
                    x.copy(),
                    lengths,
                    axes,
                    planner_effort="FFTW_MEASURE",
                    threads=threads(),
                    auto_align_input=False,
                )
            return self.plans[key](x)

        return transform


class Fftw(Peer):
    name = "FFTW"

    def __init__(self) -> None:
        self.fft = FftwPlans()


class CuPy(Peer):
    name = "CuPy"
    is_gpu = True

    def __init__(self) -> None:
        self.xp = import_module("cupy")
        self.signal = import_module("cupyx.scipy.signal")
        self.fft = self.xp.fft

    def upload(self, x: Array) -> Array:
        return self.xp.asarray(x)

    def download(self, x: Array) -> Array:
        return x.get()

    def wait(self, x: Array) -> None:
        self.xp.cuda.Device().synchronize()


class Jax(Peer):
    name = "JAX jit"

    def __init__(self) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Others share the GPU.
        self.jax = import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.xp = self.jax.numpy
        self.fft = self.xp.fft
        self.is_gpu = self.jax.default_backend() != "cpu"

    def upload(self, x: Array) -> Array:
        return self.jax.device_put(x)

    def wait(self, x: Array) -> None:
        x.block_until_ready()

    def compile(self, function: Function) -> Function:
        return self.jax.jit(function)  # type: ignore[no-any-return]

    def frames(self, x: Array, length: int, hop: int) -> Array:
        starts = hop * self.xp.arange((x.shape[-1] - length) // hop + 1)
        return self.jax.vmap(
            lambda start: self.jax.lax.dynamic_slice_in_dim(x, start, length, -1), out_axes=-2
        )(starts)

    def complex_of(self, pairs: Array) -> Array:
        return self.jax.lax.complex(*pairs.astype("float32").T)


class Torch(Peer):
    def __init__(self, compiled: bool) -> None:
        self.name = "PyTorch compiled" if compiled else "PyTorch"
        self.compiled = compiled
        self.xp = import_module("torch")
        self.fft = self.xp.fft
        self.is_gpu = self.xp.cuda.is_available()
        self.xp.set_num_threads(threads())

    def upload(self, x: Array) -> Array:
        return self.xp.as_tensor(x, device="cuda" if self.is_gpu else "cpu")

    def download(self, x: Array) -> Array:
        return x.numpy(force=True)

    def wait(self, x: Array) -> None:
        if self.is_gpu:
            self.xp.cuda.synchronize()

    def compile(self, function: Function) -> Function:
        if not self.compiled:
            return function
        self.xp.compiler.reset()  # Past a few shapes of one function, it would stop compiling.
        return self.xp.compile(function, dynamic=False)  # type: ignore[no-any-return]

    def frames(self, x: Array, length: int, hop: int) -> Array:
        return x.unfold(-1, length, hop)

    def complex_of(self, pairs: Array) -> Array:
        return self.xp.view_as_complex(pairs.float())

    def stft(self, x: Array, window: Array, hop: int) -> Array:
        return self.xp.stft(x, len(window), hop, window=window, return_complex=True)


def installed() -> list[Peer]:
    """Says which are missing."""
    makers: list[tuple[str, Callable[[], Peer]]] = [
        ("torch", partial(Torch, compiled=False)),
        ("torch", partial(Torch, compiled=True)),
        ("jax", Jax),
        ("cupy", CuPy),
        ("pyfftw", Fftw),
        ("scipy", SciPy),
    ]
    if missing := sorted({module for module, _ in makers if not find_spec(module)}):
        print("Not installed:", ", ".join(missing))
    return [make() for module, make in makers if module not in missing]
