"""Sorts, scatters and what is built on them, against NumPy and SciPy."""

import numpy as np
import pytest
import wavekiln as wk
from conftest import assert_near, double, together
from scipy import ndimage, signal


def awkward(noise, dtype, *shape):
    """With ties, and for floats both zeros, both infinities and NaN."""
    x = noise(dtype, *shape)
    x[..., ::3] = x[..., :1]
    if x.dtype.kind == "f" and shape[-1] > 9:
        x[..., 1:8] = [np.nan, 0.0, np.inf, -0.0, -np.nan, -np.inf, 0.0]
    return x


def assert_sorts(x):
    order = np.argsort(x, kind="stable")
    falling = x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable")[..., ::-1]
    k = (x.shape[-1] + 1) // 2
    together(
        x,
        [
            (wk.sort, np.sort(x)),
            (wk.argsort, order),
            (lambda x: wk.argsort(x, descending=True), falling),
            (lambda x: wk.top_k(x, k), np.sort(x)[..., ::-1][..., :k]),
            (lambda x: wk.top_k(x, k, largest=False, result="indices"), order[..., :k]),
        ],
        0,
    )


@pytest.mark.parametrize(
    ("dtype", "shape"), [("f4", (3, 700)), ("f8", (33,)), ("u8", (2, 20)), ("i1", (40, 5))]
)
def test_sorts(noise, dtype, shape):
    assert_sorts(awkward(noise, dtype, *shape))


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", ["?", "u2", "i4", "u4", "i8", "f4", "f8"])
def test_sorts_of_many_shapes(noise, dtype):
    for shape in [(1,), (2,), (17, 3), (2, 19, 512), (3, 513), (70001,)]:
        assert_sorts(awkward(noise, dtype, *shape))


def test_quantiles(noise):
    x = noise("f4", 4, 6, 9)
    x[1, 2, 3] = np.nan
    shares = [0, 0.3, 0.5, 1]
    together(
        x,
        [
            (lambda x: wk.median(x, axis=1), np.median(x, 1)),
            (
                lambda x: wk.median(x, axes=(2, 0), keepdims=True),
                np.median(x, (2, 0), keepdims=True),
            ),
            (lambda x: wk.sort(x, axis=0), np.sort(x, 0)),
            *(
                (
                    lambda x, m=m: wk.quantile(x, shares, axis=-1, method=m),
                    np.quantile(x, shares, -1, method=m),
                )
                for m in ["linear", "lower", "higher", "nearest", "midpoint"]
            ),
        ],
    )
    assert_near(wk.median(np.array([3, 200, 255, 1], "u1")), 101.5)


def test_histograms(noise):
    x = noise("f8", 2, 40000).round(1)
    edges = [-1, 0, 0.1, 2]
    together(
        x,
        [
            (wk.histogram, np.histogram(x)[0]),
            (lambda x: wk.histogram(x, result="edges"), np.histogram(x)[1]),
            (
                lambda x: wk.histogram(x, bins=30, range=(-1, 2), axis=1),
                [np.histogram(y, 30, (-1.0, 2.0))[0] for y in x],
            ),
            (
                lambda x: wk.histogram(x, x * x, bins=edges, density=True),
                np.histogram(x, edges, weights=x * x, density=True)[0],
            ),
        ],
    )


def test_picking_and_placing(noise):
    x = noise("c8", 3, 50)
    places = noise("i8", 50) % 9 - 1
    totals = np.zeros((3, 9), "c16")
    np.add.at(totals, (slice(None), places), x)
    where = np.argwhere(x.real > 1)
    line = np.sort(x.real[0])
    together(
        x,
        [
            (lambda x: wk.scatter_add(places, x, 7), totals[:, :7]),
            (
                lambda x: wk.take_along_axis(x, places[None] % 5 - 2, axis=0),
                np.take_along_axis(x, places[None] % 5 - 2, 0),
            ),
            (lambda x: wk.argwhere(x.real > 1, size=len(where) + 1), [*where, (-1, -1)]),
            (lambda x: wk.searchsorted(line, x.real), np.searchsorted(line, x.real)),
            (
                lambda x: wk.searchsorted(line, x.real, side="right"),
                np.searchsorted(line, x.real, "right"),
            ),
        ],
    )


def test_all_may_fall_on_one_place():
    assert_near(wk.scatter_add(np.ones(140000, "i4"), np.int32(1), 3), np.int32([0, 140000, 0]))


def assert_peaks(x, **options):
    peaks, properties = signal.find_peaks(x, **options)
    names = ["peaks", *properties]
    got = wk.jit(
        lambda x: [wk.find_peaks(x, result=name, **options) for name in ["count", *names]]
    )(x)
    assert got[0] == len(peaks) and set(got[1][len(peaks) :]) <= {-1}
    for values, want in zip(got[1:], [peaks, *properties.values()], strict=True):
        assert_near(values[: len(peaks)], want, 1e-12)


def test_peaks(noise):
    x = np.repeat(noise("f8", 40), noise("u1", 40) % 3 + 1)
    assert_peaks(x, plateau_size=1, height=(-1, 2), distance=4.5, prominence=0.2, width=1, wlen=19)


@pytest.mark.cpu
def test_peaks_under_many_conditions(noise):
    for length in [1, 2, 3, 8, 64, 65, 999]:
        for x in [
            noise("f8", length),
            noise("f8", length).cumsum(),
            np.arange(length) % 2 * np.arange(length) * 1.0,
        ]:
            for options in [
                {"threshold": (0.1, 2)},
                {"distance": 3},
                {"distance": 17},
                {"width": 0, "rel_height": 1},
                {"width": 0, "wlen": 4},
            ]:
                assert_peaks(x, **options)
        assert_peaks(noise("u1", length) % 4 * 1.0, width=0, plateau_size=0)
    x = noise("f4", 3, 2, 99)
    want = [[len(signal.find_peaks(y, prominence=2, distance=5)[0]) for y in rows] for rows in x]
    assert_near(wk.find_peaks(x, prominence=2, distance=5, result="count"), want)


def test_cfar_lists_targets_beside_a_huge_one(noise):
    power = np.abs(noise("c8", 2, 30, 40)) ** 2
    power[0, 0, 39] = power[0, 20, 5] = 99
    power[0, 21, 6], power[1, 9, 9] = 90, 1e12
    ring = np.ones((1, 7, 11))
    ring[:, 2:5, 3:8] = 0
    mean = ndimage.correlate(double(power), ring, mode="constant") / ndimage.correlate(
        np.ones(power.shape), ring, mode="constant"
    )
    run = wk.jit(
        lambda x: [
            wk.cfar2d(x, (1, 2), (2, 3), factor=20, size=3, result=r)
            for r in ["noise", "detections", "count"]
        ]
    )
    floor, found, count = run(power)
    np.testing.assert_allclose(floor, mean, 1e-5)
    assert found.tolist() == [[[0, 39], [20, 5], [-1, -1]], [[9, 9], [-1, -1], [-1, -1]]]
    assert count.tolist() == [2, 1]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: wk.sort(x * 1j), "must be real"),
        (lambda x: wk.top_k(x, 9), "only 5"),
        (lambda x: wk.quantile(x, 50), "from 0 to 1"),
        (lambda x: wk.histogram(x, bins=[2, 1]), "rising"),
        (lambda x: wk.histogram(x + np.inf), "give a range"),
        (lambda x: wk.take_along_axis(x, [5]), "out of range"),
        (lambda x: wk.scatter_add(x, x, 3), "integers"),
        (lambda x: wk.find_peaks(x, distance=0), "1 or more"),
        (lambda x: wk.scan(lambda s, y: (wk.sort(s), y), x, x), "sort"),
    ],
)
def test_mistakes(noise, call, cause):
    with pytest.raises(wk.Error, match=cause):
        call(noise("f4", 5))
