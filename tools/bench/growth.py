"""How time and memory grow on the CPU, from one size of each job to ten times that."""

import math
from collections.abc import Callable
from functools import partial

import filter_races
import peer_jobs
import radio_jobs
import signal_jobs
from peer_jobs import Job, chain, noise
from race import load, medians, ours, run


def transform(op: str, dtype: str, rest: list[int], points: int) -> Job:
    x = noise(dtype, -(-points // math.prod(rest)), *rest)
    return Job(op, chain({"x": {}}, (op, ["x"], {})), {"x": x}, lambda *_: None)


JOBS: list[Callable[[int], Job]] = [
    partial(transform, "fft", "complex64", []),
    partial(transform, "rfft", "float32", []),
    partial(transform, "fft2d", "complex64", [2048]),
    partial(filter_races.overlap_save, taps=512),
    partial(signal_jobs.resample_poly, run=run),
    partial(signal_jobs.sosfilt, channels=1, sections=8),
    signal_jobs.stft_and_back,
    partial(radio_jobs.fm, run=run),
    partial(radio_jobs.channelize, run=run),
    radio_jobs.range_doppler,
    lambda points: peer_jobs.logmel(-(-points // 480000), run),
]


def report(points: int, runs: int) -> None:
    print("\n| Job | Time / (N log N) at ten times the size | Memory / N |\n|---|---|---|")
    for make in JOBS:
        costs = []
        for job in (make(points), make(10 * points)):
            n = max(x.size for x in job.inputs.values())
            compiled = load(job.graph).compile(**job.inputs, **job.params)
            time = medians({"": ours(job)}, runs)[""]
            costs.append((time / (n * math.log(n)), compiled.device_bytes / n))
        (time, memory), (later_time, later_memory) = costs
        print(f"| {job.name} | {later_time / time:.2f} | {later_memory / memory:.2f} |", flush=True)
