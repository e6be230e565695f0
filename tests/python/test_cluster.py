"""A real cluster of two processes, on loopback."""

import os
import signal as signals

import dask.array as da
import numpy as np
import pytest
import wavekiln as wk
from distributed import Client, LocalCluster, wait
from scipy import signal
from scipy.io import wavfile
from wavekiln import cluster

SOS = signal.butter(2, 0.1, output="sos").astype("f4")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as local, Client(local) as client:
        assert len(cluster.assign_devices(client)) == 2
        yield client


@pytest.fixture(scope="module")
def graph():
    """It has a halo, carried state, and a reduction that a later pass reads."""
    with wk.Graph() as graph:
        y = wk.sosfilt(SOS, wk.diff(graph.input("x")))
        graph.output("y", y / abs(y).max())
    return graph


def expected(x):
    y = signal.sosfilt(SOS, np.diff(x))
    return y / abs(y).max()


def pipelines():
    return wk.get_device().core.pipelines


def test_files(client, noise, tmp_path):
    with wk.Graph() as graph:
        graph.output("energy", wk.abs2(graph.input("x")).sum())
    clips = [noise("i2", 900 + 10 * i) for i in range(8)]
    for i, x in enumerate(clips):
        wavfile.write(tmp_path / f"{i}.wav", 8000, x)
    *futures, missing = cluster.map_files(client, graph, [tmp_path / f"{i}.wav" for i in range(9)])
    np.testing.assert_allclose(
        client.gather(futures), [((x / 32768) ** 2).sum() for x in clips], rtol=1e-5
    )
    assert "8.wav" in str(missing.exception())
    assert max(client.run(pipelines).values()) <= 2


def test_chunks_of_a_dask_array_and_of_a_file(client, graph, noise, tmp_path):
    x = noise("f4", 100_000)
    np.save(tmp_path / "x.npy", x)
    for source in [da.from_array(x, 7001), tmp_path / "x.npy"]:
        y = cluster.map_chunks(graph, source, chunk_bytes=200_000)
        assert y.npartitions > 4
        np.testing.assert_allclose(y.compute(), expected(x), atol=1e-5)
    np.testing.assert_allclose(graph(x), expected(x), atol=1e-5)


def test_what_cannot_be_spread_runs_on_one_worker(client, noise, tmp_path):
    x = noise("c8", 1 << 16)
    np.save(tmp_path / "x.npy", x)
    for source in [da.from_array(x, 7001), tmp_path / "x.npy"]:
        y = cluster.map_chunks(wk.jit(wk.fft).trace(x), source, chunk_bytes=200_000)
        np.testing.assert_allclose(y.compute(), np.fft.fft(x), atol=1e-3)


def test_a_fault_in_the_data_reaches_the_client(client):
    graph = wk.jit(lambda x: wk.require(x, x < 5, message="too large")).trace(np.arange(9))
    with pytest.raises(wk.Error, match="too large"):
        cluster.map_chunks(graph, np.arange(9)).compute()


def test_a_worker_is_killed_midway(client, graph, noise, tmp_path):
    def kill_once(chunk, block_id):
        if block_id == (9,) and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signals.SIGKILL)
        return chunk

    x = noise("f4", 100_000)
    y = cluster.map_chunks(graph, x, chunk_bytes=200_000)
    y = y.rechunk(7001).map_blocks(kill_once, meta=x[:0]).persist()
    wait(y, 600)
    assert (tmp_path / "killed").exists()
    np.testing.assert_allclose(y.compute(), expected(x), atol=1e-5)
