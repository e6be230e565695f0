"""New lengths and batch sizes share a few kernels, on a device that compiles."""

import numpy as np
import pytest
import wavekiln as wk
from conftest import assert_close


@pytest.fixture
def pipelines():
    """Counts those of a new default device."""
    earlier = wk.get_device()
    wk.set_device("vulkan")
    yield lambda: wk.get_device().core.pipelines
    wk.set_device(earlier)


@pytest.mark.vulkan
def test_fifty_clips_make_at_most_twelve_sets(pipelines, noise):
    logmel, cpu = wk.load("logmel"), wk.Device("cpu")
    counts = set()
    for length in np.random.default_rng(1).integers(16000, 160000, 50):
        clip = noise("f4", length)
        assert_close(logmel(clip), logmel(wk.to_device(clip, cpu)).numpy(), ulps=512)
        counts.add(pipelines())
    assert len(counts) <= 12


@pytest.mark.vulkan
def test_a_jitted_function_shares_them_between_batch_sizes(pipelines, noise):
    @wk.jit
    def spectra(a, b, gain):
        power = wk.abs2(wk.rfft(a * gain + b))
        return power, wk.sum(power, axes=[0])

    counts, gain = set(), noise("f4", 64)
    for batch in range(100, 128):
        a, b = noise("f4", 2, batch, 64)
        want = abs(np.fft.rfft(a * gain + b)) ** 2
        for got, each in zip(spectra(a, b, gain), [want, want.sum(0)], strict=True):
            assert_close(got, each.astype("f4"), ulps=64)
        counts.add(pipelines())
    assert len(counts) <= 3


def test_a_function_of_the_length_itself_is_still_right(noise):
    scaled = wk.jit(lambda x: wk.cumsum(x) / x.shape[0] - wk.mean(x))
    whole = wk.jit(lambda x: wk.fft(x))
    for length in range(40, 44):
        x = noise("f8", length)
        assert_close(scaled(x), x.cumsum() / length - x.mean())
        assert_close(whole(x), np.fft.fft(x))


@pytest.mark.vulkan
def test_a_shape_that_keeps_coming_gets_its_own(pipelines, noise):
    with wk.Graph() as graph:
        graph.output("y", -graph.input("x"))
    compiled = []
    for length in [500, 600, 600, 600, 600]:
        graph(noise("f4", length))
        compiled.append(
            bool(graph.compiled_already(wk.get_device(), {"x": ("float32", (length,))}, {}))
        )
    assert compiled == [True, False, False, False, True]
