#!/usr/bin/python3 -B
"""Times stereo FM and the loops on one core of the CPU back end, beside GNU Radio on the same core.

It needs Debian's gnuradio, and the package on PYTHONPATH.
"""

import argparse
import os
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import wavekiln as wk
from gnuradio import analog, blocks, gr
from gnuradio import filter as filters
from gnuradio_blocks import Array, pairs

sys.path.insert(0, str(Path(__file__).parent.parent))
import scenes

RATE = 2_400_000
BLOCK = RATE // 100


def least_seconds(work: Callable[[], Any], runs: int = 5) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def gnuradio_seconds(samples: Array, chain: Callable[[], list[Any]]) -> float:
    """From memory to nowhere, less the time of that alone."""

    def seconds(make: Callable[[], list[Any]]) -> float:
        graph, stages = gr.top_block(), [blocks.vector_source_c(samples), *make()]
        for pair in pairwise(stages):
            graph.connect(*pair)
        ports = stages[-1].output_signature()
        for port in range(max(ports.min_streams(), 1)):
            graph.connect((stages[-1], port), blocks.null_sink(ports.sizeof_stream_item(port)))
        return least_seconds(graph.run, 1)

    return min(seconds(chain) for _ in range(5)) - min(seconds(list) for _ in range(5))


def their_stereo() -> list[Any]:
    taps = wk.firwin(201, 0.1, window=("kaiser", 5))  # As resample_poly's.
    return [filters.fir_filter_ccf(10, taps.tolist()), analog.wfm_rcv_pll(240000, 5, 75e-6)]


def push_times(iq: Array, seconds: int) -> tuple[Array, float]:
    """Of each block; and the MiB by which resident memory grew after the first hundredth."""
    live = wk.load("fm_stereo").live(iq[:BLOCK], rate=RATE)
    pieces, times, early = iq.reshape(-1, BLOCK), np.ones(100 * seconds), 0
    for i in range(len(times)):
        start = time.perf_counter()
        live.push(pieces[i % len(pieces)])
        times[i] = time.perf_counter() - start
        early = resident() if i == seconds else early
    return times, (resident() - early) / 2**20


def resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def stereo(live_seconds: int) -> None:
    t = np.arange(4 * RATE) / RATE
    iq = scenes.broadcast(np.sin(2000 * np.pi * t), np.sin(800 * np.pi * t), RATE)
    whole = least_seconds(partial(wk.load("fm_stereo"), iq, rate=RATE)) / 4
    theirs = gnuradio_seconds(iq, their_stereo) / 4
    times, growth = push_times(iq, live_seconds)
    print("| Stereo FM at 2.4 MS/s | Times real time | Times GNU Radio's speed |\n|---|---|---|")
    for name, each in [("Whole", whole), ("Live", 100 * times.mean()), ("GNU Radio", theirs)]:
        print(f"| {name} | {1 / each:.1f} | {theirs / each:.1f} |")
    median, rare, worst = 1e3 * np.quantile(times, [0.5, 0.999, 1])
    print(f"\nBlocks of 10 ms: median {median:.2f} ms, 99.9% {rare:.2f} ms, worst {worst:.2f} ms")
    print(f"Memory grew by {growth:.2f} MiB in {live_seconds} s of signal\n")


def loops(count: int) -> None:
    print("| Block | ns a sample | GNU Radio's | Speed ratio |\n|---|---|---|---|")
    for pair in pairs(count):
        ours = least_seconds(partial(getattr(wk, pair.op), pair.samples, **pair.attrs))
        theirs = gnuradio_seconds(pair.samples, lambda: [pair.block()])  # noqa: B023
        each = 1e9 / len(pair.samples)
        print(f"| {pair.name} | {ours * each:.1f} | {theirs * each:.1f} | {theirs / ours:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=3600, help="of signal in the live run")
    args = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    wk.set_device("cpu")
    wk.set_threads(1)
    stereo(args.seconds)
    loops(1 << 21)


if __name__ == "__main__":
    main()
