#!/usr/bin/env python3
"""Times runs on long recordings and on many files, and prints their peaks of memory."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
import wave
from dataclasses import dataclass
from pathlib import Path

PIECE = 1 << 20
# A graph, its format, that format's bytes and type, and its rate.
JOBS = [
    ("psd", "cs16", 4, "complex64", 2_400_000),
    ("fm", "cu8", 2, "complex64", 2_400_000),
    ("logmel", "s16", 2, "float32", 16_000),
]


@dataclass
class Cost:
    seconds: float
    host_mib: float
    device_mib: float


def run(command: list[str]) -> Cost:
    """The faster of two runs."""
    costs = []
    for _ in range(2):
        start = time.perf_counter()
        with subprocess.Popen([*command, "--stats"], stderr=subprocess.PIPE, text=True) as process:
            said = "".join(process.stderr or [])
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(said)
        seconds = time.perf_counter() - start
        costs.append(Cost(seconds, usage.ru_maxrss / 1024, int(said.split()[-2]) / PIECE))
    return min(costs, key=lambda cost: cost.seconds)


def write_noise(path: Path, size: int) -> None:
    piece = random.Random(1).randbytes(PIECE)
    with path.open("wb") as file:
        for start in range(0, size, PIECE):
            file.write(piece[: size - start])


def reading_seconds(path: Path) -> float:
    start = time.perf_counter()
    with path.open("rb", buffering=0) as file:
        while file.read(PIECE):
            pass
    return time.perf_counter() - start


def long_recordings(program: str, device: str, samples: int) -> None:
    print("| Graph | Samples | Seconds | Host (MiB) | Device (MiB) | Rate / slowest stage's |")
    print("|---" * 6 + "|")
    for graph, format, width, dtype, rate in JOBS:
        options = ["--device", device, f"--rate={rate}"]
        part = min(samples, 1 << 23)
        timing = [program, "bench", graph, f"--shape={dtype}:{part}", "--json", *options]
        report = json.loads(subprocess.run(timing, capture_output=True, check=True).stdout)
        compute, transfer = report["median_ms"], report["host_to_host_ms"] - report["median_ms"]
        for count in [samples, 10 * samples]:
            path = Path(f"long.{format}")
            write_noise(path, count * width)
            cost = run([program, "run", graph, str(path), "-o", "out.npy", *options])
            slowest = max(reading_seconds(path), max(compute, transfer) / 1e3 * count / part)
            print(
                f"| {graph} | {count:,} | {cost.seconds:.2f} | {cost.host_mib:.0f} "
                f"| {cost.device_mib:.1f} | {slowest / cost.seconds:.2f} |",
                flush=True,
            )
            path.unlink()


def many_files(program: str, device: str, count: int) -> None:
    def create(name: str) -> wave.Wave_write:
        file = wave.open(name, "wb")  # noqa: SIM115
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        return file

    seeded = random.Random(1)
    Path("clips").mkdir()
    with create("joined.wav") as joined:
        for number in range(count):
            frames = seeded.randbytes(2 * seeded.randrange(16_000, 160_000))
            joined.writeframes(frames)
            with create(f"clips/{number}.wav") as clip:
                clip.writeframes(frames)
    one = run([program, "run", "logmel", "joined.wav", "-o", "out.npy", "--device", device]).seconds
    many = run([program, "run", "logmel", "clips", "-o", "out", "--device", device]).seconds
    print(f"\nlogmel, {count} clips of 1 to 10 s: {many:.2f} s; as one file: {one:.2f} s")
    print(f"Ratio: {many / one:.2f}")
    peak = {"name": "y", "op": "max", "inputs": ["x"]}
    graph = {"wavekiln": 1, "inputs": {"x": {}}, "nodes": [peak], "outputs": {"y": "y"}}
    Path("peak.json").write_text(json.dumps(graph))
    decoding = run([program, "run", "peak.json", "clips", "-o", "out", "--device", device]).seconds
    print(f"Decoding them for their peaks: {decoding:.2f} s. Speed ratio: {decoding / many:.2f}")


def capture(program: str, device: str, size: int) -> None:
    path = Path("capture.cs16")
    write_noise(path, size)
    own = run([program, "run", "psd", str(path), "-o", "out.npy", "--device", device]).seconds
    reading = reading_seconds(path)
    print(f"\npsd, {size:,} bytes of cs16: {own:.2f} s; reading them: {reading:.2f} s")
    print(f"Speed ratio: {reading / own:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with wavekiln")
    parser.add_argument("--device", default="", help="a device's index, or part of its name")
    parser.add_argument("--samples", type=int, default=1 << 25, help="in the shorter recordings")
    parser.add_argument("--clips", type=int, default=1000, help="how many short files")
    parser.add_argument("--capture", type=int, default=4 * 10**9, help="bytes in the largest file")
    args = parser.parse_args()
    program = str(args.programs.resolve() / "wavekiln")
    subprocess.run([program, "devices"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        long_recordings(program, args.device, args.samples)
        many_files(program, args.device, args.clips)
        capture(program, args.device, args.capture)


if __name__ == "__main__":
    main()
