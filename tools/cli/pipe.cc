#include "wavekiln/tools/cli/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/terminal.h"

namespace wavekiln::cli {
namespace {

constexpr int64_t kPieceBytes = 1 << 20;
constexpr std::chrono::milliseconds kPatience(20);

class PipeReader {
 public:
  PipeReader(int descriptor, const SampleDecoder& decoder)
      : descriptor_(descriptor),
        decoder_(decoder),
        bytes_(std::max(kPieceBytes, decoder.frame_bytes())) {}

  // It may have no samples.
  absl::StatusOr<Tensor> Next() {
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (!has_ended_ && filled_ < std::ssize(bytes_)) {
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
      pollfd wanted = {descriptor_, POLLIN, 0};
      if (left.count() <= 0 || poll(&wanted, 1, static_cast<int>(left.count())) <= 0) break;
      const ssize_t count = read(descriptor_, &bytes_[filled_], bytes_.size() - filled_);
      if (count < 0 && errno != EINTR && errno != EAGAIN)
        return absl::ErrnoToStatus(errno, "cannot read it");
      has_ended_ = count == 0;
      filled_ += std::max<ssize_t>(count, 0);
    }
    const int64_t whole = filled_ / decoder_.frame_bytes() * decoder_.frame_bytes();
    Tensor samples = decoder_.Decode(std::span(bytes_).first(whole));
    std::shift_left(bytes_.begin(), bytes_.begin() + filled_, whole);
    filled_ -= whole;
    return samples;
  }

  bool has_ended() const { return has_ended_; }
  int64_t leftover() const { return filled_; }

 private:
  int descriptor_;
  SampleDecoder decoder_;
  std::vector<std::byte> bytes_;
  int64_t filled_ = 0;
  bool has_ended_ = false;
};

}  // namespace

absl::Status ReadPipe(const Pipe& pipe, absl::FunctionRef<absl::Status(const Tensor&)> take) {
  const std::string name = pipe.path == "-" ? "standard input" : pipe.path;
  const int descriptor =
      pipe.path == "-" ? dup(STDIN_FILENO) : open(pipe.path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot read " + name);
  const absl::Cleanup closes = [descriptor] { close(descriptor); };

  PipeReader reader(descriptor, pipe.decoder);
  const auto start = [&] { return std::async(std::launch::async, &PipeReader::Next, &reader); };
  for (auto next = start(); next.valid();) {
    WK_ASSIGN_OR_RETURN(const Tensor samples, Within(name, next.get()));
    if (!reader.has_ended()) next = start();
    WK_RETURN_IF_ERROR(CheckInterrupt());
    WK_RETURN_IF_ERROR(take(samples));
  }
  if (reader.leftover() > 0) Warn(name, DescribeLeftover(reader.leftover()));
  return absl::OkStatus();
}

}  // namespace wavekiln::cli
