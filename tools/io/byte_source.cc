#include "wavekiln/tools/io/byte_source.h"

#include <mutex>

#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"

namespace wavekiln {
namespace {

// Keeps the last stretch, since the next mostly overlaps it.
class Replay {
 public:
  Replay(const SampleStream& stream, StreamOpener reopen)
      : source_(stream.bytes), reopen_(std::move(reopen)) {}

  // Gives how many bytes there are.
  absl::StatusOr<int64_t> ReadToTheEnd() {
    constexpr int64_t kMostKept = 8 << 20;
    while (true) {
      if (position_ > kMostKept) kept_.clear();
      WK_ASSIGN_OR_RETURN(const int64_t count, Fetch(kStep));
      if (count < kStep) return position_;
    }
  }

  absl::Status Read(int64_t first, std::span<std::byte> bytes) {
    const std::lock_guard lock(mutex_);
    const int64_t end = first + std::ssize(bytes);
    if (first < oldest() || first > position_) WK_RETURN_IF_ERROR(MoveTo(first));
    if (end > position_) {
      kept_.erase(kept_.begin(), kept_.begin() + (std::min(first, position_) - oldest()));
      WK_RETURN_IF_ERROR(Fetch(end - position_).status());
    }
    if (end > position_) return Invalid("it is cut off: it ends sooner than it said");
    std::copy_n(kept_.begin() + (first - oldest()), bytes.size(), bytes.begin());
    return absl::OkStatus();
  }

 private:
  static constexpr int64_t kStep = 1 << 18;
  int64_t oldest() const { return position_ - std::ssize(kept_); }

  absl::StatusOr<int64_t> Fetch(int64_t count) {
    const size_t had = kept_.size();
    kept_.resize(had + count);
    const absl::StatusOr<int64_t> got = source_->Read(std::span(kept_).subspan(had));
    kept_.resize(had + got.value_or(0));
    position_ += got.value_or(0);
    return got;
  }

  absl::Status MoveTo(int64_t first) {
    if (source_->Seek(first)) position_ = first;
    if (position_ > first) {
      WK_ASSIGN_OR_RETURN(const SampleStream again, reopen_());
      source_ = again.bytes;
      position_ = 0;
    }
    for (kept_.clear(); position_ < first; kept_.clear()) {
      WK_ASSIGN_OR_RETURN(const int64_t count, Fetch(std::min(kStep, first - position_)));
      if (count == 0) break;
    }
    return absl::OkStatus();
  }

  std::mutex mutex_;
  std::shared_ptr<ByteSource> source_;
  StreamOpener reopen_;
  std::vector<std::byte> kept_;  // Those just before position_.
  int64_t position_ = 0;
};

}  // namespace

absl::StatusOr<int64_t> ByteSource::Read(std::span<std::byte> bytes) {
  int64_t filled = 0;
  while (filled < std::ssize(bytes)) {
    WK_ASSIGN_OR_RETURN(const int64_t count, ReadSome(bytes.subspan(filled)));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

absl::StatusOr<std::string> ByteSource::Read(int64_t count) {
  std::string text(count, '\0');
  WK_ASSIGN_OR_RETURN(const int64_t filled, Read(std::as_writable_bytes(std::span(text))));
  text.resize(filled);
  return text;
}

absl::StatusOr<int64_t> FileBytes::ReadSome(std::span<std::byte> bytes) {
  const int64_t count = os::Read(descriptor(), bytes);
  if (count < 0) return absl::ErrnoToStatus(errno, "cannot read it");
  return count;
}

absl::StatusOr<SampleFile> OpenDecoded(const std::string& path, SampleStream stream,
                                       StreamOpener reopen, std::optional<int64_t> frames) {
  const auto replay = std::make_shared<Replay>(stream, std::move(reopen));
  const int64_t width = stream.decoder.frame_bytes();
  if (!frames) {
    WK_ASSIGN_OR_RETURN(const int64_t bytes, replay->ReadToTheEnd());
    frames = bytes / width;
  }
  const auto read = [=](int64_t first, std::span<std::byte> bytes) {
    return Within(path, replay->Read(first * width, bytes));
  };
  return SampleFile{.source = Interleaved(stream.decoder, *frames, read),
                    .rate = stream.rate,
                    .is_paired = stream.decoder.intake.iq,
                    .warnings = stream.bytes->warnings()};
}

absl::Status CutOff(int64_t promised_frames, int64_t present_frames) {
  return Invalid("it is cut off: its header promises ", promised_frames, " samples, and ",
                 present_frames, " are there. To use those, save it again with an audio tool");
}

}  // namespace wavekiln
