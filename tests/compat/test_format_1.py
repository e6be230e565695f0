"""Graphs that a release saved, with their results. Add files here; never change them."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import wavekiln as wk

GRAPHS = sorted(Path(__file__).parent.glob("*.json"))


def recorded(path):
    data = np.load(path.with_suffix(".npz"))
    return ({k[len(p) :]: data[k] for k in data if k.startswith(p)} for p in ["in.", "out."])


def assert_as_recorded(results, outputs):
    for name, got in results.items():
        want = outputs[name]
        assert (got.dtype, got.shape) == (want.dtype, want.shape), name
        if want.dtype.kind in "fc":
            assert np.linalg.norm(got - want) <= 1e-5 * np.linalg.norm(want), name
        else:
            np.testing.assert_array_equal(got, want, name)


@pytest.mark.parametrize("path", GRAPHS, ids=lambda path: path.stem)
def test_results_stay_the_same(wavekiln, path):
    inputs, outputs = recorded(path)
    assert_as_recorded(wavekiln.results(path, inputs, outputs), outputs)


def test_on_the_least_device_each_op_is_right_or_names_the_feature_it_lacks(wavekiln, monkeypatch):
    limits = "minimum,no-float64,no-int64,no-storage8,no-storage16"
    monkeypatch.setenv("WAVEKILN_LIMITS", limits)
    wavekiln.env["WAVEKILN_LIMITS"] = limits
    wk.set_device(0)
    path = Path(__file__).with_name("every_op.json")
    inputs, outputs = recorded(path)
    graph = json.loads(path.read_text())
    alone = wavekiln.folder / "alone.json"
    possible = []
    for name, source in graph["outputs"].items():
        alone.write_text(json.dumps(graph | {"outputs": {name: source}}))
        try:
            wk.load(alone).explain(**inputs)
            possible.append(name)
        except wk.Error as error:
            assert re.search("shaderFloat64|shaderInt64|storageBuffer(8|16)BitAccess", str(error))
    assert len(possible) > len(outputs) / 2
    assert_as_recorded(wavekiln.results(path, inputs, possible), outputs)


def test_between_them_they_use_every_op(wavekiln):
    used = {node["op"] for path in GRAPHS for node in json.loads(path.read_text())["nodes"]}
    assert {line.split()[0] for line in wavekiln("ops").stdout.splitlines()} <= used
