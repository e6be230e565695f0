"""The libraries that wavekiln is compared with, each behind the few calls that the jobs need."""

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

Array = Any
Axes = tuple[int, ...]
Function = Callable[..., Array]


def threads() -> int:
    return len(os.sched_getaffinity(0))


class Peer:
    """NumPy's conventions, on the CPU."""

    name: str
    is_gpu = False
    is_fft_specialist = False
    compiles = False
    xp: Any = np
    fft: Any
    signal: Any = None

    def upload(self, x: Array) -> Array:
        return x

    def download(self, x: Array) -> Array:
        if isinstance(x, dict):
            return {name: self.download(each) for name, each in x.items()}
        return np.asarray(x)

    def wait(self, x: Array) -> None:
        pass

    def compile(self, function: Function) -> Function:
        return function

    def plan(self, kind: str, x: Array, axes: Axes) -> Callable[[], Array]:
        """The library's quickest call of the transform "fft" or "rfft"."""
        transform, uploaded = getattr(self.fft, kind + "n"), self.upload(x)
        return lambda: self.download(transform(uploaded, None, axes))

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

    def istft(self, bins: Array, window: Array, hop: int) -> Array:
        """The hop divides the window's length."""
        layers, half = len(window) // hop, len(window) // 2

        def overlapped(frames: Array) -> Array:
            parts = frames.reshape(*frames.shape[:2], layers, hop)
            pads = [((0, 0), (i, layers - 1 - i), (0, 0)) for i in range(layers)]
            total: Array = sum(self.xp.pad(parts[:, :, i], pad) for i, pad in enumerate(pads))
            return total.reshape(len(frames), -1)[:, half:-half]

        frames = self.fft.irfftn(bins.swapaxes(1, 2), [len(window)], (-1,)) * window
        return overlapped(frames) / overlapped(self.xp.broadcast_to(window**2, frames[:1].shape))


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
        self.pyfftw = import_module("pyfftw")
        self.plans: dict[tuple[Any, ...], Function] = {}

    def build(self, name: str, x: Array, lengths: list[int] | None, axes: Axes) -> Any:
        return getattr(self.pyfftw.builders, name)(
            self.pyfftw.byte_align(x.copy()),
            lengths,
            axes,
            planner_effort="FFTW_MEASURE",
            threads=threads(),
            auto_align_input=False,
        )

    def __getattr__(self, name: str) -> Function:
        def transform(x: Array, lengths: list[int] | None, axes: Axes) -> Array:
            key = (name, x.shape, x.dtype, str(lengths), axes)
            if key not in self.plans:
                self.plans[key] = self.build(name, x, lengths, axes)
            return self.plans[key](x)

        return transform


class Fftw(Peer):
    name = "FFTW"
    is_fft_specialist = True

    def __init__(self) -> None:
        self.fft = FftwPlans()

    def plan(self, kind: str, x: Array, axes: Axes) -> Callable[[], Array]:
        """Like the others, it allocates its result."""
        plan = self.fft.build(kind + "n", x, None, axes)
        plan.input_array[...] = x
        y = plan.output_array
        new = partial(self.fft.pyfftw.empty_aligned, y.shape, y.dtype, n=plan.output_alignment)
        return lambda: plan(None, new())


class Ducc(Peer):
    name = "ducc0"
    is_fft_specialist = True

    def __init__(self) -> None:
        self.ducc = import_module("ducc0").fft
        self.fft = self

    def plan(self, kind: str, x: Array, axes: Axes) -> Callable[[], Array]:
        transform = self.ducc.c2c if kind == "fft" else self.ducc.r2c
        return partial(transform, x, axes=axes, nthreads=threads())

    def fftn(self, x: Array, lengths: list[int] | None, axes: Axes, kind: str = "fft") -> Array:
        if lengths:
            missing = [n - x.shape[axis] for n, axis in zip(lengths, axes, strict=True)]
            x = np.pad(x, [(0, 0)] * (x.ndim - len(axes)) + [(0, n) for n in missing])
        return self.plan(kind, x, axes)()

    def rfftn(self, x: Array, lengths: list[int] | None, axes: Axes) -> Array:
        return self.fftn(x, lengths, axes, "rfft")

    def ifftn(self, x: Array, _: None, axes: Axes) -> Array:
        return self.ducc.c2c(x, axes=axes, forward=False, inorm=2, nthreads=threads())

    def irfftn(self, x: Array, lengths: list[int], axes: Axes) -> Array:
        return self.ducc.c2r(
            x, axes=axes, lastsize=lengths[-1], forward=False, inorm=2, nthreads=threads()
        )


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
    compiles = True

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
        self.compiles = compiled
        self.is_fft_specialist = not compiled  # It calls MKL.
        self.xp = import_module("torch")
        self.fft = self.xp.fft
        self.is_gpu = self.xp.cuda.is_available()
        self.xp.set_num_threads(threads())

    def upload(self, x: Array) -> Array:
        return self.xp.as_tensor(x, device="cuda" if self.is_gpu else "cpu")

    def download(self, x: Array) -> Array:
        if isinstance(x, dict):
            return {name: self.download(each) for name, each in x.items()}
        return x.numpy(force=True)

    def wait(self, x: Array) -> None:
        if self.is_gpu:
            self.xp.cuda.synchronize()

    def compile(self, function: Function) -> Function:
        if not self.compiles:
            return function
        self.xp.compiler.reset()  # Past a few shapes of one function, it would stop compiling.
        return self.xp.compile(function, dynamic=False)  # type: ignore[no-any-return]

    def frames(self, x: Array, length: int, hop: int) -> Array:
        return x.unfold(-1, length, hop)

    def complex_of(self, pairs: Array) -> Array:
        return self.xp.view_as_complex(pairs.float())

    def stft(self, x: Array, window: Array, hop: int) -> Array:
        return self.xp.stft(x, len(window), hop, window=window, return_complex=True)

    def istft(self, bins: Array, window: Array, hop: int) -> Array:
        return self.xp.istft(bins, len(window), hop, window=window)


def installed() -> list[Peer]:
    """Says which are missing."""
    makers: list[tuple[str, Callable[[], Peer]]] = [
        ("torch", partial(Torch, compiled=False)),
        ("torch", partial(Torch, compiled=True)),
        ("jax", Jax),
        ("cupy", CuPy),
        ("pyfftw", Fftw),
        ("ducc0", Ducc),
        ("scipy", SciPy),
    ]
    if missing := sorted({module for module, _ in makers if not find_spec(module)}):
        print("Not installed:", ", ".join(missing))
    return [make() for module, make in makers if module not in missing]
