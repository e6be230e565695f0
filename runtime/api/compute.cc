#include "wavekiln/runtime/api/compute.h"

#include <algorithm>

#include "wavekiln/graph/op_call.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/executable_cache.h"

namespace wavekiln {
namespace {

DType LeadingType(const std::vector<Source>& sources, const std::vector<DeviceTensor>& targets) {
  for (const Source& source : sources) {
    if (source.on_device() != nullptr) return source.on_device()->dtype();
    if (source.on_host() != nullptr) return source.on_host()->dtype();
  }
  return targets.empty() ? DType::kFloat32 : targets[0].dtype();
}

// One that does not fit keeps the widest type of its kind.
absl::StatusOr<Tensor> ScalarOf(const Attr& number, DType leading) {
  WK_ASSIGN_OR_RETURN(Term literal, LiteralOf(number));
  if (leading != DType::kBool) {
    literal =
        LiteralAs(literal, IsComplex(literal.dtype()) ? ComplexOf(PartOf(leading)).value_or(leading)
                                                      : PartOf(leading))
            .value_or(literal);
  }
  Tensor scalar(TensorType{literal.dtype(), {}});
  StoreScalar(*literal.literal(), literal.dtype(), scalar.mutable_bytes().data(), 0);
  return scalar;
}

}  // namespace

absl::Status Compute(Stream& stream, const std::vector<Source>& sources,
                     const std::vector<DeviceTensor>& targets, Recipe recipe) {
  Graph graph;
  DeviceTensorMap inputs;
  TensorMap small_inputs;
  std::vector<Typed> operands;
  for (const Source& source : sources) {
    // A tensor that is given twice is one input, so that it is read once.
    const DeviceTensor* tensor = source.on_device();
    const auto first = std::ranges::find_if(sources, [&](const Source& other) {
      return &other == &source ||
             (tensor != nullptr && other.on_device() != nullptr && *other.on_device() == *tensor);
    });
    if (&*first != &source) {
      operands.push_back(operands[first - sources.begin()]);
      continue;
    }
    const std::string name = absl::StrCat("source ", operands.size() + 1);
    if (tensor != nullptr) {
      inputs.emplace(name, *tensor);
    } else if (source.on_host() != nullptr) {
      small_inputs.emplace(name, *source.on_host());
    } else {
      WK_ASSIGN_OR_RETURN(small_inputs[name],
                          ScalarOf(*source.number(), LeadingType(sources, targets)));
    }
    operands.push_back({graph.Input({name}, {"", 0}),
                        tensor != nullptr ? tensor->type() : small_inputs.at(name).type()});
  }

  const std::vector<Operand> results = recipe(graph, operands);
  if (results.size() != targets.size())
    return Invalid("there are ", results.size(), " results for ", targets.size(), " targets");
  DeviceTensorMap outputs;
  for (size_t i = 0; i < targets.size(); ++i) {
    const std::string name = absl::StrCat("target ", i + 1);
    graph.Output(name, results[i]);
    outputs.emplace(name, targets[i]);
  }

  const CompileOptions options = OptionsFor(inputs, outputs, {.inputs = TypesOf(small_inputs)});
  WK_ASSIGN_OR_RETURN(const auto executable,
                      stream.device().executables().Get(graph, stream.device(), options));
  return executable->Enqueue(stream, inputs, outputs, small_inputs);
}

absl::Status Compute(Stream& stream, const DeviceTensor& source, const DeviceTensor& target,
                     absl::FunctionRef<Operand(Operand)> recipe) {
  return Compute(stream, {source}, std::vector{target},
                 [&](Graph&, const std::vector<Typed>& x) { return std::vector{recipe(x[0])}; });
}

}  // namespace wavekiln
