"""Neighbourhoods, splines, padding and registration, against SciPy and NumPy."""

import itertools

import numpy as np
import pytest
import wavekiln as wk
from conftest import assert_near, double, together
from scipy import ndimage, signal

MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]


def filters(x, mode):
    ring = np.ones((9, 9), int)
    ring[3:6, 3:6] = 0
    calls = [
        ("gaussian_filter", {"sigma": (1.5, 0.7), "order": (0, 1)}),
        ("uniform_filter", {"size": (2, 5), "origin": (0, 1)}),
        ("maximum_filter", {"size": 4}),
        ("minimum_filter", {"size": (70, 1)}),
        ("median_filter", {"size": (3, 4)}),
        ("rank_filter", {"rank": -3, "size": 9}),
    ]
    edges = {"mode": mode, "cval": 0.5}
    return [
        *(
            (
                lambda x, c=c: getattr(wk, c[0])(x, **c[1], **edges),
                getattr(ndimage, c[0])(double(x), **c[1], **edges),
            )
            for c in calls
        ),
        (
            lambda x: wk.median_filter(x, 9, footprint=ring.ravel(), **edges),
            ndimage.median_filter(x, footprint=ring, **edges),
        ),
    ]


def test_filters(noise):
    x = noise("f4", 20, 13)
    together(
        x,
        [
            *filters(x, "reflect"),
            (lambda x: wk.medfilt(x, kernel_size=5, axis=1), signal.medfilt(x, (1, 5))),
        ],
    )


@pytest.mark.cpu
def test_every_mode_and_every_network(noise):
    x = noise("f8", 11, 13)
    for mode in MODES:
        together(x, filters(x, mode), 1e-13)
    line = noise("i2", 200)
    for size in range(1, 70):
        assert_near(
            wk.rank_filter(line, size // 3, size), ndimage.rank_filter(line, size // 3, size)
        )
    x[5, 5] = np.nan
    for size in [3, 9]:
        assert np.isnan(wk.median_filter(x, size)).sum() == size * size


def test_splines_and_lines(noise):
    x, places = noise("f4", 2, 9, 12), 5 + 4 * noise("f4", 2, 3, 20)
    knots = np.sort(x[0, 0])
    together(
        x,
        [
            (
                lambda x: wk.map_coordinates(x, places),
                [ndimage.map_coordinates(y, places) for y in x],
            ),
            (
                lambda x: wk.map_coordinates(x[0], places, order=1, mode="reflect"),
                ndimage.map_coordinates(x[0], places, order=1, mode="reflect"),
            ),
            (
                lambda x: wk.interp(x, knots, x[1, 1], left=9),
                np.interp(x, knots, x[1, 1], 9),
            ),
        ],
    )


@pytest.mark.cpu
def test_every_spline(noise):
    for shape, order, mode in itertools.product(
        [(30,), (16, 17, 18)], range(6), [*MODES, "grid-wrap", "grid-constant"]
    ):
        x, places = noise("f8", *shape), 10 + 9 * noise("f8", len(shape), 99)
        options = {"order": order, "mode": mode, "cval": 2}
        assert_near(
            wk.map_coordinates(x, places, **options),
            ndimage.map_coordinates(x, places, **options),
            1e-4,
        )


def paddings(x, before, after):
    odd = {"reflect_type": "odd"}
    modes = {name: (name, {}) for name in ["symmetric", "mean", "median", "maximum", "minimum"]}
    modes |= {
        "antireflect": ("reflect", odd),
        "odd_symmetric": ("symmetric", odd),
        "constant": ("constant", {"constant_values": 7}),
        "linear_ramp": ("linear_ramp", {"end_values": 7}),
    }
    return [
        (
            lambda x, ours=ours: wk.pad(x, axis=0, before=before, after=after, mode=ours, value=7),
            np.pad(x, [(before, after), (0, 0)], mode, **more),
        )
        for ours, (mode, more) in modes.items()
    ]


def test_numpys_modes_of_padding(noise):
    x = noise("f4", 5, 2)
    together(x, paddings(x, 2, 2))
    counts = noise("u1", 4, 2).astype("i4")
    together(counts, paddings(counts, 12, 12))


def scene(noise, *shape):
    return ndimage.gaussian_filter(noise("f8", *shape), 2, mode="wrap")


def shifted(image, shift):
    return np.fft.ifftn(ndimage.fourier_shift(np.fft.fftn(image), shift)).real


@pytest.mark.parametrize(
    ("shape", "shifts"),
    [((48, 41), [(3.25, -7.6), (-0.45, 0.05)]), ((16, 20, 18), [(1.5, -2.3, 4.1)])],
)
def test_register_below_a_pixel(noise, shape, shifts):
    image = scene(noise, *shape)
    stack = np.stack([shifted(image, shift) for shift in shifts])
    got = wk.register(image, stack, dimensions=len(shape), upsample=20, window="boxcar")
    assert_near(got, np.float32(shifts))


@pytest.mark.cpu
def test_dim_frames_are_better_not_whitened(noise):
    world, random = np.exp(6 * scene(noise, 128, 128)), np.random.default_rng(1)
    shifts = random.integers(-8, 9, (100, 2))
    frames = random.poisson(
        [0.7 * np.roll(world, shift, (0, 1))[16:-16, 16:-16] for shift in [(0, 0), *shifts]]
    )
    right = [
        (wk.load("register")(frames[0], frames[1:], whiten=whiten)["shift"] == shifts).all(1).sum()
        for whiten in [False, True]
    ]
    assert right[0] >= 90 and right[1] <= 60


def test_tiles_overlap_and_join_again(noise):
    x = noise("f4", 2, 11, 7)
    tiles = wk.split_tiles(x, 4, overlap=1)
    want = [[x[:, i : i + 6, j : j + 6] for j in [0, 1]] for i in [0, 3, 5]]
    np.testing.assert_array_equal(tiles, want)
    np.testing.assert_array_equal(wk.join_tiles(x, tiles, 4, overlap=1), x)
    with pytest.raises(wk.Error, match="the tiles of"):
        wk.join_tiles(x, tiles, 4)
