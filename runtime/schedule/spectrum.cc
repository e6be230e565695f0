#include "wavekiln/runtime/schedule/spectrum.h"

#include <algorithm>
#include <set>

#include "wavekiln/runtime/schedule/geometry.h"

namespace wavekiln {
namespace {

// The one reader of each value that has just one and is not a result.
std::vector<std::optional<ValueId>> SoleReaders(const Program& program) {
  std::vector<std::optional<ValueId>> reader(program.size());
  std::vector<int> count(program.size());
  for (const ValueId result : ResultsOf(program)) count[result] = 2;
  for (ValueId id = 0; id < program.size(); ++id) {
    for (const ValueId input : program[id].inputs) {
      reader[input] = ++count[input] == 1 ? std::optional(id) : std::nullopt;
    }
  }
  return reader;
}

ValueId LastUnaryMap(const Program& program, ValueId fft,
                     const std::vector<std::optional<ValueId>>& readers) {
  constexpr int kLongestChain = 16;
  const DType bin = program[fft].type.dtype;
  ValueId last = fft;
  ValueId id = fft;
  for (int links = 0; links < kLongestChain && readers[id]; ++links) {
    const Program::Node& next = program[*readers[id]];
    const bool is_map = next.as<prim::Map>() != nullptr;
    if (next.inputs.size() != 1 || next.type.elements() > program[id].type.elements() ||
        !(is_map || next.as<prim::View>() != nullptr)) {
      break;
    }
    id = *readers[id];
    // The result must fit the bin's place in shared memory.
    if (is_map && (next.type.dtype == bin || next.type.dtype == PartOf(bin))) last = id;
  }
  return last;
}

}  // namespace

std::vector<std::optional<ValueId>> FindSpectra(const Program& program,
                                                const DeviceLimits& limits) {
  const std::vector<std::optional<ValueId>> readers = SoleReaders(program);
  std::vector<std::optional<ValueId>> spectra(program.size());
  for (ValueId id = 0; id < program.size(); ++id) {
    const auto* fft = program[id].as<prim::Fft>();
    if (fft != nullptr &&
        FitsRowKernel(*fft, FftLengths(program, id).back(), program[id].type.dtype, limits)) {
      spectra[id] = spectra[LastUnaryMap(program, id, readers)] = id;
    }
  }
  return spectra;
}

Coords BinCoords(const Program& program, ValueId spectrum, Coords at) {
  for (ValueId id = spectrum; program[id].as<prim::Fft>() == nullptr; id = program[id].inputs[0]) {
    if (const auto* view = program[id].as<prim::View>()) at = Substitute(view->index, at);
  }
  return at;
}

std::optional<Kernel::Row> HostRow(const Program& program, const Kernel& kernel, ValueId spectrum,
                                   ValueId fft, const std::vector<Coords>& reads) {
  const int rank = static_cast<int>(kernel.shape.size());
  Kernel::Row row{fft, {}, {}, kernel.folds.empty() && rank > 0, spectrum};
  for (const Coords& read : reads) {
    Coords at = BinCoords(program, spectrum, read);
    row.direct = row.direct && at.back() == AxesOf(kernel.shape).back();
    at.pop_back();
    if (&read != &reads.front() && at != row.at) return std::nullopt;
    row.at = std::move(at);
  }

  std::set<int> axes;
  for (const Index& index : row.at) {
    for (const int variable : index.Variables()) axes.insert(variable);
  }
  int64_t rows = 1;
  for (const int axis : axes) {
    if (axis >= rank) return std::nullopt;  // A fold's term or a looked-up index picks the row.
    rows *= kernel.shape[axis];
  }
  const TensorType& result = program[fft].type;
  if (rows > result.elements() / result.shape.back()) return std::nullopt;
  row.axes.assign(axes.begin(), axes.end());
  row.direct = row.direct && !axes.contains(rank - 1) &&
               kernel.shape.back() == result.shape.back() &&
               Elements(kernel.shape) / rows == result.shape.back();
  if (row.direct) row.kept = fft;
  return row;
}

}  // namespace wavekiln
