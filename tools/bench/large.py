#!/usr/bin/env python3
"""Runs jobs that do not fit whole: one long FFT from file to file, and a deconvolution."""

import argparse
import importlib.util
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage, signal

MIB = 1 << 20
PIECE = 1 << 22
random = np.random.default_rng(1)


@dataclass
class Cost:
    seconds: float
    host_mib: float
    device_mib: float
    read: int
    written: int


def run(command: list[str]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen([*command, "--stats"], stderr=subprocess.PIPE, text=True) as process:
        # Linux carries the parent's peak over into ru_maxrss, so the child's own is watched.
        own, peak = Path(f"/proc/{process.pid}"), "0"
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            peak = ((own / "status").read_text().partition("VmHWM:")[2].split() or [peak])[0]
            time.sleep(0.01)
        seconds = time.perf_counter() - start
        counts = (own / "io").read_text().split()
        said = process.communicate()[1]
    if process.returncode != 0:
        raise SystemExit(said)
    read, written = (int(counts[counts.index(name) + 1]) for name in ["rchar:", "wchar:"])
    return Cost(seconds, int(peak) / 1024, int(said.split()[-2]) / MIB, read, written)


def pieces(points: int) -> list[slice]:
    return [slice(start, min(start + PIECE, points)) for start in range(0, points, PIECE)]


def error_of_some_bins(x: Any, y: Any) -> float:
    """Against the sum that defines them, in double precision."""
    points = len(x)
    bins = random.integers(0, points, 32)
    turns = np.exp(-2j * np.pi / points * (bins[:, None] * np.arange(1 << 16) % points))
    want = np.zeros(len(bins), complex)
    for start in range(0, points, 1 << 16):
        part = x[start : start + (1 << 16)].astype(complex)
        want += (
            turns[:, : len(part)] @ part * np.exp(-2j * np.pi / points * (bins * start % points))
        )
    return float(np.linalg.norm(y[bins] - want) / np.linalg.norm(want))


def long_fft(program: list[str], points: int) -> None:
    x = np.lib.format.open_memmap("x.npy", "w+", "c8", (points,))
    for piece in pieces(points):
        x[piece] = random.standard_normal(2 * (piece.stop - piece.start), "f4").view("c8")
    x.flush()
    nodes = [{"name": "y", "op": "fft", "inputs": ["x"]}]
    graph = {"wavekiln": 1, "inputs": {"x": {}}, "nodes": nodes, "outputs": {"y": "y"}}
    Path("fft.json").write_text(json.dumps(graph))
    cost = run([*program, "fft.json", "x.npy", "-oy.npy", "--memory=256M", "--host-memory=512M"])
    print(
        f"FFT of {points:,} points: {cost.seconds:.1f} s, {cost.device_mib:.0f} MiB on the device "
        f"and {cost.host_mib:.0f} resident; it read the data {cost.read / x.nbytes:.2f} times and "
        f"wrote it {cost.written / x.nbytes:.2f} times; "
        f"relative error {error_of_some_bins(x, np.load('y.npy', 'r')):.1e}"
    )


def deconvolution(program: list[str], device: str) -> None:
    psf = ndimage.gaussian_filter(np.pad(np.ones((1, 1, 1), "f4"), 15), (4, 2, 2))
    beads = (random.random((100, 512, 512), "f4") < 1e-3) * np.float32(1e4)
    stack = random.poisson(signal.fftconvolve(beads, psf, "same") + 10).astype("f4")
    np.save("stack.npy", stack)
    np.save("psf.npy", psf)
    job = [*program, "deconvolve", "-iimage=stack.npy", "-ipsf=psf.npy", "--set=iterations=10"]
    run([*job, "--device=cpu", "-owhole.npy"])
    want = np.load("whole.npy")
    peer = np.nan
    if importlib.util.find_spec("skimage"):
        from skimage.restoration import richardson_lucy

        start = time.perf_counter()
        richardson_lucy(stack, psf, 10, clip=False)
        peer = time.perf_counter() - start
    print(f"deconvolve, {stack.shape}, 10 iterations; scikit-image takes {peer:.1f} s")
    print("| Flags | Seconds | Speed ratio | Device (MiB) | Resident (MiB) | Greatest error |")
    print("|---" * 6 + "|")
    tiles = [["--memory=600M", "--set=tile=256", f"--set=overlap={n}"] for n in [4, 16]]
    for flags in [[], ["--memory=128M", "--host-memory=700M"], *tiles]:
        costs = [run([*job, f"--device={device}", *flags, "-oy.npy"]) for _ in range(2)]
        cost = min(costs, key=lambda cost: cost.seconds)
        print(
            f"| {' '.join(flags)} | {cost.seconds:.1f} | {peer / cost.seconds:.2f} "
            f"| {cost.device_mib:.0f} | {cost.host_mib:.0f} "
            f"| {abs(np.load('y.npy') - want).max() / want.max():.1e} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with wavekiln")
    parser.add_argument("--device", default="auto", help="a device's index, or part of its name")
    parser.add_argument("--points", type=int, default=1 << 28, help="of the FFT")
    parser.add_argument("--only", choices=["fft", "deconvolve"])
    args = parser.parse_args()
    program = [str(args.programs.resolve() / "wavekiln"), "run"]
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as folder:
        os.chdir(folder)
        if args.only != "deconvolve":
            long_fft([*program, f"--device={args.device}"], args.points)
        if args.only != "fft":
            deconvolution(program, args.device)


if __name__ == "__main__":
    main()
