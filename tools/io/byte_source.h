// Bytes that come in order, from a pipe or a decoder.

#ifndef WAVEKILN_TOOLS_IO_BYTE_SOURCE_H_
#define WAVEKILN_TOOLS_IO_BYTE_SOURCE_H_

#include <memory>

#include "wavekiln/tools/io/samples.h"

namespace wavekiln {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Waits for at least one byte, and gives 0 at the end.
  virtual absl::StatusOr<int64_t> ReadSome(std::span<std::byte> bytes) = 0;
  // False if it cannot.
  virtual bool Seek(int64_t /*offset*/) { return false; }
  // What to poll, so as not to wait. -1 if it never does.
  virtual int descriptor() const { return -1; }
  // They are complete once it has ended.
  virtual std::vector<std::string> warnings() const { return {}; }

  // These give fewer only at the end.
  absl::StatusOr<int64_t> Read(std::span<std::byte> bytes);
  absl::StatusOr<std::string> Read(int64_t count);
};

// It goes on from where the descriptor stands.
class FileBytes : public ByteSource {
 public:
  explicit FileBytes(std::shared_ptr<OpenFile> file) : file_(std::move(file)) {}

  absl::StatusOr<int64_t> ReadSome(std::span<std::byte> bytes) override;
  int descriptor() const override { return file_->descriptor(); }

 private:
  std::shared_ptr<OpenFile> file_;
};

struct SampleStream {
  std::shared_ptr<ByteSource> bytes;
  SampleDecoder decoder;
  std::optional<double> rate = {};
};

// A recording that is decoded as it is read, and from its start again where that cannot be helped.
// Unless `frames` is given, it is first decoded to count them; a short one is then kept.
using StreamOpener = std::function<absl::StatusOr<SampleStream>()>;
absl::StatusOr<SampleFile> OpenDecoded(const std::string& path, SampleStream stream,
                                       StreamOpener reopen, std::optional<int64_t> frames = {});

absl::Status CutOff(int64_t promised_frames, int64_t present_frames);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_BYTE_SOURCE_H_
