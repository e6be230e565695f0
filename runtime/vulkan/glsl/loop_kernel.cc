// Loops. Each stage of the step is a function of one element, and a line's threads take turns at
// those.

#include "absl/strings/substitute.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/geometry/loop_geometry.h"
#include "wavekiln/runtime/vulkan/glsl/functions.h"
#include "wavekiln/runtime/vulkan/glsl/kernels.h"
#include "wavekiln/runtime/vulkan/glsl/spelling.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln::vulkan {
namespace {

class LoopWriter {
 public:
  LoopWriter(const LoopCode& loop, const DeviceLimits& limits)
      : loop_(loop), geometry_(PlanLoop(loop, limits)), shader_(limits) {}

  absl::StatusOr<DraftStep> Write() && {
    const int64_t groups = CeilDiv(loop_.lines, geometry_.threads / geometry_.width);
    const int64_t slices = CeilDiv(groups, shader_.limits().max_groups);
    const int64_t groups_x = CeilDiv(groups, slices);
    shader_.Define("GROUPS", slices * groups_x);
    shader_.Define("WIDTH", geometry_.width);
    shader_.Define("LINES", loop_.lines);
    shader_.Define("STEPS", shader_.Text(loop_.steps));
    shader_.Define("ROUND_STEPS", geometry_.round_steps);
    DeclareValues();
    WriteEnds();
    WriteAdvance();
    shader_.Append(ShaderFile("loop.comp"));

    const bool is_shared = geometry_.memory == LoopGeometry::Memory::kShared;
    WK_ASSIGN_OR_RETURN(
        DraftStep draft,
        std::move(shader_).Finish(
            "loop",
            absl::StrCat(
                loop_.Describe(),
                geometry_.width > 1 ? absl::StrCat(", ", geometry_.width, " threads a line") : ""),
            {.threads = geometry_.threads,
             .shared_bytes = is_shared ? static_cast<int>(geometry_.bytes) : 0,
             .loop_iterations = geometry_.loop_iterations,
             .work = geometry_.work},
            groups));
    auto& dispatch = std::get<Plan::Dispatch>(draft.step.work);
    dispatch.groups_x = groups_x;
    dispatch.groups_y = slices * rounds_;
    dispatch.is_serial = true;
    return draft;
  }

 private:
  int64_t CountOf(ValueId id) const { return loop_.types.at(id).elements(); }

  void DeclareValues() {
    shader_.Declare("struct Totals {\n");
    for (const auto& [id, type] : OwnValues(loop_))
      shader_.Declare(
          absl::Substitute("  $0 v$1[$2];\n", shader_.Use(type.dtype), id, type.elements()));
    shader_.Declare("};\nint line, lane, turn;\n");
    using enum LoopGeometry::Memory;
    if (geometry_.memory == kBuffer || (rounds_ > 1 && !loop_.states.empty()))
      shader_.Define("KEPT", shader_.BindCoherent({0, loop_.lines * geometry_.bytes}) + "[line]");
    if (geometry_.memory == kBuffer) return shader_.Define("OWN", "KEPT");
    shader_.Declare(geometry_.memory == kShared ? "shared Totals OWN;\n" : "Totals OWN;\n");
  }

  // The element `index` of item number `item`.
  std::string Outer(const LoopCode::Port& port, bool is_written, absl::string_view item,
                    absl::string_view index) {
    return absl::Substitute(
        "$0[($1) * $2 + $3]",
        shader_.Bind({port.outer, is_written}, loop_.types.at(port.inner).dtype), item,
        CountOf(port.inner), index);
  }
  std::string Load(const LoopCode::Port& port, absl::string_view item, absl::string_view index) {
    return FromStorage(Outer(port, false, item, index), loop_.types.at(port.inner).dtype);
  }

  std::string Element(ValueId id, const std::string& index) {
    for (const auto& [ports, item] : {std::pair(&loop_.streams, kThisItem), {&loop_.fixed, "0"}}) {
      const auto port = std::ranges::find(*ports, id, &LoopCode::Port::inner);
      if (port != ports->end()) return Load(*port, item, index);
    }
    return absl::Substitute("OWN.v$0[$1]", id, index);
  }

  // The statement, for each `i` of this thread's share of so many.
  std::string ForEach(int64_t count, const std::string& statement) const {
    if (geometry_.width == 1)
      return absl::Substitute("  [[unroll]] for (int i = 0; i < $0; ++i) $1;\n", count, statement);
    return absl::Substitute("  for (int i = lane; i < $0; i += WIDTH) $1;\n", count, statement);
  }
  std::string Barrier() const {
    using enum LoopGeometry::Memory;
    return geometry_.memory == kRegisters ? ""
           : geometry_.memory == kShared  ? "  barrier();\n"
                                          : "  memoryBarrierBuffer();\n  barrier();\n";
  }

  void WriteEnds() {
    std::string start;
    std::string resume;
    std::string suspend;
    for (const LoopCode::State& state : loop_.states) {
      const int64_t count = CountOf(state.inner);
      start += ForEach(count, Element(state.inner, "i") + " = " + Load(state, "line", "i"));
      if (rounds_ == 1 || geometry_.memory == LoopGeometry::Memory::kBuffer) continue;
      resume += ForEach(count, absl::Substitute("OWN.v$0[i] = KEPT.v$0[i]", state.inner));
      suspend += ForEach(count, absl::Substitute("KEPT.v$0[i] = OWN.v$0[i]", state.inner));
    }
    shader_.Append(
        absl::Substitute("void start() {\n$0$3}\nvoid resume() {\n$1$3}\nvoid suspend() {\n$2}\n",
                         start, resume, suspend, Barrier()));
  }

  void WriteStage(const LoopCode::Stage& stage, int number) {
    Printer printer(shader_);
    Coords variables = Unflatten(printer.NewVariable(Elements(stage.shape)), stage.shape);
    variables.resize(kFirstLookupVariable);
    const auto call = [&](const Code& code, Printer::Names arguments = {}) {
      return Printer::Call{.code = code,
                           .variables = variables,
                           .arguments = std::move(arguments),
                           .element = std::bind_front(&LoopWriter::Element, this)};
    };
    Printer::Names totals;
    if (const std::optional<FoldCode>& fold = stage.code.fold) {
      for (int k = 0; const std::string& first : printer.Print({fold->identity})) {
        totals.push_back(absl::StrCat("total", k));
        printer.Line(absl::Substitute("$0 $1 = $2;", shader_.Use(fold->identity.result_type(k++)),
                                      totals.back(), first));
      }
      variables[kTermVariable] = printer.NewVariable(fold->terms);
      printer.Open(absl::Substitute("for (int v1 = 0; v1 < $0; ++v1) {", fold->terms));
      for (int k = 0; const std::string& next : AddTerm(printer, *fold, call(fold->term), totals))
        printer.Line(absl::Substitute("$0 = $1;", totals[k++], next));
      printer.Close("}");
    }
    printer.Print(call(stage.code.store, totals));
    shader_.Append(absl::StrCat("void stage", number, "(int v0) ", std::move(printer).Finish()));
  }

  void WriteAdvance() {
    std::string body;
    for (int number = 0; const LoopCode::Stage& stage : loop_.stages) {
      WriteStage(stage, number);
      body += ForEach(Elements(stage.shape), absl::StrCat("stage", number++, "(i)")) + Barrier();
    }
    for (const LoopCode::Result& result : loop_.results) {
      if (result.step) {
        const std::string offset =
            result.offset ? shader_.Bind({*result.offset, false}, DType::kInt32) + "[0]" : "0";
        body += absl::Substitute("  if (turn == $0 + $1)\n  ", *result.step, offset);
      }
      body +=
          ForEach(CountOf(result.inner),
                  Outer(result, true, result.step ? "line" : kThisItem, "i") + " = " +
                      ToStorage(Element(result.inner, "i"), loop_.types.at(result.inner).dtype));
    }
    for (const LoopCode::State& state : loop_.states)
      body += ForEach(CountOf(state.inner),
                      Element(state.inner, "i") + " = " + Element(state.next, "i"));
    shader_.Append(absl::StrCat("void advance() {\n", body, Barrier(), "}\n"));
  }

  static constexpr const char* kThisItem = "line * STEPS + turn";

  const LoopCode& loop_;
  const LoopGeometry geometry_;
  const int64_t rounds_ = CeilDiv(loop_.steps, geometry_.round_steps);
  ShaderWriter shader_;
};

}  // namespace

absl::StatusOr<DraftStep> WriteLoop(const LoopCode& loop, const DeviceLimits& limits) {
  return LoopWriter(loop, limits).Write();
}

}  // namespace wavekiln::vulkan
