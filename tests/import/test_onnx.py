"""Whole ONNX models as exporters spell them, and damaged ones."""

import json

import numpy as np
import onnx
import pytest
from conftest import assert_close, assert_near
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto, numpy_helper, parser
from scipy import signal, special


@pytest.fixture
def model(wavekiln):
    def save(text, opset=17, **constants):
        made = parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> model {text}')
        for name, x in constants.items():
            x = x if isinstance(x, TensorProto) else numpy_helper.from_array(np.asarray(x), name)
            made.graph.initializer.append(x)
        onnx.save(made, wavekiln.folder / "m.onnx")
        return "m.onnx"

    return save


def steps(wavekiln, *args):
    return json.loads(wavekiln("explain", *args, "--json").stdout)["steps"]


@pytest.mark.parametrize(
    "power",
    [
        "q = Pow(t, two) p = ReduceSum<keepdims=0>(q, last)",
        "p = ReduceSumSquare<keepdims=0, axes=[-1]>(t)",
        "a = Gather<axis=-1>(t, i0) b = Gather<axis=3>(t, i1)"
        " c = Mul(a, a) d = Mul(b, b) p = Add(c, d)",
    ],
)
def test_pairs_of_reals_fuse_as_complex_values(wavekiln, model, noise, power):
    x = noise("f4", 2, 4000)
    bank = (np.abs(np.arange(129) - 6 * np.arange(20)[:, None]) < 5).astype("f4")
    name = model(
        f"""(float[b, n] x) => (float y) {{
          w = HannWindow(size) s = STFT(x, hop, w, size) t = Transpose<perm=[0, 2, 1, 3]>(s)
          {power} m = MatMul(bank, p) y = Log(m) }}""",
        size=256,
        hop=100,
        two=np.float32(2),
        last=[-1],
        i0=0,
        i1=1,
        bank=bank,
    )
    frames = sliding_window_view(x, 256, -1)[:, ::100] * signal.get_window("hann", 256)
    want = np.log(bank @ (np.abs(np.fft.rfft(frames)) ** 2).swapaxes(1, 2))
    np.testing.assert_allclose(wavekiln.result(name, wavekiln.save("x.npy", x)), want, atol=1e-5)
    assert steps(wavekiln, name, "x.npy") == 1


def test_dft_in_opset_20(wavekiln, model, noise):
    x, z = noise("f8", 3, 10, 4, 1), noise("c16", 3, 6, 4)
    name = model(
        """(double[3, 10, 4, 1] x, double[3, 6, 4, 2] z) => (double a, double b, double c) {
          a = DFT(x) b = DFT<onesided=1>(x, n, one) c = DFT<onesided=1, inverse=1>(z, n, one) }""",
        20,
        n=13,
        one=1,
    )
    got = wavekiln.results(name, {"x": x, "z": z[..., None].view("f8")}, "abc")
    assert_close(got["a"].view("c16"), np.fft.fft(x, axis=2))
    assert_close(got["b"].view("c16"), np.fft.rfft(x, 13, 1))
    assert_close(got["c"], np.fft.irfft(z, 13, 1)[..., None])


def test_gathers_with_regular_indices_become_views(wavekiln, model, noise):
    rows, columns = np.ogrid[:5, :4]
    regular = [
        3 * rows + columns,
        30 - 2 * rows + 0 * columns,
        rows - 3 * columns - 9,
        np.int32(-2),
    ]
    x = noise("f4", 2, 40, 3)
    for indices in [*regular, rows * columns, rows - columns]:
        name = model("(float[2, 40, 3] x) => (float y) { y = Gather<axis=1>(x, i) }", i=indices)
        wavekiln("convert", name, "-o", "g.json")
        is_view = '"gather"' not in (wavekiln.folder / "g.json").read_text()
        assert is_view == any(indices is each for each in regular)
        assert_close(wavekiln.result("g.json", wavekiln.save("x.npy", x)), x[:, indices])


def test_a_grouped_convolution_along_one_axis(wavekiln, model, noise):
    x, w = noise("f4", 2, 4, 50), noise("f4", 6, 2, 5)
    text = "y = Conv<group=2, strides=[3], dilations=[2], pads=[4, 1]>(x, w)"
    name = model(f"(float[b, 4, n] x) => (float y) {{ {text} }}", w=w)
    frames = sliding_window_view(np.pad(x, [(0, 0), (0, 0), (4, 1)]), 9, -1)[..., ::3, ::2]
    want = np.einsum("bgcfk,gmck->bgmf", frames.reshape(2, 2, 2, -1, 5), w.reshape(2, 3, 2, 5))
    assert_close(wavekiln.result(name, wavekiln.save("x.npy", x)), want.reshape(2, 6, -1))


def test_an_input_that_fixes_a_size_cannot_change_unnoticed(wavekiln, model):
    name = model("(int64 n) => (float y) { y = HannWindow(n) }")
    assert "input 'n'" in wavekiln("explain", name, status=1).stderr
    wavekiln("convert", name, wavekiln.save("8.npy", np.int64(8)), "-o", "g.json")
    assert_close(wavekiln.result("g.json", "8.npy"), signal.get_window("hann", 8).astype("f4"))
    assert "input 'n'" in wavekiln.refusal("g.json", wavekiln.save("9.npy", np.int64(9)))


def test_one_message_lists_all_that_is_not_supported(wavekiln, model):
    text = "a = Hardmax(x) b = Hardmax(a) c = Det(b) y = Abs<shiny=1>(c) unused = Asinh(x)"
    said = wavekiln.refusal(model(f"(float[2] x) => (float y) {{ {text} }}"))
    assert "Hardmax, in 'a', 'b'" in said and "Det, in 'c'" in said and "'shiny', in 'y'" in said
    assert "Erf" not in said


def test_damage_is_refused(wavekiln, model):
    text = "() => (float y) { y = Neg(w) }"
    huge = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[1 << 40], raw_data=b"1234")
    assert "1099511627776" in wavekiln.refusal(model(text, w=huge))
    assert "limit" in wavekiln.refusal(
        model("() => (float y) { y = ConstantOfShape(s) }", s=[1 << 45])
    )
    whole = (wavekiln.folder / model(text, w=np.ones(2, "f4"))).read_bytes()
    for size in range(0, len(whole), 7):
        (wavekiln.folder / "cut.onnx").write_bytes(whole[:size])
        assert "cut.onnx: it is cut off" in wavekiln.refusal("cut.onnx")


def test_external_data_stays_inside_the_folder(wavekiln, model):
    (wavekiln.folder / "in").mkdir()
    for path in ["in/w.bin", "secret.bin"]:
        np.arange(4, dtype="f4").tofile(wavekiln.folder / path)
    (wavekiln.folder / "in/link.bin").symlink_to("../secret.bin")

    def at(location, offset=4):
        w = TensorProto(name="w", data_type=1, dims=[3], data_location=TensorProto.EXTERNAL)
        w.external_data.add(key="location", value=location)
        w.external_data.add(key="offset", value=str(offset))
        return (wavekiln.folder / model("() => (float y) { y = Neg(w) }", w=w)).rename(
            wavekiln.folder / "in/m.onnx"
        )

    assert wavekiln.result(at("w.bin")).tolist() == [-1, -2, -3]
    assert "which has 16" in wavekiln.refusal(at("w.bin", 8))
    for location in ["../secret.bin", str(wavekiln.folder / "secret.bin"), "link.bin"]:
        assert "model's folder" in wavekiln.refusal(at(location))


@pytest.mark.parametrize(
    "opset, attrs, alpha", [(28, "", 25 / 46), (29, "", 0.54), (29, "<alpha=0.6, beta=0.4>", 0.6)]
)
def test_a_hamming_window_follows_its_opset(wavekiln, model, opset, attrs, alpha):
    name = model(
        f"(float[8] x) => (float y) {{ w = HammingWindow{attrs}(n) y = Mul(x, w) }}", opset, n=8
    )
    assert not wavekiln("explain", name).stderr
    got = wavekiln.result(name, wavekiln.save("x.npy", np.ones(8, "f4")))
    assert_close(got, signal.windows.general_hamming(8, alpha, False).astype("f4"))


@pytest.mark.parametrize(
    "opset, text, want",
    [
        (1, "y = Concat(x, x)", lambda x: np.concatenate([x, x], 1)),
        (1, "y = Tile(x, two, one)", lambda x: np.tile(x, [1, 2, 1])),
        (
            29,
            "y = Gemm<transA=1, beta=0.0>(x, m, nan)",
            lambda x: x.swapaxes(1, 2) @ np.ones((3, 2), "f4"),
        ),
    ],
)
def test_other_ops_follow_their_opsets(wavekiln, model, noise, opset, text, want):
    constants = {"two": 2.0, "one": 1.0, "m": np.ones((3, 2), "f4"), "nan": np.float32("nan")}
    x = noise("f4", 2, 3, 4)
    name = model(f"(float[2, 3, 4] x) => (float y) {{ {text} }}", opset, **constants)
    assert_close(wavekiln.result(name, wavekiln.save("x.npy", x)), want(x))


def test_an_opset_that_is_not_known_gets_a_warning(wavekiln, model):
    name = model("(float[8] x) => (float y) { y = Relu(x) }", 30)
    assert "warning: m.onnx: its opset 30" in wavekiln("explain", name).stderr


def test_newer_activations(wavekiln, model, noise):
    x = 3 * noise("f4", 50)
    text = """(float[50] x) => (float y) {
        a = Gelu(x) b = Gelu<approximate="tanh">(x) c = Mish(x) y = Concat<axis=0>(a, b, c) }"""
    smooth = np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))
    want = [x * special.ndtr(x), x * (1 + smooth) / 2, x * np.tanh(np.logaddexp(0, x))]
    got = wavekiln.result(model(text, 20), wavekiln.save("x.npy", x))
    assert_near(got, np.concatenate(want), dtype="f4")


def test_recurrent_layers_go_both_ways_and_stop_at_each_length(wavekiln, model, noise):
    x, w, r, b = (
        noise("f4", 5, 2, 3),
        noise("f4", 2, 6, 3),
        noise("f4", 2, 6, 2),
        noise("f4", 2, 12),
    )
    lengths, want, last = np.int32([5, 3]), np.zeros((5, 2, 2, 2)), np.zeros((2, 2, 2))
    for way, line in np.ndindex(2, 2):
        for step in range(lengths[line])[:: -1 if way else 1]:
            new, old = w[way] @ x[step, line] + b[way, :6], r[way] @ last[way, line] + b[way, 6:]
            update, reset = special.expit(new + old)[:4].reshape(2, 2)
            last[way, line] += (1 - update) * (np.tanh(new[4:] + reset * old[4:]) - last[way, line])
            want[step, way, line] = last[way, line]
    text = """(float[5, 2, 3] x) => (float y, float h) {
        y, h = GRU<direction="bidirectional", linear_before_reset=1>(x, w, r, b, n) }"""
    got = wavekiln.results(model(text, w=w, r=r, b=b, n=lengths), {"x": x}, ["y", "h"])
    assert_near(got["y"], want, dtype="f4")
    assert_near(got["h"], last, dtype="f4")
