"""The built-in graphs for radio and radar, and the same jobs in a peer."""

from collections.abc import Callable
from importlib import import_module

import numpy as np
from peer_jobs import Job, Json, chain, noise, power
from peers import Array, Peer
from signal_jobs import lowpass, polyphase, polyphase_bank


def fm(samples: int, run: Callable[[Json], Array]) -> Job:
    pole = np.exp(-1 / (75e-6 * 48000))
    pilot = run(chain({}, ("firwin", [], {"numtaps": 51, "cutoff": 17000, "fs": 48000})))
    # Without a recursive filter, the de-emphasis is its first 64 taps.
    tail = ((1 - pole) * pole ** np.arange(64)).astype("float32")

    def function(peer: Peer, iq: Array, *tables: Array) -> Array:
        xp, (tenth, fifth, taps, decay, zeros) = peer.xp, tables
        if peer.signal:
            station = peer.signal.resample_poly(iq, 1, 10)
        else:
            station = sum(
                unit * polyphase(peer, part, tenth, zeros, 1, 10)
                for unit, part in [(1, iq.real), (1j, iq.imag)]
            )
        turn = station * xp.concatenate([station[:1], station[:-1]]).conj()
        audio = polyphase(peer, xp.angle(turn) * (38197.186342 / 83000), fifth, zeros, 1, 5)
        audio = polyphase(peer, audio, taps, zeros, 1, 1)
        return polyphase(peer, audio, decay, zeros, 1, 1)

    tables = [
        polyphase_bank(lowpass(run, 1, 10), 1, 10),
        polyphase_bank(lowpass(run, 1, 5), 1, 5),
        polyphase_bank(pilot, 1, 1),
        polyphase_bank(np.pad(tail, (63, 0)), 1, 1),
        np.zeros(4096, "float32"),
    ]
    phase = 6 * np.sin(np.arange(samples // 3200 * 3200) / 400)
    inputs = {"iq": np.exp(1j * phase).astype("complex64")}
    return Job("fm", "fm", inputs, function, tables, params={"rate": 2_400_000})


def channelize(samples: int, run: Callable[[Json], Array], channels: int = 16) -> Job:
    def function(peer: Peer, iq: Array, bank: Array, zeros: Array) -> Array:
        rows = peer.xp.concatenate([zeros, iq, zeros]).reshape(-1, channels)
        sums = sum(rows[i : i + samples // channels] * bank[i] for i in range(len(bank)))
        return peer.xp.roll(peer.fft.fftn(sums, None, (-1,)), channels // 2, -1).T

    bank = np.pad(lowpass(run, 1, channels), (0, channels - 1)).reshape(-1, channels)
    zeros = np.zeros(10 * channels, "complex64")
    return Job(
        "channelize", "channelize", {"iq": noise("complex64", samples)}, function, [bank, zeros]
    )


def range_doppler(points: int, length: int = 65) -> Job:
    pulses, samples = max(points // 8192, 4), min(points // 4, 4096)
    guard, train, delays = 4, 16, samples - length + 1

    def sides(peer: Peer, x: Array, zeros: Array) -> Array:
        sums = peer.xp.concatenate([zeros, x, zeros], -1)
        for reach in (1, 2, 4, 8):
            sums = sums[:, reach:] + sums[:, :-reach]
        return sums[:, :delays] + sums[:, -delays:]

    def function(peer: Peer, echoes: Array, pulse: Array, *tables: Array) -> Array:
        xp, (taper, window, zeros, counts) = peer.xp, tables
        replica = peer.fft.fftn(pulse * taper, [samples], (-1,)).conj()
        ranges = peer.fft.ifftn(peer.fft.fftn(echoes, None, (-1,)) * replica, None, (-1,))
        level = xp.roll(
            power(peer.fft.fftn(ranges[:, :delays] * window, None, (0,))), pulses // 2, 0
        )
        around = level
        for axis in (1, 0):
            around = xp.maximum(
                around, xp.maximum(xp.roll(around, 1, axis), xp.roll(around, -1, axis))
            )
        is_strong = level * counts > 10**1.5 * sides(peer, level, zeros)
        return {"power": level, "targets": is_strong & (level == around)}

    zeros = np.zeros((pulses, guard + train), "float32")
    tables = [
        np.hamming(length).astype("float32"),
        import_module("scipy.signal")
        .get_window("blackmanharris", pulses)
        .astype("float32")[:, None],
        zeros,
        sides(Peer(), np.ones((1, delays), "float32"), zeros[:1]),
    ]
    pulse = noise("complex64", length)
    echoes = noise("complex64", pulses, samples)
    echoes[:, 100 : 100 + length] += 4 * pulse
    return Job(
        "range_doppler", "range_doppler", {"echoes": echoes, "pulse": pulse}, function, tables
    )
