#include "wavekiln/runtime/stream/crew.h"

#include <algorithm>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// For each device, so many results may wait for one that is slow.
constexpr size_t kMostWaiting = 3;

}  // namespace

Crew::Crew(const std::vector<Device>& devices, bool fuse, std::optional<int64_t> memory) {
  for (const Device& device : devices) {
    const Budget own = {device.info().limits, fuse, memory.value_or(device.info().memory_bytes / 2),
                        RecallOf(device.backend())};
    if (members_.empty()) budget_ = own;
    if (!members_.empty()) budget_.others.push_back(own.limits);
    budget_.bytes = std::min(budget_.bytes, own.bytes);
    members_.push_back({std::make_unique<BlockRunner>(device, own)});
  }
}

absl::Status Crew::Start(const Block& block, const TensorMap& inputs, Carried& carried,
                         bool keeps_order, BlockRunner::Consumer consumer) {
  if (members_.size() == 1) {
    ++members_[0].blocks;
    return first().Start(block, inputs, carried.on[0], std::move(consumer));
  }
  const std::optional<int> wanted =
      block.seeds.empty() ? std::nullopt : std::optional(carried.last);
  std::optional<int> idle;
  WK_RETURN_IF_ERROR(ConsumeUntil([&] {
    return (idle = IdleMember(wanted)) && jobs_.size() < kMostWaiting * members_.size();
  }));
  carried.last = *idle;
  ++members_[*idle].blocks;
  Job& job = jobs_.emplace_back(Job{*idle, keeps_order, std::move(consumer)});
  job.work =
      std::async(std::launch::async, [this, block, inputs, &job, &states = carried.on[*idle]] {
        absl::StatusOr<TensorMap> results = PastLimit("the host is out of memory");
        try {
          results = members_[job.member].runner->Compute(block, inputs, states);
        } catch (const std::bad_alloc&) {
          members_[job.member].runner->Abandon();
        }
        const std::lock_guard lock(mutex_);
        job.results = std::move(results);
        has_results_.notify_one();
      });
  return absl::OkStatus();
}

std::optional<int> Crew::IdleMember(std::optional<int> wanted) const {
  for (int member = 0; member < std::ssize(members_); ++member) {
    const auto is_its_work = [&](const Job& job) { return job.member == member && !job.results; };
    if (wanted.value_or(member) == member && std::ranges::none_of(jobs_, is_its_work))
      return member;
  }
  return std::nullopt;
}

absl::Status Crew::ConsumeUntil(absl::FunctionRef<bool()> is_done) {
  for (std::unique_lock lock(mutex_);;) {
    const auto ready = std::ranges::find_if(jobs_, [&](const Job& job) {
      return job.results && (!job.keeps_order || &job == &jobs_.front());
    });
    if (ready == jobs_.end()) {
      if (is_done()) return absl::OkStatus();
      has_results_.wait(lock);
      continue;
    }
    lock.unlock();
    WK_RETURN_IF_ERROR(ready->results->status());
    WK_RETURN_IF_ERROR(ready->consumer(**ready->results));
    jobs_.erase(ready);
    lock.lock();
  }
}

absl::Status Crew::Drain() {
  WK_RETURN_IF_ERROR(ConsumeUntil([&] { return jobs_.empty(); }));
  return first().Drain();
}

void Crew::Abandon() {
  jobs_.clear();
  first().Abandon();
}

int64_t Crew::peak_bytes() const {
  int64_t most = 0;
  for (const Member& member : members_) most = std::max(most, member.runner->peak_bytes());
  return most;
}

std::vector<int64_t> Crew::blocks() const {
  std::vector<int64_t> counts(members_.size());
  std::ranges::transform(members_, counts.begin(), &Member::blocks);
  return counts;
}

}  // namespace wavekiln
