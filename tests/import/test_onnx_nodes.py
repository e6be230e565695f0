"""The node tests of Debian's libonnx-testdata. docs/models.md has their count."""

import re

import onnx_nodes
import pytest
from conftest import ROOT

# For each pattern of names, a word of the refusal.
EXCEPTIONS = {
    "STRING|string": "STRING",
    "(identity|if)_(seq|opt)": "sequence|Sequence|Optional",
    "batchnorm.*training": "training mode",
    "with_argmax": "Indices",
    "scatternd_multiply": "reduction",
}
CASES = onnx_nodes.cases()
REFUSED = {
    case: word
    for case in CASES
    for names, word in EXCEPTIONS.items()
    if re.search(names, case.name)
}
PASSING = [case for case in CASES if case not in REFUSED]


@pytest.mark.parametrize("opset", sorted({case.opset for case in PASSING}))
def test_nodes(wavekiln, opset):
    onnx_nodes.run_together(wavekiln, [case for case in PASSING if case.opset == opset])


def test_the_exceptions_are_refused_with_their_reasons(wavekiln):
    for case, word in REFUSED.items():
        assert re.search(word, wavekiln("explain", case.path, status=1).stderr), case.name


def test_every_op_has_a_test_and_the_manual_has_the_count():
    newer = {"Gelu", "Mish"}  # test_onnx.py has those.
    assert {op for case in PASSING for op in case.ops} | newer == onnx_nodes.claimed("ONNX")
    assert f"{len(PASSING)} of the {len(CASES)}" in (ROOT / "docs/models.md").read_text()
