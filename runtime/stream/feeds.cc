#include "wavekiln/runtime/stream/feeds.h"

#include <bit>
#include <numeric>

#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr int64_t kMostInTick = 1 << 26;

TensorType WithLength(TensorType type, int64_t length) {
  type.shape.back() = length;
  return type;
}

}  // namespace

absl::Status Feeds::Start(const TypeMap& blocks) {
  int64_t ticks = 0;
  for (const auto& [name, block] : blocks) {
    if (block.rank() == 0) return Invalid("the type of a block needs an axis of samples");
    WK_RETURN_IF_ERROR(CheckShape(block.shape));
    ticks = std::gcd(ticks, block.shape.back());
  }
  for (const auto& [name, block] : blocks) {
    const int64_t rate = ticks > 0 ? block.shape.back() / ticks : 1;
    if (rate == 0)
      return Invalid("the block of input '", name, "' has no samples, so it gives no rate");
    if (rate > kMostInTick)
      return PastLimit("the rates of the inputs must relate as numbers of up to 2^26 do");
    feeds_.emplace(name, Feed{block, rate});
  }
  return absl::OkStatus();
}

void Feeds::AddWhole(const std::string& name, const TensorSource& source, const std::string& like) {
  feeds_.emplace(name, Feed{.block = source.type,
                            .rate = feeds_.at(like).rate,
                            .received = source.type.shape.back(),
                            .whole = source.read});
}

void Feeds::KeepAll() {
  for (auto& [name, feed] : feeds_) *feed.samples = Spool();
}

int64_t Feeds::EndlessTicks() const {
  uint64_t fastest = 1;
  for (const auto& [name, feed] : feeds_) fastest = std::max<uint64_t>(fastest, feed.rate);
  return kEndless / static_cast<int64_t>(std::bit_floor(fastest));
}

int64_t Feeds::ReceivedTicks() const {
  int64_t ticks = INT64_MAX;
  for (const auto& [name, feed] : feeds_) ticks = std::min(ticks, feed.received / feed.rate);
  return ticks;
}

const Feeds::Feed* Feeds::FeedOf(const Program::Node& node) const {
  const auto* input = node.as<prim::Input>();
  return input != nullptr && feeds_.contains(input->name) ? &feeds_.at(input->name) : nullptr;
}

int64_t Feeds::TicksFor(const Program& program, const Needs& needs) const {
  int64_t ticks = 0;
  for (ValueId id = 0; id < program.size(); ++id) {
    if (const Feed* feed = FeedOf(program[id]); feed != nullptr && needs.of[id])
      ticks = std::max(ticks, CeilDiv(needs.of[id]->end(feed->block.rank() - 1), feed->rate));
  }
  return ticks;
}

SourceMap Feeds::Sources(std::optional<int64_t> ticks) const {
  SourceMap sources;
  for (const auto& [name, feed] : feeds_) {
    const TensorType type = WithLength(feed.block, ticks ? *ticks * feed.rate : feed.received);
    sources[name] =
        feed.whole ? TensorSource{type, feed.whole} : Spool::SourceOf(type, feed.samples);
  }
  return sources;
}

absl::Status Feeds::Push(const std::string& name, const Tensor& block) {
  if (!feeds_.contains(name)) return UnknownName("live input", name, KeysOf(feeds_));
  Feed& feed = feeds_.at(name);
  if (feed.whole) return Invalid("input '", name, "' has been given whole");
  const int last = feed.block.rank() - 1;
  if (block.type().rank() != last + 1 ||
      block.type() != WithLength(feed.block, block.shape().back()))
    return Invalid("a block must be like ", ToString(feed.block), " but for its length, not ",
                   ToString(block.type()));
  const int64_t length = block.shape().back();
  if (feed.received + length > EndlessTicks() / 2 * feed.rate)
    return PastLimit("a stream has at most 2^41 samples");
  if (block.elements() == 0) return absl::OkStatus();
  WK_RETURN_IF_ERROR(
      feed.samples->Write(Region::Whole(block.shape()).With(last, feed.received, length), block));
  feed.received += length;
  return absl::OkStatus();
}

void Feeds::Trim(const Program& endless, const std::list<Lane>& lanes) {
  for (ValueId id = 0; id < endless.size(); ++id) {
    const Feed* feed = FeedOf(endless[id]);
    if (feed == nullptr) continue;
    int64_t oldest = feed->received;
    for (const Lane& lane : lanes)
      oldest = std::min(oldest, lane.OldestOf(id, feed->block.rank() - 1));
    feed->samples->DropBefore(oldest);
  }
}

}  // namespace wavekiln
