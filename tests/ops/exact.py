"""Oracles in Python's own integers and fractions, which never overflow."""

import itertools
import math
from fractions import Fraction

import numpy as np

INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]


def extremes(dtype):
    limits = np.iinfo(dtype)
    near = [limits.min, limits.min + 1, -7, -2, -1, 0, 1, 2, 3, 10, limits.max // 2]
    return sorted({n for n in [*near, limits.max - 1, limits.max] if n >= limits.min})


def combinations(dtype, count, noise):
    """`count` vectors: every combination of the type's extremes, then random ones of any size."""
    edges = np.array(list(itertools.product(extremes(dtype), repeat=count)), dtype).T
    shifts = (noise("u1", count, 200) % np.iinfo(dtype).bits).astype(dtype)
    return np.concatenate([edges, noise(dtype, count, 200) >> shifts], axis=1)


def rounded(value, rounding):
    if rounding == "even":
        return round(value)
    return math.trunc(value + (rounding == "away") * Fraction(1 if value > 0 else -1, 2))


def finished(values, dtype, scale_factor=0, rounding="even"):
    """Scaled, rounded and saturated."""
    limits = np.iinfo(dtype)
    scaled = (Fraction(value) / Fraction(2) ** scale_factor for value in values)
    return np.array([min(max(rounded(x, rounding), limits.min), limits.max) for x in scaled], dtype)


def quotient(a, b):
    return Fraction(a, b) if b else a * 2**300
