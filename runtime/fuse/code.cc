#include "wavekiln/runtime/fuse/code.h"

#include <algorithm>
#include <functional>
#include <map>

#include "wavekiln/runtime/fuse/spectrum.h"

namespace wavekiln {
namespace {

using Lines = std::vector<int>;

void Extend(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

class CodeBuilder {
 public:
  int Add(Code::Line line) {
    code_.lines.push_back(std::move(line));
    return static_cast<int>(code_.lines.size()) - 1;
  }

  Lines Splice(const Expr& expr, const Lines& arguments, const Index& position = 0) {
    Lines lines;
    for (const auto& [opcode, dtype, operands, immediate] : expr.code) {
      if (opcode == Opcode::kArgument) {
        lines.push_back(arguments[immediate.re]);
      } else if (opcode == Opcode::kLiteral) {
        lines.push_back(Add({ir::Literal{immediate}, dtype}));
      } else if (opcode == Opcode::kPosition) {
        lines.push_back(Add({ir::Number{position}, dtype}));
      } else {
        Code::Line line = {ir::Apply{opcode}, dtype};
        for (int i = 0; i < InfoOf(opcode).arity; ++i) line.operands.push_back(lines[operands[i]]);
        lines.push_back(Add(std::move(line)));
      }
    }
    Lines results;
    for (const int result : expr.results) results.push_back(lines[result]);
    return results;
  }

  // Arguments for the totals of a fold, numbered from `first`.
  Lines Totals(const prim::Folding& folding, int first) {
    Lines totals;
    for (int i = 0; i < std::ssize(folding.identity.results); ++i)
      totals.push_back(Add({ir::Argument{first + i}, folding.identity.result_type(i)}));
    return totals;
  }

  Code Finish(Lines results = {}) && {
    code_.results = std::move(results);
    return std::move(code_);
  }

 private:
  Code code_;
};

// Writes one phase.
class Puller : public CodeBuilder {
 public:
  Puller(const Program& program, const Fusion& fusion) : program_(program), fusion_(fusion) {}

  void SupplyBins(const Kernel& kernel, int link) {
    if (!kernel.rows() || link == std::ssize(kernel.rows()->chain)) return;
    const ValueId kept = kernel.rows()->chain[link].kept;
    suppliers_[kept] = [=, this](const Coords& at) {
      return Add({ir::Bin{link, BinCoords(program_, kept, at).back()}, program_[kept].type.dtype});
    };
  }

  // Their totals are the arguments.
  void SupplyFolds(std::span<const Kernel::Fold> folds) {
    int first = 0;
    for (const Kernel::Fold& fold : folds) {
      const prim::Folding* folding = program_[fold.reduce].folding();
      suppliers_[fold.reduce] = [=, this](const Coords&) {
        return Splice(folding->finish, Totals(*folding, first))[0];
      };
      first += static_cast<int>(folding->identity.results.size());
    }
  }

  void SupplyArgument(ValueId id) {
    suppliers_[id] = [=, this](const Coords&) {
      return Add({ir::Argument{0}, program_[id].type.dtype});
    };
  }

  int Read(ValueId id, const Coords& at) {
    std::pair key(id, at);
    for (const Known& known : known_) {
      if (const auto found = known.find(key); found != known.end()) return found->second;
    }
    const bool in_memory =
        fusion_.home[id] != Fusion::kInlined && !suppliers_.contains(id) && !program_[id].is_fill();
    const int line =
        in_memory ? Add({ir::Load{fusion_.home[id], PositionOf(id, at)}, program_[id].type.dtype})
                  : Compute(id, at);
    return known_.back()[std::move(key)] = line;
  }

  void Store(ValueId root, const Coords& at) {
    Add({ir::Store{fusion_.home[root], PositionOf(root, at)},
         program_[root].type.dtype,
         {Compute(root, at)}});
  }

 private:
  using Known = std::map<std::pair<ValueId, Coords>, int>;

  Index PositionOf(ValueId id, const Coords& at) const {
    const Index position = Flatten(at, program_[id].type.shape);
    return fusion_.strided.contains(id) ? fusion_.strided.at(id).Position(position) : position;
  }

  int Compute(ValueId id, const Coords& at) {
    const Program::Node& node = program_[id];
    if (const auto supplier = suppliers_.find(id); supplier != suppliers_.end())
      return supplier->second(at);
    if (node.as<prim::Iota>() != nullptr) return Add({ir::Number{at[0]}, DType::kInt64});
    const auto* map = node.as<prim::Map>();
    if (map == nullptr) return ComputeView(node, at);
    Lines arguments;
    for (const ValueId input : node.inputs) arguments.push_back(Read(input, at));
    return Splice(map->expr, arguments)[0];
  }

  int ReadSource(const Program::Node& node, Coords at) {
    const prim::View& view = *node.as<prim::View>();
    if (view.lookup) {
      const int found = Read(node.inputs.back(), Substitute(*view.lookup, at));
      Add({ir::Lookup{next_variable_, view.lookup_size}, DType::kInt32, {found}});
      at.push_back(Index::Variable(next_variable_++, view.lookup_size));
    }
    return Read(node.inputs[0], Substitute(view.index, at));
  }

  int ComputeView(const Program::Node& node, const Coords& at) {
    const prim::View& view = *node.as<prim::View>();
    const Index guard = view.guard ? view.guard->Substitute(at) : 0;
    if (guard.min() >= 0) return ReadSource(node, at);
    if (guard.max() < 0) return Read(node.inputs[1], at);

    const int holds = Add({ir::Guard{guard}, DType::kBool});
    // A narrow margin is read and then replaced, which keeps unrolled loads free of branches.
    if (program_[node.inputs[1]].is_fill() &&
        4 * program_[node.inputs[0]].type.elements() >= node.type.elements()) {
      return Add({ir::Apply{Opcode::kSelect},
                  node.type.dtype,
                  {holds, ReadSource(node, at), Read(node.inputs[1], at)}});
    }
    Add({ir::If{}, node.type.dtype, {holds}});
    known_.emplace_back();
    const int inside = ReadSource(node, at);
    Add({ir::Else{}, node.type.dtype, {holds, inside}});
    known_.back().clear();
    const int outside = Read(node.inputs[1], at);
    known_.pop_back();
    return Add({ir::EndIf{}, node.type.dtype, {holds, inside, outside}});
  }

  const Program& program_;
  const Fusion& fusion_;
  // For the values that the kernel has computed before this phase.
  std::map<ValueId, std::function<int(const Coords&)>> suppliers_;
  std::vector<Known> known_{1};  // One for each open branch, after the outermost.
  int next_variable_ = kFirstLookupVariable;
};

FoldCode PullFolds(const Program& program, const Fusion& fusion, const Kernel& kernel,
                   std::span<const Kernel::Fold> folds, int variable) {
  const int64_t terms = Elements(FoldedShape(program, folds[0].reduce));
  const Index position = Index::Variable(variable, terms);
  int fields = 0;
  for (const Kernel::Fold& fold : folds)
    fields += static_cast<int>(program[fold.reduce].folding()->identity.results.size());

  CodeBuilder identity;
  CodeBuilder combine;
  Puller term(program, fusion);
  term.SupplyBins(kernel, 0);
  Lines starts;
  Lines values;
  Lines combined;
  std::optional<Code> count;
  for (const auto& [reduce, at] : folds) {
    const prim::Folding& folding = *program[reduce].folding();
    std::span<const ValueId> inputs = program[reduce].inputs;
    if (program[reduce].is_ragged()) {
      Puller counter(program, fusion);
      const int line = counter.Read(inputs.back(), at);
      count = std::move(counter).Finish({line});
      inputs = inputs.first(inputs.size() - 1);
    }
    const Coords term_at = TermCoords(program, reduce, at, position);
    Lines elements;
    for (const ValueId input : inputs) elements.push_back(term.Read(input, term_at));
    const auto first = static_cast<int>(starts.size());
    Lines pair = combine.Totals(folding, first);
    Extend(pair, combine.Totals(folding, fields + first));
    Extend(starts, identity.Splice(folding.identity, {}));
    Extend(values, term.Splice(folding.term, elements, position));
    Extend(combined, combine.Splice(folding.combine, pair));
  }
  return {variable,
          terms,
          std::move(identity).Finish(starts),
          std::move(term).Finish(values),
          std::move(combine).Finish(combined),
          std::move(count)};
}

LinkCode PullLink(const Program& program, const Fusion& fusion, const Kernel& kernel, int link) {
  const auto& [fft, row, kept] = kernel.rows()->chain[link];
  const ValueId signal = program[fft].inputs[0];
  Puller load(program, fusion);
  load.SupplyBins(kernel, link + 1);
  load.SupplyFolds(kernel.rows()->means);
  Coords at = row;
  at.push_back(Index::Variable(kSampleVariable, program[signal].type.shape.back()));
  const int sample = load.Read(signal, at);

  std::vector<const prim::Map*> maps;
  for (ValueId id = kept; id != fft; id = program[id].inputs[0]) {
    if (const auto* map = program[id].as<prim::Map>()) maps.insert(maps.begin(), map);
  }
  CodeBuilder keep;
  Lines value = {keep.Add({ir::Argument{0}, program[fft].type.dtype})};
  for (const prim::Map* map : maps) value = keep.Splice(map->expr, value);
  return {*program[fft].as<prim::Fft>(), FftLengths(program, fft)[0], program[fft].type.dtype,
          std::move(load).Finish({sample}), std::move(keep).Finish(value)};
}

CascadeCode PullCascade(const Program& program, const Fusion& fusion, ValueId id) {
  const std::vector<ValueId>& inputs = program[id].inputs;
  CascadeCode code = {*program[id].as<prim::Cascade>(), program[inputs[0]].type.shape.back(),
                      program[inputs[1]].type.shape[0]};
  for (const ValueId input : inputs) {
    Puller puller(program, fusion);
    const int line = puller.Read(input, CascadeCoords(program, id, code.inputs.size()));
    code.inputs.push_back(std::move(puller).Finish({line}));
  }
  return code;
}

}  // namespace

const Index* Code::Line::index() const {
  if (const auto* number = as<ir::Number>()) return &number->index;
  if (const auto* guard = as<ir::Guard>()) return &guard->index;
  if (const auto* load = as<ir::Load>()) return &load->position;
  if (const auto* store = as<ir::Store>()) return &store->position;
  return as<ir::Bin>() != nullptr ? &as<ir::Bin>()->bin : nullptr;
}

Code Code::Of(const Expr& expr) {
  CodeBuilder builder;
  Lines arguments;
  for (const Instruction& instruction : expr.code) {
    if (instruction.opcode != Opcode::kArgument) continue;
    const auto number = static_cast<int>(instruction.immediate.re);
    arguments.resize(std::max<size_t>(arguments.size(), number + 1));
    arguments[number] = builder.Add({ir::Argument{number}, instruction.dtype});
  }
  const Lines results = builder.Splice(expr, arguments);
  return std::move(builder).Finish(results);
}

std::vector<bool> Code::DependsOn(int variable) const {
  std::vector<bool> depends;
  std::vector<int> variables = {variable};
  std::vector<int> open;  // The starts of branches.
  for (const Line& line : lines) {
    const auto is_read = [&](int id) { return line.index() != nullptr && line.index()->Reads(id); };
    // Which row a bin is of may depend on any variable.
    depends.push_back(line.as<ir::Bin>() != nullptr || std::ranges::any_of(variables, is_read) ||
                      std::ranges::any_of(line.operands, [&](int i) { return depends[i]; }));
    if (depends.back() && line.as<ir::Lookup>() != nullptr)
      variables.push_back(line.as<ir::Lookup>()->variable);
    if (line.as<ir::If>() != nullptr) open.push_back(static_cast<int>(depends.size()) - 1);
    if (line.as<ir::EndIf>() != nullptr) {
      const auto start = depends.begin() + open.back();
      std::fill(start, depends.end(), std::find(start, depends.end(), true) != depends.end());
      open.pop_back();
    }
  }
  return depends;
}

KernelCode Pull(const Program& program, const Fusion& fusion, const Kernel& kernel) {
  if (kernel.is<Kernel::LibraryFft>()) return {};
  Puller store(program, fusion);
  store.SupplyBins(kernel, 0);
  store.SupplyFolds(kernel.folds());
  const auto* cascade = std::get_if<Kernel::Cascade>(&kernel.kind);
  if (cascade != nullptr) store.SupplyArgument(cascade->node);
  for (const ValueId root : kernel.roots) store.Store(root, AxesOf(kernel.shape));
  KernelCode code = {std::move(store).Finish()};
  if (cascade != nullptr) code.cascade = PullCascade(program, fusion, cascade->node);
  if (!kernel.folds().empty())
    code.fold = PullFolds(program, fusion, kernel, kernel.folds(), kTermVariable);
  const Kernel::Rows* rows = kernel.rows();
  if (rows == nullptr) return code;
  if (!rows->means.empty())
    code.means = PullFolds(program, fusion, kernel, rows->means, kSampleVariable);
  for (int link = 0; link < std::ssize(rows->chain); ++link)
    code.links.push_back(PullLink(program, fusion, kernel, link));
  return code;
}

}  // namespace wavekiln
