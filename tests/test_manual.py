"""Runs each snippet of the README and the manual, or compiles it if it is C++."""

import json
import os
import re
import shutil
import subprocess
from types import SimpleNamespace

import gallery
import manual
import numpy as np
import pytest
import scipy.signal
import wavekiln as wk
from conftest import ROOT, node
from distributed import LocalCluster
from onnx import TensorProto, helper, save

pytestmark = pytest.mark.cpu

# These take minutes or gigabytes.
ELSEWHERE = [
    r"tools/(test|setup)\b",  # CI runs them.
    r"tools/demo|sudo apt-get install|pip install|cpack |cmake --",  # tools/test-packages does.
    r"tools/bench/report.py build",  # A benchmark.
    r"import torch",  # tests/python/with_torch.py runs it.
]
# A file stands for each radio, and Dask's programs only read their options.
STAND_INS = {
    "build/wavekiln": "wavekiln",
    "soapy:driver=rtlsdr": "soapy:driver=replay,file=capture.cf32",
    r"rtl_sdr [^|]*": "head -c 400000 capture.cf32 ",
    r"-o -( \| play .*|$)": "-o - > played.f32",
    r"^(dask [^#]*)": r"\1 --help ",
}
CPP_AROUND = """
#include "wavekiln/tools/import/model.h"
#include "wavekiln/wavekiln.h"
namespace wk = wavekiln;
struct Radio { std::optional<wk::Tensor> Next(); } radio;
extern wk::Graph graph;
extern wk::Device device;
extern wk::Stream stream;
extern wk::Executable job;
extern wk::Tensor samples, first_gain;
extern wk::DeviceTensor spectrum;
extern wk::Image<float> image;
extern wk::Rect rect;
"""
# Those of development.md are parts of a family of ops.
FAMILY_AROUND = """
#include "wavekiln/ops/arithmetic.cc"
namespace wavekiln { %s const OpDef rows[] = { %s }; %s }
"""


@pytest.fixture(scope="module")
def given_files(tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("manual")
    gallery.write_inputs(folder)
    np.load(folder / "radio.npy")[:480000].tofile(folder / "capture.cf32")
    (folder / "corpus").mkdir()
    shutil.copy(folder / "speech.wav", folder / "corpus")
    shutil.copy(ROOT / "tests/import/graphdefs/mfcc.pb", folder)
    np.save(folder / "clips.npy", np.ones((2, 16000), "f4"))
    write_model(folder / "frontend.onnx")

    def graph(name, inputs, *nodes):
        inputs = {name: {} for name in inputs}
        text = {"wavekiln": 1, "inputs": inputs, "nodes": nodes, "outputs": {"y": "y"}}
        (folder / name).write_text(json.dumps(text))

    graph("copy.json", "x", node("y", "copy", "x"))
    graph("fft.json", "x", node("y", "fft", "x"))
    faster = node("z", "resample_poly", "far", up=3)
    graph("cancel.json", ["mic", "far"], faster, node("y", "sub", "mic", "z"))
    script = """
        ffmpeg -i speech.wav speech.flac talk.mkv
        $0 run copy.json capture.cf32 --rate 960k -o capture.sigmf-meta
        $0 run copy.json speech.wav -o run7.h5:/adc/volts
        head -c 96000 capture.cf32 > mic.fifo; head -c 32000 capture.cf32 > far.fifo
        cmake --install $(dirname $0) --prefix prefix
    """
    subprocess.run(["bash", "-ec", script, program], cwd=folder, check=True)
    return folder


def write_model(path):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n"]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Abs", ["x"], ["y"])], "frontend", [x], [y])
    save(helper.make_model(graph), path)


class Reader:
    """Follows a page, with a method for each language."""

    def __init__(self, wavekiln, noise):
        self.wavekiln = wavekiln
        self.build = wavekiln.path.parent
        self.prefix = wavekiln.folder / "prefix"
        libraries = next(self.prefix.glob("lib*"))
        self.env = wavekiln.env | {
            "PATH": f"{self.build}:{os.environ['PATH']}",
            "SOAPY_SDR_PLUGIN_PATH": str(self.build / "radios"),
            "PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
            "LD_LIBRARY_PATH": str(libraries),
        }
        names = ["audio", "x", "h", "a", "b", "eeg", "noisy", "clean"]
        signals = {name: noise("f4", 16000) for name in names}
        self.names = signals | {
            "np": np,
            "wk": wk,
            "scipy": scipy,
            "sos": scipy.signal.butter(2, 0.1, output="sos"),
            "image": noise("f4", 64, 64),
            "blocks": noise("c8", 4, 24000),
            "knob": SimpleNamespace(hertz=1e3),
            "paths": [wavekiln.folder / "speech.wav"],
        }

    def shell(self, command):
        bash = ["bash", "-eo", "pipefail", "-c", command]
        done = subprocess.run(bash, env=self.env, input="", capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        return done.stdout

    def sh(self, text):
        """After a prompt, the other lines are what the command prints."""
        printed = ""
        for line in text.splitlines():
            if text.startswith("$ ") and not line.startswith("$ "):
                assert line == "..." or line in printed.splitlines()

            elif not is_elsewhere(line):
                for pattern, stand_in in STAND_INS.items():
                    line = re.sub(pattern, stand_in, line)
                printed = self.shell(line.removeprefix("$ "))

    def python(self, text):
        if "Client(" in text:
            options = {"host": "127.0.0.1", "dashboard_address": None}
            with LocalCluster(n_workers=1, **options) as cluster:
                exec(re.sub(r"tcp://[^\"]*", cluster.scheduler_address, text), self.names)
                with self.names["client"] as client:
                    assert client.gather(self.names["futures"])[0].shape == (80, 299)
        elif not is_elsewhere(text):
            exec(text, self.names)

    def json(self, text):
        self.wavekiln("verify", self.wavekiln.write("example.json", text), "speech.wav")

    def cpp(self, text):
        if "int main" not in text:
            text = CPP_AROUND + "void Use() {" + re.sub("#include.*", "", text) + "}"
        self.compile(text, self.prefix / "include")

    def family(self, declaration, definitions):
        parts = declaration, *definitions.split("\n\n")
        self.compile(FAMILY_AROUND % parts, *(self.build / "include").iterdir())

    def compile(self, text, *folders):
        self.wavekiln.write("example.cc", text)
        includes = " ".join(f"-I{folder}" for folder in folders)
        self.shell(f"c++ -std=c++20 -fsyntax-only {includes} example.cc")

    def cmake(self, text):
        project = "cmake_minimum_required(VERSION 3.25)\nproject(mine CXX)\n"
        self.wavekiln.write("mine.cc", "int main() {}")
        self.wavekiln.write("CMakeLists.txt", f"{project}add_executable(mine mine.cc)\n{text}")
        self.shell(
            f"cmake --fresh -B mine -G Ninja -DCMAKE_PREFIX_PATH={self.prefix}"
            f" -DFETCHCONTENT_SOURCE_DIR_WAVEKILN={ROOT}"
        )

    def c(self, text):
        """A command compiles it."""

    def text(self, text):
        """A diagram."""


def is_elsewhere(text):
    return any(re.match(pattern, text) for pattern in ELSEWHERE)


@pytest.mark.parametrize(
    "page", [page for page in manual.PAGES if any(manual.snippets(page))], ids=lambda p: p.stem
)
def test_snippets(page, wavekiln, given_files, noise, monkeypatch):
    shutil.copytree(given_files, wavekiln.folder, dirs_exist_ok=True, copy_function=os.link)
    monkeypatch.chdir(wavekiln.folder)
    wk.set_device("cpu")
    reader = Reader(wavekiln, noise)
    if page.stem == "development":
        return reader.family(*(text for _, _, text in manual.snippets(page)))
    for language, name, text in manual.snippets(page):
        if name:
            wavekiln.write(name, text)
        getattr(reader, language)(text)


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.stem)
def test_links(page):
    text = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text())
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], name
