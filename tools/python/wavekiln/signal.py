"""scipy.signal, on wavekiln's device: `from wavekiln import signal`.

The functions in __all__ have SciPy's parameters and results, and work under jit too. Any other name
is SciPy's own.
"""

from typing import Any

from ._scipy import scipys
from ._signal_convolution import convolve, correlate, fftconvolve, oaconvolve
from ._signal_filters import (
    butter,
    cheby1,
    cheby2,
    decimate,
    detrend,
    ellip,
    filtfilt,
    find_peaks,
    hilbert,
    iirnotch,
    lfilter,
    medfilt,
    medfilt2d,
    resample,
    resample_poly,
    savgol_filter,
    sosfilt,
    sosfiltfilt,
    upfirdn,
)
from ._signal_spectra import coherence, csd, czt, istft, periodogram, spectrogram, stft, welch

__all__ = [
    "butter",
    "cheby1",
    "cheby2",
    "coherence",
    "convolve",
    "correlate",
    "csd",
    "czt",
    "decimate",
    "detrend",
    "ellip",
    "fftconvolve",
    "filtfilt",
    "find_peaks",
    "hilbert",
    "iirnotch",
    "istft",
    "lfilter",
    "medfilt",
    "medfilt2d",
    "oaconvolve",
    "periodogram",
    "resample",
    "resample_poly",
    "savgol_filter",
    "sosfilt",
    "sosfiltfilt",
    "spectrogram",
    "stft",
    "upfirdn",
    "welch",
]


def __getattr__(name: str) -> Any:
    return scipys("signal", name)
