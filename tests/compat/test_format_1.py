"""Graphs that a release saved, with their results. Add files here; never change them."""

import json
from pathlib import Path

import numpy as np
import pytest

GRAPHS = sorted(Path(__file__).parent.glob("*.json"))


@pytest.mark.parametrize("path", GRAPHS, ids=lambda path: path.stem)
def test_results_stay_the_same(wavekiln, path):
    data = np.load(path.with_suffix(".npz"))
    inputs, outputs = (
        {k[len(p) :]: data[k] for k in data if k.startswith(p)} for p in ["in.", "out."]
    )
    for name, got in wavekiln.results(path, inputs, outputs).items():
        want = outputs[name]
        assert (got.dtype, got.shape) == (want.dtype, want.shape), name
        if want.dtype.kind in "fc":
            assert np.linalg.norm(got - want) <= 1e-5 * np.linalg.norm(want), name
        else:
            np.testing.assert_array_equal(got, want, name)


def test_between_them_they_use_every_op(wavekiln):
    used = {node["op"] for path in GRAPHS for node in json.loads(path.read_text())["nodes"]}
    assert {line.split()[0] for line in wavekiln("ops").stdout.splitlines()} <= used
