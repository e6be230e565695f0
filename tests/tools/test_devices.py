"""Choosing a device and its threads, with Vulkan and without."""

import json
import os

import numpy as np
import pytest

PLAN = ["explain", "logmel", "--shape=16000"]


@pytest.fixture
def unset(wavekiln):
    """The program, in an environment that chooses nothing."""
    for name in ["WAVEKILN_DEVICE", "WAVEKILN_THREADS", "WAVEKILN_LIMITS"]:
        wavekiln.env.pop(name, None)
    return wavekiln


def planned_for(wavekiln, *args, **env):
    return json.loads(wavekiln(*PLAN, "--json", *args, **env).stdout)["device"]


def threads(wavekiln, *args, **env):
    command = ["bench", *PLAN[1:], "--json", "--runs=1", "--device=cpu", *args]
    return json.loads(wavekiln(*command, **env).stdout)["threads"]


@pytest.mark.vulkan
def test_the_cpu_comes_last_and_is_the_default_without_a_gpu(unset):
    listing = unset("devices").stdout
    titles = [line for line in listing.splitlines() if not line.startswith(" ")]
    assert len(titles) > 1 and titles[-1].startswith(f"{len(titles) - 1}: cpu")
    assert planned_for(unset, f"--device={len(titles) - 1}") == "cpu"
    has_gpu = " GPU;" in listing or "other device" in listing
    assert titles[-1].endswith("(default)") == (planned_for(unset) == "cpu") == (not has_gpu)


@pytest.mark.vulkan
def test_shaders_and_imposed_limits_need_no_device_option(unset):
    assert "void main()" in unset(*PLAN, "--glsl").stdout
    assert planned_for(unset, WAVEKILN_LIMITS="minimum") != "cpu"
    assert "runs no GLSL" in unset(*PLAN, "--glsl", "--device=cpu", status=1).stderr


def test_only_a_software_driver_is_called_software(wavekiln, speech):
    default = wavekiln("devices").stdout.split("(default)")[1].splitlines()[1]
    assert ("software" in wavekiln("run", "logmel", speech).stderr) == ("software" in default)


@pytest.mark.cpu
def test_without_vulkan_all_runs_on_the_cpu(unset, speech, no_vulkan):
    want = unset.result("logmel", speech, "--device=cpu")
    assert unset("devices", **no_vulkan).stdout.startswith("0: cpu (default)")
    assert not unset("run", "logmel", speech, "-o", "m.npy", **no_vulkan).stderr
    np.testing.assert_array_equal(np.load(unset.folder / "m.npy"), want)
    # Whoever asks for Vulkan gets no other device.
    said = unset.refusal("logmel", speech, "--device", "", **no_vulkan)
    assert "no Vulkan device" in said and "install" in said
    assert "the choices are 0: cpu" in unset.refusal(
        "logmel", speech, "--device=vulkan", **no_vulkan
    )


@pytest.mark.cpu
def test_threads(unset):
    assert 1 <= threads(unset) <= len(os.sched_getaffinity(0))
    assert threads(unset, WAVEKILN_THREADS="5") == 5
    assert threads(unset, "--threads=3", WAVEKILN_THREADS="5") == 3
    unset(*PLAN, "--threads=0", status=2)
    assert "WAVEKILN_THREADS" in unset(*PLAN, "--device=cpu", status=1, WAVEKILN_THREADS="x").stderr
    assert "portable" in unset(*PLAN, "--device=cpu", status=1, WAVEKILN_CPU="mmx").stderr


@pytest.mark.cpu
def test_the_default_threads_follow_the_affinity(unset):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert threads(unset) == 1
    finally:
        os.sched_setaffinity(0, cores)
