"""Compressed audio, with FFmpeg and without."""

import subprocess

import numpy as np
import pytest
from conftest import node
from scipy.io import wavfile

RATE = 48000
COUNT = 100_001
NO_FFMPEG = {"PATH": "/nonexistent"}


def sweep():
    """Its noisy start makes the first frames of a variable bit rate much the largest."""
    t = np.arange(COUNT) / RATE
    x = 0.3 * np.sin(2 * np.pi * np.stack([300 * t + 200 * t**2, 900 * t - 100 * t**2]))
    x[:, :4000] += np.random.default_rng(0).uniform(-0.3, 0.3, (2, 4000))
    return x.astype("f4")


def encode(wavekiln, name, options="", x=None):
    wavfile.write(wavekiln.folder / "source.wav", RATE, (sweep() if x is None else x).T)
    command = ["ffmpeg", "-v", "error", "-y", "-i", "source.wav", *options.split(), f"file:{name}"]
    subprocess.run(command, cwd=wavekiln.folder, check=True)
    return (wavekiln.folder / name).read_bytes()


def assert_sounds_like(got, want):
    """A sample's delay alone would be an error of 0.07."""
    assert got.shape == want.shape
    assert np.linalg.norm((got - want)[:, 8000:]) < 0.05 * np.linalg.norm(want[:, 8000:])


@pytest.mark.cpu
@pytest.mark.parametrize(
    "name, options",
    [
        ("x.mp3", "-b:a 192k -write_id3v1 1 -metadata title=x"),
        ("x.ogg", "-q:a 6"),
        ("x.opus", "-b:a 160k"),
        ("-a b:c%d.M4A", "-b:a 192k"),
        ("x.webm", "-b:a 160k"),
        ("x.mp4", "-f lavfi -i color=s=16x16:r=5:d=1 -c:v mpeg4 -b:a 192k"),
    ],
)
def test_it_is_as_long_as_what_was_encoded_and_in_step(wavekiln, name, options):
    encode(wavekiln, name, options)
    got, said = wavekiln.read(f"./{name}")
    assert_sounds_like(got, sweep())
    assert not said


@pytest.mark.cpu
def test_an_mp3_that_does_not_state_its_length(wavekiln):
    for options, needs_ffmpeg in [("-q:a 2", True), ("-b:a 192k", False)]:
        encode(wavekiln, "x.mp3", f"{options} -write_xing 0")
        got = wavekiln.read("x.mp3", **{} if needs_ffmpeg else NO_FFMPEG)[0]
        assert_sounds_like(got[:, 1105 : 1105 + COUNT], sweep())  # Nothing says to trim the delay.
        if needs_ffmpeg:
            assert "install ffmpeg" in wavekiln.unreadable("x.mp3", **NO_FFMPEG)


@pytest.mark.cpu
def test_joined_mp3_files_are_read_to_the_end(wavekiln):
    data = encode(wavekiln, "x.mp3")
    assert wavekiln.read(wavekiln.write("x.mp3", data + data))[0].shape[1] >= 2 * COUNT


@pytest.mark.cpu
@pytest.mark.parametrize("name, options", [("x.ogg", "-q:a 6"), ("x.opus", "-b:a 160k")])
def test_each_link_of_an_ogg_chain_is_trimmed(wavekiln, name, options):
    x = sweep()[:, 4000:]
    links = [encode(wavekiln, name, options, part) for part in np.split(x, [30001, 70002], 1)]
    assert_sounds_like(wavekiln.read(wavekiln.write(name, b"".join(links)), **NO_FFMPEG)[0], x)
    mixed = links[0] + encode(wavekiln, name, "-ac 1")
    assert "link 2 has 1 channels" in wavekiln.unreadable(wavekiln.write(name, mixed))


@pytest.mark.cpu
@pytest.mark.parametrize(
    "name, options",
    [("x.mp3", ""), ("x.ogg", ""), ("x.webm", ""), ("x.m4a", "-movflags faststart")],
)
def test_a_cut_gets_a_warning(wavekiln, name, options):
    data = encode(wavekiln, name, options)
    got, said = wavekiln.read(wavekiln.write(name, data[: len(data) * 9 // 10]))
    assert 0 < got.shape[1] < COUNT and "cut off" in said


@pytest.mark.cpu
def test_flac_may_have_a_tag_after_it_but_not_more_flac(wavekiln):
    data = encode(wavekiln, "x.flac")
    assert_sounds_like(
        wavekiln.read(wavekiln.write("x.flac", data + b"TAG" + bytes(125)))[0], sweep()
    )
    assert "several FLAC" in wavekiln.unreadable(wavekiln.write("x.flac", data + data))


@pytest.mark.cpu
def test_an_mp4_whose_index_comes_last_cannot_come_from_a_pipe(wavekiln, noise):
    data = encode(wavekiln, "x.m4a", "-c:a alac", noise("i2", 2, 300_000))
    assert "no samples" in wavekiln.unreadable("-", stdin=data)


@pytest.mark.cpu
def test_a_playlist_is_not_followed(wavekiln):
    encode(wavekiln, "other.mp3")
    for text in [
        "ffconcat version 1.0\nfile other.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.mp3\n#EXT-X-ENDLIST\n",
    ]:
        assert "cannot read it as audio" in wavekiln.unreadable(wavekiln.write("list.m4a", text))


@pytest.mark.cpu
def test_what_is_lacking_is_named(wavekiln):
    encode(wavekiln, "x.m4a")
    assert "install ffmpeg" in wavekiln.unreadable("x.m4a", **NO_FFMPEG)
    encode(wavekiln, "x.mp4", "-f lavfi -i color=s=16x16:r=5:d=1 -c:v mpeg4 -an")
    assert "no audio track" in wavekiln.unreadable("x.mp4")


@pytest.mark.parametrize("name", ["x.flac", "x.webm"])
def test_from_a_pipe(wavekiln, name):
    assert_sounds_like(wavekiln.read("-", stdin=encode(wavekiln, name, "-b:a 160k"))[0], sweep())


@pytest.mark.cpu
def test_a_long_one_is_decoded_again_for_each_pass(wavekiln, noise):
    x = noise("i2", 2, 1_500_000)
    encode(wavekiln, "x.m4a", "-c:a alac", x)
    graph = wavekiln.chain(node("top", "max", "x"), node("below", "sub", "x", "top"))
    np.testing.assert_array_equal(
        wavekiln.result(graph, "x.m4a", "--memory=2M"), (x - 1.0 * x.max()) / 32768
    )
