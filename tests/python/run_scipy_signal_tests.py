"""Runs SciPy's own tests with wavekiln.signal and wavekiln.ndimage in the place of its functions.

A test counts if it calls one of ours, and gives it no dtype that wavekiln lacks.
Arguments go to pytest.
"""

import functools
import sys
from collections import Counter

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import wavekiln as wk

FILES = {
    "signal": "signaltools spectral filter_design savitzky_golay upfirdn peak_finding czt"
    " result_type",
    "ndimage": "filters interpolation datatypes",
}


def is_foreign(x):
    dtype = getattr(x, "dtype", x)
    return isinstance(dtype, np.dtype | type) and np.dtype(dtype).char in "egGO"


class Standing:
    def __init__(self):
        self.depth = 0
        self.calls = set()
        self.counts = Counter()

    def counted(self, ours, theirs):
        @functools.wraps(theirs)
        def call(*args, **options):
            if self.depth:  # It is asked for its error.
                return theirs(*args, **options)
            self.calls.add(
                "foreign" if any(map(is_foreign, [*args, *options.values()])) else "ours"
            )
            self.depth += 1
            try:
                return ours(*args, **options)
            finally:
                self.depth -= 1

        return call

    def pytest_collection_finish(self, session):
        stand_ins = {}
        for name in FILES:
            ours, theirs = getattr(wk, name), getattr(scipy, name)
            for function in ours.__all__:
                original = getattr(theirs, function)
                stand_ins[id(original)] = self.counted(getattr(ours, function), original)
        spaces = [
            vars(x) for x in {scipy.signal, scipy.ndimage, *(i.module for i in session.items)}
        ]
        spaces += [item.callspec.params for item in session.items if hasattr(item, "callspec")]
        for space in spaces:
            space.update({key: stand_ins[id(x)] for key, x in space.items() if id(x) in stand_ins})

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and self.calls and not report.skipped:
            verdict = "with other dtypes" if "foreign" in self.calls else report.outcome
            self.counts[verdict] += 1
            if verdict == "failed":
                print(
                    "\nOURS", report.nodeid, report.longrepr.reprcrash.message[:150].split("\n")[:4]
                )
        self.calls.clear()


if __name__ == "__main__":
    standing = Standing()
    modules = [f"scipy.{name}.tests.test_{file}" for name in FILES for file in FILES[name].split()]
    pytest.main(
        [
            "-q",
            "--tb=no",
            "-rN",
            "-p",
            "no:cacheprovider",
            "-c",
            "/dev/null",
            "-m",
            "not slow",
            "--pyargs",
            *modules,
            *sys.argv[1:],
        ],
        [standing],
    )
    print("Tests that call wavekiln:", dict(standing.counts))
