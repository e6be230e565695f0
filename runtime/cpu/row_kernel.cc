// Each lane of a tile holds another row, so every step of a transform, and all that is fused with
// it, is the same arithmetic on whole vectors. Long rows, and few, are taken one at a time.

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "wavekiln/runtime/cpu/folds.h"
#include "wavekiln/runtime/cpu/row_fft.h"
#include "wavekiln/runtime/cpu/threads.h"
#include "wavekiln/runtime/cpu/tiling.h"
#include "wavekiln/runtime/fuse/spectrum.h"

namespace wavekiln::cpu {
namespace {

// The kernel's own memories: the two planes of the latest bins, and then the totals of the means.
constexpr int kBinsMemory = 0;
constexpr int kMeansMemory = 2;
// Short rows come in wider tiles, of up to this many points; or more, where memory runs across them.
constexpr int64_t kTilePoints = 1024;
constexpr int64_t kWideTilePoints = 8192;
// Rows are taken alone from this length on; or the second, if there is nothing to interpret.
constexpr int64_t kLeastLonePoints = 2048;
constexpr int64_t kLeastPlainPoints = 256;
constexpr int64_t kMostCachedPoints = 1 << 20;
constexpr int kMostLanes = 64;
constexpr int64_t kGapBytes = 17 * 64;
// Tiles of rows that one task adds up.
constexpr int64_t kTilesPerChunk = 32;

int PartCount(DType dtype) { return IsComplex(dtype) ? 2 : 1; }

class RowKernel final : public TiledKernel {
 public:
  explicit RowKernel(const KernelJob& job)
      : accumulates_(job.kernel.rows()->accumulates),
        row_count_(RowCount(job.kernel.shape, *job.kernel.rows())),
        period_(job.kernel.rows()->period),
        last_size_(job.kernel.shape.empty() ? 1 : job.kernel.shape.back()) {
    const Accesses accesses(job.code);
    const bool is_across = NameVariables(job, accesses);
    const bool is_lone = TakesLoneRows(job, is_across);
    for (int link = static_cast<int>(job.code.links.size()) - 1; link >= 0; --link) {
      const LinkCode& code = job.code.links[link];
      links_.push_back({RowFft(code, is_lone ? StrandsOf(code, job.limits) : 0)});
      details_.push_back(absl::StrCat(DescribeFft(job.program, job.kernel.rows()->chain[link].fft),
                                      " as ", links_.back().fft.Describe()));
    }
    ChooseLanes(job, is_lone, is_across);
    CompileCodes(job.code);
    if (is_lone) FindPlainEnds(job);

    const int steps = frame_.capacity() / lanes_;
    Tiling filled = items_;
    const int items = filled.ChooseSteps(accesses, steps);
    if (fold_ && !accumulates_ && !fold_->dot && fold_->terms > items) {
      fold_->abreast = static_cast<int>(std::min<int64_t>(steps, fold_->terms));
    } else {
      items_ = std::move(filled);
    }
    if (means_) means_->abreast = static_cast<int>(std::min<int64_t>(steps, means_->terms));
    if (accumulates_) {
      partials_ = Partials(frame_, *fold_, row_count_ * items_.count(),
                           CeilDiv(fold_->terms, kTilesPerChunk * lanes_), items);
    }
    Estimate(static_cast<double>(Elements(job.kernel.shape)) / static_cast<double>(row_count_));
  }

  std::string Describe() const override {
    return absl::StrCat(absl::StrJoin(details_, ", then "), "; ", lanes_,
                        lanes_ > 1 ? " rows" : " row", " in a tile",
                        accumulates_ ? ", added up" : "");
  }

  int floats_abreast() const override {
    return std::max(lanes_, links_[0].fft.strands()) * SizeOf(links_[0].fft.part()) / 4;
  }

  void Run(const Launch& launch) const override;

 private:
  class Worker;

  struct Link {
    RowFft fft;
    TileCode load = {};
  };

  // The rows that could share a tile.
  int64_t side_by_side(const KernelJob& job) const {
    return accumulates_ ? job.code.fold->terms : row_count_;
  }

  static int StrandsOf(const LinkCode& link, const DeviceLimits& limits) {
    return StrandsFor(PointsOf(link.fft, link.length), PartOf(link.result), limits);
  }

  bool TakesLoneRows(const KernelJob& job, bool is_across) const {
    int64_t longest = 0;
    for (const LinkCode& link : job.code.links) {
      if (StrandsOf(link, job.limits) == 0) return false;
      longest = std::max(longest, PointsOf(link.fft, link.length));
    }
    if (period_ > 0 || longest > kMostPoints || 2 * side_by_side(job) < StrandsOf(job.code.links[0], job.limits))
      return true;
    const bool is_plain = job.code.links.size() == 1 && job.code.links[0].load.lines.size() == 1 &&
                          job.code.store.lines.size() == 2;
    // Means load a row once more, which is cheaper if it need not be transposed.
    const int64_t least = is_plain ? kLeastPlainPoints : kLeastLonePoints / (job.code.means ? 2 : 1);
    return !is_across && (!job.code.fold || accumulates_) && longest >= least;
  }

  void ChooseLanes(const KernelJob& job, bool is_lone, bool is_across) {
    for (const Link& link : links_)
      longest_ = std::max({longest_, link.fft.samples(), link.fft.bins()});
    if (is_lone) {
      rows_per_task_ = static_cast<int>(CeilDiv(kWideTilePoints, longest_));
      return;
    }
    lanes_ = job.limits.subgroup_size * 4 / SizeOf(links_[0].fft.part());
    while (2 * lanes_ * longest_ <= (is_across ? kWideTilePoints : kTilePoints) &&
           lanes_ < std::min<int64_t>(kMostLanes, side_by_side(job)))
      lanes_ *= 2;
    rows_per_task_ = lanes_;
  }

  void FindPlainEnds(const KernelJob& job) {
    const TileCode& load = links_[0].load;
    const auto first = load.LoadOf(load.results.front());
    if (first && first->second == 0 && first->first.parts == std::ssize(load.results) &&
        load.LoadOf(load.results.back()) == std::pair(first->first, first->first.parts - 1) &&
        std::ranges::count(load.ops, TileCode::Op::kLookup, &TileCode::Op::kind) == 0)
      source_ = first->first;
    const std::optional<int> axis = job.kernel.rows()->bin_axis;
    const TileCode::Op& store = store_.ops.back();
    const auto parts = static_cast<size_t>(PartCount(job.code.links[0].result));
    if (!axis || store.operands.size() != parts || store_.ops.size() != parts + 1) return;
    for (size_t i = 0; i < parts; ++i) {
      const TileCode::Op& bins = store_.SourceOf(store.operands[i]);
      if (bins.kind != TileCode::Op::kLoad || bins.number != kBinsMemory + static_cast<int>(i)) return;
    }
    target_ = {store.number, store.index, static_cast<int>(parts)};
  }

  // The axes that pick a row become one variable. Neighbouring rows differ in the one that suits
  // memory best. Gives whether some of them are neighbours there.
  bool NameVariables(const KernelJob& job, const Accesses& accesses) {
    const Shape& shape = job.kernel.shape;
    frame_.variables = VariablesOf(job);
    std::vector<int> axes = job.kernel.rows()->axes;
    items_ = Tiling(accesses.Collapse(shape, AxesBut(shape, axes), frame_.variables));
    if (period_ > 0) axes.pop_back();
    std::vector<Axis> joined = accesses.Collapse(shape, axes, frame_.variables);
    const int last = static_cast<int>(shape.size()) - 1;
    if (period_ > 0) joined.push_back({last, CeilDiv(last_size_, period_)});
    if (joined.empty()) return false;
    const auto best =
        std::ranges::min_element(joined.rbegin(), joined.rend(), {},
                                 [&](const Axis& axis) { return accesses.LaneCost(axis); });
    if (period_ == 0) std::rotate(std::prev(best.base()), best.base(), joined.end());
    row_variable_ = joined[0].variable;
    Shape sizes;
    for (const Axis& axis : joined) sizes.push_back(axis.size);
    const Coords coords = Unflatten(Index::Variable(*row_variable_, row_count_), sizes);
    for (size_t i = 0; i < joined.size(); ++i) frame_.variables[joined[i].variable] = coords[i];
    if (period_ > 0) {
      items_ = Tiling({{last + 1, period_}});
      frame_.variables[last] = coords.back() * period_ + Index::Variable(last + 1, period_);
    }
    return joined.back().size >= 4 && accesses.RunAlong(joined.back());
  }

  TileBuilder::Parts LoadOwn(TileBuilder& builder, int memory, DType dtype,
                             const Index& step) const {
    TileBuilder::Parts parts;
    for (int i = 0; i < PartCount(dtype); ++i)
      parts.push_back(builder.Load(memory + i, PartOf(dtype),
                                   step * lanes_ + Index::Variable(kLaneVariable, lanes_))[0]);
    return parts;
  }

  static TileBuilder::Parts Kept(TileBuilder& builder, const LinkCode& code, const RowFft& fft,
                                 TileBuilder::Parts bin) {
    for (int& part : bin) {
      if (fft.scale() == 1) break;
      const int scale = builder.Literal(Scalar::Float(fft.scale()), fft.part())[0];
      part = builder.Apply(Opcode::kMul, fft.part(), {part, scale});
    }
    return builder.Splice(code.keep, {bin})[0];
  }

  void CompileCodes(const KernelCode& code) {
    frame_.own_memories = kMeansMemory;
    for (int i = 0; code.means && i < std::ssize(code.means->identity.results); ++i)
      frame_.own_memories += PartCount(code.means->identity.result_type(i));

    // Bins are mapped as they are read, unless a fold over them may read each many times.
    if (code.fold && !accumulates_ &&
        (code.links[0].keep.lines.size() > 1 || links_.back().fft.scale() != 1)) {
      TileBuilder builder(frame_);
      keep_ = builder.Finish({Kept(builder, code.links[0], links_.back().fft,
                                   builder.Argument(code.links[0].result))});
    }
    const auto bins = [&](TileBuilder& builder, int link, const Index& bin) {
      const LinkCode& own = code.links[link];
      if (link == 0 && keep_) return LoadOwn(builder, kBinsMemory, own.keep.result_type(), bin);
      return Kept(builder, own, links_.rbegin()[link].fft,
                  LoadOwn(builder, kBinsMemory, own.result, bin));
    };

    if (code.means) {
      frame_.variables[kSampleVariable] = Index::Variable(kSampleVariable, code.means->terms);
      means_.emplace(frame_, *code.means);
    }
    for (size_t link = 0; link < links_.size(); ++link) {
      Link& own = links_.rbegin()[static_cast<int>(link)];
      frame_.variables[kSampleVariable] = Index::Variable(kSampleVariable, own.fft.samples());
      TileBuilder builder(frame_, bins);
      TileBuilder::Values means;
      for (int i = 0, memory = kMeansMemory; memory < frame_.own_memories; ++i) {
        means.push_back(LoadOwn(builder, memory, code.means->identity.result_type(i), 0));
        memory += static_cast<int>(means.back().size());
      }
      own.load = builder.Finish(builder.Splice(code.links[link].load, means));
    }
    if (code.fold) fold_.emplace(frame_, *code.fold, bins);
    store_ = Compile(frame_, code.store, code.fold ? &code.fold->identity : nullptr, bins);
  }

  void Estimate(double items) {
    const double terms = fold_ ? static_cast<double>(fold_->terms) : 0;
    double row =
        items * (fold_ ? fold_->cost() * (accumulates_ ? 1 : terms) + store_.cost : store_.cost);
    for (const Link& link : links_)
      row += link.fft.cost() + static_cast<double>(link.fft.samples()) * link.load.cost;
    cost_ = row * static_cast<double>(row_count_) * (accumulates_ ? terms : 1);
  }

  const bool accumulates_;
  const int64_t row_count_;
  const int64_t period_;
  const int64_t last_size_;  // Of the roots.
  std::vector<Link> links_;  // In the order in which they run.
  std::vector<std::string> details_;
  int64_t longest_ = 0;  // Of their samples and bins.
  int lanes_ = 1;
  int rows_per_task_ = 1;
  // A lone row's transform reads and writes memory itself, if nothing is fused on that side.
  std::optional<PlainAccess> source_;
  std::optional<PlainAccess> target_;
  std::optional<int> row_variable_;
  Tiling items_;  // Of one row, along the steps alone.
  std::optional<TiledFold> means_;
  std::optional<TileCode> keep_;  // Of the last link, if it is a pass of its own.
  std::optional<TiledFold> fold_;
  TileCode store_;
  Partials partials_;
  double cost_ = 0;
};

class RowKernel::Worker {
 public:
  Worker(const RowKernel& kernel, const Launch& launch)
      : kernel_(kernel),
        lanes_(kernel.lanes_),
        machine_(kernel.frame_, launch),
        last_lanes_(machine_.scratch().Take<int64_t>(lanes_)) {
    const int size = SizeOf(kernel.links_[0].fft.part());
    // A few lines between planes keep their points out of each other's sets of the cache.
    const int64_t plane = CeilDiv(kernel.longest_ * lanes_ * size, 64) * 64 + kGapBytes;
    std::byte* const all = machine_.scratch().Take((lanes_ > 1 ? 4 : 6) * plane);
    work_ = all + 4 * plane;
    samples_ = {{{all, size}, {all + plane, size}}};
    bins_ = {{{all + 2 * plane, size}, {all + 3 * plane, size}}};
    if (kernel.means_) means_.emplace(*kernel.means_, machine_, kernel.frame_.capacity());
    if (kernel.fold_) folder_.emplace(*kernel.fold_, machine_, kernel.frame_.capacity());
    if (kernel.accumulates_) {
      const int64_t tile = kernel.items_.largest().size() * lanes_;
      sums_ = machine_.Take(kernel.fold_->term, kernel.items_.count() * tile);
      terms_ = machine_.Take(kernel.fold_->term, tile);
    }
  }

  void ComputeTask(int64_t first_row) {
    if (lanes_ > 1) return ComputeRows(first_row, nullptr, nullptr);
    const Scratch::Scope scope(machine_.scratch());
    const auto count =
        static_cast<int>(std::min<int64_t>(kernel_.rows_per_task_, kernel_.row_count_ - first_row));
    if (kernel_.row_variable_)
      machine_.variable(*kernel_.row_variable_) = {.base = first_row, .lane = 1};
    const RowFft& first = kernel_.links_.front().fft;
    const RowFft& last = kernel_.links_.back().fft;
    const PlainRows sources = Find(kernel_.source_, kSampleVariable, first.samples(), count);
    const PlainRows targets =
        kernel_.target_ ? Find(kernel_.target_, kernel_.items_.axes()[0].variable, last.bins(), count)
                        : PlainRows();
    for (int i = 0; i < count; ++i) ComputeRows(first_row + i, sources[i], targets[i]);
  }

  void ComputeRows(int64_t first_row, std::byte* source, std::byte* target) {
    if (kernel_.row_variable_)
      machine_.variable(*kernel_.row_variable_) = Abreast(first_row, kernel_.row_count_);
    Transform(source, target);
    if (target != nullptr) return;
    for (int64_t number = 0, count = kernel_.items_.count(); number < count; ++number) {
      Tile tile = {kernel_.items_.Enter(number, machine_).steps, lanes_};
      if (kernel_.period_ > 0) {
        const int64_t first = first_row % CeilDiv(kernel_.last_size_, kernel_.period_) * kernel_.period_ +
                              number * kernel_.items_.largest().steps;
        if (first >= kernel_.last_size_) break;
        tile.steps = static_cast<int>(std::min<int64_t>(tile.steps, kernel_.last_size_ - first));
      }
      machine_.Run(kernel_.store_, tile, {},
                   folder_ ? folder_->Fold(tile, 0, kernel_.fold_->terms) : Fields());
    }
    // Loads may name the place in a period, though all places give the same.
    if (kernel_.period_ > 0) machine_.variable(kernel_.items_.axes()[0].variable) = {};
  }

  // Each lane adds up its own rows, and then the lanes are merged.
  void AddUpChunk(int64_t row, int64_t chunk) {
    const int64_t terms = kernel_.fold_->terms;
    const int64_t first = chunk * kTilesPerChunk * lanes_;
    const int64_t end = std::min(first + kTilesPerChunk * lanes_, terms);
    const int64_t tiles = kernel_.items_.count();
    if (kernel_.row_variable_) machine_.variable(*kernel_.row_variable_) = {row};
    for (int64_t term = first; term < end; term += lanes_) {
      machine_.variable(kTermVariable) = Abreast(term, terms);
      Transform(nullptr, nullptr);
      for (int64_t number = 0; number < tiles; ++number) {
        const Tile tile = {kernel_.items_.Enter(number, machine_).steps, lanes_};
        machine_.Run(kernel_.fold_->term, tile, term == first ? SumsOf(number) : terms_);
        if (term == first) continue;
        const int64_t real = std::min<int64_t>(lanes_, end - term);
        if (real == lanes_) folder_->Merge(SumsOf(number), terms_, tile.size());
        for (int64_t at = 0; real < lanes_ && at < tile.size(); at += lanes_)
          folder_->Merge(SumsOf(number) + at, terms_ + at, real);
      }
    }
    for (int64_t number = 0; number < tiles; ++number) {
      const Tile tile = kernel_.items_.Enter(number, machine_);
      for (size_t i = 0; i < terms_.list.size(); ++i) {
        const auto [data, size] = SumsOf(number).list[i];
        machine_.loops().moves.load[std::countr_zero<unsigned>(size)](
            data, {.step = 1, .lane = lanes_}, {lanes_, tile.steps}, terms_.list[i].data, nullptr, tile.steps);
      }
      folder_->MergeRows(terms_, std::min<int64_t>(lanes_, end - first), tile.steps);
      if (kernel_.partials_.chunks() == 1) {
        machine_.Run(kernel_.store_, tile, {}, terms_);
      } else {
        (kernel_.partials_.Of(row * tiles + number, machine_) + chunk * tile.steps)
            .CopyFrom(terms_, tile.steps);
      }
    }
  }

  void FinishChunks(int64_t group) {
    const int64_t tiles = kernel_.items_.count();
    if (kernel_.row_variable_) machine_.variable(*kernel_.row_variable_) = {group / tiles};
    const Tile tile = kernel_.items_.Enter(group % tiles, machine_);
    const Fields totals = kernel_.partials_.Of(group, machine_);
    folder_->MergeRows(totals, kernel_.partials_.chunks(), tile.steps);
    machine_.Run(kernel_.store_, tile, {}, totals);
  }

 private:
  struct PlainRows {
    std::byte* operator[](int row) const {
      return memory != nullptr ? memory + (at.base + at.OfLane(row)) * size : nullptr;
    }

    std::byte* memory = nullptr;
    int64_t size = 0;
    Pattern at = {};
  };

  // None, unless each lies in one piece as `variable` runs along it.
  PlainRows Find(const std::optional<PlainAccess>& access, int variable, int64_t length, int rows) {
    if (!access) return {};
    machine_.variable(variable) = {.term = 1};
    const std::optional<Pattern> at =
        machine_.Finder({1, rows}, {static_cast<int>(length)}).Find(*access);
    if (!at || at->term != 1) return {};
    return {machine_.memory(access->memory), int64_t{access->parts} * samples_.list[0].size, *at};
  }

  Fields SumsOf(int64_t tile) const {
    return sums_ + tile * kernel_.items_.largest().size() * lanes_;
  }

  // Lanes past the last row repeat it, and so store what it stores.
  Pattern Abreast(int64_t first, int64_t end) {
    if (first + lanes_ <= end) return {.base = first, .lane = 1};
    for (int lane = 0; lane < lanes_; ++lane) last_lanes_[lane] = std::min(first + lane, end - 1);
    return {.lanes = last_lanes_};
  }

  // Runs a code on each of `count` samples or bins.
  void Sweep(const TileCode& code, int64_t count, const Fields& results,
             const Fields& arguments = {}) {
    machine_.Sweep(code, kSampleVariable, {static_cast<int>(count), lanes_}, results, arguments);
  }

  void Transform(std::byte* source, std::byte* target) {
    if (means_) {
      const Fields totals = means_->Fold({1, lanes_}, 0, kernel_.means_->terms);
      for (int memory = kMeansMemory; const Fields::Field& total : totals.list)
        machine_.memory(memory++) = total.data;
    }
    const bool is_far = kernel_.row_count_ * kernel_.longest_ > kMostCachedPoints;
    const Line samples = {samples_.list[0].data, samples_.list[1].data};
    const Line bins = {bins_.list[0].data, bins_.list[1].data};
    const auto offer = [&](const Fields& kept) {
      for (int i = 0; i < 2; ++i) machine_.memory(kBinsMemory + i) = kept.list[i].data;
    };
    for (const Link& link : kernel_.links_) {
      const Line from = source != nullptr ? Line{std::exchange(source, nullptr), nullptr, is_far} : samples;
      const Line to = target != nullptr && &link == &kernel_.links_.back() ? Line{target, nullptr, is_far} : bins;
      if (from.im != nullptr) Sweep(link.load, link.fft.samples(), samples_);
      if (lanes_ > 1) {
        link.fft.RunAcross(machine_.loops().transforms, samples, bins, lanes_);
      } else {
        link.fft.RunAlong(machine_.loops().transforms, from, to, work_, samples, bins);
      }
      offer(bins_);
    }
    if (!kernel_.keep_) return;
    Sweep(*kernel_.keep_, kernel_.links_.back().fft.bins(), samples_, bins_);
    offer(samples_);
  }

  const RowKernel& kernel_;
  const int lanes_;
  Machine machine_;
  int64_t* last_lanes_;
  Fields samples_;
  Fields bins_;
  std::byte* work_;  // For a lone row.
  std::optional<Folder> means_;
  std::optional<Folder> folder_;
  Fields sums_;  // When rows are added up: for each item and lane.
  Fields terms_;
};

void RowKernel::Run(const Launch& launch) const {
  const int64_t chunks = partials_.chunks();
  ShareTasks(accumulates_ ? row_count_ * chunks : CeilDiv(row_count_, rows_per_task_), cost_,
             launch.threads, [&](Share& share) {
               Worker worker(*this, launch);
               for (int64_t task = 0; share.Next(task);)
                 accumulates_ ? worker.AddUpChunk(task / chunks, task % chunks)
                              : worker.ComputeTask(task * rows_per_task_);
             });
  if (chunks == 1) return;
  const int64_t groups = row_count_ * items_.count();
  ShareTasks(groups, static_cast<double>(groups * chunks * items_.largest().size()), launch.threads,
             [&](Share& share) {
               Worker worker(*this, launch);
               for (int64_t group = 0; share.Next(group);) worker.FinishChunks(group);
             });
}

}  // namespace

std::shared_ptr<const TiledKernel> MakeRows(const KernelJob& job) {
  return std::make_shared<RowKernel>(job);
}

}  // namespace wavekiln::cpu
