#include "wavekiln/graph/evaluator.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "absl/container/inlined_vector.h"
#include "wavekiln/graph/host_fft.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/term_math.h"

namespace wavekiln {
namespace {

constexpr int64_t kMaxHostElements = int64_t{1} << 28;

using Point = absl::InlinedVector<int64_t, 8>;
using Scalars = std::vector<Scalar>;

template <typename Visit>
void ForEachPoint(const Shape& shape, Visit visit) {
  Point at(shape.size());
  for (int64_t remaining = Elements(shape); remaining > 0; --remaining) {
    visit(at);
    for (size_t axis = shape.size(); axis-- > 0 && ++at[axis] == shape[axis];) at[axis] = 0;
  }
}

Point PointAt(const Coords& coords, const Point& variables) {
  Point point;
  for (const Index& index : coords) point.push_back(index.Evaluate(variables));
  return point;
}

// Transforms along one axis of `data`, whose size there becomes `kept`. Rows shorter than `length`
// are the first bins of a real signal's spectrum.
Scalars TransformAxis(const Scalars& data, Shape& shape, int axis, int64_t length, int64_t kept,
                      bool inverse) {
  const int64_t given = std::exchange(shape[axis], kept);
  const int64_t inner = Elements({shape.begin() + axis + 1, shape.end()});
  HostFft fft(length);
  std::vector<std::complex<double>> row(length);
  Scalars result(Elements(shape));
  for (int64_t r = 0; r < std::ssize(result) / kept; ++r) {
    const auto at = [&](int64_t size, int64_t k) {
      return (r / inner * size + k) * inner + r % inner;
    };
    for (int64_t k = 0; k < length; ++k) {
      row[k] = k < given ? data[at(given, k)].complex() : std::conj(row[length - k]);
    }
    fft.Run(row, inverse);
    for (int64_t k = 0; k < kept; ++k) result[at(kept, k)] = Scalar::Complex(row[k]);
  }
  return result;
}

class Evaluator {
 public:
  Evaluator(const Program& program, const TensorMap& inputs)
      : program_(program), inputs_(inputs), computed_(program.size()) {}

  void Compute(ValueId id) {
    const Program::Node& node = program_[id];
    if (const auto* map = node.as<prim::Map>()) computed_[id] = ComputeMap(node, *map);
    if (const auto* reduce = node.as<prim::Reduce>()) computed_[id] = ComputeReduce(id, *reduce);
    if (const auto* scan = node.as<prim::Scan>()) computed_[id] = ComputeScan(node, *scan);
    if (const auto* fft = node.as<prim::Fft>()) computed_[id] = ComputeFft(id, *fft);
    if (const auto* cascade = node.as<prim::Cascade>())
      computed_[id] = ComputeCascade(node, *cascade);
    if (const auto* trace = node.as<prim::Trace>()) computed_[id] = ComputeTrace(node, *trace);
    if (const auto* sort = node.as<prim::Sort>()) computed_[id] = ComputeSort(node, *sort);
    if (const auto* scatter = node.as<prim::Scatter>())
      computed_[id] = ComputeScatter(node, *scatter);
  }

  void Release(ValueId id) { computed_[id] = Scalars(); }

  Tensor Extract(ValueId id) const {
    Tensor tensor(program_[id].type);
    std::byte* bytes = tensor.mutable_bytes().data();
    int64_t i = 0;
    ForEachPoint(tensor.shape(),
                 [&](const Point& at) { StoreScalar(Read(id, at), tensor.dtype(), bytes, i++); });
    return tensor;
  }

 private:
  // Views are followed on each read, since a broadcast may be far larger than memory.
  Scalar Read(ValueId id, Point at) const {
    while (const auto* view = program_[id].as<prim::View>()) {
      const std::vector<ValueId>& inputs = program_[id].inputs;
      if (view->guard && view->guard->Evaluate(at) < 0) {
        id = inputs[1];
        continue;
      }
      if (view->lookup) {
        const int64_t found = Read(inputs.back(), PointAt(*view->lookup, at)).integer();
        at.push_back(std::clamp<int64_t>(found, 0, view->lookup_size - 1));
      }
      at = PointAt(view->index, at);
      id = inputs[0];
    }
    const Program::Node& node = program_[id];
    if (node.as<prim::Iota>() != nullptr) return Scalar::Int(at[0]);
    int64_t position = 0;
    for (size_t axis = 0; axis < at.size(); ++axis) {
      position = position * node.type.shape[axis] + at[axis];
    }
    const Tensor* stored = nullptr;
    if (const auto* input = node.as<prim::Input>(); input != nullptr && computed_[id].empty())
      stored = &inputs_.find(input->name)->second;
    if (const auto* constant = node.as<prim::Constant>()) stored = &constant->value;
    if (stored != nullptr) return LoadScalar(stored->dtype(), stored->bytes().data(), position);
    return computed_[id][node.is_fill() ? 0 : position];
  }

  // The elements whose first coordinates are `outer`.
  Scalars ReadAll(ValueId id, const Point& outer = {}) const {
    const Shape& shape = program_[id].type.shape;
    Scalars elements;
    ForEachPoint({shape.begin() + std::ssize(outer), shape.end()}, [&](Point at) {
      at.insert(at.begin(), outer.begin(), outer.end());
      elements.push_back(Read(id, at));
    });
    return elements;
  }

  Scalars ComputeMap(const Program::Node& node, const prim::Map& map) const {
    ExprRunner runner(map.expr);
    Scalars arguments(node.inputs.size());
    Scalars result;
    // A fill is held as one element.
    ForEachPoint(arguments.empty() ? Shape() : node.type.shape, [&](const Point& at) {
      for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = Read(node.inputs[i], at);
      runner.Run(arguments, {&result.emplace_back(), 1});
    });
    return result;
  }

  Scalars ComputeReduce(ValueId id, const prim::Reduce& reduce) const {
    const Program::Node& node = program_[id];
    const int64_t terms = Elements(FoldedShape(program_, id));
    const Coords reads =
        TermCoords(program_, id, AxesOf(node.type.shape), Index::Variable(node.type.rank(), terms));
    ExprRunner identity(reduce.identity);
    ExprRunner term(reduce.term);
    ExprRunner combine(reduce.combine);
    ExprRunner finish(reduce.finish);
    const size_t k = reduce.identity.results.size();
    Scalars elements(node.inputs.size() - (reduce.ragged ? 1 : 0));
    Scalars result;

    // Pairwise: a stack of partial totals, where two of the same weight are combined at once.
    Scalars stack(k * 66);
    const auto entry = [&](int i) { return std::span(stack).subspan(i * k); };
    ForEachPoint(node.type.shape, [&](Point at) {
      const int64_t count =
          reduce.ragged ? std::min(terms, Read(node.inputs.back(), at).integer()) : terms;
      int top = 0;
      identity.Run({}, entry(top));
      for (at.push_back(0); at.back() < count; ++at.back()) {
        const Point source = PointAt(reads, at);
        for (size_t i = 0; i < elements.size(); ++i) elements[i] = Read(node.inputs[i], source);
        term.Run(elements, entry(++top), at.back());
        for (int64_t bits = at.back(); bits % 2 == 1; bits /= 2, --top) {
          combine.Run(entry(top - 1), entry(top - 1));
        }
      }
      for (; top > 0; --top) combine.Run(entry(top - 1), entry(top - 1));
      finish.Run(entry(0), {&result.emplace_back(), 1});
    });
    return result;
  }

  Scalars ComputeScan(const Program::Node& node, const prim::Scan& scan) const {
    ExprRunner identity(scan.identity);
    ExprRunner term(scan.term);
    ExprRunner combine(scan.combine);
    ExprRunner finish(scan.finish);
    const Shape& shape = node.type.shape;
    const size_t k = scan.identity.results.size();
    // Each line that is under way has its running totals, and then room for its next term.
    const size_t lines = Elements({shape.begin() + scan.axis + 1, shape.end()});
    Scalars totals(lines * 2 * k);
    Scalars elements(node.inputs.size());
    Scalars result;
    ForEachPoint(shape, [&](const Point& at) {
      const auto line = std::span(totals).subspan(result.size() % lines * 2 * k);
      if (at[scan.axis] == 0) identity.Run({}, line);
      for (size_t i = 0; i < elements.size(); ++i) elements[i] = Read(node.inputs[i], at);
      term.Run(elements, line.subspan(k), at[scan.axis]);
      combine.Run(line, line);
      finish.Run(line, {&result.emplace_back(), 1});
    });
    return result;
  }

  Scalars ComputeSort(const Program::Node& node, const prim::Sort& sort) const {
    const auto& [dtype, shape] = program_[node.inputs[0]].type;
    const auto precedes = [dtype = dtype](const Scalar& a, const Scalar& b) {
      if (IsFloating(dtype)) return !std::isnan(a.real()) && !(a.real() >= b.real());
      return IsSigned(dtype) ? a.integer() < b.integer() : a.re < b.re;
    };
    std::vector<std::pair<Scalar, Scalar>> line(shape.back());  // With their places.
    Scalars result;
    ForEachPoint({shape.begin(), shape.end() - 1}, [&](Point at) {
      for (at.push_back(0); at.back() < std::ssize(line); ++at.back())
        line[at.back()] = {Read(node.inputs[0], at), Scalar::Int(at.back())};
      std::ranges::stable_sort(line, precedes, &std::pair<Scalar, Scalar>::first);
      for (const auto& [key, place] : std::span(line).subspan(sort.first, node.type.shape.back()))
        result.push_back(sort.gives_places ? place : key);
    });
    return result;
  }

  Scalars ComputeScatter(const Program::Node& node, const prim::Scatter& scatter) const {
    const DType dtype = node.type.dtype;
    const Expr sum = Expr::Of({term::Add(Term::Argument(0, dtype), Term::Argument(1, dtype))});
    ExprRunner add(sum);
    const Shape& shape = program_[node.inputs[0]].type.shape;
    const int64_t size = node.type.shape.back();
    Scalars result(node.type.elements());
    int64_t count = 0;
    ForEachPoint(shape, [&](Point at) {
      const int64_t line = count++ / shape.back();
      const int64_t place = Read(node.inputs[0], at).integer();
      if (place < 0 || place + scatter.reach() > size) return;
      for (int64_t& i = *at.insert(at.end() - 1, 0); i < scatter.elements(); ++i) {
        Scalar& total =
            result[line * size + place + scatter.starts[i / scatter.run] + i % scatter.run];
        add.Run(std::array{total, Read(node.inputs[1], at)}, {&total, 1});
      }
    });
    return result;
  }

  Scalars ComputeCascade(const Program::Node& node, const prim::Cascade& cascade) const {
    const Shape& shape = program_[node.inputs[0]].type.shape;
    std::vector<std::array<double, prim::Cascade::kWeights>> sections(
        program_[node.inputs[1]].type.shape[0]);
    ForEachPoint(program_[node.inputs[1]].type.shape, [&](const Point& at) {
      sections[at[0]][at[1]] = Read(node.inputs[1], at).complex().real();
    });
    std::vector<std::complex<double>> states(2 * sections.size());
    Scalars result;
    const auto give = [&](std::complex<double> x) {
      result.push_back(IsComplex(node.type.dtype) ? Scalar::Complex(x) : Scalar::Float(x.real()));
    };
    ForEachPoint({shape.begin(), shape.end() - 1}, [&](Point at) {
      for (at.push_back(0); std::complex<double> & state : states) {
        state = node.inputs.size() > 2 ? Read(node.inputs[2], at).complex() : 0;
        ++at.back();
      }
      for (at.back() = 0; at.back() < shape.back(); ++at.back()) {
        std::complex<double> x = Read(node.inputs[0], at).complex();
        for (auto state = states.begin(); const auto& [b, p, q, c, d] : sections) {
          std::complex<double>& w = *state++;
          std::complex<double>& u = *state++;
          std::tie(x, w, u) = std::tuple(b * x + w, c * w + u + p * x, d * w + c * u + q * x);
        }
        if (!cascade.gives_states) give(x);
      }
      if (cascade.gives_states) std::ranges::for_each(states, give);
    });
    return result;
  }

  // Each trace runs its loop anew, so that no other is held.
  Scalars ComputeTrace(const Program::Node& node, const prim::Trace& trace) const {
    const Program::Node& whole = program_[node.inputs[0]];
    const prim::Loop& loop = *whole.as<prim::Loop>();
    const Program& step = *loop.step;
    Evaluator inner(step, inputs_);
    std::vector<Scalars> given(whole.inputs.size());
    for (size_t i = loop.states + loop.streams; i < given.size(); ++i)
      given[i] = ReadAll(whole.inputs[i]);
    Scalars result;
    ForEachPoint(whole.type.shape, [&](const Point& at) {
      for (int i = 0; i < loop.states; ++i)
        given[i] = at.back() > 0 ? inner.ReadAll(step.outputs[i].value)
                                 : ReadAll(whole.inputs[i], {at.begin(), at.end() - 1});
      for (int i = loop.states; i < loop.states + loop.streams; ++i)
        given[i] = ReadAll(whole.inputs[i], at);
      for (ValueId id = 0; id < step.size(); ++id) {
        if (const auto* input = step[id].as<prim::Input>())
          inner.computed_[id] = given[InputNumber(*input)];
        inner.Compute(id);
      }
      std::ranges::copy(inner.ReadAll(step.outputs[trace.output].value),
                        std::back_inserter(result));
    });
    return result;
  }

  Scalars ComputeFft(ValueId id, const prim::Fft& fft) const {
    const Program::Node& node = program_[id];
    Shape shape = program_[node.inputs[0]].type.shape;
    Scalars data = ReadAll(node.inputs[0]);
    if (fft.is_modular()) {
      std::vector<uint64_t> row(shape.back());
      for (auto first = data.begin(); first != data.end(); first += std::ssize(row)) {
        std::transform(first, first + std::ssize(row), row.begin(), [](Scalar x) { return x.re; });
        std::ranges::transform(HostNtt(row, fft.root, fft.modulus), first,
                               [](uint64_t x) { return Scalar{x}; });
      }
      return data;
    }
    int axis = node.type.rank() - fft.rank;
    for (const int64_t length : FftLengths(program_, id)) {
      // Dropped first, lest the rounding of large imaginary parts reach the real ones.
      if (fft.real && fft.inverse && axis == node.type.rank() - 1) {
        for (size_t row = 0; row < data.size(); row += shape[axis]) {
          data[row].im = 0;
          if (length % 2 == 0) data[row + length / 2].im = 0;
        }
      }
      data = TransformAxis(data, shape, axis, length, node.type.shape[axis], fft.inverse);
      ++axis;
    }
    for (Scalar& x : data) {
      x = Scalar::Complex(x.complex() * fft.scale);
      if (!IsComplex(node.type.dtype)) x.im = 0;
    }
    return data;
  }

  const Program& program_;
  const TensorMap& inputs_;
  std::vector<Scalars> computed_;
};

// For each node, the values that nothing reads after it.
std::vector<std::vector<ValueId>> Expiries(const Program& program, const std::vector<bool>& needed,
                                           const std::vector<ValueId>& results) {
  std::vector<ValueId> last_read(program.size());
  for (const ValueId id : results) last_read[id] = program.size();
  std::vector<std::vector<ValueId>> expiries(program.size() + 1);
  for (ValueId id = program.size() - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    expiries[last_read[id]].push_back(id);
    const bool is_lazy =
        program[id].as<prim::View>() != nullptr || program[id].as<prim::Loop>() != nullptr;
    const ValueId reader = is_lazy ? last_read[id] : id;
    for (const ValueId input : program[id].inputs) {
      last_read[input] = std::max(last_read[input], reader);
    }
  }
  return expiries;
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> EvaluateValues(const Program& program,
                                                   const std::vector<ValueId>& values,
                                                   const TensorMap& inputs) {
  const std::vector<bool> needed = Ancestry(program, values);
  const auto check_size = [&](ValueId id) {
    if (program[id].type.elements() <= kMaxHostElements) return absl::OkStatus();
    return PastLimit(program.OriginOf(id).description, ": ", ToString(program[id].type),
                     " is past the host evaluator's limit of 2^28 elements");
  };
  for (const ValueId id : values) WK_RETURN_IF_ERROR(check_size(id));
  for (ValueId id = 0; id < program.size(); ++id) {
    if (needed[id] && HostWork(program, id) > 0) WK_RETURN_IF_ERROR(check_size(id));
  }

  const std::vector<std::vector<ValueId>> expiries = Expiries(program, needed, values);
  Evaluator evaluator(program, inputs);
  for (ValueId id = 0; id < program.size(); ++id) {
    if (!needed[id]) continue;
    evaluator.Compute(id);
    for (const ValueId expired : expiries[id]) evaluator.Release(expired);
  }
  std::vector<Tensor> results;
  results.reserve(values.size());
  for (const ValueId id : values) results.push_back(evaluator.Extract(id));
  return results;
}

int64_t HostWork(const Program& program, ValueId id) {
  const Program::Node& node = program[id];
  if (node.inputs.empty() || node.as<prim::View>() != nullptr) return 0;
  if (const auto* loop = node.as<prim::Loop>()) {
    int64_t each = 1;
    for (ValueId inner = 0; inner < loop->step->size(); ++inner)
      each += HostWork(*loop->step, inner);
    return Elements({node.type.elements(), each});
  }
  if (node.is_shuffle()) return program[node.inputs.back()].type.elements() + node.type.elements();
  const int64_t rounds =
      node.as<prim::Cascade>() != nullptr ? program[node.inputs[1]].type.shape[0] : 1;
  return program[node.inputs[0]].type.elements() * rounds;
}

std::optional<Tensor> EvaluateConstant(const Program& program, ValueId id) {
  if (const auto* constant = program[id].as<prim::Constant>()) return constant->value;
  const std::vector<bool> needed = Ancestry(program, {id});
  int64_t work = program[id].type.elements();
  for (ValueId other = 0; other <= id; ++other) {
    if (!needed[other]) continue;
    work += HostWork(program, other);
    if (work > kConstantWorkBudget || program[other].as<prim::Input>() != nullptr ||
        program[other].is_variable()) {
      return std::nullopt;
    }
  }
  return EvaluateValues(program, {id})->front();
}

}  // namespace wavekiln
