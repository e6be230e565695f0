"""Adds a graph to tests/compat for the ops that none there uses yet.

It runs the tests that name those ops, and keeps for each the smallest graph that they ran.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import wavekiln as wk

TESTS = Path(__file__).parent


class Recorder:
    def __init__(self, ops):
        self.ops = ops
        self.smallest = {}

    @pytest.fixture(autouse=True)
    def record(self, monkeypatch):
        run = wk.Graph.run

        def recorded(graph, inputs, params):
            results = run(graph, inputs, params)
            data = json.loads(graph.to_json())
            if (
                not params
                and "subgraphs" not in data
                and self.ops & {node["op"] for node in data["nodes"]}
            ):
                tame = {
                    name: np.where(abs(x) < 1e6, x, np.ones_like(x)) if x.dtype.kind in "fc" else x
                    for name, x in inputs.items()
                }
                for name, y in run(graph, tame, {}).items():
                    if y.size and np.isfinite(y).all():
                        self.consider(data, tame, name, y)
            return results

        monkeypatch.setattr(wk.Graph, "run", recorded)

    def consider(self, data, inputs, output, y):
        needed = {data["outputs"][output]}
        for node in reversed(data["nodes"]):
            if node["name"] in needed:
                needed |= {x for x in node.get("inputs", []) if isinstance(x, str)}
        nodes = [node for node in data["nodes"] if node["name"] in needed]
        inputs = {name: x for name, x in inputs.items() if name in needed}
        size = len(json.dumps(nodes)) + sum(x.nbytes for x in [y, *inputs.values()])
        size += 1e9 * (not y.any())
        for op in self.ops & {node["op"] for node in nodes}:
            if op not in self.smallest or size < self.smallest[op][0]:
                self.smallest[op] = size, nodes, inputs, y

    def save(self, path):
        """One graph, in which each name starts with that of the op that it is there for."""
        graph, arrays = {"wavekiln": 1, "inputs": {}, "nodes": [], "outputs": {}}, {}
        for op, (_, nodes, inputs, y) in sorted(self.smallest.items()):
            graph["inputs"] |= {f"{op}_{name}": {} for name in inputs}
            for node in nodes:
                sources = [f"{op}_{x}" if isinstance(x, str) else x for x in node.get("inputs", [])]
                graph["nodes"].append(node | {"name": f"{op}_{node['name']}", "inputs": sources})
            graph["outputs"][op] = graph["nodes"][-1]["name"]
            arrays |= {f"in.{op}_{name}": x for name, x in inputs.items()} | {f"out.{op}": y}
        path.write_text(json.dumps(graph).replace(' {"name"', '\n{"name"') + "\n")
        np.savez_compressed(path.with_suffix(".npz"), **arrays)


def main():
    graphs = [json.loads(path.read_text()) for path in TESTS.glob("compat/*.json")]
    new = set(wk.ops.__all__) - {node["op"] for graph in graphs for node in graph["nodes"]}
    if not new:
        return
    named = re.compile(rf"wk\.({'|'.join(new)})\b")
    files = [str(path) for path in TESTS.glob("ops/test_*.py") if named.search(path.read_text())]
    recorder = Recorder(new)
    wk.set_device("cpu")
    if files and pytest.main(
        ["-q", "-p", "no:cacheprovider", "-m", "not cpu and not vulkan", *files], [recorder]
    ):
        sys.exit("The tests of the new ops must pass first.")
    if missing := new - recorder.smallest.keys():
        sys.exit(
            f"No test in tests/ops calls these, with finite results: {', '.join(sorted(missing))}"
        )
    recorder.save(TESTS / "compat" / f"more_ops_{len(graphs)}.json")


if __name__ == "__main__":
    main()
