"""Input past a stated limit is refused by name, in less memory than reading it would take."""

import json
import os
import resource
import subprocess

import numpy as np
import pytest
from conftest import node

MOST_BYTES = 256 << 20


def graph(*nodes, **more):
    inputs = {"x": {"dtype": "float32", "shape": [64]}}
    return json.dumps(
        {"wavekiln": 1, "inputs": inputs, "nodes": nodes, "outputs": {"y": "y"}} | more
    )


def nested(depth, width):
    """Each subgraph uses the one before it `width` times."""
    subgraphs = [{"name": "s0", "inputs": ["n0"], "output": "n0"}]
    for level in range(depth):
        nodes = [node(f"n{i + 1}", f"s{level}", f"n{i}") for i in range(width)]
        subgraphs.append(
            {"name": f"s{level + 1}", "inputs": ["n0"], "nodes": nodes, "output": f"n{width}"}
        )
    return graph(node("y", f"s{depth}", "x"), subgraphs=subgraphs)


def constants(count, file):
    return graph(
        *[node(f"c{i}", "constant", file=file) for i in range(count)], node("y", "neg", "x")
    )


CASES = {
    "100000 nodes": lambda: graph(*[{}] * 1_000_000),
    "deeper than 64": lambda: '{"wavekiln": 1, "doc": ' + "[" * 1_000_000,
    "33 axes; the limit is 32": lambda: graph(node("y", "reshape", "x", shape=[64] + [1] * 32)),
    "unroll to more than 100000": lambda: graph(node("y", "sin", "x") | {"repeat": 10**9}),
    "subgraphs unroll to more": lambda: nested(30, 2),
    "more than 500000 primitives": lambda: graph(node("y", "diff", "x", n=1000) | {"repeat": 1000}),
    "more than 32 deep": lambda: nested(1000, 1),
    "2^26 elements": lambda: graph(node("y", "window", kind="hann", length=2**26 + 1)),
    "constants have 2 GiB": lambda: constants(1, "29.npy"),
    "constants have 6.25 GiB": lambda: constants(100, "24.npy"),
}


def refusal(wavekiln):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))

    # A sanitizer reserves terabytes for itself.
    is_sanitized = "LSAN_OPTIONS" in os.environ
    command = [wavekiln.path, "explain", "graph.json"]
    done = subprocess.run(
        command,
        cwd=wavekiln.folder,
        preexec_fn=None if is_sanitized else cap,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize("words", CASES)
def test_a_graph_past_a_limit(wavekiln, words):
    for power in [24, 29]:  # They take no room on the disk.
        np.lib.format.open_memmap(wavekiln.folder / f"{power}.npy", "w+", "f4", (2**power,))
    (wavekiln.folder / "graph.json").write_text(CASES[words]())
    assert words in refusal(wavekiln)


def test_a_graph_file_that_is_too_long(wavekiln):
    with open(wavekiln.folder / "graph.json", "w") as file:
        file.truncate(2**30 + 1)
    assert "the limit is 1 GiB" in refusal(wavekiln)
