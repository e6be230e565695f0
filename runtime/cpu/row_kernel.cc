// Each lane of a tile holds another row, so every step of a transform, and all that is fused with
// it, is the same arithmetic on whole vectors. Long rows, and few, are taken one at a time.

#include <algorithm>
#include <bit>

#include "wavekiln/runtime/cpu/row_code.h"
#include "wavekiln/runtime/cpu/threads.h"

namespace wavekiln::cpu {
namespace {

constexpr int64_t kMostCachedPoints = 1 << 20;
constexpr int64_t kGapBytes = 17 * kCacheLine;

class Worker {
 public:
  Worker(const RowCode& code, const Frame& frame, const Launch& launch)
      : code_(code),
        lanes_(code.lanes),
        machine_(frame, launch),
        last_lanes_(machine_.scratch().Take<int64_t>(lanes_)) {
    const int size = SizeOf(code.links[0].fft.part());
    // A few lines between planes keep their points out of each other's sets of the cache.
    const int64_t plane =
        CeilDiv(code.longest * lanes_ * size, kCacheLine) * kCacheLine + kGapBytes;
    std::byte* const all = machine_.scratch().Take((lanes_ > 1 ? 4 : 6) * plane);
    work_ = all + 4 * plane;
    samples_ = {{{all, size}, {all + plane, size}}};
    bins_ = {{{all + 2 * plane, size}, {all + 3 * plane, size}}};
    if (code.means) means_.emplace(*code.means, machine_, frame.capacity());
    if (code.fold) folder_.emplace(*code.fold, machine_, frame.capacity());
    if (code.accumulates) {
      const int64_t tile = code.items.largest().size() * lanes_;
      sums_ = machine_.Take(code.fold->term, code.items.count() * tile);
      terms_ = machine_.Take(code.fold->term, tile);
    }
  }

  void ComputeTask(int64_t first_row) {
    if (lanes_ > 1) return ComputeRows(first_row, nullptr, nullptr);
    const Scratch::Scope scope(machine_.scratch());
    const auto count =
        static_cast<int>(std::min<int64_t>(code_.rows_per_task, code_.row_count - first_row));
    if (code_.row_variable) machine_.variable(*code_.row_variable) = {.base = first_row, .lane = 1};
    const RowFft& first = code_.links.front().fft;
    const RowFft& last = code_.links.back().fft;
    const PlainRows sources = Find(code_.source, kSampleVariable, first.samples(), count);
    const PlainRows targets =
        code_.target ? Find(code_.target, code_.items.axes()[0].variable, last.bins(), count)
                     : PlainRows();
    for (int i = 0; i < count; ++i) ComputeRows(first_row + i, sources[i], targets[i]);
  }

  void ComputeRows(int64_t first_row, std::byte* source, std::byte* target) {
    if (code_.row_variable)
      machine_.variable(*code_.row_variable) = Abreast(first_row, code_.row_count);
    Transform(source, target);
    if (target != nullptr) return;
    for (int64_t number = 0, count = code_.items.count(); number < count; ++number) {
      Tile tile = {code_.items.Enter(number, machine_).steps, lanes_};
      if (code_.period > 0) {
        const int64_t first = first_row % CeilDiv(code_.last_size, code_.period) * code_.period +
                              number * code_.items.largest().steps;
        if (first >= code_.last_size) break;
        tile.steps = static_cast<int>(std::min<int64_t>(tile.steps, code_.last_size - first));
      }
      machine_.Run(code_.store, tile, {},
                   folder_ ? folder_->Fold(tile, 0, code_.fold->terms) : Fields());
    }
    // Loads may name the place in a period, though all places give the same.
    if (code_.period > 0) machine_.variable(code_.items.axes()[0].variable) = {};
  }

  // Each lane adds up its own rows, and then the lanes are merged.
  void AddUpChunk(int64_t row, int64_t chunk) {
    const int64_t terms = code_.fold->terms;
    const int64_t first = chunk * RowCode::kTilesPerChunk * lanes_;
    const int64_t end = std::min(first + RowCode::kTilesPerChunk * lanes_, terms);
    const int64_t tiles = code_.items.count();
    if (code_.row_variable) machine_.variable(*code_.row_variable) = {row};
    for (int64_t term = first; term < end; term += lanes_) {
      machine_.variable(kTermVariable) = Abreast(term, terms);
      Transform(nullptr, nullptr);
      for (int64_t number = 0; number < tiles; ++number) {
        const Tile tile = {code_.items.Enter(number, machine_).steps, lanes_};
        machine_.Run(code_.fold->term, tile, term == first ? SumsOf(number) : terms_);
        if (term == first) continue;
        const int64_t real = std::min<int64_t>(lanes_, end - term);
        if (real == lanes_) folder_->Merge(SumsOf(number), terms_, tile.size());
        for (int64_t at = 0; real < lanes_ && at < tile.size(); at += lanes_)
          folder_->Merge(SumsOf(number) + at, terms_ + at, real);
      }
    }
    for (int64_t number = 0; number < tiles; ++number) {
      const Tile tile = code_.items.Enter(number, machine_);
      for (size_t i = 0; i < terms_.list.size(); ++i) {
        const auto [data, size] = SumsOf(number).list[i];
        machine_.loops().moves.load[std::countr_zero<unsigned>(size)](
            data, {.step = 1, .lane = lanes_}, {lanes_, tile.steps}, terms_.list[i].data, nullptr,
            tile.steps);
      }
      folder_->MergeRows(terms_, std::min<int64_t>(lanes_, end - first), tile.steps);
      if (code_.partials.chunks() == 1) {
        machine_.Run(code_.store, tile, {}, terms_);
      } else {
        (code_.partials.Of(row * tiles + number, machine_) + chunk * tile.steps)
            .CopyFrom(terms_, tile.steps);
      }
    }
  }

  void FinishChunks(int64_t group) {
    const int64_t tiles = code_.items.count();
    if (code_.row_variable) machine_.variable(*code_.row_variable) = {group / tiles};
    const Tile tile = code_.items.Enter(group % tiles, machine_);
    const Fields totals = code_.partials.Of(group, machine_);
    folder_->MergeRows(totals, code_.partials.chunks(), tile.steps);
    machine_.Run(code_.store, tile, {}, totals);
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

  Fields SumsOf(int64_t tile) const { return sums_ + tile * code_.items.largest().size() * lanes_; }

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
      const Fields totals = means_->Fold({1, lanes_}, 0, code_.means->terms);
      for (int memory = RowCode::kMeansMemory; const Fields::Field& total : totals.list)
        machine_.memory(memory++) = total.data;
    }
    const bool is_far = code_.row_count * code_.longest > kMostCachedPoints;
    const Line samples = {samples_.list[0].data, samples_.list[1].data};
    const Line bins = {bins_.list[0].data, bins_.list[1].data};
    const auto offer = [&](const Fields& kept) {
      for (int i = 0; i < 2; ++i) machine_.memory(RowCode::kBinsMemory + i) = kept.list[i].data;
    };
    for (const RowCode::Link& link : code_.links) {
      const Line from =
          source != nullptr ? Line{std::exchange(source, nullptr), nullptr, is_far} : samples;
      const Line to =
          target != nullptr && &link == &code_.links.back() ? Line{target, nullptr, is_far} : bins;
      if (from.im != nullptr) Sweep(link.load, link.fft.samples(), samples_);
      if (lanes_ > 1) {
        link.fft.RunAcross(machine_.loops().transforms, samples, bins, lanes_);
      } else {
        link.fft.RunAlong(machine_.loops().transforms, from, to, work_, samples, bins);
      }
      offer(bins_);
    }
    if (!code_.keep) return;
    Sweep(*code_.keep, code_.links.back().fft.bins(), samples_, bins_);
    offer(samples_);
  }

  const RowCode& code_;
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

class RowKernel final : public TiledKernel {
 public:
  explicit RowKernel(const KernelJob& job) : code_(CompileRows(job, frame_)) {}

  std::string Describe() const override { return code_.description; }

  int floats_abreast() const override {
    const RowFft& fft = code_.links[0].fft;
    return std::max(code_.lanes, fft.strands()) * SizeOf(fft.part()) / 4;
  }

  void Run(const Launch& launch) const override {
    const int64_t chunks = code_.partials.chunks();
    ShareTasks(code_.accumulates ? code_.row_count * chunks
                                 : CeilDiv(code_.row_count, code_.rows_per_task),
               code_.cost, launch.threads, [&](Share& share) {
                 Worker worker(code_, frame_, launch);
                 for (int64_t task = 0; share.Next(task);)
                   code_.accumulates ? worker.AddUpChunk(task / chunks, task % chunks)
                                     : worker.ComputeTask(task * code_.rows_per_task);
               });
    if (chunks == 1) return;
    const int64_t groups = code_.row_count * code_.items.count();
    ShareTasks(groups, static_cast<double>(groups * chunks * code_.items.largest().size()),
               launch.threads, [&](Share& share) {
                 Worker worker(code_, frame_, launch);
                 for (int64_t group = 0; share.Next(group);) worker.FinishChunks(group);
               });
  }

 private:
  RowCode code_;
};

}  // namespace

std::shared_ptr<const TiledKernel> MakeRows(const KernelJob& job) {
  return std::make_shared<RowKernel>(job);
}

}  // namespace wavekiln::cpu
