"""The selftest, on the device as it is and as lesser ones would be."""

import re
import subprocess
import sys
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
    families = {
        path.stem for path in (ROOT / "ops").glob("*.cc") if "Ops() {" in path.read_text()
    } - {"standard"}
    assert families <= set(re.findall(r"^\w+", report, re.M))
    assert all(
        kernel in report for kernel in ["map", "reduce", "scan", "cascade", "row fft", "vkfft"]
    )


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


@pytest.mark.vulkan
@pytest.mark.parametrize("profile", ["nvidia", "amd"])
def test_with_the_limits_of_a_gpu_every_case_is_right(wavekiln, profile):
    report = wavekiln("selftest", WAVEKILN_LIMITS=profile).stdout
    assert " 0 refused for a missing feature, 0 failed" in report


@pytest.mark.vulkan
@pytest.mark.parametrize(
    ("profile", "limits"),
    [
        ("nvidia", "largest tensor 2 GiB, shared memory 48 KiB"),
        ("amd", "64 in a subgroup"),
        ("intel", "largest tensor 1 GiB"),
        ("apple", "31 buffers in a kernel"),
        ("phone", "float64 no, int64 no"),
    ],
)
def test_lavapipe_takes_on_a_profile_and_is_still_called_software(wavekiln, profile, limits):
    listing = wavekiln("devices", WAVEKILN_LIMITS=profile).stdout
    lavapipe = listing[listing.index("llvmpipe") :].split("\n\n")[0]
    assert limits in lavapipe and "software" in lavapipe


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


@pytest.mark.cpu
def test_one_command_writes_the_whole_report(wavekiln, program):
    command = [
        sys.executable,
        ROOT / "tools/bench/report.py",
        program.parent,
        "--quick",
        "--device=cpu",
    ]
    subprocess.run(command, cwd=wavekiln.folder, env=wavekiln.env, check=True)
    report = (wavekiln.folder / "wavekiln-report.md").read_text()
    assert re.findall("^## (.*)", report, re.M) == ["Devices", "Self-test", "Benchmarks", "Peers"]
    assert " 0 failed" in report and "| log-mel" in report and "SciPy" in report


@pytest.mark.vulkan
def test_what_tune_keeps_is_what_a_later_process_plans(wavekiln, tmp_path):
    wavekiln.env["XDG_CACHE_HOME"] = str(tmp_path / "xdg")
    job = ["spectrogram", "--shape=20000", "--set=size=64"]
    kept = re.findall(r"^ \* +[\d.]+ ms  (.*)", wavekiln("tune", *job).stdout, re.M)
    plan = wavekiln("explain", *job).stdout
    assert kept and ("vkfft" if kept[0] == "VkFFT" else kept[-1]) in plan


@pytest.mark.cpu
def test_the_cpu_has_nothing_to_tune(wavekiln):
    assert "nothing to choose" in wavekiln("tune", "psd", "--shape=9999").stdout
