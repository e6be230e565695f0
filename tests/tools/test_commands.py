"""The subcommands, their exit statuses, and the documents that they generate."""

import json
import re

import jsonschema
import numpy as np
import pytest
from conftest import ROOT, node

COMMANDS = ["run", "explain", "verify", "bench", "devices", "ops", "graphs"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(wavekiln, command):
    assert f"Example:\n  wavekiln {command}" in wavekiln(command, "--help").stdout


@pytest.mark.parametrize(
    "line",
    [
        "",
        "rnu",
        "run",
        "run logmel --bad",
        "run logmel a b",
        "run logmel --set mels",
        "run logmel --rate 0",
        "explain logmel --shape 2y3",
        "explain logmel --json --dot",
    ],
)
def test_a_wrong_command_line_gives_2(wavekiln, line):
    done = wavekiln(*line.split(), status=2)
    assert done.stderr and not done.stdout


def test_options_may_come_before_the_file(wavekiln, speech):
    wavekiln("run", "--set", "mels=5", "-o", "m.npy", "logmel", speech)
    assert np.load(wavekiln.folder / "m.npy").shape[0] == 5


def test_mistaken_names_get_suggestions(wavekiln, speech):
    assert "did you mean 'logmel'" in wavekiln.refusal("logmell", speech)
    assert "did you mean 'mels'" in wavekiln.refusal("logmel", speech, "--set", "mel=3")
    assert "did you mean 'audio'" in wavekiln.refusal("logmel", "-i", f"audoi={speech}")
    assert "mels must be" in wavekiln.refusal("logmel", speech, "--set", "mels=many")
    assert "the choices are 0:" in wavekiln.refusal("logmel", speech, "--device", "abacus")


def test_small_results_are_printed_and_large_ones_summarised(wavekiln):
    inputs = {"small": np.array([[1, 2**62 + 1]]), "large": np.arange(101.0)}
    said = wavekiln("run", *wavekiln.graph(inputs, [], inputs)).stdout
    assert "[[1, 4611686018427387905]]" in said and "min 0, mean 50, max 100" in said


def test_verify_fails_on_a_difference(wavekiln, speech):
    assert "agrees" in wavekiln("verify", "logmel", speech).stdout
    assert "DIFFERS" in wavekiln("verify", "logmel", speech, "--tolerance", 1e-12, status=1).stdout


def test_bench_reports_each_step(wavekiln):
    args = ["spectrogram", "--shape", "complex64:5000", "--no-fuse", "--json"]
    report = json.loads(wavekiln("bench", *args, "--runs", 2).stdout)
    assert report["min_ms"] <= report["median_ms"] <= report["max_ms"]
    assert len(report["steps"]) == json.loads(wavekiln("explain", *args).stdout)["steps"]


@pytest.mark.vulkan
def test_names_stay_text_in_dot_and_out_of_glsl(wavekiln):
    name = 'a"];\\\nintruder'
    args = wavekiln.graph({"x": np.ones(3)}, [node(name, "neg", "x")], [name])
    dot = re.sub(r'"(\\.|[^"\\])*"', "", wavekiln("explain", *args, "--dot").stdout)
    assert "intruder" not in dot and dot.count("->") == 2
    glsl = wavekiln("explain", *args, "--glsl").stdout
    assert "void main()" in glsl and "intruder" not in glsl


@pytest.mark.vulkan
def test_the_cache_is_under_xdg_cache_home(wavekiln, speech, tmp_path):
    wavekiln("run", "logmel", speech, XDG_CACHE_HOME=str(tmp_path / "xdg"))
    assert any((tmp_path / "xdg/wavekiln").iterdir())


@pytest.mark.parametrize(
    ("flag", "path"),
    [("--markdown", "ops.md"), ("--schema", "graph.schema.json"), ("--models", "model-ops.md")],
)
def test_generated_documents_are_current(wavekiln, flag, path):
    assert wavekiln("ops", flag).stdout == (ROOT / "docs" / path).read_text(), (
        f"run: wavekiln ops {flag} > docs/{path}"
    )


def test_the_schema_takes_good_graphs_and_refuses_bad_ones(wavekiln):
    schema = json.loads(wavekiln("ops", "--schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for name in re.findall(r"^\w+", wavekiln("graphs").stdout, re.M):
        validator.validate(json.loads(wavekiln("graphs", name).stdout))
    for bad in [
        node("y", "rftt", "x"),
        node("y", "rfft"),
        node("y", "rfft", "x", lenght=1),
        node("y", "frame", "x", length=0, hop=1),
        node("y", "cast", "x"),
    ]:
        assert not validator.is_valid({"wavekiln": 1, "nodes": [bad], "outputs": {}}), bad
