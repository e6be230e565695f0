#include "wavekiln/runtime/fuse/ports.h"

#include <algorithm>

#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {
namespace {

// Axes that run backward must stay within the lead.
bool StartsInside(const Layout& layout, const Shape& shape) {
  __int128 lowest = layout.lead;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    lowest += __int128{std::max<int64_t>(shape[axis] - 1, 0)} *
              std::min<int64_t>(layout.strides[axis], 0);
  return lowest >= 0;
}

absl::Status CheckLayout(const Layout& layout, const Shape& shape) {
  if (layout.strides.size() != shape.size() || !StartsInside(layout, shape) ||
      layout.Extent(shape) > kMaxElements) {
    return Invalid("the strides ", ToString(layout.strides), " do not suit the shape ",
                   ToString(shape));
  }
  return absl::OkStatus();
}

class OutputPlacer {
 public:
  OutputPlacer(const Placement& placement, Program& program, Fusion& fusion)
      : placement_(placement), program_(program), fusion_(fusion) {}

  void Run() {
    // These copies may read inputs, so they come before any that overwrite one.
    std::set<ValueId> taken;
    for (Program::Named& output : program_.outputs) {
      if (program_[output.value].type.elements() == 0) continue;
      const ValueId home = fusion_.home[output.value];
      if (program_[home].is_data() || !taken.insert(home).second ||
          (placement_.outputs.contains(output.name) && MustBeDense(home))) {
        AppendCopy(output);
      }
    }
    for (Program::Named& output : program_.outputs) {
      if (program_[output.value].type.elements() > 0) Place(output);
    }
  }

 private:
  void Place(Program::Named& output) {
    const auto given = placement_.outputs.find(output.name);
    const Shape shape = program_[output.value].type.shape;
    const Fusion::Strided strided{
        shape, given != placement_.outputs.end() ? given->second : Layout{DenseStrides(shape)}};

    const ValueId root = fusion_.home[output.value];
    std::vector<std::pair<ValueId, bool>> endangered;
    for (const Placement::Overlap& overlap : placement_.overlaps) {
      const std::optional<ValueId> input = FindInput(overlap.input);
      if (overlap.output == output.name && input && IsReadFrom(WriterOf(root), *input)) {
        endangered.emplace_back(*input, overlap.same_start);
      }
    }
    const bool in_place = endangered.size() == 1 && endangered[0].second &&
                          FollowsItsReads(root, endangered[0].first, strided);
    if (!endangered.empty() && !in_place) {
      fusion_.kernels[WriterOf(root)].why = "would overwrite an input that is still being read";
      AppendCopy(output);
    }

    const ValueId home = fusion_.home[output.value];
    for (ValueId id = 0; id < program_.size(); ++id) {
      if (fusion_.home[id] != home) continue;
      if (given != placement_.outputs.end()) fusion_.strided.emplace(id, strided);
      if (in_place) fusion_.home[id] = endangered[0].first;
    }
  }

  void AppendCopy(Program::Named& output) {
    const ValueId source = output.value;
    const TensorType type = program_[source].type;
    const Coords axes = AxesOf(type.shape);
    const ValueId copy = output.value = program_.size();
    program_.nodes.push_back({prim::View{axes}, {source}, type, program_[source].origin});
    fusion_.home.push_back(copy);
    fusion_.kernels.push_back({.shape = type.shape,
                               .roots = {copy},
                               .members = {copy},
                               .reads = {{source, Flatten(axes, type.shape)}},
                               .why = "is an output"});
  }

  std::optional<ValueId> FindInput(const std::string& name) const {
    for (ValueId id = 0; id < program_.size(); ++id) {
      const auto* input = program_[id].as<prim::Input>();
      if (input != nullptr && input->name == name) return id;
    }
    return std::nullopt;
  }

  size_t WriterOf(ValueId root) const {
    size_t kernel = 0;
    while (std::ranges::count(fusion_.kernels[kernel].roots, root) == 0) ++kernel;
    return kernel;
  }

  bool Reads(const Kernel& kernel, ValueId home) const {
    return std::ranges::any_of(
        kernel.reads, [&](const Kernel::Read& read) { return fusion_.home[read.value] == home; });
  }

  bool IsReadFrom(size_t first_kernel, ValueId input) const {
    return std::ranges::any_of(std::span(fusion_.kernels).subspan(first_kernel),
                               [&](const Kernel& kernel) { return Reads(kernel, input); });
  }

  bool MustBeDense(ValueId home) const {
    return std::ranges::any_of(fusion_.kernels, [&](const Kernel& kernel) {
      return (kernel.is<Kernel::LibraryFft>() || kernel.is<Kernel::Loop>()) &&
             (std::ranges::count(kernel.roots, home) > 0 || Reads(kernel, home));
    });
  }

  // A kernel has loaded a row before it stores any of it, so there a sample counts as its bin.
  Index PositionByBin(const Kernel& kernel, const Kernel::Read& read) const {
    const bool is_plain = std::ranges::all_of(
        read.position.Variables(), [](int variable) { return variable < kFirstLookupVariable; });
    if (read.phase.kind != Phase::kLoad || !kernel.rows()->bin_axis || !is_plain)
      return read.position;
    const ValueId signal = program_[kernel.rows()->chain[read.phase.link].fft].inputs[0];
    if (program_[signal].type.shape.back() != kernel.shape[*kernel.rows()->bin_axis])
      return read.position;
    Coords variables = AxesOf(kernel.shape);
    variables.resize(kSampleVariable + 1, Index(variables[*kernel.rows()->bin_axis]));
    return read.position.Substitute(variables);
  }

  // Whether the root's kernel is the input's last reader, and reads each element just where it then
  // writes.
  bool FollowsItsReads(ValueId root, ValueId input, const Fusion::Strided& strided) const {
    const size_t writer = WriterOf(root);
    const Kernel& kernel = fusion_.kernels[writer];
    const Index written = strided.Position(Flatten(AxesOf(kernel.shape), kernel.shape));
    return kernel.roots.size() == 1 && program_[root].type.dtype == program_[input].type.dtype &&
           strided.layout.Extent(strided.shape) == program_[input].type.elements() &&
           !IsReadFrom(writer + 1, input) &&
           std::ranges::all_of(kernel.reads, [&](const Kernel::Read& read) {
             return fusion_.home[read.value] != input || PositionByBin(kernel, read) == written;
           });
  }

  const Placement& placement_;
  Program& program_;
  Fusion& fusion_;
};

}  // namespace

absl::Status CheckPlacement(const Placement& placement, const Signature& signature) {
  for (const auto& [name, layout] : placement.inputs) {
    if (signature.unused_inputs.contains(name)) continue;
    if (!signature.inputs.contains(name))
      return UnknownName("input", name, KeysOf(signature.inputs));
    WK_RETURN_IF_ERROR(
        Within("input '" + name + "'", CheckLayout(layout, signature.inputs.at(name).shape)));
  }
  for (const auto& [name, layout] : placement.outputs) {
    if (!signature.outputs.contains(name))
      return UnknownName("output", name, KeysOf(signature.outputs));
    const Shape& shape = signature.outputs.at(name).shape;
    WK_RETURN_IF_ERROR(Within("output '" + name + "'", CheckLayout(layout, shape)));
    if (!layout.IsOneToOne(shape)) {
      return Invalid("output '", name, "': with the strides ", ToString(layout.strides),
                     ", the axes of ", ToString(shape), " run into each other");
    }
  }
  return absl::OkStatus();
}

Program ViewInputs(const Program& program, const Placement& placement) {
  return Rewrite(program,
                 [&](ValueId id, const Values&, ProgramBuilder& builder) -> std::optional<Value> {
                   const auto* input = program[id].as<prim::Input>();
                   if (input == nullptr || !placement.inputs.contains(input->name))
                     return std::nullopt;
                   const auto& [dtype, shape] = program[id].type;
                   const Layout& layout = placement.inputs.at(input->name);
                   const Value flat = builder.Add(*input, {}, {dtype, {layout.Extent(shape)}});
                   return Viewed(flat, program[id].type.shape,
                                 [&](const Coords& at) { return Coords{PositionIn(layout, at)}; });
                 });
}

std::set<ValueId> StridedResults(const Program& program, const Placement& placement) {
  std::set<ValueId> values;
  for (auto [name, id] : program.outputs) {
    while (IsReshape(program, id)) id = program[id].inputs[0];
    if (placement.outputs.contains(name)) values.insert(id);
  }
  return values;
}

void PlaceOutputs(const Placement& placement, Program& program, Fusion& fusion) {
  if (!placement.outputs.empty() || !placement.overlaps.empty())
    OutputPlacer(placement, program, fusion).Run();
}

}  // namespace wavekiln
