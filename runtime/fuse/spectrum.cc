#include "wavekiln/runtime/fuse/spectrum.h"

#include <algorithm>
#include <set>

#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// A fold of fewer rows is not worth a second kernel.
constexpr int64_t kLeastFoldedRows = 16;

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
        !(is_map || (next.as<prim::View>() != nullptr && !next.as<prim::View>()->is_stored))) {
      break;
    }
    id = *readers[id];
    // The result must fit the bin's place in the row.
    if (is_map && (next.type.dtype == bin || next.type.dtype == PartOf(bin))) last = id;
  }
  return last;
}

std::set<int> VariablesOf(const Coords& at) {
  std::set<int> variables;
  for (const Index& index : at) {
    for (const int variable : index.Variables()) variables.insert(variable);
  }
  return variables;
}

// Whether each of the kernel's rows has one element of `count`, at `at`, and no two have the same.
bool HasOneForEachRow(const Program& program, const Kernel& kernel, const Kernel::Rows& rows,
                      const Coords& at, int64_t count) {
  const auto picks_row = [&](int variable) {
    return variable == kTermVariable ? rows.accumulates
                                     : std::ranges::count(rows.axes, variable) > 0;
  };
  return std::ranges::all_of(VariablesOf(at), picks_row) &&
         Elements({RowCount(kernel.shape, rows), RowsAddedUp(program, kernel, rows)}) <= count;
}

// The divisor, if the coordinates read the last axis only as a whole quotient; else 0.
int64_t PeriodOf(const Coords& at, const Shape& shape) {
  const int last = static_cast<int>(shape.size()) - 1;
  std::set<int64_t> periods;
  for (const Index& index : at) {
    for (const auto& [atom, factor] : index.multiples()) {
      if (atom->kind == Index::Kind::kVariable ? atom->number != last
                                               : !atom->a.Reads(last) && !atom->b.Reads(last))
        continue;
      const bool is_plain = atom->kind == Index::Kind::kQuotient && atom->a == AxesOf(shape).back();
      periods.insert(is_plain ? atom->number : 0);
    }
  }
  return periods.size() == 1 ? *periods.begin() : 0;
}

// Rows for a kernel that has none yet. `bins` are all that it needs of the row at `at`.
Kernel::Rows StartRows(const Program& program, const Kernel& kernel, const Coords& at,
                       const Coords& bins, int64_t length) {
  Kernel::Rows rows;
  rows.folds.assign(kernel.folds().begin(), kernel.folds().end());
  for (const int variable : VariablesOf(at)) {
    if (variable < kMaxRank) rows.axes.push_back(variable);
    if (variable == kTermVariable)
      rows.accumulates = !program[kernel.folds()[0].reduce].is_ragged();
  }
  if (!kernel.folds().empty() || Elements(kernel.shape) != RowCount(kernel.shape, rows) * length)
    return rows;
  const Coords axes = AxesOf(kernel.shape);
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    if (kernel.shape[axis] == length && std::ranges::count(rows.axes, axis) == 0 &&
        std::ranges::count(bins, axes[axis]) == std::ssize(bins))
      rows.bin_axis = axis;
  }
  return rows;
}

absl::Status CheckChain(const Program& program, const Kernel::Rows& rows, ValueId fft,
                        const std::vector<Need>& needs) {
  constexpr size_t kLongestChain = 4;
  const Phase first_load = {Phase::kLoad, static_cast<int>(rows.chain.size()) - 1};
  if (rows.chain.size() == kLongestChain ||
      std::ranges::any_of(needs, [&](const Need& need) { return need.phase != first_load; })) {
    return Invalid("goes to a kernel whose rows hold another transform");
  }
  const ValueId next = rows.chain.back().fft;
  if (PointType(program, fft) != PointType(program, next) ||
      program[fft].as<prim::Fft>()->modulus != program[next].as<prim::Fft>()->modulus) {
    return Invalid("goes to a transform of another type");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::optional<ValueId>> FindSpectra(const Program& program, const Target& target,
                                                bool fuse) {
  const std::vector<std::optional<ValueId>> readers = SoleReaders(program);
  std::vector<std::optional<ValueId>> spectra(program.size());
  for (ValueId id = 0; id < program.size(); ++id) {
    if (program[id].as<prim::Fft>() != nullptr && target.FitsRowKernel(program, id, fuse)) {
      spectra[id] = spectra[fuse ? LastUnaryMap(program, id, readers) : id] = id;
    }
  }
  return spectra;
}

Program WithFoldsByRow(Program program) {
  std::vector<bool> has_bins(program.size());
  std::set<ValueId> split;
  for (ValueId id = 0; id < program.size(); ++id) {
    const Program::Node& node = program[id];
    const bool reads_bins =
        std::ranges::any_of(node.inputs, [&](ValueId input) -> bool { return has_bins[input]; });
    const auto* fft = node.as<prim::Fft>();
    has_bins[id] = fft != nullptr ? fft->rank == 1 : node.as<prim::Map>() != nullptr && reads_bins;
    const auto* reduce = node.as<prim::Reduce>();
    if (reads_bins && reduce != nullptr && !reduce->ragged &&
        reduce->identity.results.size() == 1 && !reduce->term.Has(Opcode::kPosition) &&
        reduce->axes.size() > 1 && reduce->axes.back() == program[node.inputs[0]].type.rank() - 1 &&
        Elements(FoldedShape(program, id)) >= kLeastFoldedRows * FoldedShape(program, id).back())
      split.insert(id);
  }
  if (split.empty()) return program;
  return Rewrite(
      program,
      [&](ValueId id, const Values& inputs, ProgramBuilder& builder) -> std::optional<Value> {
        if (!split.contains(id)) return std::nullopt;
        prim::Reduce of_row = *program[id].as<prim::Reduce>();
        prim::Reduce of_totals = of_row;
        TensorType totals = {of_row.identity.result_type(), inputs[0].shape()};
        of_row.finish = of_totals.term = Expr::Of({Term::Argument(0, totals.dtype)});
        of_row.axes = {of_totals.axes.back()};
        of_totals.axes.pop_back();
        totals.shape.pop_back();
        return builder.Add(of_totals, {builder.Add(of_row, inputs, totals)}, program[id].type);
      });
}

Coords BinCoords(const Program& program, ValueId spectrum, Coords at) {
  for (ValueId id = spectrum; program[id].as<prim::Fft>() == nullptr; id = program[id].inputs[0]) {
    if (const auto* view = program[id].as<prim::View>()) at = Substitute(view->index, at);
  }
  return at;
}

absl::StatusOr<Kernel::Rows> HostSpectrum(const Program& program, const Kernel& kernel,
                                          ValueId spectrum, ValueId fft,
                                          const std::vector<Need>& needs, const Target& target) {
  if (kernel.is<Kernel::Scan>()) return Invalid("goes to a scan");
  if (kernel.is<Kernel::Lines>()) return Invalid("goes to a cascade, a sort or a scatter");
  if (kernel.rows()) WK_RETURN_IF_ERROR(CheckChain(program, *kernel.rows(), fft, needs));
  Coords row;
  Coords bins;
  for (const Need& need : needs) {
    Coords at = BinCoords(program, spectrum, need.at);
    bins.push_back(at.back());
    at.pop_back();
    if (&need != &needs.front() && at != row) return Invalid("is needed in several rows at once");
    row = std::move(at);
  }

  const TensorType& result = program[fft].type;
  Kernel::Rows rows =
      kernel.rows() ? *kernel.rows() : StartRows(program, kernel, row, bins, result.shape.back());
  if (kernel.is<Kernel::Map>() && target.TakesPeriods(program, fft) && !kernel.shape.empty() &&
      std::ssize(kernel.shape) < kMaxRank &&
      std::ssize(rows.axes) ==
          std::ranges::count_if(kernel.shape, [](int64_t size) { return size > 1; }))
    rows.period = PeriodOf(row, kernel.shape);
  // Earlier links must keep to the periods too.
  const bool leaves_period = rows.period > 0 && VariablesOf(row).contains(rows.axes.back()) &&
                             PeriodOf(row, kernel.shape) != rows.period;
  if (leaves_period ||
      !HasOneForEachRow(program, kernel, rows, row, result.elements() / result.shape.back())) {
    return Invalid("is not read row by row, each row once");
  }
  rows.chain.push_back({fft, std::move(row), rows.chain.empty() && rows.bin_axis ? fft : spectrum});
  return rows;
}

bool IsRowMean(const Program& program, const Kernel& kernel, ValueId reduce,
               const std::vector<Need>& needs) {
  const auto is_load = [&](const Need& need) {
    return need.phase.kind == Phase::kLoad && need.at == needs[0].at;
  };
  if (program[reduce].as<prim::Reduce>() == nullptr || program[reduce].is_ragged() ||
      !std::ranges::all_of(needs, is_load))
    return false;
  const int64_t length = FftLengths(program, kernel.rows()->chain[needs[0].phase.link].fft)[0];
  return kernel.rows()->period == 0 && Elements(FoldedShape(program, reduce)) <= 2 * length &&
         HasOneForEachRow(program, kernel, *kernel.rows(), needs[0].at,
                          program[reduce].type.elements());
}

DType PointType(const prim::Fft& fft, DType dtype) {
  return fft.is_modular() ? dtype : *ComplexOf(PartOf(dtype));
}

DType PointType(const Program& program, ValueId fft) {
  return PointType(*program[fft].as<prim::Fft>(), program[fft].type.dtype);
}

std::string DescribeFft(const Program& program, ValueId fft) {
  const prim::Fft& transform = *program[fft].as<prim::Fft>();
  return absl::StrCat(transform.inverse ? "inverse " : "",
                      transform.is_modular() ? "modular "
                      : transform.real       ? "real "
                                             : "complex ",
                      ToString(FftLengths(program, fft)));
}

int64_t RowCount(const Shape& shape, const Kernel::Rows& rows) {
  int64_t count = 1;
  for (const int axis : rows.axes) count *= shape[axis];
  return rows.period > 0 ? count / shape.back() * CeilDiv(shape.back(), rows.period) : count;
}

int64_t RowsAddedUp(const Program& program, const Kernel& kernel, const Kernel::Rows& rows) {
  return rows.accumulates ? Elements(FoldedShape(program, kernel.folds()[0].reduce)) : 1;
}

}  // namespace wavekiln
