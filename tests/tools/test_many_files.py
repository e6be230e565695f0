"""A folder or a list of recordings."""

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile


@pytest.fixture
def clips(wavekiln, noise):
    made = {f"{'ab'[i % 2]}/clip {i}": noise("i2", 3000 + 777 * i) for i in range(8)}
    for name, samples in made.items():
        path = wavekiln.folder / "in" / f"{name}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        wavfile.write(path, 16000, samples)
    return made


def check(wavekiln, clips):
    for name, samples in clips.items():
        want = signal.welch(samples / 32768, 16000, nperseg=1024)[1]
        np.testing.assert_allclose(np.load(wavekiln.folder / f"out/{name}.npy"), want, rtol=1e-3)


def test_a_bad_file_is_reported_and_a_rerun_skips_the_rest(wavekiln, clips):
    (wavekiln.folder / "in/a/bad.wav").write_text("not audio")
    (wavekiln.folder / "in/notes.txt").write_text("not a recording")
    said = wavekiln("run", "psd", "in", "-o", "out", status=1).stderr
    assert "bad.wav" in said and "1 of 9" in said
    check(wavekiln, clips)

    (wavekiln.folder / "in/a/bad.wav").unlink()
    (wavekiln.folder / "out/a/clip 0.npy").unlink()
    assert "skipped 7" in wavekiln("run", "psd", "in", "-o", "out", "--skip-existing").stderr
    check(wavekiln, clips)


def test_a_list_as_windows_saves_it(wavekiln, clips):
    text = "".join(f"in/{name}.wav\r\n" for name in clips) + "\r\n"
    (wavekiln.folder / "list.txt").write_bytes(text.encode("utf-8-sig"))
    wavekiln("run", "psd", "--list", "list.txt", "-o", "out")
    check(wavekiln, clips)


@pytest.mark.vulkan
def test_other_lengths_compile_nothing(wavekiln, noise, tmp_path):
    def run(*lengths):
        names = [wavekiln.save(f"{length}.npy", noise("f4", length)) for length in lengths]
        (wavekiln.folder / "list").write_text("\n".join(names))
        wavekiln("run", "logmel", "--list=list", "-o", "out", XDG_CACHE_HOME=str(tmp_path / "xdg"))
        return set((tmp_path / "xdg/wavekiln").rglob("*"))

    assert run(16000) == run(15555, 17001, 18400, 20000) != set()
    alone = wavekiln.result("logmel", "17001.npy")
    np.testing.assert_allclose(np.load(wavekiln.folder / "out/17001.npy"), alone, atol=1e-5)


def test_no_output_replaces_an_input(wavekiln, noise):
    x = noise("f4", 2000)
    wavekiln.save("x.npy", x)
    assert "would replace" in wavekiln("run", "psd", ".", "-o", ".", status=1).stderr
    np.testing.assert_array_equal(np.load(wavekiln.folder / "x.npy"), x)
