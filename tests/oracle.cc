#include "wavekiln/tests/oracle.h"

#include <fftw3.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace wavekiln {
namespace {

using Complexes = std::vector<std::complex<double>>;

fftw_complex* Raw(Complexes& values) { return reinterpret_cast<fftw_complex*>(values.data()); }

void Execute(fftw_plan plan) {
  fftw_execute(plan);
  fftw_destroy_plan(plan);
}

// Dense, row-major strides for both sides. The first axis is the batch.
std::vector<fftw_iodim64> Dims(const Shape& sizes, const Shape& from, const Shape& to) {
  std::vector<fftw_iodim64> dims;
  for (int i = 0; i < std::ssize(sizes); ++i) {
    dims.push_back({sizes[i], Elements({from.begin() + i + 1, from.end()}),
                    Elements({to.begin() + i + 1, to.end()})});
  }
  return dims;
}

Shape SignalShape(const FftCase& c) {
  Shape shape = c.lengths;
  shape.insert(shape.begin(), c.batch);
  return shape;
}

Shape Halved(Shape shape) {
  shape.back() = shape.back() / 2 + 1;
  return shape;
}

}  // namespace

TensorType FftCase::input() const {
  const DType part = is_double ? DType::kFloat64 : DType::kFloat32;
  return {kind == "rfft" ? part : *ComplexOf(part),
          kind == "irfft" ? Halved(SignalShape(*this)) : SignalShape(*this)};
}

Operand FftCase::Apply(Operand x) const {
  const std::string op = lengths.size() == 1 ? kind : absl::StrCat(kind, lengths.size(), "d");
  return Graph::ApplyTo(*Must(StandardOps().Find(op)), {x}, {{"fft_length", lengths}});
}

Tensor FftCase::Expected(const Tensor& x) const {
  const Shape signal = SignalShape(*this);
  const Shape bins = Halved(signal);
  const int rank = static_cast<int>(lengths.size());
  const double scale = kind[0] == 'i' ? 1.0 / static_cast<double>(Elements(lengths)) : 1;
  Complexes values(x.elements());
  for (int64_t i = 0; i < x.elements(); ++i) values[i] = x.ComplexAt(i) * scale;
  std::vector<double> reals(Elements(signal));

  if (kind == "rfft") {
    for (int64_t i = 0; i < x.elements(); ++i) reals[i] = values[i].real();
    values.resize(Elements(bins));
    const auto dims = Dims(signal, signal, bins);
    Execute(fftw_plan_guru64_dft_r2c(rank, &dims[1], 1, dims.data(), reals.data(), Raw(values),
                                     FFTW_ESTIMATE));
    return Must(Tensor::From(values, bins));
  }
  if (kind == "irfft") {
    // The outer axes as complex; then the last, whose end bins FFTW takes to be real.
    const auto outer = Dims(bins, bins, bins);
    const std::vector<fftw_iodim64> loops = {outer.front(), outer.back()};
    Execute(fftw_plan_guru64_dft(rank - 1, &outer[1], 2, loops.data(), Raw(values), Raw(values),
                                 FFTW_BACKWARD, FFTW_ESTIMATE));
    const auto dims = Dims(signal, bins, signal);
    Execute(fftw_plan_guru64_dft_c2r(1, &dims.back(), rank, dims.data(), Raw(values), reals.data(),
                                     FFTW_ESTIMATE));
    return Must(Tensor::From(reals, signal));
  }
  const auto dims = Dims(signal, signal, signal);
  Execute(fftw_plan_guru64_dft(rank, &dims[1], 1, dims.data(), Raw(values), Raw(values),
                               kind == "fft" ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE));
  return Must(Tensor::From(values, signal));
}

std::ostream& operator<<(std::ostream& out, const FftCase& c) {
  return out << c.kind << "_" << c.batch << "_of_" << absl::StrJoin(c.lengths, "x")
             << (c.is_double ? "_double" : "");
}

std::string NameOf(const testing::TestParamInfo<FftCase>& info) {
  return testing::PrintToString(info.param);
}

void ExpectMatchesFftw(const FftCase& c, bool fuse) {
  SCOPED_TRACE(testing::Message() << c << (fuse ? ", fused" : ", not fused"));
  const Tensor x = Noise(c.input());
  Graph graph;
  const Operand input = graph.Input({"x"});
  graph.Output("y", c.Apply(input));
  graph.Output("x", input);
  const TensorMap results = RunOnDevice(graph, {{"x", x}}, fuse);
  EXPECT_LT(RelativeError(results.at("y"), c.Expected(x)), c.tolerance());
  EXPECT_EQ(PartOf(results.at("y").dtype()), PartOf(x.dtype()));
  EXPECT_TRUE(results.at("x") == x) << "the input was overwritten";
}

}  // namespace wavekiln
