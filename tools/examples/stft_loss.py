#!/usr/bin/env python3
"""The multi-resolution STFT loss of vocoders, and steps that turn noise toward a recording."""

import sys
from typing import Any

import numpy as np
import wavekiln as wk
from scipy.io import wavfile

# The length of each FFT, its hop, and the length of its window.
RESOLUTIONS = [(1024, 120, 600), (2048, 240, 1200), (512, 50, 240)]


def magnitudes(x: Any, size: int, hop: int, width: int) -> Any:
    """The zeros around a short window may as well follow it, since only the phases differ."""
    padded = wk.pad(x, before=width // 2, after=width // 2, mode="reflect")
    bins = wk.rfft(wk.taper(wk.frame(padded, width, hop)), fft_length=size)
    return wk.sqrt(wk.maximum(wk.abs2(bins), 1e-7))


def stft_loss(x: Any, target: Any) -> Any:
    total = 0
    for resolution in RESOLUTIONS:
        ours, theirs = magnitudes(x, *resolution), magnitudes(target, *resolution)
        convergence = wk.sqrt(wk.square(theirs - ours).sum() / wk.square(theirs).sum())
        total = total + convergence + abs(wk.log(theirs / ours)).mean()
    return total / len(RESOLUTIONS)


def main(path: str, steps: int = 30) -> list[float]:
    target = wavfile.read(path)[1][:16000].astype("f4") / 32768
    x = 0.01 * np.random.default_rng(1).standard_normal(target.shape, "f4")
    loss_and_gradient = wk.value_and_grad(stft_loss)
    losses = []
    for _ in range(steps):
        loss, gradient = loss_and_gradient(x, target)
        x -= 1e-3 * gradient / gradient.std()
        losses.append(float(loss))
    return losses


if __name__ == "__main__":
    print(*main(sys.argv[1]), sep="\n")
