"""Small matrices, einsum, recurrent layers and special functions, against NumPy and SciPy."""

import numpy as np
import pytest
import wavekiln as wk
from conftest import assert_close, assert_near, double, together
from scipy import special


def assert_solves(a, b, error):
    assert_near(
        wk.solve(a, b), np.linalg.solve(double(a), b), error * np.linalg.cond(a).max(), a.dtype
    )


def assert_decomposes(a, error):
    values, vectors = wk.jit(lambda a: (wk.eigh(a), wk.eigh(a, result="vectors")))(np.tril(a))
    assert_near(values, np.linalg.eigvalsh(double(a)), error, a.real.dtype)
    adjoint = double(vectors).conj().swapaxes(-1, -2)
    assert_near(
        adjoint @ vectors, np.broadcast_to(np.eye(a.shape[-1]), a.shape), error, adjoint.dtype
    )
    assert_near(vectors * values[..., None, :] @ adjoint, double(a), error)


def covariances(noise, dtype, count, n, snapshots):
    x = noise(dtype, count, n, snapshots)
    return x @ x.conj().swapaxes(1, 2)


@pytest.mark.parametrize(("dtype", "n"), [("f8", 3), ("c8", 8), ("f4", 32)])
def test_solve_and_eigh(noise, dtype, n):
    a = noise(dtype, 3, n, n)
    a[:, 0, 0] = 0
    assert_solves(a, noise(dtype, 1, n, 2), 4 * np.finfo(dtype).eps)
    assert_decomposes(covariances(noise, dtype, 3, n, 2 * n), 100 * np.finfo(dtype).eps)


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_many_sizes_and_crowded_values(noise, dtype):
    eps = np.finfo(dtype).eps
    for n in [1, 2, 5, 16, 31, 64]:
        assert_solves(noise(dtype, 2, n, n), noise(dtype, 2, n, 70), 4 * eps)
        weak = covariances(noise, dtype, 2, n, 2)
        for a in [
            weak,
            weak + np.eye(n, dtype=dtype),
            0 * weak,
            1 + 0 * weak,
            weak * weak.dtype.type(1e-20),
        ]:
            assert_decomposes(a, 400 * eps)
    assert_near(wk.solve([[0, 2], [4, 0]], [2, 2]), [0.5, 1])


def test_music_finds_two_sources(noise):
    angles = np.radians(np.arange(-90, 91))
    steering = np.exp(1j * np.pi * np.arange(8)[:, None] * np.sin(angles)).astype("c8")

    @wk.jit
    def bearings(x):
        covariance = np.einsum("it,jt->ij", x, x.conj())
        music = 1 / np.linalg.norm(
            np.linalg.eigh(covariance)[1][:, :-2].conj().T @ steering, axis=0
        )
        mvdr = (
            1 / np.einsum("ia,ia->a", steering.conj(), np.linalg.solve(covariance, steering)).real
        )
        both = np.stack([music / music.max(), mvdr / mvdr.max()])
        return wk.find_peaks(both, height=0.2, size=3)

    snapshots = steering[:, [70, 105]] @ noise("c8", 2, 200) + noise("c8", 8, 200) / 9
    assert bearings(snapshots).tolist() == [[70, 105, -1]] * 2


def test_einsum(noise):
    x, real = noise("c8", 2, 3, 3), noise("f4", 3, 1)
    cases = {
        "...ii": "x",
        "bji": "x",
        "bii->ib": "x",
        "...ij,jk": "xr",
        "bij,jk,bki->b": "xrx",
        "aij, bjk -> ba": "xx",
        "ij,...j->...ij": "rx",
    }

    def case(text, names):
        return lambda y: wk.einsum([y if name == "x" else real for name in names], text), np.einsum(
            text, *(x if name == "x" else real for name in names)
        )

    together(x, [case(*item) for item in cases.items()])


def test_recurrent_layers(noise):
    gates, weights = noise("f4", 2, 9, 12), noise("f4", 12, 3)
    hidden, cell, gated, lstm, gru = 0.5, 0.0, np.zeros((2, 3)), [], []
    for step in gates.swapaxes(0, 1):
        i, o, f, c = np.split(step + np.broadcast_to(hidden, (2, 3)) @ weights.T, 4, -1)
        cell = special.expit(f) * cell + special.expit(i) * np.tanh(c)
        lstm.append(hidden := special.expit(o) * np.tanh(cell))
        z, r = np.split(special.expit(step[:, :6] + gated @ weights[:6].T), 2, -1)
        gru.append(
            gated := (1 - z) * np.tanh(step[:, 6:9] + (r * gated) @ weights[6:9].T) + z * gated
        )
    together(
        gates,
        [
            (lambda x: wk.lstm(x, weights, 0.5, 0), np.stack(lstm, 1)),
            (lambda x: wk.gru(x[..., :9], weights[:9], 0), np.stack(gru, 1)),
        ],
    )


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8"])
def test_special_functions(noise, dtype):
    x = noise(dtype, 400) * np.logspace(-12, 1, 400).astype(dtype)
    oracles = {
        name: getattr(np, name) for name in ["tanh", "sinh", "cosh", "expm1", "log2", "isnan"]
    } | {"log1p": special.log1p}
    if x.dtype.kind == "f":
        x[:9] = [np.inf, -np.inf, np.nan, 0, -1, 8, 1e30, -80, 0.5]
        oracles |= {"sigmoid": special.expit, "erf": special.erf, "sign": np.sign}
        assert_close(wk.atan2(x, x[::-1]), np.arctan2(x, x[::-1]))
        assert_close(wk.copysign(2, x), np.copysign(2, x).astype(dtype))
        assert_near(
            wk.log2(2 ** np.arange(-60, 60, dtype=dtype)), np.arange(-60, 60, dtype=dtype), 0
        )
    got = wk.jit(lambda x: {name: getattr(wk, name)(x) for name in oracles})(x)
    for name, oracle in oracles.items():
        with np.errstate(all="ignore"):
            want = oracle(double(x)).astype(got[name].dtype)
        np.testing.assert_allclose(got[name] * 1, want * 1, 16 * np.finfo(dtype).eps, err_msg=name)


def test_modular_division(noise):
    a, b, p = noise("u4", 9), noise("u4", 9), 2013265921
    assert wk.mod_div(a, b, p).tolist() == [
        int(x) * pow(int(y), -1, p) % p for x, y in zip(a, b, strict=True)
    ]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: wk.solve(x * 0, x), "singular"),
        (lambda x: wk.eigh(x[:2]), "n, n"),
        (lambda x: wk.eigh(np.eye(65)), "limit is 64"),
        (lambda x: wk.einsum([x], "ijk"), "does not suit"),
        (lambda x: wk.einsum([x, x[:2]], "ij,ij"), "elsewhere 3"),
        (lambda x: wk.einsum([x], "ij->q"), "no operand has"),
        (lambda x: wk.gru(x, x, 0), "3 units"),
    ],
)
def test_mistakes(noise, call, cause):
    with pytest.raises(wk.Error, match=cause):
        call(noise("f4", 3, 3))
