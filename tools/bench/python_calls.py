#!/usr/bin/env python3
"""What a call costs from Python, beside the same call from C++. It needs the package."""

import argparse
import statistics
import subprocess
import time
import tracemalloc
from pathlib import Path

import numpy as np
import wavekiln as wk

CALLS = 32  # Fewer than a stream holds, so that no call waits for the device.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with wavekiln-bench")
    parser.add_argument("--device", default="", help="a device's index, or part of its name")
    args = parser.parse_args()
    device = wk.Device(args.device)
    wk.set_device(device)
    multiply = wk.jit(lambda a, b: a * b)
    a, b = (wk.to_device(np.ones(1024, "f4")) for _ in range(2))

    def from_python() -> float:
        times = []
        for _ in range(300):
            device.synchronize()
            for _ in range(CALLS):
                start = time.perf_counter()
                multiply(a, b)
                times.append(time.perf_counter() - start)
        return statistics.median(times) * 1e6

    def from_cpp() -> float:
        command = [args.programs / "wavekiln-bench", "--call-time", args.device]
        return float(subprocess.run(command, capture_output=True, check=True).stdout) * 1e6

    ours, theirs = map(
        statistics.median, zip(*[(from_python(), from_cpp()) for _ in range(5)], strict=True)
    )
    print(device.info.name, "(software, not a GPU)" if device.info.is_software else "")
    print(f"A call on device arrays: {ours:.1f} us from Python, {theirs:.1f} us from C++")

    x = np.ones(1 << 24, "f4")
    wk.sum(x)
    tracemalloc.start()
    wk.sum(x)
    copies = tracemalloc.get_traced_memory()[1] / x.nbytes
    print(f"Copies of a contiguous input by NumPy, before the one into staging: {copies:.2f}")


if __name__ == "__main__":
    main()
