#include "wavekiln/tools/jobs/fitting.h"

#include "wavekiln/graph/npy.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

bool CountsTime(const GraphData& graph) {
  return graph.params.contains("rate") ||
         std::ranges::any_of(graph.outputs, [](const auto& output) {
           return output.plot.x == "time" || output.plot.x == "frequency";
         });
}

}  // namespace

absl::StatusOr<Tensor> ConvertedTo(DType to, const Tensor& block) {
  Tensor result = Tensor::Uninitialized({to, block.shape()});
  std::byte* bytes = result.mutable_bytes().data();
  for (int64_t i = 0, count = block.elements(); i < count; ++i) {
    const Scalar value = LoadScalar(block.dtype(), block.bytes().data(), i);
    StoreScalar(Convert(value, PartOf(block.dtype()), PartOf(to)), to, bytes, i);
    if (!IsFloating(to) && result.ComplexAt(i) != block.ComplexAt(i))
      return Invalid("the input takes ", Name(to), ", which cannot hold ",
                     block.ComplexAt(i).real());
  }
  return result;
}

TensorSource WithPairsJoined(TensorSource array, const InputSpec& input) {
  const auto& [part, shape] = array.type;
  const std::optional<DType> pair =
      IsFloating(part) || shape.empty() || shape.back() != 2 ? std::nullopt : ComplexOf(part);
  if (!pair || std::ranges::count(input.dtypes, part) > 0 ||
      std::ranges::count(input.dtypes, *pair) == 0)
    return array;
  return {{*pair, {shape.begin(), shape.end() - 1}}, [=](Region region) -> absl::StatusOr<Tensor> {
            region.start.push_back(0);
            region.shape.push_back(2);
            WK_ASSIGN_OR_RETURN(const Tensor parts, array.read(region));
            return PairsAs(*pair, parts);
          }};
}

TensorSource InTakenType(TensorSource array, const InputSpec& input, const std::string& path) {
  std::vector<DType> taken = input.dtypes;
  std::erase_if(taken, [&](DType each) { return IsComplex(array.type.dtype) && !IsComplex(each); });
  if (taken.empty() || std::ranges::count(taken, array.type.dtype) > 0) return array;
  const auto floats = std::ranges::find_if(taken, IsFloating);
  const DType to = floats != taken.end() ? *floats : taken[0];
  return {{to, array.type.shape}, [=](const Region& region) -> absl::StatusOr<Tensor> {
            WK_ASSIGN_OR_RETURN(const Tensor block, array.read(region));
            return Within(path, ConvertedTo(to, block));
          }};
}

void FitColumns(SampleFile& matrix, const Graph& graph, const InputSpec& input) {
  const TensorSource whole = matrix.source;
  const Shape& shape = whole.type.shape;
  const bool wants_vector = input.shape && input.shape->size() == 1;
  const bool wants_rows = !input.shape && CountsTime(graph.data());
  if (shape.size() != 2) return;
  const int along = shape[1] == 1 ? 0 : 1;
  if ((wants_vector && shape[1 - along] == 1) || (wants_rows && along == 0)) {
    matrix.source = {
        {whole.type.dtype, {shape[along]}}, [=](const Region& region) -> absl::StatusOr<Tensor> {
          WK_ASSIGN_OR_RETURN(const Tensor block, whole.read(Region::Whole({1, 1}).With(
                                                      along, region.start[0], region.shape[0])));
          return block.As({block.dtype(), region.shape});
        }};
  } else if (wants_rows && shape[0] > shape[1]) {
    matrix.warnings.push_back(
        absl::StrCat("each of its ", shape[0], " rows is taken for a signal of ", shape[1],
                     " samples; of a table, FILE:HEADING or FILE:NUMBER gives one column"));
  }
}

}  // namespace wavekiln
