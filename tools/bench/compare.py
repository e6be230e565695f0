#!/usr/bin/env python3
"""Times wavekiln beside each peer that this Python has, and prints a table."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import peer_jobs
import peers
from peer_jobs import Job, Json, check
from peers import Array, Peer
from signal_jobs import job_groups

VULKAN_GROUPS = ["whole", "signal", "powers", "others"]
CPU_GROUPS = [
    "calls",
    "whole",
    "batches",
    "singles",
    "scipy",
    "images",
    "filters",
    "radio",
    "matmul",
    "growth",
]
COLUMNS = [
    "Job",
    "Library",
    "Median (ms)",
    "Spread",
    "Speed / fastest peer",
    "Share of copy rate",
    "Host to host (ms)",
]


@dataclass
class Timing:
    """Milliseconds."""

    median: float
    least: float
    most: float
    host_to_host: float


class Wavekiln:
    def __init__(self, programs: Path, device: str, runs: int, folder: Path) -> None:
        self.programs, self.device, self.runs, self.folder = programs, device, runs, folder

    def call(self, program: str, *args: object) -> str:
        done = subprocess.run(
            [self.programs / program, *map(str, args)], capture_output=True, text=True
        )
        if done.returncode != 0:
            raise SystemExit(done.stderr)
        return done.stdout

    def stage(self, graph: Json | str, inputs: dict[str, Array]) -> list[str]:
        if not isinstance(graph, str):
            (self.folder / "graph.json").write_text(json.dumps(graph))
            graph = str(self.folder / "graph.json")
        for name, x in inputs.items():
            np.save(self.folder / name, x)
        return [
            graph,
            "--device",
            self.device,
            *(f"--input={name}={self.folder / name}.npy" for name in inputs),
        ]

    def result(self, args: list[str]) -> Array:
        self.call("wavekiln", "run", *args, "-o", self.folder / "result.npy")
        return np.load(self.folder / "result.npy")

    def report(self, args: list[str]) -> Json:
        return dict(
            json.loads(self.call("wavekiln", "bench", *args, "--json", "--runs", self.runs))
        )

    def time(self, args: list[str]) -> Timing:
        report = self.report(args)
        return Timing(*(report[key + "_ms"] for key in ("median", "min", "max", "host_to_host")))


def milliseconds(work: Callable[[], object], runs: int) -> list[float]:
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1e3)
    return times[1:]


def time_peer(peer: Peer, job: Job, want: Array, runs: int) -> Timing:
    function = peer.compile(partial(job.function, peer))
    inputs = [peer.upload(x) for x in job.inputs.values()]
    tables = [peer.upload(x) for x in job.tables]

    def host_to_host() -> Array:
        return peer.download(function(*map(peer.upload, job.inputs.values()), *tables))

    check(job.name, peer.name, host_to_host(), want)
    times = milliseconds(lambda: peer.wait(function(*inputs, *tables)), runs)
    return Timing(
        statistics.median(times),
        min(times),
        max(times),
        statistics.median(milliseconds(host_to_host, runs)),
    )


def race(job: Job, ours: Wavekiln, rivals: list[Peer], copy_rate: float) -> float:
    """Prints the job's rows, and gives wavekiln's speed as a multiple of the fastest peer's."""
    rivals = list(filter(job.suits, rivals))
    args = ours.stage(job.graph, job.inputs)
    want = ours.result(args)
    check(job.name, "--no-fuse", ours.result([*args, "--no-fuse"]), want)
    timings = {"wavekiln": ours.time(args), "wavekiln --no-fuse": ours.time([*args, "--no-fuse"])}
    timings |= {peer.name: time_peer(peer, job, want, ours.runs) for peer in rivals}

    fastest = min((timings[peer.name].median for peer in rivals), default=math.nan)
    copy_ms = (want.nbytes + sum(x.nbytes for x in job.inputs.values())) / copy_rate * 1e3
    for name, t in timings.items():
        title = job.title if name == "wavekiln" else ""
        cells = f"{t.median:.4g} | {t.least:.4g} to {t.most:.4g} | {fastest / t.median:.2f}"
        print(
            f"| {title} | {name} | {cells} | {copy_ms / t.median:.0%} | {t.host_to_host:.4g} |",
            flush=True,
        )
    return fastest / timings["wavekiln"].median


def compare(ours: Wavekiln, points: int | None, groups: list[str]) -> None:
    device = ours.report(ours.stage("logmel", {"audio": peer_jobs.noise("float32", 16000)}))
    is_gpu = not device["software"]
    points = points or 2 ** (25 if is_gpu else 22)
    if device["device"] == "cpu":
        sys.path.insert(0, str(ours.programs / "python"))
        import on_cpu

        return on_cpu.compare(groups or CPU_GROUPS, points, ours.runs)
    if others := set(groups) - set(VULKAN_GROUPS) - {"calls"}:
        raise SystemExit(f"Only the device cpu has {', '.join(sorted(others))}.")
    copy_rate = float(ours.call("wavekiln-bench", "--copy-rate", ours.device))
    rivals = peers.installed()
    if not rivals:
        raise SystemExit("There is no peer to compare with.")
    print("wavekiln:", device["device"], "(GPU)" if is_gpu else "(software, not a GPU)")
    print(f"Its copy reads and writes {copy_rate / 1e9:.1f} GB/s")
    print(
        "Peers:", ", ".join(f"{peer.name} ({'GPU' if peer.is_gpu else 'CPU'})" for peer in rivals)
    )
    print("\n|", " | ".join(COLUMNS), "|")
    print("|---" * len(COLUMNS) + "|")

    def run(graph: Json) -> Array:
        return ours.result(ours.stage(graph, {}))

    for group, jobs in job_groups(groups or VULKAN_GROUPS, points, run).items():
        ratios = [race(job, ours, rivals, copy_rate) for job in jobs]
        mean = statistics.geometric_mean(ratios)
        print(f"| geometric mean of '{group}' | wavekiln | | | {mean:.2f} | | |")


def main() -> None:
    groups = sorted({*VULKAN_GROUPS, *CPU_GROUPS})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with wavekiln and wavekiln-bench")
    parser.add_argument("--device", default="auto", help="as the program's own option")
    parser.add_argument("--threads", type=int, help="for every library; default all cores")
    parser.add_argument("--runs", type=int, default=9, help="how many runs to time")
    parser.add_argument("--points", type=int, help="in a batch; default 2^25 on a GPU, else 2^22")
    parser.add_argument("--only", choices=groups, action="append", help="some groups of jobs")
    args = parser.parse_args()
    if args.threads and args.threads < peers.threads():
        # Libraries count their cores as they load, so this starts again with fewer.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
        os.execv(sys.executable, [sys.executable, *sys.argv])
    with tempfile.TemporaryDirectory() as folder:
        compare(
            Wavekiln(args.programs.resolve(), args.device, args.runs, Path(folder)),
            args.points,
            args.only or [],
        )


if __name__ == "__main__":
    main()
