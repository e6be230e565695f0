// Reductions in tiles.

#include "absl/strings/str_replace.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/geometry/access.h"
#include "wavekiln/runtime/vulkan/glsl/skeletons.h"
#include "wavekiln/runtime/vulkan/glsl/words.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln::vulkan {
namespace {

// A thread starts up to this many loads of an operand before it waits for one.
constexpr int64_t kMostFetches = 6;

class TileWriter {
 public:
  TileWriter(const KernelJob& job, const TileGeometry& tile)
      : job_(job),
        fold_(*job.code.fold),
        tile_(tile),
        shader_(job.limits),
        functions_(job, shader_, {}) {
    for (const TileGeometry::Operand& operand : tile.operands)
      values_.push_back(PullValue(job.program, job.fusion, operand.value));
    for (size_t i = 0; i < values_.size(); ++i) in_quads_.push_back(IsInQuads(i));
  }

  absl::StatusOr<std::vector<DraftStep>> Write() && {
    const int64_t chunks = CeilDiv(tile_.stages, tile_.chunk);
    const int64_t last_terms = fold_.terms - (tile_.stages - 1) * tile_.stage_terms;
    DefineGeometry(chunks, last_terms);
    functions_.WriteTotals();
    if (chunks == 1) {
      functions_.WriteStore();
    } else {
      shader_.Define("PARTIALS", shader_.BindPartials(FirstPartials(job_, chunks), true));
    }
    std::string stagings;
    for (size_t i = 0; i < tile_.operands.size(); ++i) {
      if (!tile_.operands[i].is_staged) continue;
      WriteStaging(i);
      absl::StrAppend(&stagings, "  stage", i, "(tile, stage);\n");
    }
    shader_.Append("void stage_operands(int tile, int stage) {\n" + stagings + "}\n");
    WriteTerms("fold_run", tile_.unrolled, std::nullopt);
    if (const int64_t rest = last_terms % tile_.unrolled; rest > 0) {
      shader_.Define("HAS_REST", 1);
      WriteTerms("fold_rest", rest, last_terms - rest);
    }
    WriteItem();
    shader_.Append(ShaderFile("tile.comp"));

    const Shape& shape = job_.kernel.shape;
    WK_ASSIGN_OR_RETURN(DraftStep shader,
                        std::move(shader_).Finish(
                            "reduce",
                            absl::StrCat(ToString(shape), ", ", fold_.terms, " terms to ", chunks,
                                         "; ", tile_.Describe()),
                            {.threads = tile_.threads(),
                             .shared_bytes = tile_.shared_bytes,
                             .loop_iterations = tile_.loop_iterations,
                             .work = Elements(shape) * (fold_.terms * 3 * fold_.combine.Work() +
                                                        job_.code.store.Work())},
                            Elements(tile_.grid) * chunks));
    std::vector<DraftStep> shaders = {std::move(shader)};
    if (chunks > 1) WK_RETURN_IF_ERROR(AppendLaterLevels(job_, chunks, shaders));
    return shaders;
  }

 private:
  void DefineGeometry(int64_t chunks, int64_t last_terms) {
    shader_.Define("ITEMS", Elements(job_.kernel.shape));
    shader_.Define("TILES", Elements(tile_.grid));
    shader_.Define("STAGES", tile_.stages);
    shader_.Define("CHUNK", tile_.chunk);
    shader_.Define("CHUNKS", chunks);
    shader_.Define("RUNS", tile_.stage_terms / tile_.unrolled);
    shader_.Define("LAST_RUNS", last_terms / tile_.unrolled);
    for (int i = 0; const TileGeometry::Side& side : tile_.sides) {
      shader_.Define(absl::StrCat("THREADS", i), side.threads);
      shader_.Define(absl::StrCat("PARTS", i), side.parts);
      shader_.Define(
          absl::StrCat("PLACE", i++, "(t, part)"),
          absl::StrCat("((t) * ", side.Place(1, 0), " + (part) * ", side.Place(0, 1), ")"));
    }
  }

  // Declares the tile and the stage as variables 0 and 1, and gives what origins are written in.
  Coords Locate(Printer& printer) const {
    Coords variables = Unflatten(printer.NewVariable(Elements(tile_.grid)), tile_.grid);
    variables.resize(kFirstLookupVariable);
    variables[kTermVariable] = printer.NewVariable(tile_.stages);
    return variables;
  }

  // For the element of an operand at `local`. A tile may reach past the value, and then nothing
  // depends on what it finds. A run of neighbours stays together.
  Printer::Call CallOf(size_t i, const Coords& variables, const Coords& local, int run = 1,
                       int place = 0) const {
    const Shape& shape = job_.program[tile_.operands[i].value].type.shape;
    Coords at = Substitute(tile_.operands[i].origin, variables);
    for (size_t axis = 0; axis < at.size(); ++axis) {
      const int unit = axis == FastestAxis(shape) ? run : 1;
      at[axis] = Clamp((at[axis] + local[axis]) / unit, shape[axis] / unit) * unit +
                 (unit > 1 ? place : 0);
    }
    return {values_[i], at};
  }

  // How many neighbours of an operand a thread fetches, so that its loads are wide.
  int RunOf(size_t i) const {
    const TileGeometry::Operand& operand = tile_.operands[i];
    const Shape& shape = job_.program[operand.value].type.shape;
    const std::optional<int> axis = FastestAxis(shape);
    const int run = RunOfItems(values_[i], shape, 1, kWideBytes);
    const bool is_aligned = axis && operand.origin[*axis] % run == 0 && shape[*axis] % run == 0;
    // One run past the box is allowed for, if that is a single line.
    return is_aligned && (operand.box[*axis] % run == 0 ||
                          (operand.box[*axis] == Elements(operand.box) && run <= 4))
               ? run
               : 1;
  }

  // Whether a thread's reads of a staged operand are runs that start at known places in 16 bytes.
  // Then it is held as uvec4s, and read as those.
  bool IsInQuads(size_t i) const {
    const TileGeometry::Operand& operand = tile_.operands[i];
    const DType dtype = values_[i].result_type();
    if (SizeOf(PartOf(dtype)) < 4 || SizeOf(dtype) >= kWideBytes) return false;
    // Then each step of a thread or a run moves it by whole quads.
    const Index position = Flatten(operand.local, operand.box);
    const Shape steps = {tile_.sides[0].Place(1, 0), tile_.sides[1].Place(1, 0), tile_.unrolled};
    return std::ranges::all_of(position.multiples(), [&](const Index::Multiple& m) {
      return m.atom->kind == Index::Kind::kVariable &&
             (m.factor * steps[m.atom->number] * SizeOf(dtype) % kWideBytes == 0 ||
              (m.atom->number == 2 && tile_.stage_terms < int64_t{2} * tile_.unrolled));
    });
  }

  void WriteStaging(size_t i) {
    const TileGeometry::Operand& operand = tile_.operands[i];
    const int run = RunOf(i);
    const int64_t runs = CeilDiv(Elements(operand.box), run);
    Printer printer(shader_);
    const Coords variables = Locate(printer);
    const Coords local = Unflatten(printer.NewVariable(runs) * run, operand.box);
    std::vector<Printer::Call> calls;
    for (int place = 0; place < run; ++place)
      calls.push_back(CallOf(i, variables, local, run, place));
    printer.Widen(calls);
    Printer::Names elements;
    for (const Printer::Call& call : calls) elements.push_back(printer.Print(call)[0]);
    const DType dtype = values_[i].result_type();
    if (in_quads_[i]) elements = ToWords(elements, dtype);
    for (int place = 0; const std::string& element : elements)
      printer.Line(absl::StrCat("x[", place++, "] = ", element, ";"));
    const std::string type = in_quads_[i] ? "uint" : shader_.Use(dtype);
    shader_.Append(absl::StrCat("void fetch", i, "(int v0, int v1, int v2, out ", type, " x[",
                                elements.size(), "]) ", std::move(printer).Finish()));
    const int64_t rounds = CeilDiv(runs, tile_.threads());
    shader_.Append(absl::StrReplaceAll(
        ShaderFile("tile_staging.glsl"),
        {{"$operand", absl::StrCat(i)},
         {"$Element", type},
         {"$runs", absl::StrCat(runs)},
         {"$run", absl::StrCat(elements.size())},
         {"$in_quads", in_quads_[i] ? "1" : "0"},
         {"$fetches", absl::StrCat(CeilDiv(rounds, CeilDiv(rounds, kMostFetches)))}}));
  }

  // So many terms of all of a thread's parts: those of a run, or else those from `first` on.
  void WriteTerms(const std::string& name, int64_t count, std::optional<int64_t> first) {
    Printer printer(shader_);
    const Coords variables = Locate(printer);
    const Index run = printer.NewVariable(tile_.stage_terms / tile_.unrolled) * tile_.unrolled;
    const Coords threads = Unflatten(printer.LetVariable("thread()", tile_.threads()),
                                     {tile_.sides[1].threads, tile_.sides[0].threads});
    std::vector<Printer::Names> totals(tile_.parts());
    for (int part = 0; part < tile_.parts(); ++part)
      totals[part] = FieldsOf(fold_, 0, absl::StrCat("totals[", part, "]."));
    for (int64_t term = 0; term < count; ++term) {
      for (int part = 0; part < tile_.parts(); ++part) {
        const Coords places = {tile_.sides[0].Place(threads[1], part % tile_.sides[0].parts),
                               tile_.sides[1].Place(threads[0], part / tile_.sides[0].parts),
                               (first ? Index(*first) : run) + term};
        Printer::Call call = {fold_.term};
        for (size_t i = 0; i < tile_.operands.size(); ++i)
          call.names[tile_.operands[i].line] = Read(printer, i, variables, places);
        totals[part] = AddTerm(printer, fold_, std::move(call), totals[part]);
      }
    }
    for (int part = 0; part < tile_.parts(); ++part)
      printer.Line(absl::StrCat("totals[", part, "] = ", Construct("Totals", totals[part]), ";"));
    shader_.Append(absl::StrCat("void ", name, "(int v0, int v1, int v2, inout Totals totals[",
                                tile_.parts(), "]) ", std::move(printer).Finish()));
  }

  std::string Read(Printer& printer, size_t i, const Coords& variables, const Coords& places) {
    const TileGeometry::Operand& operand = tile_.operands[i];
    const Coords local = Substitute(operand.local, places);
    if (!operand.is_staged) return printer.Print(CallOf(i, variables, local))[0];
    const Index position = Flatten(local, operand.box);
    const DType dtype = values_[i].result_type();
    if (!in_quads_[i])
      return printer.Let(dtype, absl::StrCat("staged", i, "[", printer.TextOf(position), "]"));
    const int count = kWideBytes / SizeOf(dtype);
    const std::string quad = absl::StrCat("staged", i, "[", printer.TextOf(position / count), "]");
    const Index place = position % count;
    return printer.LetFromQuad(quad, static_cast<int>(place.min()), dtype);
  }

  // int item_of(int tile, int stage, int place0, int place1), which is -1 past the roots.
  void WriteItem() {
    Printer printer(shader_);
    Coords at = Locate(printer);
    at.resize(tile_.grid.size());
    for (const TileGeometry::Side& side : tile_.sides) {
      const Index place = printer.NewVariable(side.extent());
      if (side.axis < 0) continue;
      at[side.axis] = at[side.axis] * side.extent() + place;
      if (const int64_t size = job_.kernel.shape[side.axis]; at[side.axis].max() >= size)
        printer.Line(
            absl::StrCat("if (", shader_.Text(at[side.axis]), " >= ", size, ") return -1;"));
    }
    printer.Line("return " + shader_.Text(Flatten(at, job_.kernel.shape)) + ";");
    shader_.Append("int item_of(int v0, int v1, int v2, int v3) " + std::move(printer).Finish());
  }

  const KernelJob& job_;
  const FoldCode& fold_;
  const TileGeometry& tile_;
  ShaderWriter shader_;
  const KernelFunctions functions_;
  std::vector<Code> values_;  // For each operand.
  std::vector<bool> in_quads_;
};

}  // namespace

absl::StatusOr<std::vector<DraftStep>> WriteTiles(const KernelJob& job, const TileGeometry& tile) {
  return TileWriter(job, tile).Write();
}

}  // namespace wavekiln::vulkan
