"""Against PyTorch, and inside it. tools/test-torch runs these, since the other tests lack it."""

import pickle
import warnings

import manual
import numpy as np
import pytest
import torch
import wavekiln as wk
from wavekiln.torch import wrap


@pytest.fixture
def leaf(noise):
    return lambda *type: torch.from_numpy(noise(*type)).requires_grad_()


@wrap
def power(x, window, exponent=2):
    return abs(wk.rfft(wk.frame(x, 8, 3) * window)) ** exponent


def torch_power(x, window, exponent=2):
    return torch.fft.rfft(x.unfold(-1, 8, 3) * window).abs() ** exponent


@pytest.mark.parametrize("kind", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("lengths", [(4, 5, 6), (3, 7, 4), (5, 4, 9), (6, 3, 5), (2, 2, 14)])
def test_the_gradients_of_ffts_are_pytorchs(leaf, kind, rank, lengths):
    x = leaf("f8" if kind == "rfft" else "c16", 4, 5, 6)
    ours = wrap(getattr(wk, kind + ["", "2d", "3d"][rank - 1]))(x, fft_length=lengths[-rank:])
    theirs = getattr(torch.fft, kind + "n")(x, lengths[-rank:])
    cotangent = torch.randn_like(theirs)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(y, x, cotangent) for y in [ours, theirs]))


def test_gradcheck(leaf):
    assert torch.autograd.gradcheck(power, (leaf("f8", 2, 14), leaf("f8", 8)))
    assert torch.autograd.gradgradcheck(power, (leaf("f8", 11), leaf("f8", 8)))
    matched = wrap(wk.jit(lambda x, h: wk.ifft(wk.fft(x) * h)))
    assert torch.autograd.gradcheck(matched, (leaf("c16", 6), leaf("c16", 6)))


def test_a_graph_with_several_outputs_and_a_parameter(leaf):
    with wk.Graph() as graph:
        x = graph.input("x") * graph.param("gain", 1)
        graph.output("top", x.max())
        graph.output("at", wk.argmax(x))
        graph.output("unused", wk.sin(x))
    x = leaf("f4", 9)
    results = wrap(graph)(x, gain=3)
    results["top"].backward()
    assert results["at"] == x.argmax()
    torch.testing.assert_close(x.grad, 3.0 * (x == x.max()))


def test_a_builtin_graph(leaf):
    x = leaf("f4", 1600)
    wrap(wk.load("logmel"))(x).sum().backward()
    want = wk.grad(lambda x: wk.load("logmel")(x).sum())(x.detach())
    np.testing.assert_allclose(x.grad, want, 1e-4, 1e-5)


def test_under_torch_compile(leaf):
    def loss(function, x, window, exponent):
        return function(x.tanh(), window, exponent=exponent).mean()

    compiled = torch.compile(loss, fullgraph=True)
    window = leaf("f4", 8)
    for length, exponent in [(20, 2), (29, 2), (41, 2), (41, 3)]:
        x = leaf("f4", 2, length)
        got, want = compiled(power, x, window, exponent), loss(torch_power, x, window, exponent)
        torch.testing.assert_close(got, want)
        torch.testing.assert_close(*(torch.autograd.grad(y, [x, window]) for y in [got, want]))


class Powers(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, number):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return power(torch.arange(20.0) * number, torch.ones(8))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_in_the_workers_of_a_loader(method):
    want = torch.stack([Powers()[number] for number in range(4)])
    loader = torch.utils.data.DataLoader(Powers(), 2, num_workers=2, multiprocessing_context=method)
    torch.testing.assert_close(torch.cat(list(loader)), want, rtol=1e-4, atol=1e-3)
    assert pickle.loads(pickle.dumps(power)) is power


@pytest.mark.cpu
def test_cpu_tensors_are_not_copied(monkeypatch):
    seen = []
    run = wk.Compiled.run

    def spy(self, arrays):
        results = run(self, arrays)
        seen.extend(x.ctypes.data for x in [*arrays.values(), *results.values()])
        return results

    monkeypatch.setattr(wk.Compiled, "run", spy)
    x = torch.randn(5, 7).T
    y = wrap(wk.sin)(x)
    assert seen == [x.data_ptr(), y.data_ptr()]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_halves_and_dlpack(dtype):
    x = torch.randn(99).to(dtype).requires_grad_()
    y = wrap(lambda x: x * x)(x)
    y.sum().backward()
    assert torch.equal(y, x * x) and torch.equal(x.grad, 2 * x)
    assert torch.equal(torch.from_dlpack(-wk.to_device(x.detach())), -x)


def test_the_manuals_snippet():
    (text,) = [s for page in manual.PAGES for *_, s in manual.snippets(page) if "import torch" in s]
    names = {"wk": wk}
    exec(text, names)
    assert names["x"].grad.isfinite().all() and names["x"].grad.any()
