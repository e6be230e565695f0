#include "wavekiln/tools/cli/pipe.h"

#include <poll.h>

#include <future>

#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/terminal.h"
#include "wavekiln/tools/io/riff.h"

namespace wavekiln::cli {
namespace {

constexpr int64_t kPieceBytes = 1 << 20;
constexpr std::chrono::milliseconds kPatience(20);

class PipeReader {
 public:
  explicit PipeReader(const Pipe& pipe)
      : pipe_(pipe),
        decoder_(pipe.decoder),
        bytes_(std::max(kPieceBytes, decoder_.frame_bytes())) {}

  // It may have no samples.
  absl::StatusOr<Tensor> Next() {
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (!has_ended_ && filled_ < std::ssize(bytes_)) {
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
      pollfd wanted = {pipe_.bytes->descriptor(), POLLIN, 0};
      if (left.count() <= 0 ||
          (wanted.fd >= 0 && poll(&wanted, 1, static_cast<int>(left.count())) <= 0))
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
    const int64_t whole = filled_ / decoder_.frame_bytes() * decoder_.frame_bytes();
    Tensor samples = decoder_.Decode(std::span(bytes_).first(whole));
    std::shift_left(bytes_.begin(), bytes_.begin() + filled_, whole);
    filled_ -= whole;
    return samples;
  }

  bool has_ended() const { return has_ended_; }
  int64_t leftover() const { return filled_; }

 private:
  const Pipe& pipe_;
  const SampleDecoder& decoder_;
  std::vector<std::byte> bytes_;
  int64_t filled_ = 0;
  bool is_at_start_ = true;
  bool has_ended_ = false;
};

}  // namespace

absl::Status ReadPipe(const Pipe& pipe, absl::FunctionRef<absl::Status(const Tensor&)> take) {
  const std::string& name = pipe.name;
  PipeReader reader(pipe);
  const auto start = [&] { return std::async(std::launch::async, &PipeReader::Next, &reader); };
  for (auto next = start(); next.valid();) {
    WK_ASSIGN_OR_RETURN(const Tensor samples, Within(name, next.get()));
    if (!reader.has_ended()) next = start();
    WK_RETURN_IF_ERROR(take(samples));
  }
  for (const std::string& warning : pipe.bytes->warnings()) Warn(name, warning);
  if (reader.leftover() > 0) Warn(name, DescribeLeftover(reader.leftover()));
  return absl::OkStatus();
}

}  // namespace wavekiln::cli
