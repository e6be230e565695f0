"""Lone transforms on the CPU, beside the libraries that do nothing else."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module

import numpy as np
import peers
import wavekiln as wk
from peer_jobs import noise
from peers import Array, Peer
from race import Race, Row, Work, medians

DTYPES = ["complex64", "float32", "complex128", "float64"]
BATCHED = {
    "2^4 to 2^14": [2**k for k in range(4, 15)],
    "smooth lengths": [60, 400, 1000, 1536, 3000, 10080],
    "lengths with 11, 13 and 31": [286, 1430, 2046, 4092],
    "primes": [17, 97, 257, 1009, 4099],
}
SINGLE: dict[str, list[tuple[int, ...]]] = {
    "One FFT of 2^10 to 2^24": [(2**k,) for k in range(10, 25, 2)],
    "One FFT in 2-D, to 4096 x 4096": [(n, n) for n in (64, 256, 1000, 4096)],
    "One FFT in 3-D, to 256^3": [(n, n, n) for n in (32, 100, 256)],
}


def transform(dtype: str, shape: tuple[int, ...], rank: int, rivals: list[Peer]) -> Race:
    x = noise(dtype, *shape)
    kind = "fft" if x.dtype.kind == "c" else "rfft"
    op = getattr(wk, kind + (f"{rank}d" if rank > 1 else ""))
    axes = tuple(range(-rank, 0))
    return Race(
        f"{rank}-D FFT, {dtype}{list(shape)}",
        partial(wk.jit(lambda x: op(x)), x),
        {peer.name: peer.plan(kind, x, axes) for peer in rivals if peer.is_fft_specialist},
    )


def copy_time(size: int) -> float:
    """No transform of so many bytes is quicker."""
    x = np.ones((peers.threads(), size // peers.threads()), "uint8")
    with ThreadPoolExecutor(len(x)) as pool:
        return medians({"": lambda: list(pool.map(np.copyto, np.empty_like(x), x))}, 9)[""]


def batches(points: int, rivals: list[Peer]) -> Iterator[Row]:
    def races(lengths: list[int], size: int) -> Iterator[Race]:
        for dtype in DTYPES:
            for n in lengths:
                if rows := size // (n * noise(dtype, 1).itemsize):
                    yield transform(dtype, (rows, n), 1, rivals)

    print(f"Copying a batch past the cache into a new array: {copy_time(points * 16):.3g}")
    for title, lengths in BATCHED.items():
        for place, size in [("in the cache", points // 4), ("past it", points * 16)]:
            yield Row(f"Batches of FFTs, {title}, {place}", races(lengths, size), 1.2, 0.7)


def singles(points: int, rivals: list[Peer]) -> Iterator[Row]:
    for title, shapes in SINGLE.items():
        races = (
            transform(dtype, shape, len(shape), rivals)
            for dtype in DTYPES[:2]
            for shape in shapes
            if math.prod(shape) <= 4 * points
        )
        yield Row(title, races, 1, 0.6)


def through_scipy(points: int, _: list[Peer]) -> Iterator[Row]:
    """A call's share of the `with` statement is too small to count."""
    fft = import_module("scipy.fft")

    def calls(backend: object, x: Array) -> Work:
        def work() -> Array:
            with fft.set_backend(backend), fft.set_workers(peers.threads()):
                for _ in range(2**18 // len(x)):
                    fft.fft(x)
                return fft.fft(x)

        return work

    for length, goal in [(1024, 0.8), (max(points // 4, 1024), 1.5)]:
        races = [
            Race(
                f"scipy.fft, {x.dtype}[{length}]",
                calls(wk.scipy_fft, x),
                {"SciPy": calls("scipy", x)},
            )
            for x in (noise("complex64", length), noise("complex128", length))
        ]
        yield Row(f"`scipy.fft` through `wk.scipy_fft`, {length:,} points", races, goal)
