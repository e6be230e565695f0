// Steps a loop. Its lanes are other lines, and each thread takes other lanes.

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/cpu/kernel.h"
#include "wavekiln/runtime/cpu/scratch.h"
#include "wavekiln/runtime/cpu/step_code.h"
#include "wavekiln/runtime/cpu/threads.h"

namespace wavekiln::cpu {
namespace {

// Between one part of a value of the step, and memory. Strides are in bytes.
struct Carrier {
  template <int kSize, bool kStores>
  static void MoveAll(const Carrier& c, int64_t step) {
    for (int64_t line = 0; line < c.lines; ++line) {
      for (int64_t i = 0; i < c.count; ++i) {
        std::byte* own = c.own + (i * c.lanes + line) * kSize;
        std::byte* far = c.far + line * c.line_stride + step * c.step_stride + i * c.stride;
        std::memcpy(kStores ? far : own, kStores ? own : far, kSize);
      }
    }
  }
  template <int kSize, bool kStores>
  static void MoveOne(const Carrier& c, int64_t step) {
    std::byte* far = c.far + step * c.step_stride;
    std::memcpy(kStores ? far : c.own, kStores ? c.own : far, kSize);
  }
  template <int kSize>
  void ChooseMove(bool stores) {
    const bool is_one = count == 1 && lines == 1;
    move = stores ? (is_one ? MoveOne<kSize, true> : MoveAll<kSize, true>)
                  : (is_one ? MoveOne<kSize, false> : MoveAll<kSize, false>);
  }
  void Move(int64_t step = 0) const { move(*this, step); }

  std::byte* own;
  std::byte* far;
  int64_t count;
  int64_t lanes;
  int64_t lines;
  int64_t stride;
  int64_t step_stride;
  int64_t line_stride;
  void (*move)(const Carrier&, int64_t step) = nullptr;
};

class LoopKernel final : public TiledKernel {
 public:
  explicit LoopKernel(LoopCode loop) : loop_(std::move(loop)), code_(StepCode::Of(loop_)) {
    constexpr int64_t kMostLanes = 32;
    // With fewer lines than this, single floats are as quick, and can go to other threads.
    constexpr int64_t kLeastLanes = 4;
    const int64_t fitting =
        std::min({kMostLanes, loop_.lines, Frame::kStreamingBytes / code_.bytes});
    lanes_ = fitting < kLeastLanes ? 1 : static_cast<int>(std::bit_ceil<uint64_t>(fitting));
    for (const LoopCode::Port& port : loop_.states) AddBuffer(port.outer, false);
    for (const LoopCode::Port& port : loop_.streams) AddBuffer(port.outer, false);
    for (const LoopCode::Port& port : loop_.fixed) AddBuffer(port.outer, false);
    for (const LoopCode::Result& result : loop_.results) {
      AddBuffer(result.outer, true);
      if (result.offset) AddBuffer(*result.offset, false);
    }
  }

  std::string Describe() const override {
    return absl::StrCat(loop_.Describe(), " of ", code_.step.size(), " instructions");
  }

  void Run(const Launch& launch) const override {
    const double cost = static_cast<double>(loop_.lines * loop_.steps) * 4 * std::ssize(code_.step);
    ShareTasks(CeilDiv(loop_.lines, lanes_), cost, launch.threads, [&](Share& share) {
      Scratch& scratch = Scratch::OfThisThread();
      const Scratch::Scope scope(scratch);
      Worker worker(*this, launch, scratch.Take(code_.bytes * lanes_));
      for (int64_t task = 0; share.Next(task);) worker.Run(task * lanes_);
    });
  }

 private:
  class Worker {
   public:
    Worker(const LoopKernel& kernel, const Launch& launch, std::byte* memory)
        : kernel_(kernel), launch_(launch), memory_(memory), lines_(kernel.lanes_) {
      std::memset(memory, 0, code_.bytes * kernel.lanes_);
      for (const auto& [array, table] : code_.tables)
        CarrierOf({array}, 0, const_cast<std::byte*>(table.bytes().data()), 0, false).Move();
      for (const LoopCode::Port& port : loop_.fixed) MoveAll(CarriersOf(port, 0, false));
      RunAll(Bound(code_.once));
    }

    void Run(int64_t first_line) {
      first_line_ = first_line;
      lines_ = std::min<int64_t>(kernel_.lanes_, loop_.lines - first_line);
      for (const LoopCode::Port& port : loop_.states) MoveAll(CarriersOf(port, 1, false));
      Carriers loads;
      Carriers stores;
      std::multimap<int64_t, Carriers> picks;  // By the step that they follow.
      for (const LoopCode::Port& port : loop_.streams)
        Append(loads, CarriersOf(port, loop_.steps, false));
      for (const LoopCode::Result& result : loop_.results) {
        if (!result.step) Append(stores, CarriersOf(result, loop_.steps, true));
        if (result.step) picks.emplace(StepOf(result), CarriersOf(result, 1, true));
      }
      auto pick = picks.lower_bound(0);
      for (int64_t step = 0; step < loop_.steps; ++step) {
        MoveAll(loads, step);
        RunAll(step_);
        MoveAll(stores, step);
        for (; pick != picks.end() && pick->first == step; ++pick) MoveAll(pick->second);
        RunAll(advance_);
      }
    }

   private:
    using Carriers = std::vector<Carrier>;

    static void Append(Carriers& all, const Carriers& more) {
      all.insert(all.end(), more.begin(), more.end());
    }
    static void MoveAll(const Carriers& carriers, int64_t step = 0) {
      for (const Carrier& carrier : carriers) carrier.Move(step);
    }
    static void RunAll(const std::vector<BoundOp>& ops) {
      for (const BoundOp& op : ops) op.Run();
    }

    std::vector<BoundOp> Bound(const std::vector<StepCode::Op>& ops) const {
      std::vector<BoundOp> bound;
      bound.reserve(ops.size());
      for (const StepCode::Op& op : ops)
        bound.push_back(BoundOp::Of(op, launch_.loops, memory_, kernel_.lanes_));
      return bound;
    }

    std::byte* BufferOf(ValueId id) const { return launch_.buffers[kernel_.buffers_.at(id)]; }
    int64_t StepOf(const LoopCode::Result& result) const {
      return *result.step +
             (result.offset ? *reinterpret_cast<const int32_t*>(BufferOf(*result.offset)) : 0);
    }

    // Memory has so many `items` for each line; with 0, one for all.
    Carrier CarrierOf(const StepCode::Parts& parts, size_t part, std::byte* far, int64_t items,
                      bool stores) const {
      const StepCode::Array& array = parts[part];
      const int64_t size = SizeOf(array.dtype);
      const int64_t item = array.count * size * std::ssize(parts);
      Carrier carrier = {memory_ + array.offset * kernel_.lanes_,
                         far + first_line_ * items * item + part * size,
                         array.count,
                         kernel_.lanes_,
                         lines_,
                         size * std::ssize(parts),
                         item,
                         items * item};
      if (size == 1) carrier.ChooseMove<1>(stores);
      if (size == 2) carrier.ChooseMove<2>(stores);
      if (size == 4) carrier.ChooseMove<4>(stores);
      if (size == 8) carrier.ChooseMove<8>(stores);
      return carrier;
    }

    Carriers CarriersOf(const LoopCode::Port& port, int64_t items, bool stores) const {
      const StepCode::Parts& parts = code_.values.at(port.inner);
      Carriers carriers;
      for (size_t part = 0; part < parts.size(); ++part)
        carriers.push_back(CarrierOf(parts, part, BufferOf(port.outer), items, stores));
      return carriers;
    }

    const LoopKernel& kernel_;
    const LoopCode& loop_ = kernel_.loop_;
    const StepCode& code_ = kernel_.code_;
    const Launch& launch_;
    std::byte* memory_;
    int64_t first_line_ = 0;
    int64_t lines_;
    const std::vector<BoundOp> step_ = Bound(code_.step);
    const std::vector<BoundOp> advance_ = Bound(code_.advance);
  };

  void AddBuffer(ValueId id, bool is_written) { buffers_[id] = frame_.MemoryOf({id, is_written}); }

  const LoopCode loop_;
  const StepCode code_;
  int lanes_;
  std::map<ValueId, int> buffers_;
};

}  // namespace

std::shared_ptr<const TiledKernel> MakeLoop(const KernelJob& job, const Target& target) {
  return std::make_shared<LoopKernel>(PullLoop(job, target));
}

}  // namespace wavekiln::cpu
