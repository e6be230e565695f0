"""For each op: a function that uses it and the shapes of its inputs, or why it has no gradient.

An input is float64, or complex128 if its shape starts with "c". Each is varied.
"""

import numpy as np
import wavekiln as wk
from scipy import signal

SOS = signal.butter(3, 0.3, output="sos")
WINDOW = {"nperseg": 16, "noverlap": 11}
LINE, ROWS, PICTURE = (60,), (2, 31), (9, 8)
Z_LINE, Z_ROWS = ("c", *LINE), ("c", *ROWS)


def positive(x):
    return x * x + 0.5


def near(x, values):
    return values + 0.01 * x


def carrier(x):
    return np.exp(0.2j * np.arange(x.shape[-1])) + 0.1 * x


def transforms(name, rank):
    """At odd and even lengths, cropped and padded."""
    op, real = getattr(wk, name), name.startswith("rfft")
    shape = (2, *(4, 5, 6)[-rank:])
    lengths = [None, (3, 7, 4)[-rank:], (5, 4, 9)[-rank:]]
    return [
        (lambda x, n=n, norm=norm: op(x, fft_length=n, norm=norm), shape if real else ("c", *shape))
        for n, norm in zip(lengths, ["backward", "ortho", "forward"], strict=True)
    ]


CASES = {
    f"{kind}{suffix}": transforms(f"{kind}{suffix}", rank)
    for kind in ["fft", "ifft", "rfft", "irfft", "batch_fft", "batch_ifft"]
    for rank, suffix in [(1, ""), (2, "2d"), (3, "3d")]
}
ON_ANY = """neg abs abs2 conj real imag exp sin cos square tanh sinh cosh expm1 sign copy sum
    prod mean std min_abs max_abs cumsum norm transpose flip fftshift ifftshift diff detrend
    taper"""
ON_REAL = "cbrt atan sigmoid erf floor ceil round min max sort median hilbert unwrap"
CASES |= {op: [(getattr(wk, op), shape) for shape in [ROWS, Z_ROWS]] for op in ON_ANY.split()}
CASES |= {op: [(getattr(wk, op), ROWS)] for op in ON_REAL.split()}
for op in ["sqrt", "log", "log10", "log2", "log1p", "sum_ln", "angle"]:
    CASES[op] = [(lambda x, op=op: getattr(wk, op)(positive(x)), ROWS), (getattr(wk, op), Z_ROWS)]
for op in [
    "add",
    "sub",
    "mul",
    "div",
    "average_error",
    "maximum_error",
    "average_relative_error",
    "maximum_relative_error",
    "norm_diff",
    "dot_prod",
]:
    CASES[op] = [(getattr(wk, op), ROWS, (31,)), (getattr(wk, op), Z_ROWS, ("c", 31))]
for op in [
    "minimum",
    "maximum",
    "complex",
    "cauchy",
    "cauchy_d",
    "cauchy_d2",
    "atan2",
    "copysign",
]:
    CASES[op] = [(getattr(wk, op), ROWS, (31,))]
for op in ["dct", "idct", "dst", "idst"]:
    CASES[op] = [(lambda x, op=op, n=n: getattr(wk, op)(x, type=n), ROWS) for n in [1, 2, 3, 4]]
for op in ["moving_mean", "moving_max", "moving_min"]:
    CASES[op] = [(lambda x, op=op, n=n: getattr(wk, op)(x, n), (200,)) for n in [5, 70]]
for op in ["uniform_filter", "maximum_filter", "minimum_filter", "median_filter"]:
    CASES[op] = [(lambda x, op=op: getattr(wk, op)(x, 3), PICTURE)]
for op in ["convolve", "correlate"]:
    CASES[op] = [
        (
            lambda x, h, op=op, mode=mode, method=method: getattr(wk, op)(
                x, h, mode=mode, method=method
            ),
            *shapes,
        )
        for mode, method, shapes in [
            ("full", "direct", [ROWS, (5,)]),
            ("same", "direct", [Z_ROWS, ("c", 4)]),
            ("valid", "fft", [(300,), (9,)]),
        ]
    ]

ONE_EACH = {
    "floor_divide": (lambda a, b: wk.floor_divide(a, positive(b)), ROWS, (31,)),
    "remainder": (lambda a, b: wk.remainder(a, positive(b)), ROWS, (31,)),
    "stft": (lambda x: wk.stft(x, **WINDOW, nfft=21, boundary="even"), ROWS),
    "istft": (lambda x: wk.istft(x, **WINDOW), ("c", 9, 7)),
    "multitaper": (lambda x: wk.multitaper(x, NW=2, nperseg=20), LINE),
    "welch": (lambda x: wk.welch(x, **WINDOW), Z_LINE),
    "csd": (lambda x, y: wk.csd(x, y, **WINDOW), LINE, LINE),
    "coherence": (lambda x, y: wk.coherence(x, y, **WINDOW), LINE, LINE),
    "mfcc": (lambda x: wk.mfcc(x, n_fft=64, hop_length=20, n_mels=14), (200,)),
    "power_to_db": (lambda x: wk.power_to_db(positive(x), top_db=5), ROWS),
    "fbank": (lambda x: wk.fbank(x), (800,)),
    "cwt": (lambda x: wk.cwt(x, [0.1, 0.3]), LINE),
    "cqt": (
        lambda x: wk.cqt(x, rate=100, hop_length=16, fmin=10, n_bins=4, bins_per_octave=2),
        LINE,
    ),
    "resample": (lambda x: wk.resample(x, 20), ROWS),
    "czt": (lambda x: wk.czt(x, m=7), Z_ROWS),
    "fftconvolve": (lambda x, h: wk.fftconvolve(x, h, mode="same"), PICTURE, (3, 4)),
    "upfirdn": (lambda h, x: wk.upfirdn(h, x, up=3, down=2), (7,), ROWS),
    "resample_poly": (lambda x: wk.resample_poly(x, up=2, down=3), LINE),
    "decimate": (lambda x: wk.decimate(x, 2), LINE),
    "channelize": (lambda x: wk.channelize(x, 4, reach=2), Z_LINE),
    "sosfiltfilt": (lambda x: wk.sosfiltfilt(SOS, x), ROWS),
    "filtfilt": (lambda b, a, x: wk.filtfilt(b, near(a, np.array([1, -0.5])), x), (3,), (2,), LINE),
    "savgol_filter": (lambda x: wk.savgol_filter(x, 7, 2), ROWS),
    "agc": (lambda x: wk.agc(x, rate=0.05), Z_ROWS),
    "pll": (lambda x: wk.pll(carrier(x), 0.1, result="baseband"), Z_ROWS),
    "costas": (lambda x: wk.costas(carrier(x), 0.1, 2), Z_ROWS),
    "symbol_sync": (lambda x: wk.symbol_sync(carrier(x), 4), Z_LINE),
    "lms": (lambda x, d: wk.lms(x, d, 3, 0.05), ROWS, ROWS),
    "nlms": (lambda x, d: wk.nlms(x, d, 3, 0.05), Z_ROWS, Z_ROWS),
    "lstm": (wk.lstm, (2, 5, 12), (12, 3), (2, 3), (2, 3)),
    "gru": (wk.gru, (2, 5, 9), (9, 3), (2, 3)),
    "frequency_shift": (lambda x: wk.frequency_shift(x, 0.1), ROWS),
    "mix": (lambda x, f: wk.mix(x, f * 0.05, hold=2), Z_LINE, (30,)),
    "shrink": (lambda x: wk.shrink(x, 7), ROWS),
    "cfar_noise": (lambda x: wk.cfar_noise(x, 1, 3), ROWS),
    "gaussian_filter": (lambda x: wk.gaussian_filter(x, 0.8), PICTURE),
    "rank_filter": (lambda x: wk.rank_filter(x, 5, 7), PICTURE),
    "medfilt": (wk.medfilt, LINE),
    "map_coordinates": (lambda x, at: wk.map_coordinates(x, at * 0.7 + 4), PICTURE, (2, 6)),
    "interp": (
        lambda x, xp, fp: wk.interp(x, near(xp, np.linspace(-2, 2, 9)), fp),
        LINE,
        (9,),
        (9,),
    ),
    "nufft1": (lambda at, x: wk.nufft1(at, x, [8], eps=1e-12), (1, 9), ("c", 9)),
    "nufft2": (lambda at, x: wk.nufft2(at, x, eps=1e-12), (2, 9), ("c", 4, 5)),
    "register": (lambda a, b: wk.register(a, b, result="match"), PICTURE, PICTURE),
    "find_peaks": (lambda x: wk.find_peaks(x, size=5, result="prominences"), LINE),
    "cfar2d": (lambda x: wk.cfar2d(positive(x), 1, 1, result="noise"), PICTURE),
    "top_k": (lambda x: wk.top_k(x, 3), ROWS),
    "quantile": (lambda x: wk.quantile(x, [0.2, 0.77], axis=1), ROWS),
    "histogram": (lambda w: wk.histogram(np.sin(np.arange(60.0)), w, bins=5), LINE),
    "reshape": (lambda x: wk.reshape(x, [6, 12]), PICTURE),
    "squeeze": (lambda x: wk.squeeze(x, 0), (1, 5)),
    "expand_dims": (lambda x: wk.expand_dims(x, 1), ROWS),
    "broadcast_to": (lambda x: wk.broadcast_to(x, [2, 3, 4, 5]), (3, 1, 5)),
    "swapaxes": (lambda x: wk.swapaxes(x, 0, 2), (2, 3, 4)),
    "pad_or_trim": (lambda x: wk.pad_or_trim(x, seconds=1, fs=40), ROWS),
    "roll": (lambda x: wk.roll(x, -7, axis=1), ROWS),
    "concat": (lambda a, b: wk.concat([a, b, a[:, :2], b], axis=1), ROWS, (2, 3)),
    "gather": (lambda x: wk.gather(x, np.array([[3, 0], [3, -1]]), axis=1), (2, 5, 3)),
    "split_tiles": (lambda x: wk.split_tiles(x, 3, overlap=1), PICTURE),
    "join_tiles": (lambda x: wk.join_tiles(np.zeros(7), x, 3, overlap=1, axes=[0]), (3, 5)),
    "compress": (lambda x: wk.compress(x > 0, x, size=20), LINE),
    "take_along_axis": (lambda x: wk.take_along_axis(x, np.array([[1, 1], [0, 30]])), ROWS),
    "scatter_add": (lambda x: wk.scatter_add(np.arange(31) % 4, x, 5), Z_ROWS),
    "where": (lambda a, b: wk.where(a > 0, wk.log(a), b), ROWS, (31,)),
    "add_product": (wk.add_product, ROWS, Z_ROWS, (31,)),
    "normalize": (wk.normalize, ROWS, (), ()),
    "cast": (lambda x: wk.cast(x, "complex128"), ROWS),
    "require": (lambda x: wk.require(x, x < 99), ROWS),
    "threshold": (wk.threshold, ROWS, ()),
    "threshold_value": (lambda x, value: wk.threshold_value(x, 0.1, value), ROWS, ()),
    "einsum": (lambda a, b: wk.einsum([a, b, b], "iij,jk,lk->li"), (3, 3, 4), (4, 2)),
    "solve": (lambda a, b: wk.solve(a, b), (2, 4, 4), (2, 4, 3)),
    "eigh": (lambda a: wk.eigh(a + a.T), (4, 4)),
    "grad": (lambda x: wk.grad(abs(wk.rfft(wk.frame(x, 8, 3))).sum(), x), LINE),
    "vjp": (lambda x, g: wk.vjp(wk.cumsum(wk.sin(x)), x, g), LINE, LINE),
}
CASES |= {op: [case] for op, case in ONE_EACH.items()}
CASES["sosfilt"] = [
    (lambda x: wk.sosfilt(SOS, x), Z_ROWS),
    (lambda sos, x, zi: wk.sosfilt(near(sos, SOS), x, zi), (2, 6), ROWS, (2, 2, 2)),
    (lambda x: wk.sosfilt(SOS, x, result="zf"), ROWS),
]
CASES["lfilter"] = [
    (lambda b, a, x: wk.lfilter(b, near(a, signal.butter(3, 0.3)[1]), x), (4,), (4,), ROWS)
]
CASES["slice"] = [
    (lambda x, key=key: x[key], PICTURE) for key in np.s_[1:7:3, ::-2, -1, (..., slice(6, 1, -1))]
]
CASES["pad"] = [
    (lambda x, mode=mode, n=n: wk.pad(x, before=n, after=2, mode=mode), (2, 5))
    for mode in ["constant", "edge", "reflect", "symmetric", "wrap"]
    for n in [3, 13]
]
CASES["frame"] = [(lambda x, hop=hop: wk.frame(x, 6, hop), ROWS) for hop in [1, 4, 6, 9]]
CASES["pow"] = [(lambda a, b: positive(a) ** b + a**3, ROWS, ROWS), (wk.pow, Z_ROWS, Z_ROWS)]
CASES["matmul"] = [
    (wk.matmul, (2, 3, 4), (4, 5)),
    (wk.matmul, ("c", 3, 4), ("c", 4)),
    (lambda x: x @ wk.mel_filters(8000, 60, mels=9, dtype="float64").T, ROWS),
]

# They give truth values or integers. Each function makes those of floats, and floats of those.
REFUSED = (
    {
        op: lambda x, op=op: getattr(wk, op)(x, 0.5)
        for op in ["less", "greater", "equal", "not_equal", "less_equal", "greater_equal"]
    }
    | {
        op: getattr(wk, op)
        for op in [
            "argsort",
            "isnan",
            "argmin",
            "argmax",
            "argmin_abs",
            "argmax_abs",
            "zero_crossings",
        ]
    }
    | {
        "searchsorted": lambda x: wk.searchsorted(np.arange(4.0), x),
        "argwhere": lambda x: wk.argwhere(x, size=3),
        "count_in_range": lambda x: wk.count_in_range(x, 0, 1),
    }
)
ON_INTEGERS = """add_sfs sub_sfs mul_sfs div_sfs add_product_sfs normalize_sfs square_sfs abs_sfs
    sqrt_sfs cbrt_sfs exp_sfs log_sfs ten_log10_sfs dot_prod_sfs convert bitwise_and bitwise_or
    bitwise_xor bitwise_not left_shift right_shift mod_add mod_sub mod_mul mod_div mod_neg mod_pow
    mod_inv ntt intt ntt_factor3_columns poly_mul bigint_mul"""
CONSTANT = """mel_filters fftfreq rfftfreq window dpss firwin root_raised_cosine butter cheby1
    cheby2 ellip iirnotch positions set zero arange constant stop_gradient"""
