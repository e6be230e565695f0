#!/usr/bin/env python3
"""Compiles jobs for AMD's GPUs with Mesa's RADV, which needs no GPU, and prints what they cost."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rdna
from peer_jobs import Json, chain

FAMILIES = ["navi21", "gfx1100"]
POINTS = 1 << 22
COLUMNS = [
    "Job",
    "Family",
    "Dispatches",
    "Instructions for each point",
    "Bytes for each point",
    "Bytes in a load",
    "Sectors used",
    "Registers",
    "Spills",
    "Shared (KiB)",
    "Waves of 16",
]


@dataclass
class Job:
    name: str
    graph: Json
    points: int


def compiled(program: Path, graph: Json, family: str) -> list[Json]:
    """The steps of the graph's plan, each with the driver's code and statistics."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(graph, file)
        file.flush()
        env = os.environ | {"RADV_FORCE_FAMILY": family, "MESA_SHADER_CACHE_DISABLE": "true"}
        done = subprocess.run([program, file.name], env=env, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr + "(RADV is in Debian's mesa-vulkan-drivers)")
    report = json.loads(done.stdout)
    if family.upper() not in report["device"]:
        raise SystemExit(f"RADV is needed, but the first device is {report['device']}")
    return list(report["steps"])


def arguments_of(step: Json, group: int, wave: int, waves: int) -> list[int]:
    """As RADV passes them: three words of pointers, first_group, the group, and its waves."""
    return [rdna.UNKNOWN] * 3 + [0, group, wave << 20 | wave << 6 | waves]


def executed(step: Json) -> rdna.Counts:
    """By the waves of one workgroup, away from the edges."""
    program, counts = rdna.Program(step["Assembly"]), rdna.Counts()
    waves = -(-step["threads"] // rdna.LANES)
    for wave in range(waves):
        arguments = arguments_of(step, step["groups"] * 2 // 5, wave, waves)
        threads = np.arange(step["threads"])[wave * rdna.LANES :][: rdna.LANES]
        rdna.Wave(arguments, threads, step["tables"], counts).run(program)
    return counts


@dataclass
class Cost:
    """From the bytes in a load on, these are of the step with the most instructions."""

    dispatches: int
    instructions: float  # For each point. One of a wave counts once for each of its lanes.
    bytes: float  # For each point, of all the buffers of each step.
    load_bytes: float  # For each lane, from the largest buffer that is loaded.
    sector_use: float  # The share that is asked for, of the sectors of large buffers.
    registers: int
    spills: int
    shared_bytes: int
    waves: int


def cost_of(program: Path, job: Job, family: str) -> Cost:
    steps = compiled(program, job.graph, family)
    if any("Assembly" not in step for step in steps):
        raise SystemExit(f"{job.name} has a step that is VkFFT's")
    runs = [(step, executed(step)) for step in steps]
    totals = [counts.executed.total() * rdna.LANES * step["groups"] for step, counts in runs]
    step, counts = runs[int(np.argmax(totals))]
    largest = max(counts.loads, key=lambda binding: step["bytes"][binding])
    large = [i for i, size in enumerate(step["bytes"]) if 16 * size > max(step["bytes"])]
    return Cost(
        sum(step["dispatches"] for step in steps),
        sum(totals) / job.points,
        sum(sum(step["bytes"]) for step in steps) / job.points,
        counts.loaded_bytes[largest] / counts.loads[largest],
        sum(counts.useful_bytes[i] for i in large) / sum(counts.sector_bytes[i] for i in large),
        step["VGPRs"],
        step["Spilled VGPRs"] + step["Spilled SGPRs"] + step["Scratch size"],
        step["LDS size"],
        step["Subgroups per SIMD"] // 2,  # RADV counts waves of 32 lanes.
    )


def graph_of(inputs: dict[str, tuple[Any, ...]], *nodes: tuple[str, list[Any], Json]) -> Json:
    """A chain, for inputs that are each a dtype and sizes."""
    return chain({name: {"dtype": x[0], "shape": x[1:]} for name, x in inputs.items()}, *nodes)


def transform_jobs() -> Iterator[Job]:
    logmel = json.loads((Path(__file__).parent / "../graphs/logmel.json").read_text())
    logmel["inputs"] = {"audio": {"dtype": "float32", "shape": [64, 480000]}}
    yield Job("Log-mel", logmel, 64 * 480000)
    welch = graph_of(
        {"x": ("cint16", 8 * POINTS)},
        ("cast", ["x"], {"dtype": "complex64"}),
        ("frame", ["cast"], {"length": 1024, "hop": 512}),
        ("taper", ["frame"], {}),
        ("fft", ["taper"], {}),
        ("abs2", ["fft"], {}),
        ("mean", ["abs2"], {"axes": [0]}),
    )
    yield Job("Welch, int16 IQ", welch, 8 * POINTS)
    graph = graph_of({"x": ("float32", 8 * POINTS)}, ("welch", ["x"], {"nperseg": 1024}))
    yield Job("`welch`, float32", graph, 8 * POINTS)
    for n in [1024, 4096]:
        inputs = {"x": ("complex64", POINTS // n, n), "h": ("complex64", n)}
        graph = graph_of(
            inputs, ("fft", ["x"], {}), ("mul", ["fft", "h"], {}), ("ifft", ["mul"], {})
        )
        yield Job(f"FFT, multiply, inverse, {n}", graph, POINTS)
    for n in [11 * 13 * 8, 31 * 33, 1009]:
        rows = POINTS // n
        graph = graph_of({"x": ("complex64", rows, n)}, ("fft", ["x"], {}), ("abs2", ["fft"], {}))
        yield Job(f"Power spectra, {n}", graph, rows * n)


def filter_jobs() -> Iterator[Job]:
    signal = {"x": ("float32", POINTS)}
    for mode in ["full", "same", "valid"]:
        graph = graph_of(signal | {"h": ("float32", 32)}, ("convolve", ["x", "h"], {"mode": mode}))
        yield Job(f"FIR, 32 taps, {mode}", graph, POINTS)
    for rate in [48000, 44100]:
        graph = graph_of(signal, ("resample_poly", ["x"], {"up": 16000, "down": rate}))
        yield Job(f"`resample_poly`, {rate} to 16000", graph, POINTS)
    for lines in [1, 64]:
        inputs = {"sos": ("float32", 8, 6), "x": ("float32", lines, 4 * POINTS // lines)}
        graph = graph_of(inputs, ("sosfilt", ["sos", "x"], {}))
        del graph["inputs"]["sos"]
        sos = {"dtype": "float32", "shape": [8, 6], "values": [1, 2, 1, 1, -1, 0.5] * 8}
        graph["nodes"].insert(0, {"name": "sos", "op": "constant", "attrs": sos})
        yield Job(
            f"`sosfilt`, 8 sections, {lines} x 2^{(4 * POINTS // lines).bit_length() - 1}",
            graph,
            4 * POINTS,
        )


def array_jobs() -> Iterator[Job]:
    for op, dtype, attrs in [
        ("add", "float32", {}),
        ("div", "float32", {}),
        ("mul_sfs", "int16", {"scale_factor": 15}),
        ("dot_prod", "float32", {}),
    ]:
        graph = graph_of(dict.fromkeys("ab", (dtype, 4 * POINTS)), (op, ["a", "b"], attrs))
        yield Job(f"`{op}`, {dtype}", graph, 4 * POINTS)
    for axis in [0, 1]:
        graph = graph_of({"x": ("float32", 4096, 4096)}, ("sum", ["x"], {"axes": [axis]}))
        yield Job(f"`sum` of axis {axis}", graph, 4096 * 4096)
    graph = graph_of(dict.fromkeys("ab", ("float32", 1024, 1024)), ("matmul", ["a", "b"], {}))
    yield Job("`matmul`, 1024, by the product", graph, 1024**3)


def jobs() -> list[Job]:
    return [*transform_jobs(), *filter_jobs(), *array_jobs()]


def row_of(job: Job, family: str, cost: Cost) -> list[str]:
    return [
        job.name,
        family,
        str(cost.dispatches),
        f"{cost.instructions:.3g}",
        f"{cost.bytes:.3g}",
        f"{cost.load_bytes:.0f}",
        f"{cost.sector_use:.0%}",
        str(cost.registers),
        str(cost.spills),
        f"{cost.shared_bytes / 1024:.3g}",
        str(cost.waves),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with wavekiln-compiled")
    parser.add_argument("--family", action="append", help=f"default: {' and '.join(FAMILIES)}")
    parser.add_argument("--only", default="", help="the jobs with this in their names")
    args = parser.parse_args()
    print("| " + " | ".join(COLUMNS) + " |\n" + "|---" * len(COLUMNS) + "|")
    for job in jobs():
        for family in (args.family or FAMILIES) if args.only in job.name else []:
            cost = cost_of(args.build / "wavekiln-compiled", job, family)
            print("| " + " | ".join(row_of(job, family, cost)) + " |", flush=True)


if __name__ == "__main__":
    main()
