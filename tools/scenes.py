"""Seeded inputs whose answers are known, for the gallery and the tests."""

import pickle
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
GPS_RATE = 2_048_000
# A PRN, its Doppler shift in Hz, the chips until its code starts, and its strength in dB-Hz.
SATELLITES = [
    (3, -3500, 100.5, 48),
    (11, 1000, 700.0, 43),
    (22, 4500, 1010.25, 45),
    (32, 0, 333, 41),
]
# The two stages of the register G2 that each of those adds up, by IS-GPS-200.
G2_STAGES = {1: (2, 6), 3: (4, 8), 11: (3, 4), 22: (6, 9), 32: (4, 9)}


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


def broadcast(left: Array, right: Array, rate: int, pilot: float = 0.09, ppm: float = 40) -> Array:
    """Stereo FM, from audio at `rate`. The station's clock is a little off."""
    angle = 2 * np.pi * 19000 * (1 + ppm / 1e6) * np.arange(len(left)) / rate + 1
    multiplex = 0.45 * (left + right + (left - right) * np.sin(2 * angle)) + pilot * np.sin(angle)
    return np.exp(2j * np.pi * 75000 * np.cumsum(multiplex) / rate).astype("complex64")


def stereo() -> Array:
    """The speech on the left, and on the right a tone that swells."""
    left = signal.resample_poly(speech(), 10, 1)
    t = np.arange(len(left)) / (RADIO_RATE // 2)
    return broadcast(left, 0.02 * t * np.sin(2 * np.pi * 440 * t), RADIO_RATE // 2)


def qpsk(
    count: int, ebn0_db: float, sps: int = 4, carrier: float = 0.01, ppm: float = 300
) -> tuple[Array, Array]:
    """IQ, and the bits that it sends. `carrier` is its offset, in cycles a sample."""
    bits = np.random.default_rng(5).integers(0, 2, (count, 2)).astype(bool)
    f = abs(np.fft.fftfreq(count * sps, 1 / sps))
    pulse = np.cos(np.pi / 2 * np.clip((f - 0.325) / 0.35, 0, 1))
    spectrum = np.tile(np.fft.fft((1 - 2 * bits) @ [1, 1j] / np.sqrt(2)), sps) * pulse
    sent = signal.resample(np.fft.ifft(spectrum) * sps, round(count * sps * (1 + ppm / 1e6)))[1:]
    turned = sent * np.exp(2j * np.pi * carrier * np.arange(len(sent)) + 1j)
    received = turned + noise(len(sent)) * np.sqrt(sps / 4 / 10 ** (ebn0_db / 10))
    return (0.05 * received).astype("complex64"), bits


def ca_code(prn: int) -> Array:
    """Its 1023 chips, as 0 and 1."""
    g1, g2, chips = [1] * 10, [1] * 10, []
    for _ in range(1023):
        chips.append((g1[9] + sum(g2[stage - 1] for stage in G2_STAGES[prn])) % 2)
        g1 = [(g1[2] + g1[9]) % 2, *g1[:9]]
        g2 = [sum(g2[stage - 1] for stage in [2, 3, 6, 8, 9, 10]) % 2, *g2[:9]]
    return np.array(chips)


def sky(rate: float = GPS_RATE) -> Array:
    """Twelve milliseconds of the satellites, far below the noise. A bit of data ends after five."""
    t = np.arange(round(0.012 * rate)) / rate
    total = noise(len(t)) * np.sqrt(rate / 2)
    for prn, doppler, start, strength in SATELLITES:
        chip = np.floor(t * 1.023e6 - start).astype(int)
        signs = (1 - 2 * ca_code(prn)[chip % 1023]) * np.where(chip < 5 * 1023, 1, -1)
        total += 10 ** (strength / 20) * signs * np.exp(2j * np.pi * doppler * t)
    return (total / np.sqrt(rate)).astype("complex64")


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


def photo() -> Array:
    """The public-domain picture of a staircase that Debian's SciPy has, at half its size."""
    path = Path("/usr/lib/python3/dist-packages/scipy/misc/ascent.dat")
    return np.array(pickle.loads(path.read_bytes()), "f4").reshape(256, 2, 256, 2).mean((1, 3))
