#!/usr/bin/env python3
"""Times the STFT loss and a learnable filter bank with their gradients, beside PyTorch and JAX."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import jax
import numpy as np
import torch
import wavekiln as wk
from wavekiln.torch import wrap

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
import filter_bank  # noqa: E402
from stft_loss import RESOLUTIONS, stft_loss  # noqa: E402

SPEECH = "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0880.wav"
Job = Callable[..., tuple[Any, Any]]


def loss_of(xp: Any, magnitudes: Callable[..., Any]) -> Callable[..., Any]:
    def loss(x: Any, target: Any) -> Any:
        total = 0
        for resolution in RESOLUTIONS:
            ours, theirs = magnitudes(x, *resolution), magnitudes(target, *resolution)
            convergence = xp.linalg.norm(theirs - ours) / xp.linalg.norm(theirs)
            total = total + convergence + abs(xp.log(theirs / ours)).mean()
        return total / len(RESOLUTIONS)

    return loss


def torch_magnitudes(x: Any, size: int, hop: int, width: int) -> Any:
    window = torch.hann_window(width, dtype=x.dtype)
    bins = torch.stft(x, size, hop, width, window, return_complex=True)
    return (bins.real**2 + bins.imag**2).clamp(min=1e-7).sqrt()


def jax_magnitudes(x: Any, size: int, hop: int, width: int) -> Any:
    window = np.hanning(width + 1)[:-1].astype("f4")
    padded = jax.numpy.pad(x, [(0, 0), (width // 2, width // 2)], "reflect")
    frames = jax.vmap(
        lambda start: jax.lax.dynamic_slice_in_dim(padded, start, width, -1), out_axes=1
    )
    bins = jax.numpy.fft.rfft(frames(np.arange(0, x.shape[1] + 1, hop)) * window, size)
    return jax.numpy.sqrt(jax.numpy.maximum(bins.real**2 + bins.imag**2, 1e-7))


def torch_misfit(taps: Any, speech: Any, target: Any) -> Any:
    bands = torch.nn.functional.conv1d(speech[None], taps.flip(1)[:, None], padding="same")
    energies = torch.nn.functional.avg_pool1d(bands * bands, filter_bank.FRAME, filter_bank.HOP)
    return ((energies + 1e-6).log() - target).square().mean()


def by_autograd(loss: Callable[..., Any]) -> Job:
    def job(*arrays: Any) -> tuple[Any, Any]:
        first, *others = map(torch.from_numpy, arrays)
        value = loss(first.requires_grad_(), *others)
        return value.item(), torch.autograd.grad(value, first)[0].numpy()

    return job


def stft_jobs() -> dict[str, Job]:
    """torch.compile is left out: it makes no code for complex values, and is no faster."""
    compiled = jax.jit(jax.value_and_grad(loss_of(jax.numpy, jax_magnitudes)))
    return {
        "wavekiln": wk.value_and_grad(stft_loss),
        "wavekiln.torch": by_autograd(wrap(stft_loss)),
        "PyTorch": by_autograd(loss_of(torch, torch_magnitudes)),
        "JAX": lambda *arrays: jax.block_until_ready(compiled(*arrays)),
    }


def clips(count: int) -> list[Any]:
    return list(0.1 * np.random.default_rng(1).standard_normal((2, count, 64000), "f4"))


def status_mib(name: str) -> float:
    return int(Path("/proc/self/status").read_text().split(name)[1].split()[0]) / 1024


def peak_mib(job: Job, count: int) -> float:
    """How far the resident memory rises in the first calls with that many clips."""
    job(*clips(1))
    inputs = clips(count)
    Path("/proc/self/clear_refs").write_text("5")
    before = status_mib("VmRSS:")
    for _ in range(2):
        job(*inputs)
    return status_mib("VmHWM:") - before


def seconds(job: Callable[..., Any], *args: Any) -> float:
    time.sleep(0.05)  # The last library's threads stop spinning.
    start = time.perf_counter()
    job(*args)
    return time.perf_counter() - start


def compare_losses(count: int) -> None:
    jobs, inputs = stft_jobs(), clips(count)
    results = {name: job(*inputs) for name, job in jobs.items()}
    exact = jobs["PyTorch"](*(x.astype("f8") for x in inputs))
    print(f"STFT loss of float32[{count}, 64000]. Errors are against PyTorch in float64.")
    print(
        "| Library | ms | Peak (MiB) | Error of the loss | Of the gradient |\n" + "|---" * 5 + "|"
    )
    turns = [{name: seconds(job, *inputs) for name, job in jobs.items()} for _ in range(9)]
    for name, result in results.items():
        peak = subprocess.check_output(
            [sys.executable, __file__, f"--clips={count}", "--peak", name]
        )
        errors = (
            np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(result, exact, strict=True)
        )
        print(
            f"| {name} | {1e3 * median(turn[name] for turn in turns):.1f} | {float(peak):.0f} |",
            *(f"{error:.1e} |" for error in errors),
            flush=True,
        )
    ours = jobs["wavekiln"](*(x.astype("f8") for x in inputs))[1]
    print(
        f"Our gradient in float64: {np.linalg.norm(ours - exact[1]) / np.linalg.norm(exact[1]):.1e}"
    )


def compare_curves() -> None:
    problem = filter_bank.problem(SPEECH)
    jobs: list[Callable[..., Any]] = [
        wk.value_and_grad(filter_bank.misfit),
        by_autograd(torch_misfit),
    ]
    ours, theirs = np.array([filter_bank.fit(job, *problem) for job in jobs])
    own, other = (median(seconds(job, *problem) for _ in range(9)) for job in jobs)
    print(
        f"Filter bank: the loss falls from {ours[0]:.3f} to {ours[-1]:.3f}, within "
        f"{abs(ours / theirs - 1).max():.1e} of PyTorch's; a step takes {1e3 * own:.1f} ms, "
        f"and there {1e3 * other:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=16, help="of 4 s at 16 kHz")
    parser.add_argument("--peak", help="print only the peak of memory of this library")
    args = parser.parse_args()
    wk.set_device("cpu")
    if args.peak:
        print(peak_mib(stft_jobs()[args.peak], args.clips))
        return
    compare_losses(args.clips)
    compare_curves()


if __name__ == "__main__":
    main()
