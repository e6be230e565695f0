#include "wavekiln/runtime/schedule/fusion.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "wavekiln/runtime/schedule/fft_routing.h"
#include "wavekiln/runtime/schedule/geometry.h"
#include "wavekiln/runtime/schedule/spectrum.h"

namespace wavekiln {
namespace {

// Variables besides the roots' axes.
constexpr int kTermVariable = kMaxRank;
constexpr int kSampleVariable = kMaxRank + 1;
constexpr int kFirstLookupVariable = kMaxRank + 2;

// In the units of OpcodeInfo::cost. A value this cheap is computed again rather than stored.
constexpr int kLoadCost = 3;
constexpr int kCheap = 16;
// How often an element may be computed, on average, and still count as computed once.
constexpr double kOnce = 1.25;

// These keep shaders quick to compile.
constexpr int kMaxCodeSize = 1200;
constexpr size_t kMaxIndexText = 1000;
constexpr size_t kMaxReadsPerKernel = 16;

// The function of a kernel that a read is part of.
enum class Phase { kStore, kTerm, kLoad };

// A kernel needs a value's element at these coordinates.
struct Read {
  Coords at;
  Phase phase;
  double count;  // About how many times in one run.
};
using Readers = std::map<int, std::vector<Read>>;  // By kernel.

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
  Fuser(const Program& program, const DeviceLimits& limits, bool fuse)
      : program_(program),
        limits_(limits),
        fuse_(fuse),
        costs_(RecomputeCosts(program)),
        spectra_(fuse ? FindSpectra(program, limits) : decltype(spectra_)(program.size())),
        readers_(program.size()),
        must_store_(program.size()),
        home_(program.size(), Fusion::kInlined) {}

  Fusion Run(const std::set<ValueId>& strided) && {
    for (const ValueId result : ResultsOf(program_)) must_store_[result] = true;
    for (ValueId id = program_.size() - 1; id >= 0; --id) {
      if (must_store_[id] || !readers_[id].empty()) Visit(id);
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
    return {std::move(kernels), std::move(home_)};
  }

 private:
  void Visit(ValueId id) {
    const Program::Node& node = program_[id];
    Readers readers = TakeReaders(id);
    if (fuse_ && node.as<prim::View>() == nullptr && MergeSiblings(id, readers)) {
      readers_[id] = std::move(readers);
      readers = TakeReaders(id);
    }
    if (!node.is_data() && !must_store_[id] && TryInline(id, readers)) return;

    home_[id] = id;
    for (const auto& [kernel, reads] : readers) NoteStored(drafts_[kernel], id, reads);
    if (IsReshape(program_, id)) {
      home_[id] = node.inputs[0];
      must_store_[node.inputs[0]] = true;
    } else if (!node.is_data()) {
      StartKernel(id);
    }
  }

  void NoteStored(Draft& draft, ValueId id, const std::vector<Read>& reads) const {
    draft.latest_stored_read = std::max(draft.latest_stored_read, id);
    Kernel& kernel = draft.kernel;
    for (const Read& read : reads) {
      Index position = Flatten(read.at, program_[id].type.shape);
      // A workgroup has loaded a row before it stores any of it, so a sample counts as its bin.
      if (read.phase == Phase::kLoad && kernel.row->direct &&
          !program_[kernel.row->fft].as<prim::Fft>()->real &&
          std::ranges::all_of(position.Variables(),
                              [](int variable) { return variable <= kSampleVariable; })) {
        Coords variables = AxesOf(kernel.shape);
        variables.resize(kSampleVariable + 1, Index(variables.back()));
        position = position.Substitute(variables);
      }
      kernel.reads.push_back({id, position});
    }
  }

  void StartKernel(ValueId id) {
    const TensorType& type = program_[id].type;
    const int kernel = static_cast<int>(drafts_.size());
    const std::vector<Read> whole = {
        {AxesOf(type.shape), Phase::kStore, static_cast<double>(type.elements())}};
    drafts_.push_back({{type.shape, {id}}});
    if (spectra_[id] && TryHostFft(id, kernel, whole)) return;
    if (program_[id].as<prim::Fft>() != nullptr) {
      drafts_.back().kernel = LibraryKernel(id);
      must_store_[program_[id].inputs[0]] = true;
    } else {
      Inline(id, kernel, whole);
    }
  }

  Kernel LibraryKernel(ValueId fft) const {
    const Shape& shape = program_[fft].type.shape;
    // VkFFT can work in place, so likewise a sample counts as its bin.
    return {.shape = shape,
            .roots = {fft},
            .members = {fft},
            .reads = {{program_[fft].inputs[0], Flatten(AxesOf(shape), shape)}},
            .is_library_fft = true};
  }

  // A row kernel from memory to memory with nothing fused, where VkFFT is tuned for more devices.
  bool SavesNoPass(const Kernel& kernel) const {
    return kernel.row && kernel.members.size() == 1 &&
           home_[program_[kernel.row->fft].inputs[0]] != Fusion::kInlined &&
           SuitsVkFft(program_, kernel.row->fft, limits_);
  }

  // The distinct reads of a value, by the kernels as they now are.
  Readers TakeReaders(ValueId id) {
    Readers readers;
    std::set<std::tuple<int, Phase, std::string>> seen;
    for (auto& [first, reads] : std::exchange(readers_[id], {})) {
      int kernel = first;
      while (drafts_[kernel].merged_into >= 0) kernel = drafts_[kernel].merged_into;
      for (Read& read : reads) {
        if (seen.emplace(kernel, read.phase, ToString(read.at)).second) {
          readers[kernel].push_back(std::move(read));
        }
      }
    }
    return readers;
  }

  bool TryInline(ValueId id, const Readers& readers) {
    const Program::Node& node = program_[id];
    if (!fuse_ && node.as<prim::View>() == nullptr) return false;
    const auto& [first_kernel, first_reads] = *readers.begin();
    double count = 0;
    for (const auto& [kernel, reads] : readers) {
      if (!HasRoom(drafts_[kernel], id, reads)) return false;
      for (const Read& read : reads) count += read.count;
    }
    // If it cannot be hosted, a spectrum is the narrowest value for its FFT's own kernel to store.
    if (spectra_[id]) return readers.size() == 1 && TryHostFft(id, first_kernel, first_reads);
    if (node.as<prim::Fft>() != nullptr) return false;
    if (node.folding() != nullptr) {
      if (readers.size() > 1 || !CanHostFold(drafts_[first_kernel].kernel, id, first_reads))
        return false;
    } else if (node.as<prim::Map>() != nullptr) {
      if (costs_[id] > kCheap && count > kOnce * static_cast<double>(node.type.elements()))
        return false;
    }
    for (const auto& [kernel, reads] : readers) Inline(id, kernel, reads);
    return true;
  }

  // Partial totals and twiddles take a binding each.
  bool BindingsFit(const std::set<ValueId>& frontier, size_t roots, bool has_extra) const {
    return std::ssize(frontier) + static_cast<int>(roots) + (has_extra ? 1 : 0) <=
           limits_.max_bindings;
  }

  bool HasRoom(const Draft& draft, ValueId id, const std::vector<Read>& reads) const {
    const Program::Node& node = program_[id];
    // A stored view may be far larger than its source, so views get more room.
    const int room = node.as<prim::View>() != nullptr ? 2 * kMaxCodeSize : kMaxCodeSize;
    if (reads.size() > kMaxReadsPerKernel || draft.code_size + CodeSize(node) > room) return false;
    for (const Read& read : reads) {
      if (ToString(read.at).size() > kMaxIndexText) return false;
    }
    std::set<ValueId> frontier = draft.frontier;
    frontier.erase(id);
    for (const ValueId input : node.inputs) {
      if (!program_[input].is_fill()) frontier.insert(input);
    }
    const bool adds_extra = spectra_[id] || node.folding() != nullptr;
    const Kernel& kernel = draft.kernel;
    return (!adds_extra && frontier.size() <= draft.frontier.size()) ||
           BindingsFit(frontier, kernel.roots.size(),
                       adds_extra || kernel.row || !kernel.folds.empty());
  }

  bool CanHostFold(const Kernel& kernel, ValueId id, const std::vector<Read>& reads) const {
    if (kernel.row || reads.size() > 1 || reads[0].phase != Phase::kStore ||
        !CanShareLoop(kernel.folds, {{id, {}}}))
      return false;
    const Shape& shape = program_[id].type.shape;
    if (program_[id].as<prim::Scan>() != nullptr)
      return kernel.shape == shape && reads[0].at == AxesOf(shape);
    return ReadsOnlyAxes(reads[0].at) && Elements(kernel.shape) <= Elements(shape);
  }

  bool CanShareLoop(std::vector<Kernel::Fold> folds, const std::vector<Kernel::Fold>& more) const {
    if (folds.empty() || more.empty()) return true;
    const auto stays_alone = [&](const std::vector<Kernel::Fold>& list) {
      const Program::Node& node = program_[list[0].reduce];
      return node.is_ragged() || node.as<prim::Scan>() != nullptr;
    };
    if (stays_alone(folds) || stays_alone(more) ||
        FoldWorkOf(program_, folds).terms != FoldWorkOf(program_, more).terms) {
      return false;
    }
    folds.insert(folds.end(), more.begin(), more.end());
    return FoldWorkOf(program_, folds).totals_bytes * MapThreads(limits_) <= limits_.shared_bytes;
  }

  bool TryHostFft(ValueId spectrum, int index, const std::vector<Read>& reads) {
    Draft& draft = drafts_[index];
    Kernel& kernel = draft.kernel;
    if (kernel.row || kernel.is_scan) return false;
    const ValueId fft = *spectra_[spectrum];
    std::vector<Coords> places;
    places.reserve(reads.size());
    for (const Read& read : reads) places.push_back(read.at);
    kernel.row = HostRow(program_, kernel, spectrum, fft, places);
    const std::optional<RowGeometry> geometry =
        kernel.row ? PlanRow(program_, kernel, limits_) : std::nullopt;
    if (!geometry) {
      kernel.row.reset();
      return false;
    }
    draft.frontier.erase(spectrum);
    for (ValueId id = spectrum; id != fft; id = program_[id].inputs[0])
      kernel.members.push_back(id);
    kernel.members.push_back(fft);
    const ValueId signal = program_[fft].inputs[0];
    const int64_t length = program_[signal].type.shape.back();
    Coords at = kernel.row->at;
    at.push_back(Index::Variable(kSampleVariable, length));
    AddRead(signal, index, {at, Phase::kLoad, static_cast<double>(geometry->row_count * length)});
    return true;
  }

  // Joins kernels that each read all of a value in the same order, so that it is read once.
  bool MergeSiblings(ValueId id, const Readers& readers) {
    bool merged = false;
    const Readers::value_type* host = nullptr;
    for (const auto& reader : readers) {
      const std::vector<Read>& reads = reader.second;
      if (reads.size() > 1 ||
          reads[0].count > kOnce * static_cast<double>(program_[id].type.elements())) {
        continue;
      }
      if (host != nullptr && reads[0].phase == host->second[0].phase &&
          reads[0].at == host->second[0].at && TryMerge(host->first, reader.first)) {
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
    if (a.kernel.shape != b.kernel.shape || a.kernel.row || b.kernel.row || a.kernel.is_scan ||
        b.kernel.is_scan || latest_read >= std::min(a.position(), b.position()) ||
        a.code_size + b.code_size > kMaxCodeSize || !CanShareLoop(a.kernel.folds, b.kernel.folds) ||
        !BindingsFit(frontier, a.kernel.roots.size() + b.kernel.roots.size(), true)) {
      return false;
    }
    const auto append = [](auto& to, const auto& more) {
      to.insert(to.end(), more.begin(), more.end());
    };
    append(a.kernel.roots, b.kernel.roots);
    append(a.kernel.members, b.kernel.members);
    append(a.kernel.reads, b.kernel.reads);
    append(a.kernel.folds, b.kernel.folds);
    a.frontier = std::move(frontier);
    a.latest_stored_read = latest_read;
    a.code_size += b.code_size;
    b.merged_into = into;
    return true;
  }

  // Makes a map, view or fold part of a kernel, which then reads its inputs instead.
  void Inline(ValueId id, int kernel, const std::vector<Read>& reads) {
    const Program::Node& node = program_[id];
    Draft& draft = drafts_[kernel];
    draft.frontier.erase(id);
    draft.kernel.members.push_back(id);
    for (const Read& read : reads) {
      // A row's load is repeated for each point of a butterfly.
      draft.code_size += CodeSize(node) * (read.phase == Phase::kLoad ? 4 : 1);
      if (node.as<prim::View>() != nullptr) {
        ReadThroughView(id, kernel, read);
      } else if (node.as<prim::Reduce>() != nullptr) {
        draft.kernel.folds.push_back({id, read.at});
        ReadThroughFold(id, kernel, read);
      } else if (node.as<prim::Scan>() != nullptr) {
        draft.kernel.folds.push_back({id, read.at});
        draft.kernel.is_scan = true;
        // Once for a chunk's total, once for a thread's, and once for the results.
        for (const ValueId input : node.inputs)
          AddRead(input, kernel, {read.at, Phase::kTerm, 3 * read.count});
      } else {
        for (const ValueId input : node.inputs) AddRead(input, kernel, read);
      }
    }
  }

  void ReadThroughView(ValueId id, int kernel, Read read) {
    const Program::Node& node = program_[id];
    const prim::View& view = *node.as<prim::View>();
    if (view.guard) {
      const double share = static_cast<double>(program_[node.inputs[0]].type.elements()) /
                           static_cast<double>(node.type.elements());
      AddRead(node.inputs[1], kernel, {read.at, read.phase, read.count * (1 - share)});
      read.count *= share;
    }
    if (view.lookup) {
      AddRead(node.inputs.back(), kernel,
              {Substitute(*view.lookup, read.at), read.phase, read.count});
      read.at.push_back(Index::Variable(kFirstLookupVariable + id, view.lookup_size));
    }
    AddRead(node.inputs[0], kernel, {Substitute(view.index, read.at), read.phase, read.count});
  }

  void ReadThroughFold(ValueId id, int kernel, const Read& read) {
    std::vector<ValueId> inputs = program_[id].inputs;
    if (program_[id].is_ragged()) {
      AddRead(inputs.back(), kernel, {read.at, Phase::kTerm, read.count});
      inputs.pop_back();
    }
    const int64_t terms = Elements(FoldedShape(program_, id));
    const Coords at = TermCoords(program_, id, read.at, Index::Variable(kTermVariable, terms));
    for (const ValueId input : inputs) {
      AddRead(input, kernel, {at, Phase::kTerm, read.count * static_cast<double>(terms)});
    }
  }

  void AddRead(ValueId id, int kernel, Read read) {
    if (program_[id].is_fill()) return;
    drafts_[kernel].frontier.insert(id);
    readers_[id][kernel].push_back(std::move(read));
  }

  const Program& program_;
  const DeviceLimits& limits_;
  const bool fuse_;
  const std::vector<int> costs_;
  const std::vector<std::optional<ValueId>> spectra_;
  std::vector<Readers> readers_;
  std::vector<bool> must_store_;
  std::vector<ValueId> home_;
  std::vector<Draft> drafts_;
};

}  // namespace

Fusion Fuse(const Program& program, const DeviceLimits& limits, bool fuse,
            const std::set<ValueId>& strided) {
  return Fuser(program, limits, fuse).Run(strided);
}

}  // namespace wavekiln
