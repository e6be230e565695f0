// Writes the Code of kernels.

#include <algorithm>
#include <functional>
#include <map>

#include "wavekiln/graph/term_math.h"
#include "wavekiln/runtime/fuse/code.h"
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
      } else if (opcode == Opcode::kStandIn) {
        lines.push_back(lines[operands[0]]);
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

  const Code& code() const { return code_; }

  Code Finish(Lines results = {}) && {
    code_.results = std::move(results);
    return std::move(code_);
  }

 protected:
  void Note(Code::Element element) { code_.elements.push_back(std::move(element)); }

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
    if (known_.size() == 1) Note({id, at, line});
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
        static_cast<double>(node.type.elements()) <=
            fusion_.widest_read * static_cast<double>(program_[node.inputs[0]].type.elements())) {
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

// Whether the line is a sum of products, none of which is before line `first`.
bool FindProducts(const Code& code, int line, int first, bool is_negated,
                  std::vector<FoldCode::Product>& products) {
  const auto* apply = code.lines[line].as<ir::Apply>();
  if (line < first || apply == nullptr) return false;
  const auto& operands = code.lines[line].operands;
  if (apply->opcode == Opcode::kMul) {
    products.push_back({operands[0], operands[1], is_negated});
    return true;
  }
  const bool subtracts = apply->opcode == Opcode::kSub;
  return (subtracts || apply->opcode == Opcode::kAdd) &&
         FindProducts(code, operands[0], first, is_negated, products) &&
         FindProducts(code, operands[1], first, is_negated != subtracts, products);
}

// Empty, unless the fold is a floating dot product. Its term is the lines from `first` to `result`.
FoldCode::Products ProductsOf(const prim::Folding& folding, const Code& code, int first,
                              int result) {
  const Code::Line& line = code.lines[result];
  const Term sum = term::Add(Term::Argument(0, line.dtype), Term::Argument(1, line.dtype));
  if (!IsFloating(line.dtype) || folding.combine != Expr::Of({sum})) return {};
  const auto* apply = line.as<ir::Apply>();
  const bool is_pair = apply != nullptr && apply->opcode == Opcode::kComplex;
  FoldCode::Products products;
  for (const int part :
       is_pair ? Lines(line.operands.begin(), line.operands.end()) : Lines{result}) {
    if (!FindProducts(code, part, first, false, products.emplace_back())) return {};
  }
  return products;
}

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
  std::vector<FoldCode::Products> products;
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
    const auto own_lines = static_cast<int>(term.code().lines.size());
    Extend(values, term.Splice(folding.term, elements, position));
    products.push_back(ProductsOf(folding, term.code(), own_lines, values.back()));
    Extend(combined, combine.Splice(folding.combine, pair));
  }
  if (std::ranges::any_of(products, &FoldCode::Products::empty)) products.clear();
  return {variable,
          terms,
          std::move(identity).Finish(starts),
          std::move(term).Finish(values),
          std::move(combine).Finish(combined),
          std::move(count),
          std::move(products)};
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

void PullLines(const Program& program, const Fusion& fusion, ValueId id, KernelCode& code) {
  const std::vector<ValueId>& inputs = program[id].inputs;
  if (const auto* cascade = program[id].as<prim::Cascade>())
    code.cascade = {*cascade, program[inputs[0]].type.shape.back(),
                    program[inputs[1]].type.shape[0]};
  for (const ValueId input : inputs) {
    Puller puller(program, fusion);
    const int line = puller.Read(input, LineCoords(program, id, code.inputs.size()));
    code.inputs.push_back(std::move(puller).Finish({line}));
  }
}

}  // namespace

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

Code PullValue(const Program& program, const Fusion& fusion, ValueId id) {
  Puller puller(program, fusion);
  const int line = puller.Read(id, AxesOf(program[id].type.shape));
  return std::move(puller).Finish({line});
}

KernelCode Pull(const Program& program, const Fusion& fusion, const Kernel& kernel) {
  if (kernel.is<Kernel::LibraryFft>() || kernel.is<Kernel::Loop>()) return {};
  Puller store(program, fusion);
  store.SupplyBins(kernel, 0);
  store.SupplyFolds(kernel.folds());
  const auto* lines = std::get_if<Kernel::Lines>(&kernel.kind);
  if (lines != nullptr) store.SupplyArgument(lines->node);
  for (const ValueId root : kernel.roots) store.Store(root, AxesOf(kernel.shape));
  KernelCode code = {std::move(store).Finish()};
  if (lines != nullptr) PullLines(program, fusion, lines->node, code);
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
