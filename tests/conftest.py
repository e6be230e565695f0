"""Runs the program as a user would, with validation on and outputs poisoned."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
SPEECH = Path("/usr/share/pocketsphinx/test/data/librivox")

if np.__version__.startswith("1."):
    np._set_promotion_state("weak")  # NumPy 2's rules.


def node(name, op, *inputs, **attrs):
    return {"name": name, "op": op, "inputs": list(inputs), "attrs": attrs}


def double(x):
    """For an oracle to work in."""
    return x.astype(np.result_type(x, "f8")) if x.dtype.kind in "fc" else x


def assert_read(result, want, warning=None):
    """For Program.read. With no `warning` to look for, there must be none."""
    got, said = result
    np.testing.assert_array_equal(got, want, strict=True)
    assert warning in said if warning else not said, said


def single_as(x, cases):
    """Rounds the expected floats to the precision of x."""

    def rounded(want):
        return want.astype(
            {"f": x.real.dtype, "c": np.result_type(x, "c8")}.get(want.dtype.kind, want.dtype)
        )

    return [(*case[:3], rounded(case[3])) for case in cases]


def assert_close(got, want, label="", ulps=16):
    """Same type; integers equal; floats close element by element, or beside the typical size."""
    want = np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), label
    if want.dtype.kind in "biu":
        np.testing.assert_array_equal(got, want, label)
        return
    tolerance = ulps * np.finfo(want.dtype).eps
    finite = np.abs(want[np.isfinite(want)])
    floor = tolerance * min(np.median(finite), 1e6) if finite.size else 0
    np.testing.assert_allclose(got, want, tolerance, floor, err_msg=label)


def assert_near(got, want, error=2e-5, dtype=None):
    """Same shape, and NaN and integers in the same places; floats within a share of the largest."""
    want = np.asarray(want)
    assert (got.dtype, got.shape) == (dtype or want.dtype, want.shape)
    largest = np.abs(want[np.isfinite(want)] * 1.0).max(initial=0)
    np.testing.assert_allclose(got * 1, want * 1, 0, error * largest * (got.dtype.kind in "fc"))


def together(x, cases, error=2e-5):
    """Each case is a function of x, and what it must give. They run as one graph."""
    import wavekiln as wk

    results = wk.jit(lambda x: [function(x) for function, _ in cases])(x)
    for number, (got, (_, want)) in enumerate(zip(results, cases, strict=True)):
        try:
            assert_near(
                got,
                want,
                error,
                single_as(x, [(0, 0, 0, np.asarray(want))])[0][3].dtype
                if x.dtype.kind in "fc"
                else None,
            )
        except AssertionError as failure:
            raise AssertionError(f"case {number}: {failure}") from None


class Program:
    def __init__(self, path, folder, cache):
        self.folder = folder
        self.path = path
        self.env = os.environ | {"WAVEKILN_VALIDATE": "1", "XDG_CACHE_HOME": str(cache)}

    def __call__(self, *args, status=0, stdin=b"", **env):
        command = [self.path, *map(str, args)]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env | env,
            input=stdin,
            capture_output=True,
            timeout=600,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def save(self, name, array):
        np.save(self.folder / name, array)
        return name

    def result(self, *args):
        self("run", *args, "-o", "out.npy")
        return np.load(self.folder / "out.npy")

    def chain(self, *nodes, spec=None, **more):
        """Writes a graph from x to the last of these nodes, or to x itself."""
        last = nodes[-1]["name"] if nodes else "x"
        graph = {"wavekiln": 1, "inputs": {"x": spec or {}}, "nodes": nodes, "outputs": {"y": last}}
        return self.write("chain.json", json.dumps(graph | more))

    def read(self, name, *flags, spec=None, **env):
        """What a graph gets of a file, and the warnings about that."""
        said = self("run", self.chain(spec=spec), name, *flags, "-o", "out.npy", **env).stderr
        return np.load(self.folder / "out.npy"), "".join(re.findall("warning: .*", said))

    def unreadable(self, name, *flags, **env):
        """The message for a file that is refused."""
        return self.refusal(self.chain(), name, *flags, **env)

    def write(self, name, data):
        (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return name

    def results(self, graph, inputs, outputs):
        """For a graph with several inputs and outputs."""
        files = [
            f"-i{name}={self.save(f'in{i}.npy', x)}" for i, (name, x) in enumerate(inputs.items())
        ]
        self("run", graph, *files, *[f"-o{name}=out{i}.npy" for i, name in enumerate(outputs)])
        return {name: np.load(self.folder / f"out{i}.npy") for i, name in enumerate(outputs)}

    def refusal(self, *args, **env):
        """The message of a run that fails, which must leave every file as it was."""
        (self.folder / "kept.npy").write_text("earlier")
        before = sorted(self.folder.iterdir())
        said = self("run", *args, "-o", "kept.npy", status=1, **env).stderr
        assert (self.folder / "kept.npy").read_text() == "earlier"
        assert sorted(self.folder.iterdir()) == before
        return said

    def graph(self, inputs, nodes, outputs, dtypes=None):
        """Writes a graph and its inputs, and gives the arguments that name them."""
        declared = {name: {"dtype": dtype} for name, dtype in (dtypes or {}).items()}
        text = {
            "wavekiln": 1,
            "inputs": {name: declared.get(name, {}) for name in inputs},
            "nodes": nodes,
            "outputs": {name: name for name in outputs},
        }
        (self.folder / "graph.json").write_text(json.dumps(text))
        files = [
            f"--input={name}={self.save(f'in{i}.npy', x)}"
            for i, (name, x) in enumerate(inputs.items())
        ]
        return ["graph.json", *files]

    def check(self, inputs, cases, helpers=(), dtypes=None, ulps=16, verify=True):
        """Each case is (op, inputs, attrs, expected). All run as one graph."""
        names = [
            f"{i} {op} {args} {attrs}".replace("=", "")
            for i, (op, args, attrs, _) in enumerate(cases)
        ]
        nodes = [
            node(name, op, *args, **attrs)
            for name, (op, args, attrs, _) in zip(names, cases, strict=True)
        ]
        args = self.graph(inputs, [*helpers, *nodes], names, dtypes)
        self("run", *args, *[f"--output={name}=out{i}.npy" for i, name in enumerate(names)])
        for i, name in enumerate(names):
            assert_close(np.load(self.folder / f"out{i}.npy"), cases[i][3], name, ulps)
        if verify:
            self("verify", *args)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session", autouse=True)
def validation(cache):
    """For the Python package, in this process and those that it starts."""
    os.environ.update(WAVEKILN_VALIDATE="1", XDG_CACHE_HOME=str(cache))


@pytest.fixture(autouse=True)
def device(request, monkeypatch):
    """A mark chooses that of the processes that a test starts. Otherwise WAVEKILN_DEVICE does."""
    for name in ["vulkan", "cpu"]:
        if request.node.get_closest_marker(name):
            monkeypatch.setenv("WAVEKILN_DEVICE", name)


@pytest.fixture(scope="session")
def program():
    return Path(os.environ.get("WAVEKILN_PROGRAM", ROOT / "build/wavekiln")).resolve()


@pytest.fixture
def wavekiln(program, tmp_path, cache):
    with np.errstate(all="ignore"):
        yield Program(program, tmp_path, cache)


@pytest.fixture(params=["driver", "loader"])
def no_vulkan(request, tmp_path):
    """The environment of a machine that lacks one of them."""
    if request.param == "driver":
        return {"VK_ICD_FILENAMES": str(tmp_path / "none.json")}
    (tmp_path / "libvulkan.so.1").write_text("This is no library.")
    return {"LD_LIBRARY_PATH": str(tmp_path)}


@pytest.fixture
def noise():
    """Seeded. Floats are normal, and integers take any bits."""
    random = np.random.default_rng(1)

    def make(dtype, *shape):
        dtype = np.dtype(dtype)
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        re, im = random.standard_normal((2, *shape))
        return np.asarray({"b": re > 0, "f": re, "c": re + 1j * im}[dtype.kind], dtype)

    return make


@pytest.fixture
def speech():
    return SPEECH / "sense_and_sensibility_01_austen_64kb-0880.wav"
