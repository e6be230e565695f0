"""Runs SciPy's own FFT tests on our back end, and counts who answered. Arguments go to pytest."""

import sys
from collections import Counter

import pytest
import scipy.fft
import wavekiln as wk

calls = Counter()


class Counting:
    __ua_domain__ = wk.scipy_fft.__ua_domain__

    @staticmethod
    def __ua_function__(method, args, kwargs):
        result = wk.scipy_fft.__ua_function__(method, args, kwargs)
        calls["SciPy" if result is NotImplemented else "wavekiln"] += 1
        return result


if __name__ == "__main__":
    scipy.fft.register_backend("scipy")
    scipy.fft.set_global_backend(Counting)
    status = pytest.main(
        ["-q", "-p", "no:cacheprovider", "--pyargs", *(sys.argv[1:] or ["scipy.fft.tests"])]
    )
    print("Calls answered:", dict(calls))
    sys.exit(status)
