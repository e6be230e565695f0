#!/usr/bin/env python3
"""Times TensorFlow's MFCC, imported, beside the same job written with our own ops."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

import numpy as np
from compare import Wavekiln
from peer_jobs import Json, noise


def own_graph(mels: int, low: float, high: float) -> Json:
    def node(name: str, op: str, *inputs: object, **attrs: object) -> Json:
        return {"name": name, "op": op, "inputs": inputs, "attrs": attrs}

    # TensorFlow's triangles are linear in mel.
    bins = np.log1p(np.linspace(0, 8000, 257) / 700)[:, None]
    edges = np.linspace(np.log1p(low / 700), np.log1p(high / 700), mels + 2)
    bank = np.maximum(1 - abs(bins - edges[1:-1]) / (edges[1] - edges[0]), 0)
    nodes = [
        node("frames", "frame", "audio", length=400, hop=160),
        node("tapered", "taper", "frames"),
        node("bins", "rfft", "tapered", fft_length=512),
        node("sizes", "abs", "bins"),
        node("bank", "constant", shape=bank.shape, values=bank.ravel().tolist()),
        node("bands", "matmul", "sizes", "bank"),
        node("above_0", "add", "bands", 1e-6),
        node("levels", "log", "above_0"),
        node("all", "dct", "levels"),
        node("scaled", "mul", "all", (2 * mels) ** -0.5),
        node("mfcc", "slice", "scaled", stop=13),
    ]
    return {"wavekiln": 1, "inputs": {"audio": {}}, "nodes": nodes, "outputs": {"mfcc": "mfcc"}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with wavekiln")
    parser.add_argument("model", help="such as tests/import/graphdefs/mfcc.pb")
    parser.add_argument(
        "--bank",
        type=float,
        nargs=3,
        default=[40, 80, 7600],
        help="its bands, and their edges in Hz",
    )
    parser.add_argument("--output", default="mfcc_out", help="the model's output")
    parser.add_argument("--shape", type=int, nargs=2, default=[4, 480000], help="of its input")
    parser.add_argument("--device", default="", help="a device's index, or part of its name")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ours = Wavekiln(args.programs.resolve(), args.device, 21, Path(folder))
        inputs = {"audio": noise("float32", *args.shape)}
        graphs = [args.model, own_graph(int(args.bank[0]), *args.bank[1:])]
        imported, own = (ours.stage(graph, inputs) for graph in graphs)
        ours.call("wavekiln", "convert", *imported, "-o", f"{folder}/imported.json")
        # A model may have other outputs too, and only one is timed.
        graph = json.loads(Path(folder, "imported.json").read_text())
        graph["outputs"] = {"mfcc": graph["outputs"][args.output]}
        Path(folder, "imported.json").write_text(json.dumps(graph))
        imported[0] = f"{folder}/imported.json"
        np.testing.assert_allclose(ours.result(imported), ours.result(own), atol=1e-3)
        rounds = [(ours.report(imported), ours.report(own)) for _ in range(5)]
    ratios = sorted(a["median_ms"] / b["median_ms"] for a, b in rounds)
    print(rounds[0][0]["device"], "(software, not a GPU)" if rounds[0][0]["software"] else "")
    spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
    print(f"Imported time / own time: {statistics.median(ratios):.2f} ({spread})")


if __name__ == "__main__":
    main()
