#include "wavekiln/runtime/cpu/device.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "absl/strings/numbers.h"
#include "wavekiln/graph/host_memory.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"
#include "wavekiln/runtime/cpu/loaded_plan.h"
#include "wavekiln/runtime/cpu/queue.h"
#include "wavekiln/runtime/cpu/row_fft.h"

namespace wavekiln::cpu {
namespace {

constexpr int kMostThreads = 4096;

// The best, if the name is empty.
absl::StatusOr<const Loops*> LoopsNamed(absl::string_view name) {
  const std::vector<Loops>& sets = InstructionSets();
  const auto found = name.empty() ? sets.begin() : std::ranges::find(sets, name, &Loops::name);
  if (found != sets.end()) return &*found;
  std::string choices;
  for (const Loops& set : sets) absl::StrAppend(&choices, choices.empty() ? "" : ", ", set.name);
  return Invalid("WAVEKILN_CPU is '", name, "', but the instruction sets of this processor are ",
                 choices);
}

}  // namespace

absl::StatusOr<DeviceInfo> Describe(int index) {
  WK_ASSIGN_OR_RETURN(const Loops* loops,
                      LoopsNamed(absl::NullSafeStringView(std::getenv("WAVEKILN_CPU"))));
  const int64_t memory = os::UsableMemory();
  return DeviceInfo{
      .index = index,
      .name = kName,
      .driver = loops->name,
      .kind = DeviceKind::kCpu,
      .memory_bytes = memory,
      .limits = {.max_binding_bytes = memory,
                 .binding_alignment = 1,
                 .max_bindings = 256,
                 .shared_bytes = static_cast<int>(2 * kMostPoints * 8 * loops->vector_floats),
                 .max_threads = os::UsableCores(),
                 .subgroup_size = loops->vector_floats,
                 .float64 = true,
                 .int64 = true,
                 .storage8 = true,
                 .storage16 = true,
                 .backend = Backend::kCpu}};
}

absl::StatusOr<std::shared_ptr<backend::Device>> Open(const DeviceOptions& options, int index) {
  WK_ASSIGN_OR_RETURN(DeviceInfo info, Describe(index));
  auto device = std::make_shared<CpuDevice>(std::move(info), options.validate);
  WK_RETURN_IF_ERROR(device->SetThreads(options.threads));
  return device;
}

void Poison(std::byte* memory, int64_t bytes) { std::memset(memory, 0xff, bytes); }

CpuDevice::CpuDevice(DeviceInfo info, bool validates)
    : info_(std::move(info)), loops_(**LoopsNamed(info_.driver)), validates_(validates) {}

absl::Status CpuDevice::SetThreads(int threads) {
  const absl::string_view variable = absl::NullSafeStringView(std::getenv("WAVEKILN_THREADS"));
  if (threads == 0 && !variable.empty() &&
      (!absl::SimpleAtoi(variable, &threads) || threads < 0 || threads > kMostThreads))
    return Invalid("WAVEKILN_THREADS must be a number from 1 to ", kMostThreads, ", not '",
                   variable, "'");
  if (threads < 0 || threads > kMostThreads)
    return Invalid("threads must be from 1 to ", kMostThreads, ", not ", threads);
  threads_ = threads != 0 ? threads : info_.limits.max_threads;
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<std::byte>> CpuDevice::AllocateBytes(int64_t bytes) {
  if (bytes > info_.memory_bytes)
    return PastLimit("cannot allocate ", FormatBytes(bytes), ": the limit of this device is ",
                     FormatBytes(info_.memory_bytes));
  std::shared_ptr<std::byte> memory = AllocateHostBytes(bytes, Contents::kUnset);
  if (memory == nullptr)
    return PastLimit("cannot allocate ", FormatBytes(bytes), ": the host is out of memory");
  ++allocations_;
  if (validates_) Poison(memory.get(), bytes);
  return memory;
}

absl::StatusOr<std::shared_ptr<const backend::Buffer>> CpuDevice::Allocate(int64_t bytes) {
  WK_ASSIGN_OR_RETURN(std::shared_ptr<std::byte> memory, AllocateBytes(bytes));
  return Borrow(std::move(memory));
}

std::shared_ptr<const backend::Buffer> CpuDevice::Borrow(std::shared_ptr<std::byte> memory) {
  return std::make_shared<HostBuffer>(shared_from_this(), std::move(memory));
}

std::shared_ptr<backend::Queue> CpuDevice::NewQueue() { return std::make_shared<Queue>(); }

absl::StatusOr<std::shared_ptr<backend::LoadedPlan>> CpuDevice::Load(Plan plan) {
  return LoadPlan(*this, std::move(plan));
}

}  // namespace wavekiln::cpu
