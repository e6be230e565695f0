"""Writes the miniSEED samples beside it. It needs ObsPy, which the tests do not."""

from pathlib import Path

import numpy as np
from obspy import Stream, Trace, UTCDateTime

HERE = Path(__file__).parent


def trace(channel, first, count, dtype="i4"):
    n = np.arange(first, first + count)
    header = {
        "network": "XX",
        "station": "TEST",
        "channel": channel,
        "sampling_rate": 40,
        "starttime": UTCDateTime(2024, 3, 5) + first / 40,
    }
    return Trace((n * n * 37 % 2001 - 1000).astype(dtype), header)


def write(name, traces, **options):
    Stream(traces).write(HERE / name, format="MSEED", reclen=512, **options)


if __name__ == "__main__":
    write("steim.mseed", [trace("BHZ", 0, 900)], encoding="STEIM2")
    write("floats.mseed", [trace("BHZ", 0, 300, "f4")], byteorder="<")
    write("gap.mseed", [trace("BHN", 0, 200), trace("BHZ", 300, 200), trace("BHZ", 0, 200)])
