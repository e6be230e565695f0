#!/usr/bin/env python3
"""Prints docs/speed.svg, from the first table of ratios in docs/performance.md."""

import math
from html import escape
from itertools import dropwhile, takewhile
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
TICKS = [1 / 16, 1 / 4, 1, 4, 16]
WIDTH, TOP, PITCH = 860, 44, 17
LEFT, RIGHT = 440, 830  # Of the first tick and the last.


def ratios() -> list[tuple[str, float]]:
    lines = (DOCS / "performance.md").read_text(encoding="utf-8").splitlines()
    table = dropwhile(lambda line: "| Speed ratio | Least |" not in line, lines)
    rows = [line.split("|") for line in takewhile(bool, table)][2:]
    return [(cells[1].strip().replace("`", ""), float(cells[3])) for cells in rows]


def place(ratio: float) -> float:
    return LEFT + (RIGHT - LEFT) * math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def chart() -> str:
    rows = ratios()
    height = TOP + PITCH * len(rows) + 6
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(place(1), 16, "middle", "wavekiln's speed on a CPU / the fastest peer's"),
    ]
    for tick in TICKS:
        parts.append(f'<path d="M{place(tick):.0f} {TOP - 4}V{height}" stroke="#ccc"/>')
        parts.append(
            text(place(tick), TOP - 8, "middle", f"{tick:g}" if tick >= 1 else f"1/{1 / tick:g}")
        )
    for i, (job, ratio) in enumerate(rows):
        y, end = TOP + PITCH * i + 6, place(ratio)
        colour = "#2a7ab0" if ratio >= 1 else "#d07a2a"
        parts += [
            text(LEFT - 24, y + 4, "end", job),
            f'<path d="M{place(1):.0f} {y}H{end:.0f}" stroke="{colour}" stroke-width="11"/>',
            text(max(end, place(1)) + 5, y + 4, "start", f"{ratio:.2f}"),
        ]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(chart())
