"""Live runs from Python."""

import numpy as np
import pytest
import wavekiln as wk
from scipy import signal


def test_the_built_in_receiver_is_tuned_while_it_runs():
    t = np.arange(48000) / 480000
    stations = sum(
        np.exp(2j * np.pi * f * t + 20j * np.sin(2 * np.pi * tone * t))
        for f, tone in [(-120e3, 1000), (120e3, 2000)]
    ).astype("c8")
    live = wk.load("fm").live(wk.Spec((4800,), "c8"), {"shift": 120e3}, rate=480000)
    assert 4800 <= live.latency["audio"] < 2 * 4800
    pipelines = wk.get_device().core.pipelines
    audio = []
    for i, block in enumerate(np.split(stations, 10)):
        live.set(shift=120e3 if i < 5 else -120e3)
        audio.append(live.push(block))
    assert wk.get_device().core.pipelines == pipelines
    audio = np.concatenate([part for part in [*audio, live.finish()] if part is not None])
    assert [50 * abs(np.fft.rfft(audio[i : i + 960])).argmax() for i in [960, 3360]] == [1000, 2000]
    assert len(audio) == 4800


def test_a_number_sets_an_input_of_any_float_type():
    with wk.Graph() as graph:
        graph.output("y", graph.input("x") * graph.input("gain"))
    x = np.ones(4, "f4")
    live = graph.live(x, {"gain": 2})
    first = live.push(x)
    live.set(gain=0.5)
    np.testing.assert_array_equal([first, live.push(x)], [2 * x, x / 2], strict=True)
    with pytest.raises(wk.Error, match="must stay float32"):
        live.set(gain=1j)


@pytest.mark.parametrize("as_dicts", [False, True])
def test_a_second_input_streams_too(noise, as_dicts):
    with wk.Graph() as graph:
        graph.output("y", wk.resample_poly(graph.input("fast"), down=3) + graph.input("slow"))
    fast, slow = noise("f4", 900), noise("f4", 300)
    pulled = []
    blocks = (pulled.append(block) or block for block in np.split(fast, 5))
    slow_blocks = iter(np.split(slow, 5))
    if as_dicts:
        stream = graph.stream({"fast": block, "slow": next(slow_blocks)} for block in blocks)
    else:
        stream = graph.stream(blocks, slow=slow_blocks)
    first = next(stream)
    assert len(pulled) < 5
    np.testing.assert_allclose(
        np.concatenate([first, *stream]), signal.resample_poly(fast, 1, 3) + slow, atol=1e-5
    )
