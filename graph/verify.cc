#include "wavekiln/graph/verify.h"

#include <algorithm>

#include "wavekiln/graph/modular.h"
#include "wavekiln/graph/status.h"

#define WK_VERIFY(...) \
  if (!(__VA_ARGS__)) return Bug("expected ", #__VA_ARGS__)

namespace wavekiln {
namespace {

using Types = std::vector<DType>;

absl::Status VerifyInstruction(const Instruction& instruction, const Types& from) {
  const DType to = instruction.dtype;
  const OpcodeInfo& info = InfoOf(instruction.opcode);
  if (info.opcode == Opcode::kSelect) {
    WK_VERIFY(from == Types{DType::kBool, to, to});
  } else if (info.opcode == Opcode::kStandIn) {
    WK_VERIFY(from == Types{to, to});
  } else if (info.opcode == Opcode::kBitcast) {
    WK_VERIFY(SizeOf(to) == 4 && SizeOf(from[0]) == 4);
  } else if (info.opcode == Opcode::kReal || info.opcode == Opcode::kImag) {
    WK_VERIFY(ComplexOf(to) == from[0]);
  } else if (info.arity > 0) {
    WK_VERIFY(!IsComplex(from[0]) && from.front() == from.back());
    if (info.opcode == Opcode::kCast || info.opcode == Opcode::kComplex) return absl::OkStatus();
    WK_VERIFY(IsFloating(from[0]) ? info.on_floats != nullptr : info.on_integers != nullptr);
    WK_VERIFY(!IsHalf(from[0]) && (to == from[0] || to == DType::kBool));
  }
  return absl::OkStatus();
}

absl::Status VerifyExpr(const Expr& expr, const Types& arguments, const Types& results) {
  for (int i = 0; i < std::ssize(expr.code); ++i) {
    const Instruction& instruction = expr.code[i];
    if (instruction.opcode == Opcode::kArgument) {
      WK_VERIFY(instruction.immediate.re < arguments.size());
      WK_VERIFY(instruction.dtype == arguments[instruction.immediate.re]);
    }
    Types from;
    for (int j = 0; j < InfoOf(instruction.opcode).arity; ++j) {
      WK_VERIFY(instruction.operands[j] >= 0 && instruction.operands[j] < i);
      from.push_back(expr.code[instruction.operands[j]].dtype);
    }
    WK_RETURN_IF_ERROR(
        Within(InfoOf(instruction.opcode).name, VerifyInstruction(instruction, from)));
  }
  WK_VERIFY(expr.results.size() == results.size());
  for (int i = 0; i < std::ssize(results); ++i) WK_VERIFY(expr.result_type(i) == results[i]);
  return absl::OkStatus();
}

absl::Status VerifyCoords(const Coords& coords, const Shape& shape, int variables) {
  WK_VERIFY(coords.size() == shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    WK_VERIFY(coords[axis].min() >= 0 && coords[axis].max() < shape[axis]);
    for (const int id : coords[axis].Variables()) WK_VERIFY(id < variables);
  }
  return absl::OkStatus();
}

// Checks one node against the types of its inputs.
struct NodeVerifier {
  absl::Status operator()(const prim::Input&) const {
    WK_VERIFY(inputs.empty());
    return absl::OkStatus();
  }

  absl::Status operator()(const prim::Constant& constant) const {
    WK_VERIFY(inputs.empty() && constant.value.type() == result);
    return absl::OkStatus();
  }

  absl::Status operator()(const prim::Map& map) const {
    Types arguments;
    for (const TensorType& input : inputs) {
      WK_VERIFY(input.shape == result.shape);
      arguments.push_back(input.dtype);
    }
    return VerifyExpr(map.expr, arguments, {result.dtype});
  }

  absl::Status operator()(const prim::View& view) const {
    const int lookups = view.lookup ? 1 : 0;
    WK_VERIFY(std::ssize(inputs) == 1 + (view.guard ? 1 : 0) + lookups);
    WK_VERIFY(inputs[0].dtype == result.dtype);
    WK_VERIFY(!view.guard || inputs[1] == result);
    if (view.lookup) {
      WK_VERIFY(inputs.back().dtype == DType::kInt32 && view.lookup_size > 0);
      WK_RETURN_IF_ERROR(VerifyCoords(*view.lookup, inputs.back().shape, result.rank()));
    }
    return VerifyCoords(view.index, inputs[0].shape, result.rank() + lookups);
  }

  absl::Status operator()(const prim::Reduce& reduce) const {
    const int count = static_cast<int>(inputs.size()) - (reduce.ragged ? 1 : 0);
    WK_VERIFY(count > 0 && std::is_sorted(reduce.axes.begin(), reduce.axes.end()));
    WK_VERIFY(!reduce.ragged || inputs.back() == TensorType{DType::kInt32, result.shape});
    Shape kept;
    for (int axis = 0; axis < inputs[0].rank(); ++axis) {
      if (!std::binary_search(reduce.axes.begin(), reduce.axes.end(), axis)) {
        kept.push_back(inputs[0].shape[axis]);
      }
    }
    WK_VERIFY(kept == result.shape && kept.size() + reduce.axes.size() == inputs[0].shape.size());
    return VerifyFolding(reduce, count);
  }

  absl::Status operator()(const prim::Iota&) const {
    WK_VERIFY(inputs.empty() && result.rank() == 1 && result.dtype == DType::kInt64);
    return absl::OkStatus();
  }

  absl::Status operator()(const prim::Scan& scan) const {
    WK_VERIFY(!inputs.empty() && inputs[0].shape == result.shape);
    WK_VERIFY(scan.axis >= 0 && scan.axis < result.rank());
    return VerifyFolding(scan, static_cast<int>(inputs.size()));
  }

  absl::Status operator()(const prim::Cascade& cascade) const {
    WK_VERIFY((inputs.size() == 2 || inputs.size() == 3) && inputs[1].rank() == 2);
    WK_VERIFY(inputs[0].rank() > 0 && IsFloating(inputs[0].dtype));
    WK_VERIFY(inputs[1].dtype == PartOf(inputs[0].dtype) &&
              inputs[1].shape[1] == prim::Cascade::kWeights);
    TensorType states = inputs[0];
    states.shape.back() = 2 * inputs[1].shape[0];
    WK_VERIFY(inputs.size() == 2 || inputs[2] == states);
    WK_VERIFY(result == (cascade.gives_states ? states : inputs[0]));
    return absl::OkStatus();
  }

  absl::Status operator()(const prim::Sort& sort) const {
    WK_VERIFY(inputs.size() == 1 && result.rank() > 0 && inputs[0].rank() == result.rank());
    WK_VERIFY(!IsComplex(inputs[0].dtype) && SizeOf(inputs[0].dtype) >= 4);
    WK_VERIFY(std::equal(result.shape.begin(), result.shape.end() - 1, inputs[0].shape.begin()));
    WK_VERIFY(sort.first >= 0 && sort.first + result.shape.back() <= inputs[0].shape.back());
    WK_VERIFY(result.dtype == (sort.gives_places ? DType::kInt32 : inputs[0].dtype));
    return absl::OkStatus();
  }

  absl::Status operator()(const prim::Scatter& scatter) const {
    WK_VERIFY(inputs.size() == 2 && result.rank() > 0 && inputs[0].rank() == result.rank());
    WK_VERIFY(inputs[0].dtype == DType::kInt32 && SizeOf(PartOf(result.dtype)) >= 4);
    WK_VERIFY(std::equal(result.shape.begin(), result.shape.end() - 1, inputs[0].shape.begin()));
    WK_VERIFY(scatter.run <= prim::Scatter::kLongestRun);
    TensorType elements = {result.dtype, inputs[0].shape};
    elements.shape.insert(elements.shape.end() - 1, scatter.elements());
    WK_VERIFY(inputs[1] == elements);
    return absl::OkStatus();
  }

  absl::Status operator()(const prim::Loop& loop) const {
    const Program& step = *loop.step;
    WK_VERIFY(result.rank() > 0 && std::ssize(inputs) >= loop.states + loop.streams);
    WK_VERIFY(std::ssize(step.outputs) >= loop.states && step.checks.empty());
    const auto input_for = [&](int number, TensorType item) {
      if (number < loop.states + loop.streams)
        item.shape.insert(item.shape.begin(), result.shape.begin(),
                          result.shape.end() - (number < loop.states ? 1 : 0));
      return item;
    };
    for (const Program::Node& node : step.nodes) {
      if (const auto* input = node.as<prim::Input>())
        WK_VERIFY(inputs.at(InputNumber(*input)) == input_for(InputNumber(*input), node.type));
    }
    for (int i = 0; i < loop.states; ++i)
      WK_VERIFY(inputs[i] == input_for(i, step[step.outputs[i].value].type));
    return absl::OkStatus();
  }

  absl::Status operator()(const prim::Trace& trace) const {
    const auto* loop = first != nullptr ? first->as<prim::Loop>() : nullptr;
    WK_VERIFY(loop != nullptr && trace.output < std::ssize(loop->step->outputs));
    WK_VERIFY(inputs.size() == 1 || (trace.step && inputs[1] == TensorType{DType::kInt32, {}}));
    TensorType type = (*loop->step)[loop->step->outputs[trace.output].value].type;
    type.shape.insert(type.shape.begin(), inputs[0].shape.begin(),
                      inputs[0].shape.end() - (trace.step ? 1 : 0));
    WK_VERIFY(result == type);
    return absl::OkStatus();
  }

  absl::Status VerifyFolding(const prim::Folding& fold, int count) const {
    Types elements;
    for (int i = 0; i < count; ++i) {
      WK_VERIFY(inputs[i].shape == inputs[0].shape);
      elements.push_back(inputs[i].dtype);
    }
    Types totals;
    for (const int i : fold.identity.results) totals.push_back(fold.identity.code[i].dtype);
    Types pairs = totals;
    pairs.insert(pairs.end(), totals.begin(), totals.end());
    WK_RETURN_IF_ERROR(VerifyExpr(fold.identity, {}, totals));
    WK_RETURN_IF_ERROR(VerifyExpr(fold.term, elements, totals));
    WK_RETURN_IF_ERROR(VerifyExpr(fold.combine, pairs, totals));
    return VerifyExpr(fold.finish, totals, {result.dtype});
  }

  absl::Status operator()(const prim::Fft& fft) const {
    WK_VERIFY(inputs.size() == 1 && fft.rank >= 1 && fft.rank <= std::min(3, result.rank()));
    if (fft.is_modular()) {
      WK_VERIFY(fft.rank == 1 && !fft.real && fft.scale == 1 && inputs[0] == result &&
                IsUnsigned(result.dtype));
      WK_VERIFY(result.shape.back() > 1 && PowMod(fft.root, result.shape.back(), fft.modulus) == 1);
      return absl::OkStatus();
    }
    TensorType signal = fft.inverse ? result : inputs[0];
    WK_VERIFY(IsFloating(signal.dtype) && IsComplex(signal.dtype) != fft.real);
    WK_VERIFY(std::count(signal.shape.end() - fft.rank, signal.shape.end(), 1) == 0);
    if (fft.real) {
      signal.dtype = *ComplexOf(signal.dtype);
      signal.shape.back() = signal.shape.back() / 2 + 1;
    }
    WK_VERIFY(signal == (fft.inverse ? inputs[0] : result));
    return absl::OkStatus();
  }

  std::vector<TensorType> inputs;
  const TensorType& result;
  const Program::Node* first = nullptr;  // Of the inputs.
};

absl::Status VerifyNode(const Program& program, ValueId id) {
  const Program::Node& node = program[id];
  WK_RETURN_IF_ERROR(CheckShape(node.type.shape));
  WK_VERIFY(node.type.elements() > 0 || node.as<prim::Constant>() != nullptr);
  NodeVerifier verifier{{}, node.type};
  for (const ValueId input : node.inputs) {
    WK_VERIFY(input >= 0 && input < id && program[input].type.elements() > 0);
    WK_VERIFY(program[input].as<prim::Loop>() == nullptr || node.as<prim::Trace>() != nullptr);
    verifier.inputs.push_back(program[input].type);
  }
  if (!node.inputs.empty()) verifier.first = &program[node.inputs[0]];
  return std::visit(verifier, node.primitive);
}

}  // namespace

absl::Status Verify(const Program& program) {
  for (ValueId id = 0; id < program.size(); ++id) {
    WK_RETURN_IF_ERROR(Within(program.OriginOf(id).description, VerifyNode(program, id)));
  }
  for (const ValueId id : ResultsOf(program)) WK_VERIFY(id >= 0 && id < program.size());
  for (const auto& [name, id] : program.outputs) {
    WK_VERIFY(program.signature.outputs.contains(name));
    WK_VERIFY(program[id].type == program.signature.outputs.at(name));
  }
  return absl::OkStatus();
}

}  // namespace wavekiln
