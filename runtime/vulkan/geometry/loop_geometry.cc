#include "wavekiln/runtime/vulkan/geometry/loop_geometry.h"

#include <algorithm>
#include <bit>

#include "wavekiln/runtime/vulkan/geometry/geometry.h"

namespace wavekiln::vulkan {

std::map<ValueId, TensorType> OwnValues(const LoopCode& loop) {
  std::map<ValueId, TensorType> own = loop.types;
  for (const auto* ports : {&loop.streams, &loop.fixed}) {
    for (const LoopCode::Port& port : *ports) own.erase(port.inner);
  }
  return own;
}

LoopGeometry PlanLoop(const LoopCode& loop, const DeviceLimits& limits) {
  // For smaller values, waiting for other threads would cost more than they save.
  constexpr int64_t kMostForOneThread = 16;
  constexpr int kLinesInGroup = 64;
  // A dispatch with fewer threads takes no less time.
  constexpr int64_t kLeastThreads = 256;
  int64_t largest = 1;
  int64_t bytes = 0;
  for (const auto& [id, type] : OwnValues(loop)) {
    largest = std::max(largest, type.elements());
    const int size = std::max(SizeOf(type.dtype), IsComplex(type.dtype) ? 8 : 4);
    bytes += CeilDiv(type.elements() * size, 16) * 16;
  }
  const auto at_most = [](int64_t wanted, int most) {
    return static_cast<int>(std::min<int64_t>(std::bit_ceil<uint64_t>(wanted), most));
  };
  const int width = largest <= kMostForOneThread ? 1 : at_most(largest, MapThreads(limits));

  // Of one thread, in one step. Functions such as the sine have loops too.
  int64_t work = 0;
  int64_t turns = 1;
  for (const auto& [shape, code] : loop.stages) {
    const int64_t terms = code.fold ? code.fold->terms : 0;
    const int64_t each =
        code.store.Work() +
        (code.fold ? terms * (code.fold->term.Work() + code.fold->combine.Work()) : 0);
    work += CeilDiv(Elements(shape), width) * each;
    turns += CeilDiv(Elements(shape), width) * (2 + terms + each / 16) + 1;
  }
  const int64_t moves = (CeilDiv(largest, width) + 1) * std::ssize(loop.states);
  turns += moves + (CeilDiv(largest, width) + 1) * std::ssize(loop.results);
  work = Elements({work, std::max(loop.lines * width, kLeastThreads)});
  const int64_t round_steps = std::clamp<int64_t>(
      std::min((limits.max_loop_iterations - 2 * moves - 1) / turns, limits.max_work / work), 1,
      loop.steps);

  using enum LoopGeometry::Memory;
  return {.width = width,
          .threads = width > 1 ? width : at_most(loop.lines, kLinesInGroup),
          .memory = width == 1                     ? kRegisters
                    : bytes <= limits.shared_bytes ? kShared
                                                   : kBuffer,
          .bytes = bytes,
          .round_steps = round_steps,
          .loop_iterations = round_steps * turns + 2 * moves,
          .work = Elements({work, loop.steps})};
}

}  // namespace wavekiln::vulkan
