#!/usr/bin/env python3
"""Learns FIR filters whose output, in frames, has the log-mel energies of a recording at 16 kHz."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import wavekiln as wk
from scipy.io import wavfile

BANDS, TAPS, FRAME, HOP = 16, 65, 400, 160


def misfit(taps: Any, speech: Any, target: Any) -> Any:
    bands = wk.convolve(speech, taps, mode="same")
    energies = wk.frame(bands * bands, FRAME, HOP).mean(-1)
    return wk.square(wk.log(energies + 1e-6) - target).mean()


def problem(path: str) -> tuple[Any, Any, Any]:
    """The first taps, the speech and its energies."""
    speech = wavfile.read(path)[1].astype("f4") / 32768
    power = wk.abs2(wk.rfft(wk.taper(wk.frame(speech, FRAME, HOP))))
    target = np.log(wk.mel_filters(16000, FRAME, mels=BANDS) @ power.T + 1e-6)
    return 0.05 * np.random.default_rng(1).standard_normal((BANDS, TAPS), "f4"), speech, target


def fit(value_and_grad: Callable[..., Any], taps: Any, *data: Any, steps: int = 100) -> list[float]:
    """The loss before each step of Adam."""
    losses, mean, square = [], 0 * taps, 0 * taps
    for step in range(1, steps + 1):
        loss, gradient = value_and_grad(taps, *data)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        taps = taps - 1e-3 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        losses.append(float(loss))
    return losses


if __name__ == "__main__":
    print(*fit(wk.value_and_grad(misfit), *problem(sys.argv[1])), sep="\n")
