"""The selftest, on the device as it is and as lesser ones would be."""

import re
import subprocess
import time

import numpy as np
import pytest
from conftest import ROOT

FEATURES = {"shaderFloat64", "shaderInt64", "storageBuffer8BitAccess", "storageBuffer16BitAccess"}


@pytest.mark.vulkan
def test_with_vulkans_least_limits_every_family_and_kernel_is_right(wavekiln):
    report = wavekiln("selftest", WAVEKILN_LIMITS="minimum").stdout
    assert (
        "shared memory 16 KiB" in report and " 0 refused for a missing feature, 0 failed" in report
    )
    families = {path.stem for path in (ROOT / "ops").glob("*.cc")} - {"standard", "signal_parts"}
    assert families <= set(re.findall(r"^\w+", report, re.M))
    assert all(kernel in report for kernel in ["map", "reduce", "scan", "row fft", "vkfft"])


@pytest.mark.vulkan
def test_with_no_optional_feature_each_case_is_right_or_names_what_it_lacks(wavekiln):
    limits = "no-float64,no-int64,no-storage8,no-storage16"
    report = wavekiln("selftest", WAVEKILN_LIMITS=limits).stdout
    refusals = re.findall(" refused  (.*)", report)
    assert all(any(feature in line for feature in FEATURES) for line in refusals)
    assert all(feature in report for feature in FEATURES)
    assert report.count(" ok  ") > 20


@pytest.mark.cpu
def test_on_the_cpu_every_case_is_right(wavekiln):
    report = wavekiln("selftest").stdout
    assert "instruction set" in report and " 0 refused for a missing feature, 0 failed" in report
    assert all(kernel in report for kernel in ["map", "reduce", "scan", "row fft"])


def test_no_kernel_assumes_the_size_of_a_subgroup():
    sources = [*(ROOT / "shaders").iterdir(), *(ROOT / "runtime/vulkan/glsl").iterdir()]
    assert [
        path
        for path in sources
        if re.search(r"gl_Subgroup|subgroup[A-Z]|_subgroup", path.read_text())
    ] == []


def test_a_misspelled_limit(wavekiln):
    assert "no-float64" in wavekiln("devices", status=1, WAVEKILN_LIMITS="no-float46").stderr


@pytest.mark.vulkan
def test_a_process_is_killed_while_another_shares_its_cache(wavekiln, noise, tmp_path):
    cache = tmp_path / "xdg/wavekiln"
    env = wavekiln.env | {"XDG_CACHE_HOME": str(cache.parent)}
    x = noise("f4", 64)
    command = [wavekiln.path, "run", "psd", wavekiln.save("x.npy", x), "--set=size=16", "--no-fuse"]
    victim, other = (
        subprocess.Popen([*command, "-o", name], cwd=tmp_path, env=env)
        for name in ["a.npy", "b.npy"]
    )
    while victim.poll() is None and not any(cache.glob("*")):
        time.sleep(0.0002)
    victim.kill()
    victim.wait()
    assert other.wait() == 0
    again = wavekiln(*command[1:], "-o", "c.npy", XDG_CACHE_HOME=str(cache.parent))
    assert again.returncode == 0
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), np.load(tmp_path / "c.npy"))
