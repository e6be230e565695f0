"""The signal library's jobs. A peer that has scipy.signal's functions uses them."""

from collections.abc import Callable, Iterator

import numpy as np
from peer_jobs import Job, Json, chain, hann, noise, power
from peers import Array, Peer


def resample_poly(samples: int, run: Callable[[Json], Array]) -> Job:
    """Without scipy.signal, it is one matrix product, as in torchaudio."""
    up, down, reach = 160, 441, 4410
    design = {"numtaps": 2 * reach + 1, "cutoff": 1 / down, "window": ["kaiser", 5]}
    taps = np.append(up * run(chain({}, ("firwin", [], design))), np.float32(0))
    margin = reach // up + 1
    at = np.arange(up) * down + reach - up * np.arange(-margin, down + margin)[:, None]
    bank = taps[np.where((at >= 0) & (at < len(taps)), at, -1)]

    def function(peer: Peer, x: Array, bank: Array, zeros: Array) -> Array:
        if peer.signal:
            return peer.signal.resample_poly(x, up, down)
        return (
            peer.frames(peer.xp.concatenate([zeros, x, zeros]), len(bank), down) @ bank
        ).reshape(-1)

    graph = chain({"x": {}}, ("resample_poly", ["x"], {"up": up, "down": down}))
    x = noise("float32", samples // down * down)
    return Job(
        "resample_poly 160/441", graph, {"x": x}, function, [bank, np.zeros(margin, "float32")]
    )


def convolve(samples: int, taps: int = 1025) -> Job:
    def function(peer: Peer, x: Array, h: Array) -> Array:
        if peer.signal:
            return peer.signal.oaconvolve(x, h)
        bins = peer.fft.rfftn(x, [samples], (-1,)) * peer.fft.rfftn(h, [samples], (-1,))
        return peer.fft.irfftn(bins, [samples], (-1,))

    graph = chain({"x": {}, "h": {}}, ("convolve", ["x", "h"], {}))
    inputs = {"x": noise("float32", samples - taps + 1), "h": noise("float32", taps)}
    return Job(f"convolve, {taps} taps", graph, inputs, function)


def welch(samples: int) -> Job:
    def function(peer: Peer, x: Array, window: Array, weights: Array) -> Array:
        if peer.signal:
            return peer.signal.welch(x, nperseg=1024)[1]
        frames = peer.frames(x, 1024, 512)
        level = frames - frames.mean(-1)[:, None]
        return power(peer.fft.rfftn(level * window, None, (-1,))).mean(0) * weights

    weights = np.array([1, *[2] * 511, 1], "float32") / (hann(1024) ** 2).sum()
    graph = chain({"x": {}}, ("welch", ["x"], {"nperseg": 1024}))
    return Job("welch", graph, {"x": noise("float32", samples)}, function, [hann(1024), weights])


def sosfilt(samples: int) -> Job:
    def function(peer: Peer, x: Array, sos: Array) -> Array:
        return peer.signal.sosfilt(sos, x)

    sos = np.array([[0.02, 0.04, 0.02, 1, -1.6, a2] for a2 in (0.65, 0.7, 0.8, 0.9)], "float32")
    graph = chain({"x": {}, "sos": {}}, ("sosfilt", ["sos", "x"], {}))
    inputs = {"x": noise("float32", 2, samples // 2), "sos": sos}
    return Job("sosfilt, 4 sections", graph, inputs, function, suits=lambda peer: bool(peer.signal))


def deconvolve(points: int, reach: int = 8) -> Job:
    size = 2 ** (max(points.bit_length() - 5, 10) // 2)
    side = size - reach

    def function(peer: Peer, image: Array, psf: Array) -> Array:
        spectrum = 1 * peer.fft.rfftn(psf / psf.sum(), [size, size], (0, 1))

        def blur(x: Array) -> Array:
            bins = peer.fft.rfftn(x, [size, size], (0, 1)) * spectrum
            return peer.fft.irfftn(bins, [size, size], (0, 1))[reach:, reach:]

        guess = peer.xp.ones_like(image)
        share = 1 * blur(guess)
        for _ in range(20):
            guess = guess * blur(image / blur(guess)) / share
        return guess

    bell = np.exp(-(np.linspace(-3, 3, 2 * reach + 1, dtype="float32") ** 2))
    inputs = {"image": 1 + noise("float32", side, side) ** 2, "psf": np.outer(bell, bell)}
    return Job("deconvolve, 20 iterations", "deconvolve", inputs, function)


def signal_jobs(points: int, run: Callable[[Json], Array]) -> Iterator[Job]:
    yield resample_poly(points, run)
    for job in (convolve, welch, sosfilt, deconvolve):
        yield job(points)
