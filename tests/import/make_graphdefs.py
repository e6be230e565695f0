"""Writes the files in graphdefs/, with TensorFlow's own results. Only this needs TensorFlow."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

FOLDER = Path(__file__).parent / "graphdefs"
raw, ts = tf.raw_ops, tf.signal
random = np.random.default_rng(1)


def noise(dtype, *shape):
    re, im = random.standard_normal((2, *shape))
    return (re + 1j * im if np.dtype(dtype).kind == "c" else re).astype(dtype)


def mfcc(audio):
    bins = tf.abs(ts.stft(audio, 400, 160, 512))
    bank = ts.linear_to_mel_weight_matrix(40, 257, 16000, 80, 7600, dtype=audio.dtype)
    levels = tf.math.log(tf.tensordot(bins, bank, 1) + 1e-6)
    return {"mfcc": ts.mfccs_from_log_mel_spectrograms(levels)[..., :13]}


def signals(x):
    bins = ts.stft(x, 31, 8, pad_end=True, window_fn=ts.hamming_window)
    window = ts.inverse_stft_window_fn(8, ts.hamming_window)
    results = {"bins": bins, "back": ts.inverse_stft(bins, 31, 8, window_fn=window)}
    results |= {"shifted": ts.fftshift(x), "unshifted": ts.ifftshift(x, -1)}
    results |= {f"dct{kind}": ts.dct(x[:, :9], kind) for kind in [1, 2, 3, 4]}
    return results | {"idct": ts.idct(x[:, :9], n=12, norm="ortho")}


def transforms(x, z):
    results = {}
    for rank, ending in enumerate(["", "2d", "3d"], 1):
        length = [3, 6, 5][-rank:]
        results |= {op + ending: getattr(ts, op + ending)(z) for op in ["fft", "ifft"]}
        results["rfft" + ending] = getattr(ts, "rfft" + ending)(x, length)
        results["irfft" + ending] = getattr(ts, "irfft" + ending)(z, length)
    return results


def arrays(x, z):
    n, y = tf.cast(x * 9, tf.int32), x[::-1]
    unary = "Abs Atan Ceil Cos Exp Floor IsNan Neg OnesLike Rank Reciprocal Relu Round Sign Sin"
    binary = "Add Atan2 Complex Div DivNoNan Equal FloorDiv FloorMod Greater GreaterEqual Less"
    binary += " LessEqual Maximum Minimum NotEqual SquaredDifference"

    def call(op, *inputs):
        function = getattr(raw, op)
        return function(**dict(zip(function.__signature__.parameters, inputs, strict=False)))

    results = [call(op, x) for op in [*unary.split(), "Size", "StopGradient", "ZerosLike"]]
    results += [call(op, x, y) for op in binary.split()]
    results += [call(op, n, -4) for op in ["Div", "FloorDiv", "FloorMod"]]
    results += [call(op, z) for op in ["Angle", "Conj", "Imag"]]
    results += [
        call(op, x, 1) for op in ["ArgMax", "ArgMin", "Cumsum", "Max", "Mean", "Min", "Prod"]
    ]
    results += [call(op, x > 1, [0, 2]) for op in ["All", "Any"]]
    results += [
        tf.pad(x, [[0, 1], [2, 0], [1, 3]], m, 2.5) for m in ["CONSTANT", "REFLECT", "SYMMETRIC"]
    ]
    results += tf.unstack(x, axis=1) + tf.split(x, [1, -1], 2) + tf.identity_n([x])
    results += [
        x[..., None, ::-2],
        x[1, None, :0:-1, ..., -1],
        x[:, 5:],
        tf.squeeze(x[:1], 0),
        tf.add_n([x, y, x]),
        tf.nn.bias_add(x, x[0, 0]),
        tf.math.log1p(x * x / 99),
        (x > 0) & ~(y > 0) | (x > 1),
        tf.abs(x) ** y,
        tf.ensure_shape(x, [2, 3, 4]),
        raw.Select(condition=[True, False], x=x, y=y),
        raw.Gather(params=x, indices=[1, 1, 0]),
        tf.gather(x, tf.abs(n[0]) % 4, axis=2),
        tf.cumsum(x, 2, exclusive=True, reverse=True),
        tf.matmul(z, z, adjoint_b=True),
        raw.BatchMatMul(x=x, y=y, adj_x=True),
        tf.reverse(x, [0, 2]),
        tf.compat.v1.placeholder_with_default(x, None),
    ]
    return {f"y{i}": y for i, y in enumerate(results)}


@tf.function
def branches(x):
    inner = tf.function(lambda y: tf.cond(tf.shape(y)[1] > 5, lambda: y[:, 5], lambda: y[:, 0]))
    chosen = tf.cond(tf.shape(x)[0] > 5, lambda: tf.constant(2.0), lambda: tf.constant(3.0))
    return chosen * ts.dct(x, 4) + inner(x)[:, None]


def calls(x):
    @tf.function
    def asserting(y):
        tf.debugging.assert_positive(y * y)
        return y

    chosen = tf.cond(tf.size(x) > 9, lambda: asserting(x), lambda: -x)
    return {"a": branches(x), "b": chosen}


def freeze(name, function, x):
    """Which turns calls into plain nodes, and conditions into Switch and Merge."""
    concrete = function.get_concrete_function(tf.TensorSpec([None] * x.ndim, x.dtype, "x"))
    graph = convert_variables_to_constants_v2(concrete).graph.as_graph_def()
    (FOLDER / f"{name}.pb").write_bytes(graph.SerializeToString(deterministic=True))
    np.savez_compressed(FOLDER / name, **{"x": x, "Identity": function(x)})


def write(name, function, is_open, **inputs):
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        feed = {
            tf.compat.v1.placeholder(x.dtype, [None] * x.ndim if is_open else x.shape, key): x
            for key, x in inputs.items()
        }
        with tf.name_scope("job"):
            results = function(*feed)
        outputs = session.run({k: tf.identity(y, k + "_out") for k, y in results.items()}, feed)
    stem = FOLDER / name
    stem.with_suffix(".pb").write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))
    np.savez_compressed(stem, **inputs, **{k + "_out": y for k, y in outputs.items()})


write("mfcc", mfcc, True, audio=noise("f4", 2, 1500))
write("signals32", signals, False, x=noise("f4", 2, 70))
write("signals64", signals, True, x=noise("f8", 2, 70))
write("transforms", transforms, False, x=noise("f4", 2, 4, 4, 6), z=noise("c8", 2, 4, 4, 6))
write("arrays", arrays, False, x=noise("f4", 2, 3, 4), z=noise("c8", 2, 3, 4))
write("calls", calls, True, x=noise("f4", 2, 8))
freeze("frozen", branches, noise("f4", 2, 8))
