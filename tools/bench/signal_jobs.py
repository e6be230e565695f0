"""The signal library's jobs. A peer that has scipy.signal's functions uses them."""

from collections.abc import Callable, Iterator

import numpy as np
import peer_jobs
from peer_jobs import Job, Json, chain, hann, noise, power
from peers import Array, Peer


def lowpass(run: Callable[[Json], Array], up: int, down: int) -> Array:
    """The taps of resample_poly."""
    design = {"numtaps": 20 * down + 1, "cutoff": 1 / down, "window": ["kaiser", 5]}
    return up * run(chain({}, ("firwin", [], design)))


def polyphase_bank(taps: Array, up: int, down: int) -> Array:
    """From a frame of samples to enough results for a matrix product to be quick."""
    periods, reach = -(-64 // up), len(taps) // 2
    margin = reach // up + 1
    samples = np.arange(-margin, periods * down + margin)[:, None]
    at = np.arange(periods * up) * down + reach - up * samples
    return np.append(taps, np.float32(0))[np.where((at >= 0) & (at < len(taps)), at, -1)]


def polyphase(peer: Peer, x: Array, bank: Array, zeros: Array, up: int, down: int) -> Array:
    """One matrix product, as in torchaudio."""
    hop = bank.shape[1] // up * down
    margin = zeros[: (len(bank) - hop) // 2]
    frames = peer.frames(peer.xp.concatenate([margin, x, margin]), len(bank), hop)
    return (frames @ bank).reshape(-1)


def resample_poly(
    samples: int, run: Callable[[Json], Array], up: int = 160, down: int = 441
) -> Job:
    def function(peer: Peer, x: Array, bank: Array, zeros: Array) -> Array:
        if peer.signal:
            return peer.signal.resample_poly(x, up, down)
        return polyphase(peer, x, bank, zeros, up, down)

    graph = chain({"x": {}}, ("resample_poly", ["x"], {"up": up, "down": down}))
    bank = polyphase_bank(lowpass(run, up, down), up, down)
    hop = bank.shape[1] // up * down
    return Job(
        f"resample_poly {up}/{down}",
        graph,
        {"x": noise("float32", samples // hop * hop)},
        function,
        [bank, np.zeros(len(bank), "float32")],
        lambda peer: peer.name not in ("FFTW", "ducc0"),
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


def sosfilt(samples: int, channels: int = 2, sections: int = 4) -> Job:
    def function(peer: Peer, x: Array, sos: Array) -> Array:
        return peer.signal.sosfilt(sos, x)

    rows = [[0.02, 0.04, 0.02, 1, -1.6, a2] for a2 in np.linspace(0.65, 0.9, sections)]
    graph = chain({"x": {}, "sos": {}}, ("sosfilt", ["sos", "x"], {}))
    inputs = {
        "x": noise("float32", channels, samples // channels),
        "sos": np.array(rows, "float32"),
    }
    title = f"sosfilt, {sections} sections"
    return Job(title, graph, inputs, function, suits=lambda peer: bool(peer.signal))


def convolve_2d(points: int, taps: int = 31) -> Job:
    size = 2 ** (points.bit_length() // 2)

    def function(peer: Peer, image: Array, kernel: Array) -> Array:
        spectrum = 1 * peer.fft.rfftn(kernel, [size, size], (0, 1))
        bins = peer.fft.rfftn(image, [size, size], (0, 1)) * spectrum
        return peer.fft.irfftn(bins, [size, size], (0, 1))

    graph = chain({"x": {}, "h": {}}, ("fftconvolve", ["x", "h"], {}))
    side = size - taps + 1
    inputs = {"x": noise("float32", side, side), "h": noise("float32", taps, taps)}
    return Job("fftconvolve", graph, inputs, function)


def stft_and_back(samples: int, length: int = 1024, hop: int = 256) -> Job:
    """The bins are halved between the two."""

    def function(peer: Peer, x: Array, window: Array) -> Array:
        return peer.istft(peer.stft(x, window, hop) / 2, window, hop)

    sizes = {"nperseg": length, "noverlap": length - hop}
    graph = chain(
        {"x": {}},
        ("stft", ["x"], sizes | {"boundary": "even"}),
        ("div", ["stft", 2], {}),
        ("istft", ["div"], sizes),
    )
    inputs = {"x": noise("float32", 4, samples // 4)}
    return Job("stft, then istft", graph, inputs, function, [hann(length)])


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


def job_groups(
    names: list[str], points: int, run: Callable[[Json], Array]
) -> dict[str, Iterator[Job]]:
    """Those that every device has."""
    groups = {
        "whole": peer_jobs.whole_jobs(points, run),
        "signal": signal_jobs(points, run),
        "powers": peer_jobs.powers_of_two(points),
        "others": peer_jobs.other_transforms(points),
    }
    return {name: jobs for name, jobs in groups.items() if name in names}
