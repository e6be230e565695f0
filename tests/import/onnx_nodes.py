"""ONNX's own node tests, for each op that the importer claims."""

import re
from pathlib import Path

import numpy as np
import onnx
from conftest import ROOT
from onnx import helper, numpy_helper

FOLDER = Path("/usr/share/libonnx-testdata/data/node")


def claimed(framework):
    section = (ROOT / "docs/model-ops.md").read_text().split(f"## {framework}\n\n")[1]
    return set(re.findall(r"`(\w+)`", section.split("\n\n")[0]))


class Case:
    def __init__(self, path):
        self.path = path
        self.name = path.parent.name
        self.model = onnx.load(path)
        self.ops = {node.op_type for node in self.model.graph.node}
        self.opset = self.model.opset_import[0].version

    def arrays(self, kind):
        arrays = {}
        for i, value in enumerate(getattr(self.model.graph, kind)):
            x = numpy_helper.to_array(
                onnx.load_tensor(self.path.parent / f"test_data_set_0/{kind}_{i}.pb")
            )
            if value.name == "like":  # Some of these do not have the shape that is declared.
                x = np.resize(x, [axis.dim_value for axis in value.type.tensor_type.shape.dim])
            is_brain = value.type.tensor_type.elem_type == onnx.TensorProto.BFLOAT16
            arrays[f"{self.name}/{value.name}"] = x.view("V2") if is_brain else x
        return arrays


def cases():
    ops = claimed("ONNX")
    return [case for case in map(Case, sorted(FOLDER.glob("*/model.onnx"))) if case.ops <= ops]


def run_together(wavekiln, group):
    """As one model, since a process for each would take minutes."""
    graph = onnx.GraphProto()
    for case in group:
        graph.MergeFrom(case.model.graph)
        for node in graph.node[-len(case.model.graph.node) :]:
            for names in [node.input, node.output]:
                names[:] = [name and f"{case.name}/{name}" for name in names]
        for kind in ["input", "output", "initializer"]:
            values = getattr(graph, kind)
            for value in values[len(values) - len(getattr(case.model.graph, kind)) :]:
                value.name = f"{case.name}/{value.name}"
    opset = [helper.make_opsetid("", group[0].opset)]
    onnx.save(helper.make_model(graph, opset_imports=opset), wavekiln.folder / "all.onnx")
    inputs, outputs = (
        {name: x for case in group for name, x in case.arrays(kind).items()}
        for kind in ["input", "output"]
    )
    for name, got in wavekiln.results("all.onnx", inputs, outputs).items():
        want = outputs[name]
        assert (got.dtype, got.shape) == (want.dtype, want.shape), name
        if want.dtype == "V2":
            got, want = ((x.view("u2").astype("u4") << 16).view("f4") for x in [got, want])
        # The windows were made with pi = 3.1415, the transforms in single precision, and bfloat16
        # by cutting off digits.
        share = 2**-7 if "to_BFLOAT16" in name else 1e-4 if "window" in name else 1e-5
        floor = share * np.abs(want[np.isfinite(want)].astype(float)).max(initial=0)
        np.testing.assert_allclose(
            got * 1.0, want * 1.0, 1e-5, floor * (want.dtype.kind == "f"), err_msg=name
        )
