"""Python that would give other values than NumPy's, were it taken at face value."""

import types

import numpy as np
import pytest
import tifffile
import wavekiln as wk
from conftest import assert_close


def through_a_slice(x):
    y = x + 1
    z = y[1:]
    z *= 0
    return y


def into_an_earlier_view(x):
    y = x * 2
    left, right = y[:, :2], y.T[::-2]
    left += 5
    right -= left.sum()
    y *= 3
    return left + right.T


def by_another_name(x):
    y = z = x + 0
    z += np.float64(0.1) * x.astype("f8")
    return y


def through_parts(x):
    z = x.astype("c8") * (1 + 2j)
    imag = z[1].imag
    imag *= -4
    flat = z.reshape(-1)[::5].real
    flat += 1
    return z


def into_copies(x):
    y = x + 1
    for copy in [y[[0, 1]], y.T.reshape(-1), y[0, 0], y.astype("f4")]:
        copy *= 0
    total = kept = y.sum()
    total += 1
    return y + kept


@pytest.mark.parametrize(
    "function", [through_a_slice, into_an_earlier_view, by_another_name, through_parts, into_copies]
)
def test_a_change_in_place_shows_where_numpy_shows_it(noise, function):
    x = noise("f4", 3, 4)
    assert_close(wk.jit(function)(x), function(x.copy()))


def test_an_object_that_changes_is_traced_again_and_compiled_once_for_each_state():
    class Amplifier:
        def __init__(self):
            self.settings = types.SimpleNamespace(gain=2.0)

        @wk.jit
        def __call__(self, x):
            return x * self.settings.gain

    amplifier, x = Amplifier(), np.ones(3, "f4")
    for gain in [2.0, 3.0, 2.0]:
        amplifier.settings.gain = gain
        assert amplifier(x).tolist() == [gain] * 3
    trace = vars(Amplifier)["__call__"].trace
    assert trace(amplifier, x) is trace(Amplifier(), x)


def test_a_negation_that_is_only_a_flag():
    class Tensor:
        """As PyTorch's, whose DLPack gives the stored values."""

        def __init__(self, stored, is_negated):
            self.stored, self.is_negated = stored, is_negated

        def __dlpack__(self, **options):
            return self.stored.__dlpack__(**options)

        def __dlpack_device__(self):
            return self.stored.__dlpack_device__()

        def resolve_neg(self):
            return Tensor(-self.stored, False) if self.is_negated else self

    assert wk.add(Tensor(np.arange(3.0), True), 1).tolist() == [1, 0, -1]


def test_a_picture_comes_back_in_its_own_order(tmp_path, noise):
    x = abs(noise("f4", 3, 2, 8, 9))
    tifffile.imwrite(tmp_path / "x.tif", x, imagej=True, metadata={"axes": "ZCYX"})
    got = wk.load("deconvolve")(tmp_path / "x.tif", np.ones((1, 1), "f4"), iterations=1)
    np.testing.assert_allclose(got, x, 0, 1e-5)
    with pytest.warns(UserWarning, match="iq has no effect"):
        wk.load("psd").open(tmp_path / "x.tif", iq=True)
