#!/usr/bin/env python3
"""Times filters, sorts and NUFFTs on the CPU back end, beside SciPy, NumPy and FINUFFT."""

import argparse
import importlib.util
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from statistics import median
from typing import Any

import numpy as np
import wavekiln as wk
from scipy import ndimage, signal

Job = tuple[str, Callable[[], Any], Callable[[], Any]]
random = np.random.default_rng(1)


def noise(*shape: int, dtype: str = "f4") -> Any:
    re, im = random.standard_normal((2, *shape))
    return (re + 1j * im if dtype[0] == "c" else re).astype(dtype)


def pair(name: str, ours: Any, theirs: Any, *args: Any, **options: Any) -> Job:
    return name, partial(ours, *args, **options), partial(theirs, *args, **options)


def filters() -> Iterator[Job]:
    for sections, dtype in product([4, 8], ["f4", "f8"]):
        sos = signal.butter(sections, [0.05, 0.4], "bandpass", output="sos").astype(dtype)
        x = noise(64, 1 << 16, dtype=dtype)
        yield pair(
            f"`sosfiltfilt`, {sections} sections, {x.dtype}[64, 2^16]",
            wk.signal.sosfiltfilt,
            signal.sosfiltfilt,
            sos,
            x,
        )
    image = noise(1024, 1024)
    for size in [3, 5, 11]:
        yield pair(
            f"`median_filter`, {size} x {size}",
            wk.ndimage.median_filter,
            ndimage.median_filter,
            image,
            size,
        )
    for sigma in [1, 5]:
        yield pair(
            f"`gaussian_filter`, sigma {sigma}",
            wk.ndimage.gaussian_filter,
            ndimage.gaussian_filter,
            image,
            sigma,
        )


def sorts() -> Iterator[Job]:
    for x in [noise(1 << 22), noise(1 << 22, dtype="f8"), noise(4096, 1024)]:
        yield pair(f"`sort`, {x.dtype}{list(x.shape)}", wk.sort, np.sort, x)


def nuffts(threads: int) -> Iterator[Job]:
    import finufft

    for modes in [(1 << 18,), (512, 512), (64, 64, 64)]:
        points = random.uniform(-np.pi, np.pi, (len(modes), 1 << 20))
        values, grid = noise(1 << 20, dtype="c16"), noise(*modes, dtype="c16")
        to_modes, to_points = (
            partial(getattr(finufft, f"nufft{len(modes)}d{kind}"), *points, nthreads=threads)
            for kind in [1, 2]
        )
        yield (
            f"`nufft1`, {list(modes)}",
            partial(wk.nufft1, points, values, modes),
            partial(to_modes, values, modes),
        )
        yield f"`nufft2`, {list(modes)}", partial(wk.nufft2, points, grid), partial(to_points, grid)


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the jobs whose names have this")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    wk.set_device("cpu")
    wk.set_threads(args.threads)
    jobs = [*filters(), *sorts()]
    if importlib.util.find_spec("finufft"):
        jobs += nuffts(args.threads)
    else:
        print("finufft is not installed, so the NUFFTs are left out.")
    print("| Job | ms | The peer's | Speed ratio |\n|---|---|---|---|")
    for name, ours, theirs in (job for job in jobs if args.only in job[0]):
        want = theirs()
        assert np.linalg.norm(ours() - want) <= 1e-4 * np.linalg.norm(want), name
        own, other = map(
            median, zip(*((seconds(ours), seconds(theirs)) for _ in range(5)), strict=True)
        )
        print(f"| {name} | {1e3 * own:.1f} | {1e3 * other:.1f} | {other / own:.2f} |", flush=True)


if __name__ == "__main__":
    main()
