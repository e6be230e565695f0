#include "wavekiln/runtime/stream/keeper.h"

#include <algorithm>
#include <cmath>

#include "wavekiln/graph/files.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"
#include "wavekiln/runtime/stream/fetch.h"

namespace wavekiln {

void AddSink(Sinks& sinks, ValueId id, const TensorSink& sink) {
  const auto [entry, is_new] = sinks.emplace(id, sink);
  if (is_new) return;
  if (sink.in_order_along) entry->second.in_order_along = sink.in_order_along;
  entry->second.write = [first = entry->second.write, second = sink.write](const Region& region,
                                                                           const Tensor& block) {
    WK_RETURN_IF_ERROR(first(region, block));
    return second(region, block);
  };
}

Keeper::Keeper(const Program& program, const std::vector<Pass>& passes, Sources sources,
               Sinks sinks, int64_t room)
    : program_(program),
      passes_(passes),
      sources_(std::move(sources)),
      sinks_(std::move(sinks)),
      reads_(passes.size()) {
  for (int number = 0; const Pass& pass : passes) {
    // A pass that was planned for a longer recording may read what this one's end does not need.
    const bool is_own = pass.domain == DomainIn(program, pass);
    const Needs needs = AllNeeds(program, pass);
    for (ValueId id = 0; id < program.size(); ++id) {
      const bool is_at_hand =
          sources_.contains(id) || kept_.contains(id) || program[id].as<prim::Reduce>() != nullptr;
      if (!pass.given[id] || !(needs.of[id] || (!is_own && is_at_hand))) continue;
      reads_[number].push_back(id);
      NoteRead(id, is_own ? *needs.of[id] : Region::Whole(program[id].type.shape), number);
    }
    for (const ValueId id : pass.stored) kept_.emplace(id, Kept{number});
    ++number;
  }
  std::erase_if(kept_, [](const auto& entry) { return !entry.second.region; });
  ShareOut(room);
}

// What lives long is written once and read often, which a file's cache serves well.
void Keeper::ShareOut(int64_t room) {
  std::vector<std::pair<int, ValueId>> by_life;
  for (const auto& [id, kept] : kept_) by_life.emplace_back(kept.last_read_by - kept.stored_by, id);
  std::ranges::sort(by_life);
  std::vector<int64_t> left(passes_.size(), room);
  for (const auto& [life, id] : by_life) {
    Kept& kept = kept_.at(id);
    const std::span during = std::span(left).subspan(kept.stored_by, life + 1);
    kept.room =
        std::min(std::ranges::min(during), Store::BytesFor(program_[id].type, *kept.region));
    for (int64_t& bytes : during) bytes -= kept.room;
  }
}

void Keeper::NoteRead(ValueId id, const Region& region, int pass) {
  if (const auto kept = kept_.find(id); kept != kept_.end()) {
    kept->second.region = Hull(kept->second.region.value_or(region), region);
    kept->second.last_read_by = pass;
  } else if (!sources_.contains(id) && program_[id].as<prim::View>() != nullptr) {
    for (size_t i = 0; const ValueId input : program_[id].inputs)
      NoteRead(input, *RegionRead(program_, id, region, i++), pass);
  }
}

absl::Status Keeper::CheckSpace() const {
  std::vector<double> totals(passes_.size());
  for (const auto& [id, kept] : kept_) {
    for (int pass = kept.stored_by; pass <= kept.last_read_by; ++pass)
      totals[pass] +=
          static_cast<double>(kept.region->elements()) * SizeOf(program_[id].type.dtype) -
          static_cast<double>(kept.room);
  }
  const auto most = std::ranges::max_element(totals);
  if (most == totals.end() || *most <= 0) return absl::OkStatus();
  const int64_t needed = std::llround(std::min(*most, 0x1p62));
  const std::optional<int64_t> free = FreeBytes(os::ScratchFolder());
  if (needed <= free.value_or(needed)) return absl::OkStatus();
  const Pass& pass = passes_[most - totals.begin()];
  return PastLimit(
      program_.OriginOf(pass.stored.empty() ? pass.folds[0] : pass.stored[0]).description,
      ": it needs ", FormatBytes(needed), " of temporary files, but ", os::ScratchFolder(), " has ",
      FormatBytes(*free), " free; set TMPDIR to move them");
}

TensorSource Keeper::SourceOf(ValueId id) const {
  if (sources_.contains(id)) return sources_.at(id);
  const std::vector<ValueId>& inputs = program_[id].inputs;
  return Fetched(program_, id, SourceOf(inputs[0]),
                 inputs.size() > 1 ? std::optional(SourceOf(inputs[1])) : std::nullopt);
}

Sources Keeper::SourcesFor(int pass) const {
  Sources sources;
  for (const ValueId id : reads_[pass]) {
    if (sources_.contains(id) || program_[id].as<prim::View>() != nullptr)
      sources.emplace(id, SourceOf(id));
  }
  return sources;
}

absl::StatusOr<std::vector<RegionWriter>> Keeper::WritersFor(int pass) {
  std::vector<RegionWriter> writers;
  for (const ValueId id : passes_[pass].stored) {
    if (const auto kept = kept_.find(id); kept != kept_.end() && kept->second.stored_by == pass) {
      std::shared_ptr<Store>& store = kept->second.store;
      WK_ASSIGN_OR_RETURN(
          store, Store::Create(program_[id].type, *kept->second.region, kept->second.room));
      AddSink(sinks_, id, {std::bind_front(&Store::Write, store)});
    }
    const auto sink = sinks_.extract(id);
    writers.push_back(sink ? sink.mapped().write
                           : [](const Region&, const Tensor&) { return absl::OkStatus(); });
  }
  return writers;
}

void Keeper::Finish(int pass, Sources folds) {
  sources_.merge(folds);
  for (auto& [id, kept] : kept_) {
    if (kept.stored_by == pass) sources_[id] = Store::SourceOf(kept.store);
    if (kept.last_read_by != pass) continue;
    kept.store = nullptr;
    sources_.erase(id);
  }
}

}  // namespace wavekiln
