"""Each option takes effect or gives a warning, and none costs an input."""

import json
import os

import numpy as np
import pytest
from conftest import assert_read, node
from scipy import signal
from scipy.io import wavfile


@pytest.mark.cpu
@pytest.mark.parametrize(
    "text, rate",
    [("44.1k", 44100), ("2.048M", 2048000), ("1.2 GHz", 1.2e9), ("0.5", 0.5), ("1e3Hz", 1000)],
)
def test_a_rate_may_have_a_prefix(wavekiln, text, rate):
    graph = wavekiln.chain(node("hertz", "mul", "x", "$rate"))
    for flag in [f"--rate={text}", f"--set=rate={text}"]:
        assert wavekiln.result(graph, wavekiln.save("x.npy", np.ones(1)), flag) == rate


@pytest.mark.cpu
@pytest.mark.parametrize(
    "flag",
    ["--rate=2.4m", "--rate=0k", "--rate=k", "--memory=1.5X", "--memory=-1M", "--memory=nan"],
)
def test_a_quantity_that_is_none_is_a_wrong_command_line(wavekiln, flag):
    assert flag.split("=")[1] in wavekiln("run", "psd", "x.npy", flag, status=2).stderr


@pytest.mark.cpu
@pytest.mark.parametrize("size", ["1.5M", "1536 KiB", "1536kb", "1572864"])
def test_memory_may_be_a_fraction(wavekiln, size):
    graph = wavekiln.chain(node("all", "histogram", "x", bins=1 << 20, range=[0, 1]))
    assert (
        "fit in 1.5 MiB"
        in wavekiln("explain", graph, "--shape=9000000", "--memory", size, status=1).stderr
    )


@pytest.mark.cpu
@pytest.mark.parametrize(
    "args",
    [
        "x.npy --iq",
        "x.f32 --iq",
        "x.npy --channels=2",
        "x.wav --format=s16",
        "x.sigmf-meta --format=cu8",
        "x.npy --rate=8k",
        "x.npy --set=rate=1 --rate=8k",
        "x.npy -o y.npy --output-rate=8k",
        "x.npy -o y.s16 --output-format=f32",
        "x.wav -o y.wav --output-format=s8",
        "x.npy -o y.npy --axes",
        "x.npy --device=vulkan --threads=2",
        ". -o out --format=s16 --as=wav --rate=8k --skip-existing --iq",
    ],
)
def test_an_option_that_does_nothing_says_so(wavekiln, args):
    if args[0] == ".":
        wavekiln.write("x.f32", bytes(8))
    else:
        wavekiln.save("x.npy", np.zeros(2, "f4"))
        wavfile.write(wavekiln.folder / "x.wav", 8000, np.zeros(2, "i2"))
        wavekiln.write("x.sigmf-meta", json.dumps({"global": {"core:datatype": "rf32_le"}}))
        for name in ["x.f32", "x.sigmf-data"]:
            wavekiln.write(name, bytes(8))
    *others, idle = args.split()
    assert "warning" not in wavekiln("run", wavekiln.chain(), *others).stderr
    (wavekiln.folder / "out/x.wav").unlink(missing_ok=True)
    assert idle.split("=")[0] in wavekiln("run", wavekiln.chain(), *others, idle).stderr


@pytest.mark.cpu
def test_iq_joins_two_raw_channels(wavekiln, noise):
    x = noise("c8", 50)
    assert_read(wavekiln.read(wavekiln.write("x.f32", x.tobytes()), "--channels=2", "--iq"), x)
    assert_read(wavekiln.read("-", "--format=f32", "--channels=2", "--iq", stdin=x.tobytes()), x)


@pytest.mark.cpu
def test_a_list_a_graph_and_an_integer_come_from_pipes(wavekiln):
    graph = wavekiln.chain(node("less", "neg", "x"))
    np.savez(wavekiln.folder / "x.npz", a=[1.0], b=[2.0])
    wavekiln("run", graph, "--list", "-", "-o", "out", stdin=b"x.npz:b\n")
    assert np.load(wavekiln.folder / "out/x.npy") == -2
    assert (
        "[-1]"
        in wavekiln("run", "-", "x.npz:a", stdin=(wavekiln.folder / graph).read_bytes()).stdout
    )
    assert (
        wavekiln("multiply", "/dev/stdin", wavekiln.write("b.txt", "6"), stdin=b"7\n").stdout
        == "42\n"
    )


@pytest.mark.cpu
@pytest.mark.parametrize("link", ["folder", "file", "hard", "other input"])
def test_no_link_lets_many_outputs_replace_an_input(wavekiln, noise, link):
    corpus, out = wavekiln.folder / "corpus", wavekiln.folder / "out"
    corpus.mkdir()
    out.symlink_to("corpus") if link == "folder" else out.mkdir()
    x = noise("f4", 50)
    wavekiln.save("corpus/take.npy", x)
    args = [wavekiln.chain(node("less", "neg", "x"))]
    if link == "other input":
        args = wavekiln.graph({"x": x, "h": x}, [node("y", "add", "x", "h")], ["y"])[:1]
        args.append("-ih=" + wavekiln.save("out/take.npy", x))
    elif link != "folder":
        (os.link if link == "hard" else os.symlink)(corpus / "take.npy", out / "take.npy")
    assert (
        "replace an input"
        in wavekiln("run", args[0], "corpus", *args[1:], "-o", "out", status=1).stderr
    )
    np.testing.assert_array_equal(np.load(out / "take.npy"), x)


@pytest.mark.cpu
def test_only_a_file_that_is_named_outright_is_replaced(wavekiln):
    graph = wavekiln.chain(node("less", "neg", "x"))
    wavekiln("run", graph, wavekiln.save("x.npy", np.ones(1)), "-o", "x.npy")
    assert np.load(wavekiln.folder / "x.npy") == -1
    wavekiln.write("y.sigmf-data", data := np.ones(2, "f4").tobytes())
    wavekiln.write(
        "x.sigmf-meta",
        json.dumps({"global": {"core:datatype": "rf32_le", "core:dataset": "y.sigmf-data"}}),
    )
    assert "a part of the input" in wavekiln.refusal(graph, "x.sigmf-meta", "-o", "y.sigmf-meta")
    assert "twice" in wavekiln.refusal(graph, "x.npy", "-o", "z.sigmf-meta", "-o", "z.sigmf-data")
    assert (wavekiln.folder / "y.sigmf-data").read_bytes() == data


@pytest.mark.cpu
def test_tables_in_a_folder_count_only_if_they_are_alone(wavekiln):
    (wavekiln.folder / "corpus").mkdir()
    wavekiln.write("corpus/table.csv", "1.5\n")
    wavekiln("run", wavekiln.chain(), "corpus", "-o", "alone")
    wavekiln.save("corpus/take.npy", np.ones(2))
    wavekiln.write("corpus/take.mp4", "What it was taken from.")
    assert "table.csv" in wavekiln("run", wavekiln.chain(), "corpus", "-o", "beside").stderr
    assert [os.listdir(wavekiln.folder / name) for name in ["alone", "beside"]] == [
        ["table.npy"],
        ["take.npy"],
    ]


def wrapped(wavekiln, name):
    graph = json.loads(wavekiln("graphs", name).stdout)
    keys = {key: graph[key] for key in ["params", "nodes"]}
    return keys | {
        "name": name,
        "inputs": list(graph["inputs"]),
        "output": next(iter(graph["outputs"].values())),
    }


def test_a_wrapped_graph_gets_the_rate_of_its_samples(wavekiln, noise):
    wavfile.write(wavekiln.folder / "x.wav", 44100, x := noise("f8", 9000))
    outer = {"name": "outer", "inputs": ["x"], "nodes": [node("p", "psd", "x")], "output": "p"}
    nodes = [
        node("half", "slice", "x", step=2),
        node("direct", "psd", "x"),
        node("nested", "outer", "half"),
        node("stated", "psd", "x", rate=10),
    ]
    graph = wavekiln.chain(
        *nodes,
        subgraphs=[wrapped(wavekiln, "psd"), outer],
        outputs={n["name"]: n["name"] for n in nodes},
    )
    for name, samples, rate in [("direct", x, 44100), ("nested", x[::2], 22050), ("stated", x, 10)]:
        wavekiln("run", graph, "x.wav", "-o", f"{name}=y.npy")
        np.testing.assert_allclose(
            np.load(wavekiln.folder / "y.npy"), signal.welch(samples, rate, nperseg=1024)[1], 1e-4
        )


@pytest.mark.cpu
def test_a_graph_that_resamples_before_a_wrapped_one_is_not_resampled_twice(wavekiln, noise):
    wavfile.write(wavekiln.folder / "x.wav", 44100, noise("f4", 9000))
    nodes = (
        node("at_16k", "resample_poly", "x", up=16000, down="$rate"),
        node("mel", "logmel", "at_16k"),
    )
    graph = wavekiln.chain(*nodes, subgraphs=[wrapped(wavekiln, "logmel")])
    np.testing.assert_array_equal(
        wavekiln.result(graph, "x.wav"), wavekiln.result("logmel", "x.wav")
    )
    graph = wavekiln.chain(node("audio", "fm", "x"), subgraphs=[wrapped(wavekiln, "fm")])
    assert wavekiln.result(
        graph, wavekiln.save("x.npy", noise("c8", 2000)), "--rate=960k"
    ).shape == (100,)
