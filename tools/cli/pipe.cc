#include "wavekiln/tools/cli/pipe.h"

#include <cmath>
#include <future>
#include <list>

#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"
#include "wavekiln/tools/cli/terminal.h"
#include "wavekiln/tools/io/riff.h"

namespace wavekiln::cli {
namespace {

constexpr int64_t kPieceBytes = 1 << 20;
// A pipe that is ahead of another is still read, lest one writer of both wait for ever; but not
// without end.
constexpr int64_t kMostBytesAhead = 64 << 20;

class PipeReader {
 public:
  PipeReader(const Pipe& pipe, double patience, int64_t limit)
      : pipe_(pipe),
        patience_(std::max<int64_t>(std::llround(1000 * patience), 1)),
        left_(limit),
        decoder_(pipe.decoder),
        bytes_(std::max(kPieceBytes, decoder_.frame_bytes())) {}

  // It may have no samples.
  absl::StatusOr<Tensor> Next() {
    const auto deadline = std::chrono::steady_clock::now() + patience_;
    while (!has_ended_ && filled_ < std::ssize(bytes_) &&
           filled_ / decoder_.frame_bytes() < left_) {
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
      const int file = pipe_.bytes->descriptor();
      if (left.count() <= 0 ||
          (file >= 0 && !os::CanReadWithin(file, static_cast<int>(left.count()))))
        break;
      WK_ASSIGN_OR_RETURN(const int64_t count,
                          pipe_.bytes->ReadSome(std::span(bytes_).subspan(filled_)));
      has_ended_ = count == 0;
      filled_ += count;
    }
    if (filled_ > 0 && std::exchange(is_at_start_, false) && pipe_.used.raw &&
        WavHeader::IsWav(
            {reinterpret_cast<const char*>(bytes_.data()), static_cast<size_t>(filled_)}))
      Warn(pipe_.name, "it starts with a WAV header, which --format takes for samples");
    const int64_t frames = std::min(filled_ / decoder_.frame_bytes(), left_);
    const int64_t whole = frames * decoder_.frame_bytes();
    left_ -= frames;
    Tensor samples = decoder_.Decode(std::span(bytes_).first(whole));
    std::shift_left(bytes_.begin(), bytes_.begin() + filled_, whole);
    filled_ -= whole;
    if (left_ == 0 || IsAskedToFinish()) std::tie(has_ended_, filled_) = std::pair(true, 0);
    return samples;
  }

  bool has_ended() const { return has_ended_; }
  int64_t leftover() const { return filled_; }

 private:
  const Pipe& pipe_;
  std::chrono::milliseconds patience_;
  int64_t left_;  // Samples, until its limit.
  const SampleDecoder& decoder_;
  std::vector<std::byte> bytes_;
  int64_t filled_ = 0;
  bool is_at_start_ = true;
  bool has_ended_ = false;
};

struct Reading {
  void Start() { next = std::async(std::launch::async, &PipeReader::Next, &reader); }

  const std::string& input;
  const Pipe& pipe;
  PipeReader reader;
  int64_t tick;  // As from TicksOf.
  int64_t received = 0;
  std::future<absl::StatusOr<Tensor>> next = {};
};

}  // namespace

absl::Status ReadPipes(const Job& job, const PipeOptions& options,
                       absl::FunctionRef<absl::Status(const std::string&, const Tensor&)> take) {
  std::list<Reading> open;
  for (const auto& [input, pipe] : job.pipes) {
    const int64_t limit = options.limits.contains(input) ? options.limits.at(input) : INT64_MAX;
    open.emplace_back(Reading{input, pipe, {pipe, options.patience, limit}, TicksOf(job).at(input)})
        .Start();
  }
  const auto ticks_of = [](const Reading& reading) { return reading.received / reading.tick; };
  while (!open.empty()) {
    open.splice(open.end(), open, open.begin());
    Reading& reading = open.back();
    const int64_t ahead =
        ticks_of(reading) - ticks_of(*std::ranges::min_element(open, {}, ticks_of));
    if (ahead > 1 && ahead * reading.tick * reading.pipe.decoder.frame_bytes() > kMostBytesAhead)
      continue;
    const std::string& name = reading.pipe.name;
    WK_ASSIGN_OR_RETURN(const Tensor samples, Within(name, reading.next.get()));
    if (!reading.reader.has_ended()) reading.Start();
    reading.received += samples.shape().back();
    WK_RETURN_IF_ERROR(take(reading.input, samples));
    if (reading.next.valid()) continue;
    for (const std::string& warning : reading.pipe.bytes->warnings()) Warn(name, warning);
    if (reading.reader.leftover() > 0) Warn(name, DescribeLeftover(reading.reader.leftover()));
    open.pop_back();
  }
  return absl::OkStatus();
}

}  // namespace wavekiln::cli
