"""The built-in receivers, on simulated signals."""

import numpy as np
import pytest
import scenes
from scipy import special


def stereo_of(wavekiln, tone, **station):
    t = np.arange(192000) / 480000
    iq = scenes.broadcast(np.sin(2 * np.pi * tone * t), 0 * t, 480000, **station)
    return wavekiln.result(
        "fm_stereo", wavekiln.save("iq.npy", iq), "--rate=480k", "--set=deemphasis=0"
    )[:, 12000:-100]


@pytest.mark.parametrize("tone", [100, 3000, 14000])
def test_stereo_keeps_its_channels_apart(wavekiln, tone):
    left, right = stereo_of(wavekiln, tone).std(-1)
    assert left == pytest.approx(0.9 * 75 / 83 / np.sqrt(2), rel=0.03)
    assert 20 * np.log10(left / right) > 38


def test_with_no_pilot_it_is_mono(wavekiln):
    np.testing.assert_array_equal(*stereo_of(wavekiln, 1000, pilot=0))


@pytest.mark.parametrize(("ebn0", "carrier", "ppm"), [(4, 0.01, 300), (7, -0.025, -1000)])
def test_qpsk_comes_near_the_ideal_receiver(wavekiln, ebn0, carrier, ppm):
    iq, sent = scenes.qpsk(60000, ebn0, 4, carrier, ppm)
    got = wavekiln.results("qpsk", {"iq": iq[:239000]}, ["bits", "count"])
    assert got["count"] == pytest.approx(239000 / 4 / (1 + ppm / 1e6), abs=2)
    bits = got["bits"][2000:59000]
    turns = [bits, ~bits, bits[:, ::-1] ^ [True, False], bits[:, ::-1] ^ [False, True]]
    errors = min(
        np.mean(each != sent[2000 + late : 59000 + late]) for each in turns for late in range(-3, 4)
    )
    assert errors < special.erfc(np.sqrt(10 ** ((ebn0 - 0.4) / 10))) / 2


def test_gps_lists_the_satellites(wavekiln):
    assert "".join(map(str, scenes.ca_code(1)[:10])) == f"{0o1440:b}"  # As IS-GPS-200 lists it.
    iq = wavekiln.save("iq.npy", scenes.sky(2.6e6))
    wavekiln(
        "run",
        "gps",
        iq,
        "--rate=2.6M",
        "--set=dopplers=21",
        "-osatellites=list.npy",
        "-ocount=count.npy",
    )
    found, want = np.load(wavekiln.folder / "list.npy"), np.array(scenes.SATELLITES)
    assert np.load(wavekiln.folder / "count.npy") == len(want)
    np.testing.assert_allclose(found[: len(want), :3], want[:, :3], atol=0.3)
    assert not found[len(want) :].any()
