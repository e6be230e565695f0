"""Each job twice: as a wavekiln graph, and as a function of a peer."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from peers import Array, Function, Peer

Json = dict[str, Any]
TOLERANCE = 2e-3  # A peer may multiply matrices in TF32, or have its own ripple.


@dataclass
class Job:
    name: str
    graph: Json | str
    inputs: dict[str, Array]
    function: Function  # Of a peer, the inputs and the tables.
    tables: list[Array] = field(default_factory=list)
    suits: Callable[[Peer], bool] = lambda _: True
    params: Json = field(default_factory=dict)

    @property
    def title(self) -> str:
        x = next(iter(self.inputs.values()))
        return f"{self.name}, {x.dtype}{list(x.shape)}"


def check(job: str, peer: str, got: Array, want: Array) -> None:
    """Each is an array, or a dict of them."""
    if isinstance(want, dict):
        for name in want:
            check(f"{job}, {name}", peer, got[name], want[name])
        return
    fits = got.shape == want.shape
    error = np.linalg.norm(1.0 * got - want) / np.linalg.norm(want) if fits else np.inf
    if not error <= TOLERANCE:
        raise SystemExit(f"{job}: {peer} differs from wavekiln by {error:.1e}")


def chain(inputs: Json, *steps: tuple[str, list[Any], Json]) -> Json:
    """A graph whose nodes are named after their ops, and whose output is the last."""
    nodes = [{"name": op, "op": op, "inputs": args, "attrs": attrs} for op, args, attrs in steps]
    return {"wavekiln": 1, "inputs": inputs, "nodes": nodes, "outputs": {"y": steps[-1][0]}}


def noise(dtype: str, *shape: int) -> Array:
    part = np.finfo(dtype).dtype
    parts = np.random.default_rng(shape).standard_normal(
        (*shape, np.dtype(dtype).itemsize // part.itemsize), part
    )
    return parts.view(dtype)[..., 0]


def hann(length: int) -> Array:
    return np.hanning(length + 1)[:-1].astype("float32")


def power(z: Array) -> Array:
    return z.real * z.real + z.imag * z.imag


def logmel(clips: int, run: Callable[[Json], Array]) -> Job:
    def function(peer: Peer, audio: Array, window: Array, filters: Array) -> Array:
        xp = peer.xp
        level = xp.log10(
            xp.clip(filters @ power(peer.stft(audio, window, 160)[..., :-1]), 1e-10, None)
        )
        return (xp.maximum(level, xp.amax(level, axis=(1, 2), keepdims=True) - 8) + 4) / 4

    filters = run(chain({}, ("mel_filters", [], {"rate": 16000, "fft_length": 400})))
    return Job(
        "log-mel",
        "logmel",
        {"audio": noise("float32", clips, 480000)},
        function,
        [hann(400), filters],
    )


def welch(samples: int) -> Job:
    def function(peer: Peer, pairs: Array, window: Array) -> Array:
        frames = peer.frames(peer.complex_of(pairs), 1024, 512)
        return power(peer.fft.fftn(frames * window, None, (-1,))).mean(0)

    graph = chain(
        {"x": {"dtype": "cint16"}},
        ("cast", ["x"], {"dtype": "complex64"}),
        ("frame", ["cast"], {"length": 1024, "hop": 512}),
        ("window", [], {"kind": "hann", "length": 1024}),
        ("mul", ["frame", "window"], {}),
        ("fft", ["mul"], {}),
        ("abs2", ["fft"], {}),
        ("mean", ["abs2"], {"axes": [0]}),
    )
    pairs = np.random.default_rng(0).integers(-9000, 9000, (samples, 2), "int16")
    return Job("Welch", graph, {"x": pairs}, function, [hann(1024)])


def transform(dtype: str, lengths: tuple[int, ...], points: int, convolve: bool = False) -> Job:
    axes = tuple(range(-len(lengths), 0))
    kind = "fft" if dtype.startswith("complex") else "rfft"
    op = kind + (f"{len(lengths)}d" if len(lengths) > 1 else "")
    x = noise(dtype, max(points // math.prod(lengths), 1), *lengths)

    def forward(peer: Peer, x: Array) -> Array:
        return getattr(peer.fft, kind + "n")(x, None, axes)

    def convolution(peer: Peer, x: Array, h: Array) -> Array:
        return peer.fft.ifftn(forward(peer, x) * h, None, axes)

    if not convolve:
        return Job("FFT", chain({"x": {}}, (op, ["x"], {})), {"x": x}, forward)
    graph = chain(
        {"x": {}, "h": {}}, (op, ["x"], {}), ("mul", [op, "h"], {}), ("i" + op, ["mul"], {})
    )
    return Job("FFT, multiply, inverse", graph, {"x": x, "h": noise(dtype, *lengths)}, convolution)


def whole_jobs(points: int, run: Callable[[Json], Array]) -> Iterator[Job]:
    yield logmel(max(points >> 19, 1), run)
    yield welch(2 * points)
    for lengths in [(1024,), (4096,), (1024, 1024)]:
        yield transform("complex64", lengths, points, convolve=True)


def powers_of_two(points: int) -> Iterator[Job]:
    return (transform("complex64", (2**k,), points) for k in range(6, 21, 2))


def other_transforms(points: int) -> Iterator[Job]:
    for dtype, lengths in [
        ("float32", (1024,)),
        ("float32", (512, 512)),
        ("complex64", (1000,)),
        ("complex64", (1009,)),
        ("complex64", (512, 512)),
        ("complex64", (64, 64, 64)),
        ("complex128", (1024,)),
    ]:
        yield transform(dtype, lengths, points)
