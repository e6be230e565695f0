#!/usr/bin/env python3
"""Writes one Markdown report on a device: the self-test, the benchmarks and the installed peers."""

import argparse
import datetime
import platform
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Part:
    title: str
    command: list[str | Path]
    prints_markdown: bool = True


def parts(build: Path, device: str, quick: bool) -> list[Part]:
    compare: list[str | Path] = [sys.executable, Path(__file__).with_name("compare.py"), build]
    small = ["--runs=1", "--points=8192", "--only=whole"]
    return [
        Part("Devices", [build / "wavekiln", "devices"], prints_markdown=False),
        Part("Self-test", [build / "wavekiln", "selftest", "--device", device], False),
        Part("Benchmarks", [build / "wavekiln-bench", device, *["--quick"] * quick]),
        Part("Peers", [*compare, "--device", device, *small * quick]),
    ]


def indented(text: str) -> str:
    return "".join(f"    {line}".rstrip() + "\n" for line in text.strip().splitlines())


def section(part: Part) -> tuple[str, bool]:
    """Its text, and whether it succeeded. What a failed part printed is kept."""
    try:
        done = subprocess.run(part.command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        return f"## {part.title}\n\nIt could not start:\n\n{indented(str(error))}\n", False
    body = done.stdout.strip() + "\n" if part.prints_markdown else indented(done.stdout)
    if done.returncode != 0:
        body += f"\nIt failed, with status {done.returncode}:\n\n{indented(done.stderr)}"
    return f"## {part.title}\n\n{body}\n", done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with wavekiln and wavekiln-bench")
    parser.add_argument("--device", default="auto", help="default: the best GPU, else cpu")
    parser.add_argument(
        "--quick", action="store_true", help="tiny jobs, to check the report itself"
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("wavekiln-report.md"))
    args = parser.parse_args()
    failed = []
    # Each part is written as it ends, so a driver that hangs loses only the rest.
    with args.output.open("w", encoding="utf-8", buffering=1) as report:
        report.write(f"# wavekiln on {platform.platform()}, {datetime.date.today()}\n\n")
        if args.quick:
            report.write("The jobs are tiny, so their times mean nothing.\n\n")
        for part in parts(args.build.resolve(), args.device, args.quick):
            print(f"{part.title}...", file=sys.stderr)
            text, succeeded = section(part)
            report.write(text)
            failed += [] if succeeded else [part.title]
    print(f"Wrote {args.output}", file=sys.stderr)
    if failed:
        raise SystemExit(f"These parts failed, and the report says how: {', '.join(failed)}")


if __name__ == "__main__":
    main()
