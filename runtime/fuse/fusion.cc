#include "wavekiln/runtime/fuse/fusion.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/fuse/spectrum.h"

namespace wavekiln {
namespace {

// In the units of OpcodeInfo::cost. A value this cheap is computed again rather than stored.
constexpr int kLoadCost = 3;
constexpr int kCheap = 16;
// How often an element may be computed, on average, and still count as computed once.
constexpr double kOnce = 1.25;
constexpr double kGuardRepeats = 128;
constexpr double kBentCost = 32;

// These keep kernels quick to compile.
constexpr int kMaxCodeSize = 1200;
constexpr int64_t kMaxIndexSize = 200;
constexpr size_t kMaxReadsPerKernel = 16;

using Readers = std::map<int, std::vector<Need>>;  // By kernel.

// A kernel that is still growing, from its roots back toward the inputs.
struct Draft {
  Kernel kernel;
  std::set<ValueId> frontier = {};  // What it reads and has not inlined.
  ValueId latest_stored_read = -1;
  int code_size = 0;
  int merged_into = -1;

  // Kernels run in the order of this.
  ValueId position() const { return *std::min_element(kernel.roots.begin(), kernel.roots.end()); }
};

bool ReadsOnlyAxes(const Coords& at) {
  return std::all_of(at.begin(), at.end(), [](const Index& index) {
    const std::vector<int> ids = index.Variables();
    return std::all_of(ids.begin(), ids.end(), [](int id) { return id < kMaxRank; });
  });
}

bool Bends(const Index& index) {
  return std::ranges::any_of(index.multiples(), [](const Index::Multiple& part) {
    return part.atom->kind != Index::Kind::kVariable;
  });
}

void AddReduction(Kernel& kernel, Kernel::Fold fold) {
  if (kernel.is<Kernel::Map>()) kernel.kind = Kernel::Reduce();
  std::get<Kernel::Reduce>(kernel.kind).folds.push_back(std::move(fold));
}

int CodeSize(const Program::Node& node) {
  if (const auto* map = node.as<prim::Map>()) return 2 + map->expr.Cost();
  const prim::Folding* fold = node.folding();
  return fold == nullptr ? 2 : fold->term.Cost() + fold->combine.Cost() + fold->finish.Cost();
}

// What it costs to compute each value again from memory, up to just past kCheap.
std::vector<int> RecomputeCosts(const Program& program) {
  std::vector<int> costs;
  for (const Program::Node& node : program.nodes) {
    const auto* map = node.as<prim::Map>();
    int cost = kLoadCost;
    if (map != nullptr || node.as<prim::View>() != nullptr) {
      cost = map != nullptr ? map->expr.Cost() : 0;
      for (const ValueId input : node.inputs) cost += costs[input];
    }
    costs.push_back(std::min(cost, kCheap + 1));
  }
  return costs;
}

// Visits the nodes once, last first. By a node's turn, every kernel that reads it has said where,
// so it can be inlined in all of them, or be stored by a kernel of its own.
class Fuser {
 public:
  Fuser(const Program& program, const Target& target, bool fuse)
      : program_(program),
        target_(target),
        fuse_(fuse),
        costs_(RecomputeCosts(program)),
        spectra_(FindSpectra(program, target, fuse)),
        readers_(program.size()),
        why_stored_(program.size()),
        home_(program.size(), Fusion::kInlined) {}

  Fusion Run(const std::set<ValueId>& strided) && {
    for (const ValueId result : ResultsOf(program_)) why_stored_[result] = "is an output";
    for (ValueId id = program_.size() - 1; id >= 0; --id) {
      if (!why_stored_[id].empty() || !readers_[id].empty()) Visit(id);
    }
    for (ValueId& home : home_) {
      if (home != Fusion::kInlined) home = home_[home];
    }
    std::erase_if(drafts_, [](const Draft& draft) { return draft.merged_into >= 0; });
    std::sort(drafts_.begin(), drafts_.end(),
              [](const Draft& a, const Draft& b) { return a.position() < b.position(); });
    std::vector<Kernel> kernels;
    for (Draft& draft : drafts_) {
      const ValueId root = draft.kernel.roots[0];
      const bool is_lone = SavesNoPass(draft.kernel) && !strided.contains(root);
      kernels.push_back(is_lone ? LibraryKernel(root) : std::move(draft.kernel));
    }
    return {std::move(kernels), std::move(home_), {}, target_.widest_read()};
  }

 private:
  void Visit(ValueId id) {
    const Program::Node& node = program_[id];
    Readers readers = TakeReaders(id);
    if (fuse_ && node.as<prim::View>() == nullptr && MergeSiblings(id, readers)) {
      readers_[id] = std::move(readers);
      readers = TakeReaders(id);
    }
    if (!node.is_data() && why_stored_[id].empty()) {
      const absl::Status inlined = TryInline(id, readers);
      if (inlined.ok()) return;
      why_stored_[id] = absl::StrCat(inlined.message());
    }

    home_[id] = id;
    for (const auto& [kernel, needs] : readers) NoteStored(drafts_[kernel], id, needs);
    if (IsReshape(program_, id)) {
      home_[id] = node.inputs[0];
      why_stored_[node.inputs[0]] = why_stored_[id];
    } else if (!node.is_data()) {
      StartKernel(id);
    }
  }

  void NoteStored(Draft& draft, ValueId id, const std::vector<Need>& needs) const {
    draft.latest_stored_read = std::max(draft.latest_stored_read, id);
    for (const Need& need : needs)
      draft.kernel.reads.push_back({id, Flatten(need.at, program_[id].type.shape), need.phase});
  }

  void AddTrace(ValueId trace) {
    const ValueId loop = program_[trace].inputs[0];
    const auto [entry, is_new] = loops_.emplace(loop, drafts_.size());
    if (is_new)
      drafts_.push_back({{.shape = program_[loop].type.shape,
                          .roots = {},
                          .kind = Kernel::Loop{loop},
                          .why = why_stored_[trace]}});
    Kernel& kernel = drafts_[entry->second].kernel;
    kernel.roots.push_back(trace);
    kernel.members.push_back(trace);
    for (const ValueId reader : {trace, loop}) {
      for (const ValueId input : program_[reader].inputs) {
        if (input == loop) continue;
        why_stored_[input] = "goes to a loop, which reads memory";
        kernel.reads.push_back({input, -1});  // At no one place.
      }
    }
  }

  void StartKernel(ValueId id) {
    if (program_[id].as<prim::Trace>() != nullptr) return AddTrace(id);
    const TensorType& type = program_[id].type;
    const int kernel = static_cast<int>(drafts_.size());
    const std::vector<Need> whole = {
        {AxesOf(type.shape), {Phase::kStore}, static_cast<double>(type.elements())}};
    drafts_.push_back({{.shape = type.shape, .roots = {id}, .why = why_stored_[id]}});
    if (spectra_[id] && TryHostFft(id, kernel, whole).ok()) return;
    if (program_[id].as<prim::Fft>() != nullptr) {
      drafts_.back().kernel = LibraryKernel(id);
      why_stored_[program_[id].inputs[0]] = "goes to " + target_.library() + ", which reads memory";
    } else {
      Inline(id, kernel, whole);
    }
  }

  Kernel LibraryKernel(ValueId fft) const {
    const Shape& shape = program_[fft].type.shape;
    // A library can work in place, as if each bin needed only its own sample.
    return {.shape = shape,
            .roots = {fft},
            .members = {fft},
            .reads = {{program_[fft].inputs[0], Flatten(AxesOf(shape), shape)}},
            .kind = Kernel::LibraryFft{},
            .why = why_stored_[fft]};
  }

  // A row kernel from memory to memory with nothing fused, which a library may do better.
  bool SavesNoPass(const Kernel& kernel) const {
    return kernel.rows() && kernel.members.size() == 1 &&
           home_[program_[kernel.rows()->chain[0].fft].inputs[0]] != Fusion::kInlined &&
           target_.PrefersLibrary(program_, kernel.rows()->chain[0].fft);
  }

  // The distinct reads of a value, by the kernels as they now are.
  Readers TakeReaders(ValueId id) {
    Readers readers;
    std::map<std::tuple<int, Phase, Coords>, size_t> seen;
    for (auto& [first, needs] : std::exchange(readers_[id], {})) {
      int kernel = first;
      while (drafts_[kernel].merged_into >= 0) kernel = drafts_[kernel].merged_into;
      for (Need& need : needs) {
        const auto [entry, is_new] =
            seen.try_emplace({kernel, need.phase, need.at}, readers[kernel].size());
        if (is_new) {
          readers[kernel].push_back(std::move(need));
        } else {
          readers[kernel][entry->second].branches.merge(need.branches);
        }
      }
    }
    return readers;
  }

  // The error says why not, as Kernel::why does.
  absl::Status TryInline(ValueId id, const Readers& readers) {
    const Program::Node& node = program_[id];
    const auto* view = node.as<prim::View>();
    if (view != nullptr && view->is_stored)
      return Invalid("is a pass of a job that is too long for one kernel");
    if (node.as<prim::Trace>() != nullptr) return Invalid("comes from a loop, which writes memory");
    if (!fuse_ && view == nullptr) return Invalid("is not to be fused");
    double count = 0;
    for (const auto& [kernel, needs] : readers) {
      WK_RETURN_IF_ERROR(CheckRoom(drafts_[kernel], id, needs));
      for (const Need& need : needs) count += need.count;
    }

    const auto& [first_kernel, first_needs] = *readers.begin();
    if (node.as<prim::Fft>() != nullptr && !spectra_[id])
      return Invalid("comes from ", target_.library(), ", which writes memory");
    if (readers.size() > 1 && (spectra_[id] || node.folding() != nullptr || WorksOnLines(node)))
      return Invalid("is read by several steps");
    // If it cannot be hosted, a spectrum is the narrowest value for its FFT's own kernel to store.
    if (spectra_[id]) return TryHostFft(id, first_kernel, first_needs);
    if (node.folding() != nullptr) {
      if (TryHostMean(id, first_kernel, first_needs)) return absl::OkStatus();
      if (!CanHostFold(drafts_[first_kernel].kernel, id, first_needs))
        return Invalid("is a fold that its reader would repeat, or has no loop for");
    } else if (WorksOnLines(node)) {
      const Kernel& host = drafts_[first_kernel].kernel;
      if (!host.is<Kernel::Map>() || !IsReadInOrder(host, id, first_needs))
        return Invalid("is made a line at a time, and is not read in that order");
    } else if (IsRepeatedByTerms(id, readers)) {
      return Invalid("is read by many terms");
    } else if (view == nullptr && costs_[id] > kCheap &&
               count > kOnce * static_cast<double>(node.type.elements())) {
      return Invalid("is costly, and is read more than once");
    }
    for (const auto& [kernel, needs] : readers) Inline(id, kernel, needs);
    return absl::OkStatus();
  }

  // Twiddles take a binding, and so do partial totals or the carries of a
  // scan or a cascade, or the keys of a sort.
  static int ExtraBindings(const Kernel& kernel) {
    if (kernel.rows()) return kernel.rows()->accumulates ? 2 : 1;
    return kernel.folds().empty() && !kernel.is<Kernel::Lines>() ? 0 : 1;
  }

  bool BindingsFit(const std::set<ValueId>& frontier, size_t roots, int extra) const {
    return std::ssize(frontier) + static_cast<int>(roots) + extra <= target_.limits().max_bindings;
  }

  absl::Status CheckRoom(const Draft& draft, ValueId id, const std::vector<Need>& needs) const {
    const Program::Node& node = program_[id];
    // A stored view may be far larger than its source, so views get more room.
    const int room = node.as<prim::View>() != nullptr ? 2 * kMaxCodeSize : kMaxCodeSize;
    const auto is_long = [](const Need& need) {
      int64_t size = 0;
      for (const Index& index : need.at) size += index.size();
      return size > kMaxIndexSize;
    };
    if (needs.size() > kMaxReadsPerKernel || draft.code_size + CodeSize(node) > room ||
        std::ranges::any_of(needs, is_long)) {
      return Invalid("would make its reader's code too large");
    }

    std::set<ValueId> frontier = draft.frontier;
    frontier.erase(id);
    for (const ValueId input : node.inputs) {
      if (!program_[input].is_fill()) frontier.insert(input);
    }
    const int more =
        (spectra_[id] && !draft.kernel.rows()) || node.folding() != nullptr || WorksOnLines(node)
            ? 1
            : 0;
    if ((more == 0 && frontier.size() <= draft.frontier.size()) ||
        BindingsFit(frontier, draft.kernel.roots.size(), ExtraBindings(draft.kernel) + more)) {
      return absl::OkStatus();
    }
    return Invalid("would give its reader more buffers than the device binds");
  }

  // A guard costs only where it fails, so it takes far more repeats. An index that bends, as a
  // mirrored edge's does, costs much, but only near that edge, unless it is read at looked-up
  // places. A lookup counts as a map does.
  bool IsRepeatedByTerms(ValueId id, const Readers& readers) const {
    const Program::Node& node = program_[id];
    if (node.inputs.empty()) return false;
    const auto elements = static_cast<double>(node.type.elements());
    double count = 0;
    bool is_looked_up = false;
    for (const auto& [kernel, needs] : readers) {
      const Kernel& reader = drafts_[kernel].kernel;
      for (const Need& need : needs) {
        if (need.phase.kind != Phase::kTerm ||
            !(reader.is<Kernel::Reduce>() || reader.is<Kernel::Lines>()))
          continue;
        count += need.count;
        is_looked_up = is_looked_up || std::ranges::any_of(need.at, IsLookedUp);
      }
    }
    if (const auto* view = node.as<prim::View>(); view != nullptr && view->guard) {
      count /= kGuardRepeats;
    } else if (view != nullptr && !view->lookup) {
      const TensorType& source = program_[node.inputs[0]].type;
      const bool bends =
          source.rank() == node.type.rank() && std::ranges::any_of(view->index, Bends);
      const double margin = 1 - static_cast<double>(source.elements()) / elements;
      if (!bends || margin <= 0 || count <= kOnce * elements) return false;
      count *= is_looked_up ? kBentCost : kBentCost * margin;
    }
    return count > target_.most_repeats() * elements;
  }

  bool IsReadInOrder(const Kernel& kernel, ValueId id, const std::vector<Need>& needs) const {
    return kernel.shape == program_[id].type.shape && needs.size() == 1 &&
           needs[0].phase.kind == Phase::kStore && needs[0].at == AxesOf(kernel.shape);
  }

  bool CanHostFold(const Kernel& kernel, ValueId id, const std::vector<Need>& needs) const {
    if (kernel.rows() || kernel.is<Kernel::Lines>() || needs.size() > 1 ||
        needs[0].phase.kind != Phase::kStore ||
        !CanShareLoop(kernel.folds(), std::array{Kernel::Fold{id, {}}}))
      return false;
    if (program_[id].as<prim::Scan>() != nullptr) return IsReadInOrder(kernel, id, needs);
    return ReadsOnlyAxes(needs[0].at) && Elements(kernel.shape) <= program_[id].type.elements();
  }

  bool CanShareLoop(std::span<const Kernel::Fold> folds, std::span<const Kernel::Fold> more) const {
    if (folds.empty() || more.empty()) return true;
    const auto stays_alone = [&](ValueId id) {
      return program_[id].is_ragged() || program_[id].as<prim::Scan>() != nullptr;
    };
    const auto terms = [&](ValueId id) { return Elements(FoldedShape(program_, id)); };
    const ValueId a = folds[0].reduce;
    const ValueId b = more[0].reduce;
    if (stays_alone(a) || stays_alone(b) || terms(a) != terms(b)) return false;
    Kernel::Folds both(folds.begin(), folds.end());
    both.insert(both.end(), more.begin(), more.end());
    return target_.FoldsFit(program_, both);
  }

  // Keeps the rows only if the kernel fits the device with them.
  bool TrySetRows(Kernel& kernel, Kernel::Rows rows) const {
    auto earlier = std::exchange(kernel.kind, std::move(rows));
    if (target_.RowsFit(program_, kernel)) return true;
    kernel.kind = std::move(earlier);
    return false;
  }

  double RowsIn(const Kernel& kernel) const {
    return static_cast<double>(RowCount(kernel.shape, *kernel.rows()) *
                               RowsAddedUp(program_, kernel, *kernel.rows()));
  }

  absl::Status TryHostFft(ValueId spectrum, int index, const std::vector<Need>& needs) {
    Draft& draft = drafts_[index];
    Kernel& kernel = draft.kernel;
    const ValueId fft = *spectra_[spectrum];
    WK_ASSIGN_OR_RETURN(Kernel::Rows rows,
                        HostSpectrum(program_, kernel, spectrum, fft, needs, target_));
    if (!TrySetRows(kernel, std::move(rows)))
      return Invalid("would need more fast memory than its reader has left");

    draft.frontier.erase(spectrum);
    for (ValueId id = spectrum; id != fft; id = program_[id].inputs[0])
      kernel.members.push_back(id);
    kernel.members.push_back(fft);
    const ValueId signal = program_[fft].inputs[0];
    const int64_t length = program_[signal].type.shape.back();
    Coords at = kernel.rows()->chain.back().at;
    at.push_back(Index::Variable(kSampleVariable, length));
    const Phase phase = {Phase::kLoad, static_cast<int>(kernel.rows()->chain.size()) - 1};
    AddNeed(signal, index, {at, phase, RowsIn(kernel) * static_cast<double>(length)});
    return absl::OkStatus();
  }

  bool TryHostMean(ValueId id, int index, const std::vector<Need>& needs) {
    Draft& draft = drafts_[index];
    Kernel& kernel = draft.kernel;
    if (!IsRowMean(program_, kernel, id, needs) ||
        !CanShareLoop(kernel.rows()->means, std::array{Kernel::Fold{id, {}}}))
      return false;
    Kernel::Rows rows = *kernel.rows();
    rows.means.push_back({id, needs[0].at});
    if (!TrySetRows(kernel, std::move(rows))) return false;

    draft.frontier.erase(id);
    kernel.members.push_back(id);
    const int64_t terms = Elements(FoldedShape(program_, id));
    const Coords at =
        TermCoords(program_, id, needs[0].at, Index::Variable(kSampleVariable, terms));
    for (const ValueId input : program_[id].inputs)
      AddNeed(input, index, {at, {Phase::kMean}, RowsIn(kernel) * static_cast<double>(terms)});
    return true;
  }

  // Joins kernels that each read all of a value in the same order, so that it is read once.
  bool MergeSiblings(ValueId id, const Readers& readers) {
    bool merged = false;
    const Readers::value_type* host = nullptr;
    for (const auto& reader : readers) {
      const std::vector<Need>& needs = reader.second;
      if (needs.size() > 1 ||
          needs[0].count > kOnce * static_cast<double>(program_[id].type.elements())) {
        continue;
      }
      if (host != nullptr && needs[0].phase == host->second[0].phase &&
          needs[0].at == host->second[0].at && TryMerge(host->first, reader.first)) {
        merged = true;
      } else {
        host = &reader;
      }
    }
    return merged;
  }

  bool TryMerge(int into, int from) {
    Draft& a = drafts_[into];
    Draft& b = drafts_[from];
    std::set<ValueId> frontier = a.frontier;
    frontier.insert(b.frontier.begin(), b.frontier.end());
    // The joint kernel runs as early as either would have, so all that it reads must be ready then.
    const ValueId latest_read = std::max(a.latest_stored_read, b.latest_stored_read);
    const auto can_join = [](const Kernel& kernel) {
      return kernel.is<Kernel::Map>() || kernel.is<Kernel::Reduce>();
    };
    if (a.kernel.shape != b.kernel.shape || !can_join(a.kernel) || !can_join(b.kernel) ||
        latest_read >= std::min(a.position(), b.position()) ||
        a.code_size + b.code_size > kMaxCodeSize ||
        !CanShareLoop(a.kernel.folds(), b.kernel.folds()) ||
        !BindingsFit(frontier, a.kernel.roots.size() + b.kernel.roots.size(), 1)) {
      return false;
    }
    const auto append = [](auto& to, const auto& more) {
      to.insert(to.end(), more.begin(), more.end());
    };
    append(a.kernel.roots, b.kernel.roots);
    append(a.kernel.members, b.kernel.members);
    append(a.kernel.reads, b.kernel.reads);
    for (const Kernel::Fold& fold : b.kernel.folds()) AddReduction(a.kernel, fold);
    a.frontier = std::move(frontier);
    a.latest_stored_read = latest_read;
    a.code_size += b.code_size;
    b.merged_into = into;
    return true;
  }

  // Makes a map, view or fold part of a kernel, which then reads its inputs instead.
  void Inline(ValueId id, int kernel, const std::vector<Need>& needs) {
    const Program::Node& node = program_[id];
    Draft& draft = drafts_[kernel];
    draft.frontier.erase(id);
    draft.kernel.members.push_back(id);
    for (const Need& need : needs) {
      // A row's load is repeated for each point of a butterfly.
      draft.code_size += CodeSize(node) * static_cast<int>(need.branches.size()) *
                         (need.phase.kind == Phase::kLoad ? 4 : 1);
      if (node.as<prim::View>() != nullptr) {
        NeedThroughView(id, kernel, need);
      } else if (node.as<prim::Reduce>() != nullptr) {
        AddReduction(draft.kernel, {id, need.at});
        NeedThroughFold(id, kernel, need);
      } else if (node.as<prim::Scan>() != nullptr) {
        draft.kernel.kind = Kernel::Scan{{id, need.at}};
        // Once for a chunk's total, once for a thread's, and once for the results.
        for (const ValueId input : node.inputs)
          AddNeed(input, kernel, {need.at, {Phase::kTerm}, 3 * need.count});
      } else if (WorksOnLines(node)) {
        draft.kernel.kind = Kernel::Lines{id};
        for (size_t i = 0; const ValueId input : node.inputs) {
          const auto count = static_cast<double>(program_[input].type.elements());
          AddNeed(input, kernel, {LineCoords(program_, id, i++), {Phase::kTerm}, count});
        }
      } else {
        for (const ValueId input : node.inputs) AddNeed(input, kernel, need);
      }
    }
  }

  void NeedThroughView(ValueId id, int kernel, Need need) {
    const Program::Node& node = program_[id];
    const prim::View& view = *node.as<prim::View>();
    if (view.guard) {
      const double share = static_cast<double>(program_[node.inputs[0]].type.elements()) /
                           static_cast<double>(node.type.elements());
      const auto side = [&] {
        std::set<int> branches =
            program_[node.inputs[1]].is_fill() ? need.branches : std::set<int>();
        while (branches.size() < need.branches.size()) branches.insert(++branches_);
        return branches;
      };
      AddNeed(node.inputs[1], kernel, {need.at, need.phase, need.count * (1 - share), side()});
      need.branches = side();
      need.count *= share;
    }
    if (view.lookup) {
      AddNeed(node.inputs.back(), kernel,
              {Substitute(*view.lookup, need.at), need.phase, need.count, need.branches});
      need.at.push_back(Index::Variable(kFirstLookupVariable + id, view.lookup_size));
    }
    AddNeed(node.inputs[0], kernel,
            {Substitute(view.index, need.at), need.phase, need.count, need.branches});
  }

  void NeedThroughFold(ValueId id, int kernel, const Need& need) {
    std::vector<ValueId> inputs = program_[id].inputs;
    if (program_[id].is_ragged()) {
      AddNeed(inputs.back(), kernel, {need.at, {Phase::kTerm}, need.count});
      inputs.pop_back();
    }
    const int64_t terms = Elements(FoldedShape(program_, id));
    const Coords at = TermCoords(program_, id, need.at, Index::Variable(kTermVariable, terms));
    for (const ValueId input : inputs) {
      AddNeed(input, kernel, {at, {Phase::kTerm}, need.count * static_cast<double>(terms)});
    }
  }

  void AddNeed(ValueId id, int kernel, Need need) {
    if (program_[id].is_fill()) return;
    drafts_[kernel].frontier.insert(id);
    readers_[id][kernel].push_back(std::move(need));
  }

  const Program& program_;
  const Target& target_;
  const bool fuse_;
  const std::vector<int> costs_;
  const std::vector<std::optional<ValueId>> spectra_;
  std::vector<Readers> readers_;
  std::vector<std::string> why_stored_;  // Empty for a value that may be inlined.
  std::vector<ValueId> home_;
  std::vector<Draft> drafts_;
  std::map<ValueId, size_t> loops_;  // Their drafts.
  int branches_ = 0;
};

}  // namespace

Fusion Fuse(const Program& program, const Target& target, bool fuse,
            const std::set<ValueId>& strided) {
  return Fuser(program, target, fuse).Run(strided);
}

}  // namespace wavekiln
