"""Filters on the CPU. Each peer takes the same taps, in the way that suits it best."""

import ctypes
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import peers
import signal_jobs
import wavekiln as wk
from peer_jobs import Job, chain, noise
from peers import Array, Peer
from race import Race, Row, race_of, run

MOST_DIRECT_TAPS = 512  # Past this, sums of products have no chance.


class Volk:
    """A polyphase filter, with a stretch of the results for each thread."""

    LIBRARY = Path(wk.__file__).parents[2] / "wavekiln_volk_fir.so"

    def __init__(self, taps: Array, up: int = 1, down: int = 1, delay: int = 0) -> None:
        self.fir = ctypes.CDLL(str(self.LIBRARY)).VolkFir
        self.fir.argtypes = (*(ctypes.c_void_p, ctypes.c_int64) * 3, ctypes.c_int64)
        self.bank = np.pad(taps, (0, -len(taps) % up)).reshape(-1, up)[::-1].T.copy()
        self.up, self.down, self.delay = up, down, delay
        self.pool = ThreadPoolExecutor(peers.threads())

    def __call__(self, x: Array, count: int) -> Array:
        up, down, taps = self.up, self.down, self.bank.shape[1]
        x = np.pad(x, (taps, 2 * (taps + down)))
        y = np.empty((-(-count // up), up), "float32")

        def stretch(periods: range) -> None:
            for phase in range(up):
                at, row = divmod(phase * down + self.delay, up)
                first = x[periods.start * down + at + 1 :].ctypes.data
                results = y[periods.start :, phase].ctypes.data
                self.fir(first, down, self.bank[row].ctypes.data, taps, results, up, len(periods))

        share = -(-len(y) // peers.threads())
        list(
            self.pool.map(stretch, [range(len(y))[i : i + share] for i in range(0, len(y), share)])
        )
        return y.reshape(-1)[:count]


def overlap_save(samples: int, taps: int) -> Job:
    size = max(1 << (8 * taps - 1).bit_length(), 1024)
    hop, count = size - taps + 1, samples + taps - 1

    def function(peer: Peer, x: Array, h: Array, zeros: Array) -> Array:
        padded = peer.xp.concatenate([zeros[: taps - 1], x, zeros[: taps - 1 + -count % hop]])
        spectrum = 1 * peer.fft.rfftn(peer.xp.concatenate([h, zeros[: size - taps]]), None, (-1,))
        bins = peer.fft.rfftn(peer.frames(padded, size, hop), None, (-1,)) * spectrum
        return peer.fft.irfftn(bins, [size], (-1,))[:, taps - 1 :].reshape(-1)[:count]

    graph = chain({"x": {}, "h": {}}, ("convolve", ["x", "h"], {}))
    inputs = {"x": noise("float32", samples), "h": noise("float32", taps)}
    zeros = np.zeros(2 * size, "float32")
    return Job(f"convolve, {taps} taps", graph, inputs, function, [zeros], lambda p: not p.compiles)


def convolutions(samples: int, rivals: list[Peer]) -> Iterator[Race]:
    for taps in [8, 32, 128, 512, 4096, 65536]:
        if taps > samples:
            return
        job = overlap_save(samples, taps)
        race, (x, h) = race_of(job, rivals), job.inputs.values()
        if taps > MOST_DIRECT_TAPS:
            race.theirs["SciPy's oaconvolve"] = partial(peers.SciPy().signal.oaconvolve, x, h)
        else:
            race.theirs["NumPy"] = partial(np.convolve, x, h)
            if Volk.LIBRARY.exists():
                race.theirs["VOLK"] = partial(Volk(h), x, samples + taps - 1)
        yield race


def resamplings(samples: int, rivals: list[Peer]) -> Iterator[Race]:
    for up, down in [(1, 3), (160, 441)]:
        job = signal_jobs.resample_poly(samples, run, up, down)
        race, x = race_of(job, rivals), job.inputs["x"]
        if Volk.LIBRARY.exists():
            volk = Volk(signal_jobs.lowpass(run, up, down), up, down, 10 * down)
            race.theirs["VOLK"] = partial(volk, x, len(x) * up // down)
        yield race


def beside_soxr(samples: int) -> Iterator[Race]:
    """Its taps are its own, so the signal is one that both filters leave alone."""
    for rate in [48000, 44100] if find_spec("soxr") else []:
        count = samples // 441 * 441
        x = (np.sin(np.arange(count) / 40) * np.hanning(count)).astype("float32")
        yield Race(
            f"resampling from {rate}, float32[{count}]",
            partial(wk.jit(wk.resample_poly), x, up=16000, down=rate),
            {"soxr": partial(import_module("soxr").resample, x, rate, 16000)},
        )


def filters(points: int, rivals: list[Peer]) -> Iterator[Row]:
    yield Row("`convolve`, 8 to 65,536 taps", convolutions(points, rivals), 2, 2)
    yield Row("`resample_poly`, 48k and 44.1k to 16k", resamplings(points, rivals), 2, 2)
    yield Row("The same, beside other taps", beside_soxr(points))
    for channels, title, goal in [(64, "64 channels", 6), (1, "one channel", 2)]:
        job = signal_jobs.sosfilt(points, channels, sections=8)
        yield Row(f"`sosfilt`, 8 sections, {title}", [race_of(job, rivals)], goal)
