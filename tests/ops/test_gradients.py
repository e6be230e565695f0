"""Gradients against central differences in float64, and against what they must be exactly."""

import pickle

import numpy as np
import pytest
import wavekiln as wk
from conftest import assert_near, node
from gradient_cases import CASES, CONSTANT, ON_INTEGERS, REFUSED

# Between them these have each rule. The rest are the same primitives in other shapes.
ON_VULKAN_TOO = [
    "irfft2d",
    "stft",
    "convolve",
    "pad",
    "gather",
    "max",
    "prod",
    "sort",
    "sosfilt",
    "lms",
    "scatter_add",
    "pow",
]


def test_the_table_has_every_op():
    listed = [*CASES, *REFUSED, *ON_INTEGERS.split(), *CONSTANT.split()]
    assert sorted(listed) == sorted(wk.ops.__all__)


def check(noise, function, *shapes):
    def like(shape):
        return noise("c16", *shape[1:]) if shape[:1] == ("c",) else noise("f8", *shape)

    inputs = [like(shape) for shape in shapes]
    forward = wk.jit(function)
    y, pullback = wk.vjp(function, *inputs)
    cotangent = noise(y.dtype, *y.shape)
    small = 1e-3 if y.dtype == "f4" else 1e-6  # register has no other precision.
    for i, gradient in enumerate(pullback(cotangent)):
        assert (gradient.dtype, gradient.shape) == (inputs[i].dtype, inputs[i].shape)
        for _ in range(2):
            step = small * like(shapes[i])
            ahead, behind = (
                forward(*inputs[:i], np.asarray(inputs[i] + way * step), *inputs[i + 1 :])
                for way in [1, -1]
            )
            want = np.vdot(cotangent, (ahead - behind) / 2).real
            size = np.linalg.norm(cotangent) * np.linalg.norm(ahead - behind)
            assert abs(np.vdot(gradient, step).real - want) <= small * size + 1e-13, (i, shapes)


@pytest.mark.cpu
@pytest.mark.parametrize("op", CASES)
def test_each_op_agrees_with_differences(noise, op):
    for case in CASES[op]:
        check(noise, *case)


@pytest.mark.vulkan
@pytest.mark.parametrize("op", ON_VULKAN_TOO)
def test_each_rule_on_vulkan(noise, op):
    check(noise, *CASES[op][-2 if len(CASES[op]) > 1 else 0])


@pytest.mark.cpu
def test_random_chains_of_views(noise):
    random = np.random.default_rng(2)

    def view(x, kind, a, b):
        axis = a % x.ndim
        return [
            lambda: wk.slice(x, axis=axis, start=b % x.shape[axis], step=[1, 2, -1, -3][a % 4]),
            lambda: wk.pad(
                x, before=a, after=b, axis=axis, mode=["constant", "wrap", "reflect"][b % 3]
            ),
            lambda: wk.frame(x, 1 + b % x.shape[axis], 1 + a % 3, axis=axis),
            lambda: wk.roll(x, b, axis=axis),
            lambda: wk.concat([x, wk.flip(x)], axis=axis),
            lambda: x.T.reshape(-1),
            lambda: wk.broadcast_to(x, [2, *x.shape]),
        ][kind]()

    for _ in range(60):
        steps = random.integers(0, 7, (4, 3)).tolist()

        def chain(x, steps=steps):
            for step in steps:
                x = view(x, *step)
            return x

        check(noise, chain, (5, 6))


@pytest.mark.cpu
@pytest.mark.parametrize("op", REFUSED)
def test_what_has_no_gradient_is_refused_by_name(noise, op):
    with pytest.raises(wk.Error, match=rf"\({op}\).* has no gradient"):
        wk.grad(lambda x: REFUSED[op](x).astype("f8").sum())(noise("f8", 9))


def test_mistakes(wavekiln, noise):
    x = noise("f4", 8)
    with pytest.raises(wk.Error, match="one real number"):
        wk.grad(wk.sin)(x)
    with pytest.raises(wk.Error, match="only floats have gradients"):
        wk.grad(lambda x: wk.sin(x).sum())(np.arange(3))
    with pytest.raises(wk.Error, match="a cotangent has the shape"):
        wk.vjp(wk.sin, x)[1](x[:1])
    nodes = [
        node("whole", "cast", "x", dtype="uint32"),
        node("bins", "ntt", "whole", modulus=17),
        node("y", "mean", "bins"),
        node("slope", "grad", "y", "x"),
    ]
    said = wavekiln.refusal(*wavekiln.graph({"x": x}, nodes, ["slope"]))
    assert "'slope'" in said and "'whole'" in said


def test_points_where_formulas_choose(noise):
    """Differences cannot find these, but starting values often are such."""
    x = np.array([0, 1, 2, -100, 1e20], "f4")

    def slopes(x):
        z = x[:3] + 0j
        functions = [
            (lambda x: wk.log2(x[1:3]), x),
            (wk.sigmoid, x),
            (wk.tanh, x),
            (lambda x: wk.where(x > 0, wk.sqrt(x), 0), x),
            (lambda x: wk.maximum(x, 1), x),
            (lambda x: wk.prod(x[:3]), x),
            (lambda x: wk.norm(x[:1]) + wk.max(wk.minimum(x, 1)), x),
            (lambda z: abs(z) + wk.exp(z).imag + wk.sqrt(z + 1).imag, z),
        ]
        return [wk.grad(lambda x, f=f: f(x).sum())(at) for f, at in functions]

    logistic = 1 / (1 + np.exp(-x[:3]))
    want = [
        np.array([0, 1, 0.5, 0, 0]) / np.log(2),
        [*(logistic * (1 - logistic)), 0, 0],
        [*np.cosh(x[:3]) ** -2, 0, 0],
        [0, 0.5, 8**-0.5, 0, 0],
        [0, 0.5, 1, 0, 1],
        [2, 0, 0, 0, 0],
        [0, 1 / 6, 0, 0, 0],
        [0, 1, 1] + 1j * (np.exp(x[:3]) + 0.5 / np.sqrt(x[:3] + 1)),
    ]
    for got, values in zip(wk.jit(slopes)(x), want, strict=True):
        np.testing.assert_allclose(got, values, 1e-5, 1e-7)


def test_the_ops_on_a_graph_with_open_sizes(wavekiln, noise):
    x, g = noise("f4", 2, 5)
    with wk.Graph() as graph:
        a = graph.input("x")
        graph.output("slope", wk.grad(wk.sum(a * wk.stop_gradient(a)), a))
        graph.output("pulled", wk.vjp(wk.sin(a), a, graph.input("g")))
    graph.save(wavekiln.folder / "saved.json")
    for got in [graph(x, g), wavekiln.results("saved.json", {"x": x, "g": g}, graph.outputs)]:
        assert_near(got["slope"], x)
        assert_near(got["pulled"], np.cos(x) * g)


def test_only_the_named_node_varies(noise):
    x = noise("f4", 5)
    assert_near(wk.jit(lambda x: wk.grad(lambda a: (a * x).sum())(x))(x), x)
    # Neither zeros nor a band may be taken for granted.
    for start in [np.zeros((), "f4"), np.eye(5, dtype="f4")]:
        got = wk.jit(
            lambda x, w=start: wk.grad(
                lambda w: (x @ (w * np.eye(5, dtype="f4") if w.ndim == 0 else w)).sum()
            )(w)
        )(x)
        assert_near(got, np.outer(x, np.ones(5, "f4")) if start.ndim else x.sum())


def scaled_energy(params, x, power=2):
    y = params["gain"] * x + params["offsets"][0]
    y *= 2
    return (y**power).sum(), {"peak": y.max()}


def test_trees_and_auxiliary_results(noise):
    x = noise("f8", 4)
    params = {"gain": 3.0, "offsets": [x[::-1], x]}
    y = 2 * (3 * x + x[::-1])
    both = pickle.loads(pickle.dumps(wk.value_and_grad(scaled_energy, (0, 1), has_aux=True)))
    (value, aux), (of_params, of_x) = both(params, x, power=3)
    np.testing.assert_allclose([value, aux["peak"]], [(y**3).sum(), y.max()])
    np.testing.assert_allclose(of_params["gain"], (6 * y**2 * x).sum())
    np.testing.assert_allclose(of_params["offsets"], [6 * y**2, 0 * x])
    np.testing.assert_allclose(of_x, 18 * y**2)
    np.testing.assert_allclose(wk.grad(wk.grad(wk.sin))(0.5), -np.sin(0.5))


def test_through_a_scan_and_inside_one(noise):
    def descend(x, rate):
        def step(at, target):
            return at - rate * wk.grad(lambda a: wk.cosh(a - target))(at), at

        return wk.scan(step, x[0], x)[1]

    check(noise, lambda x, rate: descend(x, 0.1 + 0.01 * rate), (9,), ())


def test_a_loss_whose_transforms_are_computed_again(noise):
    def loss(x, target):
        ours, theirs = (abs(wk.rfft(wk.frame(each, 16, 4))) for each in [x, target])
        return wk.sqrt(wk.square(ours - theirs).sum()) + wk.log(ours / theirs).max()

    check(noise, loss, (2, 90), (2, 90))
    steps = wk.value_and_grad(lambda x: abs(wk.rfft(wk.frame(x, 16, 4))).sum()).explain(
        np.zeros(900)
    )
    assert steps.count("row fft") == 2 and "then inverse real" in steps


def test_frames_are_gathered_and_the_backward_pass_fuses():
    def loss(x):
        frames = wk.frame(wk.pad(x, before=32, after=32, mode="reflect")[::2], 64, 16)
        return wk.log1p(abs(wk.rfft(frames * np.hanning(64).astype("f4")))).sum()

    steps = wk.grad(loss).explain(wk.Spec((2, 4000)))
    assert "scatter" not in steps
    assert "then inverse real" in steps
