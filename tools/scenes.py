"""Seeded inputs whose answers are known, for the gallery and the tests."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage, signal
from scipy.io import wavfile

Array = Any
SPEECH = Path(
    "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0880.wav"
)
RADIO_RATE = 960_000
STATION = 250_000
TARGETS = [(12, 100, 1.0), (32, 420, 0.05), (45, 433, 0.1), (50, 750, 0.04)]  # Row, delay, size.
SHIFT = (-17, 40)


def noise(*shape: int) -> Array:
    re, im = np.random.default_rng(1).standard_normal((2, *shape))
    return re + 1j * im


def speech() -> Array:
    """At 48 kHz."""
    return signal.resample_poly(wavfile.read(SPEECH)[1] / 32768, 3, 1)


def radio() -> Array:
    """The speech on FM with a stereo pilot, a carrier that is keyed, and a sweep."""
    pole = np.exp(-1 / (48000 * 75e-6))
    audio = signal.resample_poly(signal.lfilter([1, -pole], [1 - pole], speech()), 20, 1)
    t = np.arange(len(audio)) / RADIO_RATE
    hertz = STATION + 75000 * (audio + 0.09 * np.sin(2 * np.pi * 19000 * t))
    station = np.exp(2j * np.pi * np.cumsum(hertz) / RADIO_RATE)
    keyed = (t % 0.5 < 0.3) * np.exp(-2j * np.pi * 360_000 * t)
    sweep = np.exp(2j * np.pi * (40_000 * t - 260_000) * t)
    return (0.4 * station + 0.3 * keyed + 0.1 * sweep + 0.002 * noise(len(t))).astype("complex64")


def radar() -> tuple[Array, Array]:
    """Echoes of the targets in noise, and the pulse."""
    pulse = np.exp(0.8j * np.pi * (np.arange(101) - 50) ** 2 / 101)
    echoes = 0.1 * noise(64, 1000)
    for row, delay, size in TARGETS:
        doppler = np.exp(2j * np.pi * (row - 32) / 64 * np.arange(64))
        echoes[:, delay : delay + len(pulse)] += size * np.outer(doppler, pulse)
    return echoes.astype("complex64"), pulse.astype("complex64")


def cells(*shape: int) -> Array:
    """Thin walls and small beads, up to about 1000 counts."""
    random = np.random.default_rng(2)
    field = ndimage.gaussian_filter(random.standard_normal(shape), min(shape) / 25)
    walls = np.exp(-((10 * field / field.std()) ** 2))
    return 20 + 500 * walls + 500 * (random.random(shape) < 0.002)


def two_views() -> tuple[Array, Array]:
    """Noisy crops of one scene; the second has moved by SHIFT."""
    scene = ndimage.gaussian_filter(cells(300, 400), 1)
    crops = [
        scene[50 - down : 249 - down, 50 - right : 350 - right] for down, right in [(0, 0), SHIFT]
    ]
    reference, moved = np.random.default_rng(3).poisson(crops).astype("uint16")
    return reference, moved


def blurred(truth: Array) -> tuple[Array, Array]:
    """Counts of photons through a lopsided lens, and its PSF."""
    offsets = np.indices([13] * truth.ndim) - 6
    psf = np.exp(-(offsets**2).sum(0) / 6) * (1 + 0.1 * offsets[-1])
    light = signal.fftconvolve(truth, psf / psf.sum(), "same")
    return np.random.default_rng(4).poisson(20 * light).astype("uint16"), psf.astype("float32")
