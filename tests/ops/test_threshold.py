"""Thresholds and counts against NumPy."""

import numpy as np
import pytest
from exact import combinations


@pytest.mark.parametrize("dtype", ["i2", "u4", "i8", "f4"])
def test_real_signals(wavekiln, noise, dtype):
    x, level = (
        np.round(noise(dtype, 2, 300) * 4) if dtype == "f4" else combinations(dtype, 2, noise)
    )
    sign = np.sign(x).astype("i8")
    cases = [
        ("threshold", ["x", "level"], {}, np.maximum(x, level)),
        ("threshold", ["x", 2], {"compare": "greater"}, np.minimum(x, 2)),
        ("threshold_value", ["x", "level", 9], {}, np.where(x < level, x.dtype.type(9), x)),
        ("count_in_range", ["x", -1, 3], {}, np.int64(sum(-1 < n < 3 for n in x.tolist()))),
        ("zero_crossings", ["x"], {}, (sign[1:] * sign[:-1] < 0).sum()),
        ("zero_crossings", ["x"], {"kind": "xor"}, np.diff(sign < 0).sum()),
        ("zero_crossings", ["x"], {"kind": "sign"}, np.abs(np.diff(sign)).sum() / 2),
    ]
    wavekiln.check({"x": x, "level": level}, cases)


def test_complex_signals_keep_their_phase(wavekiln, noise):
    z = noise("c8", 300)
    pairs = np.array([[3, 4], [30, -40], [0, 0], [-32768, -32768], [6, 8]], "i2")
    raised = [[6, 8], [30, -40], [10, 0], [-32768, -32768], [6, 8]]
    replaced = [[3, 4], [1, -1], [0, 0], [1, -1], [6, 8]]
    cases = [
        ("threshold", ["z", 1], {"compare": "greater"}, z / np.maximum(abs(z), 1)),
        ("threshold", ["pairs", 10], {}, np.array(raised, "i2")),
        (
            "threshold_value",
            ["pairs", 10, [1, -1]],
            {"compare": "greater"},
            np.array(replaced, "i2"),
        ),
    ]
    wavekiln.check({"z": z, "pairs": pairs}, cases, dtypes={"pairs": "cint16"})
