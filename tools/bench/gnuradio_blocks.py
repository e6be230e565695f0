#!/usr/bin/python3 -B
"""gnuradio_blocks.py FILE.npz: records what GNU Radio gives, for tests/ops/test_feedback.py.

As a module, it pairs each of our loops with such a block. It needs Debian's gnuradio.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pmt
from gnuradio import analog, blocks, digital, gr
from gnuradio.filter import firdes
from scipy import signal

Array = Any


@dataclass
class Pair:
    name: str
    samples: Array
    block: Callable[[], Any]
    op: str
    attrs: dict[str, Any]


def through(samples: Array, *chain: Any, tags: tuple[Any, ...] = ()) -> Array:
    source = blocks.vector_source_c(samples, tags=list(tags))
    is_real = chain[-1].output_signature().sizeof_stream_item(0) == gr.sizeof_float
    sink = blocks.vector_sink_f() if is_real else blocks.vector_sink_c()
    graph = gr.top_block()
    graph.connect(source, *chain, sink)
    graph.run()
    return np.array(sink.data(), "f4" if is_real else "c8")


def pairs(count: int) -> list[Pair]:
    random = np.random.default_rng(7)
    noise = random.standard_normal((count, 2)) @ [0.05, 0.05j]
    carrier = np.exp(1j * (0.004 * np.arange(count) + 0.3))

    def psk(order: int) -> Array:
        return np.exp(1j * np.pi / order * (2 * random.integers(0, order, count) + (order > 2)))

    pulse = np.array(firdes.root_raised_cosine(2, 4, 1, 0.35, 49))
    shaped = signal.upfirdn(np.convolve(pulse, pulse), psk(4)[: count // 4 + 24], 4)[48:]
    late = signal.resample_poly(shaped, 1001, 1000)[1 : count + 1] + noise
    swelling = (carrier + noise) * (0.3 + np.arange(count) % 1000 / 500)
    limits = {"bandwidth": 0.03, "min_frequency": -0.1, "max_frequency": 0.1}
    cases: list[tuple[str, Array, Callable[[], Any], str, dict[str, Any]]] = [
        (
            "agc_cc",
            swelling,
            lambda: analog.agc_cc(0.01, 0.7, 2),
            "agc",
            {"rate": 0.01, "reference": 0.7, "gain": 2},
        ),
        (
            "pll_refout_cc",
            carrier + noise,
            lambda: analog.pll_refout_cc(0.03, 0.1, -0.1),
            "pll",
            limits,
        ),
        (
            "pll_carriertracking_cc",
            carrier + noise,
            lambda: analog.pll_carriertracking_cc(0.03, 0.1, -0.1),
            "pll",
            limits | {"result": "baseband"},
        ),
        (
            "pll_freqdet_cf",
            carrier + noise,
            lambda: analog.pll_freqdet_cf(0.03, 0.1, -0.1),
            "pll",
            limits | {"result": "frequency"},
        ),
        *(
            (
                f"costas_loop_cc {order}",
                psk(order) * carrier + noise,
                partial(digital.costas_loop_cc, 0.03, order),
                "costas",
                {"bandwidth": 0.03, "order": order},
            )
            for order in [2, 4, 8]
        ),
        (
            "symbol_sync_cc",
            late,
            lambda: digital.symbol_sync_cc(
                digital.TED_GARDNER, 4, 0.02, 1, 0.27, 0.08, 1, digital.constellation_qpsk().base()
            ),
            "symbol_sync",
            {"sps": 4},
        ),
    ]
    return [Pair(name, x.astype("c8"), block, op, attrs) for name, x, block, op, attrs in cases]


def equalized(x: Array, desired: Array, taps: int, algorithm: str, mu: float) -> Array:
    """Its linear_equalizer, with all of `desired` to train on."""
    rule = getattr(digital, f"adaptive_algorithm_{algorithm}")(
        digital.constellation_qpsk().base(), mu
    )
    block = digital.linear_equalizer(taps, 1, rule.base(), False, desired.tolist(), "start")
    block.set_taps([0j] * taps)
    tag = gr.tag_utils.python_to_tag(
        {"offset": 0, "key": pmt.intern("start"), "value": pmt.PMT_T, "srcid": pmt.PMT_NIL}
    )
    return through(x, block, tags=(tag,))


def main(path: str) -> None:
    arrays: dict[str, Array] = {}
    for pair in pairs(1500):
        arrays[f"{pair.name}/call"] = json.dumps([pair.op, pair.attrs])
        arrays[f"{pair.name}/x"] = pair.samples
        arrays[f"{pair.name}/y"] = through(pair.samples, pair.block())
    desired = np.exp(0.5j * np.pi * np.random.default_rng(8).integers(0, 4, 600)).astype("c8")
    x = signal.lfilter([1, 0.4j, -0.2], 1, desired).astype("c8")
    arrays |= {"equalizer/x": x, "equalizer/desired": desired}
    for algorithm in ["lms", "nlms"]:
        arrays[f"equalizer/{algorithm}"] = equalized(x, desired, 7, algorithm, 0.05)
    arrays["root_raised_cosine"] = np.array(firdes.root_raised_cosine(1, 4, 1, 0.25, 41), "f4")
    np.savez_compressed(path, **arrays)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
