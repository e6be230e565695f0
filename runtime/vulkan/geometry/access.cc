#include "wavekiln/runtime/vulkan/geometry/access.h"

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "wavekiln/runtime/fuse/strides.h"

namespace wavekiln::vulkan {
namespace {

// Elements this far apart share no request to memory.
constexpr int64_t kFar = 16;

// That of the largest value.
const Kernel::Read* MainRead(const Program& program, const Kernel& kernel, Phase phase) {
  const Kernel::Read* main = nullptr;
  for (const Kernel::Read& read : kernel.reads) {
    if (read.phase == phase &&
        (main == nullptr || program[read.value].type.bytes() > program[main->value].type.bytes()))
      main = &read;
  }
  return main;
}

// The one of `axes` with the shortest stride, if that is shorter than `stride`.
std::optional<int> NearerAxis(const Kernel::Read& read, const Shape& shape,
                              const std::vector<int>& axes, int64_t stride) {
  std::optional<int> nearer;
  for (const int axis : axes) {
    const int64_t along = StrideOf(read.position, axis, shape[axis]);
    if (along != 0 && along < std::min(stride, kFar))
      std::tie(nearer, stride) = std::pair(axis, along);
  }
  return nearer;
}

int64_t TermsOf(const Program& program, const Kernel& kernel) {
  return Elements(FoldedShape(program, kernel.folds()[0].reduce));
}

int WidestRun(const Code& code, int64_t most,
              absl::FunctionRef<Coords(int run, int place)> locate) {
  int widest = 1;
  for (const Code::Line& line : code.lines) {
    const int run = kWideBytes / SizeOf(line.dtype);
    if ((line.as<ir::Load>() == nullptr && line.as<ir::Store>() == nullptr) || run <= widest ||
        run > most || IsLookedUp(*line.index()))
      continue;
    const Index first = line.index()->Substitute(locate(run, 0)).Recombined();
    const Index last = line.index()->Substitute(locate(run, run - 1)).Recombined();
    if (first % run == 0 && last - first == run - 1) widest = run;
  }
  return widest;
}

bool RunsAcrossLines(const Index& position, const Shape& shape, int variable) {
  const std::optional<int> axis = FastestAxis({shape.begin(), shape.end() - 1});
  return axis && StrideOf(position, variable, shape.back()) >= kFar &&
         StrideOf(position, *axis, shape[*axis]) < kFar;
}

}  // namespace

std::optional<int> FastestAxis(const Shape& shape) {
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) {
    if (shape[axis] > 1) return axis;
  }
  return std::nullopt;
}

bool FoldsAlongMemory(const Program& program, const Kernel& kernel) {
  const std::optional<int> axis = FastestAxis(kernel.shape);
  if (kernel.is<Kernel::Scan>()) return axis == FoldedAxes(program, kernel.folds()[0].reduce)[0];
  if (!axis) return true;
  int64_t advantage = 0;
  for (const Kernel::Read& read : kernel.reads) {
    if (read.phase.kind != Phase::kTerm) continue;
    advantage += std::min(StrideOf(read.position, *axis, kernel.shape[*axis]), kFar) -
                 std::min(StrideOf(read.position, kTermVariable, TermsOf(program, kernel)), kFar);
  }
  return advantage > 0;
}

std::optional<int> TransposedAxis(const Program& program, const Kernel& kernel) {
  const std::optional<int> fastest = FastestAxis(kernel.shape);
  const Kernel::Read* read = MainRead(program, kernel, {Phase::kStore});
  if (!fastest || read == nullptr || kernel.shape[*fastest] < kFar ||
      StrideOf(read->position, *fastest, kernel.shape[*fastest]) < kFar)
    return std::nullopt;
  std::vector<int> axes;
  for (int axis = 0; axis < *fastest; ++axis) {
    if (kernel.shape[axis] >= kFar) axes.push_back(axis);
  }
  return NearerAxis(*read, kernel.shape, axes, kFar);
}

int RunOfItems(const Code& code, const Shape& shape, int64_t terms, int64_t most) {
  return WidestRun(code, std::min(most, Elements(shape)), [&](int run, int place) {
    Coords at = Unflatten(Index::Variable(0, Elements(shape) / run) * run + place, shape);
    at.resize(kFirstLookupVariable);
    at[kTermVariable] = Index::Variable(kTermVariable, terms);
    return at;
  });
}

int RunOfTerms(const Code& code, const Shape& shape, int64_t terms, int64_t most) {
  return WidestRun(code, std::min(most, terms), [&](int run, int place) {
    Coords at = AxesOf(shape);
    at.resize(kFirstLookupVariable);
    at[kTermVariable] = Index::Variable(kTermVariable, terms / run) * run + place;
    return at;
  });
}

bool LoadsAcrossLines(const Program& program, const Kernel& kernel) {
  const ValueId samples = program[std::get<Kernel::Lines>(kernel.kind).node].inputs[0];
  const auto read = std::ranges::find_if(
      kernel.reads, [](const Kernel::Read& each) { return each.position.Reads(kTermVariable); });
  return read != kernel.reads.end() &&
         RunsAcrossLines(read->position, program[samples].type.shape, kTermVariable);
}

bool StoresAcrossLines(const Code& store, const Shape& shape) {
  return RunsAcrossLines(*store.lines.back().index(), shape, static_cast<int>(shape.size()) - 1);
}

RowAccess AccessOfRows(const Program& program, const Kernel& kernel) {
  const Kernel::Rows& rows = *kernel.rows();
  RowAccess access{
      rows.axes,
      {},
      !rows.accumulates && !rows.axes.empty() && FastestAxis(kernel.shape) == rows.axes.back()};
  bool is_settled = access.stores_across;
  access.loads_across.resize(rows.chain.size());
  // The first transform to run reads the most, so it chooses first.
  for (int link = static_cast<int>(rows.chain.size()) - 1; link >= 0; --link) {
    const Kernel::Read* read = MainRead(program, kernel, {Phase::kLoad, link});
    if (read == nullptr) continue;
    const int64_t stride =
        StrideOf(read->position, kSampleVariable,
                 program[program[rows.chain[link].fft].inputs[0]].type.shape.back());
    if (rows.accumulates) {
      access.loads_across[link] = StrideOf(read->position, kTermVariable,
                                           TermsOf(program, kernel)) < std::min(stride, kFar);
      continue;
    }
    const std::optional<int> axis = NearerAxis(
        *read, kernel.shape, is_settled ? std::vector{access.axes.back()} : rows.axes, stride);
    if (!axis) continue;
    std::erase(access.axes, *axis);
    access.axes.push_back(*axis);
    access.loads_across[link] = is_settled = true;
  }
  return access;
}

}  // namespace wavekiln::vulkan
