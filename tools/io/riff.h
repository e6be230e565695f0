// Where the samples of a WAV, RF64 or Wave64 file are. Its header cannot be trusted with that:
// sizes wrap at 4 GiB, and a recorder that writes to a pipe, or is stopped, never fills them in.

#ifndef WAVEKILN_TOOLS_IO_RIFF_H_
#define WAVEKILN_TOOLS_IO_RIFF_H_

#include "wavekiln/tools/io/byte_source.h"

namespace wavekiln {

struct WavHeader {
  // By its first 12 bytes.
  static bool IsWav(absl::string_view start);
  // Reads up to the first sample. `seen` holds all that has been read, before and after.
  static absl::StatusOr<WavHeader> Read(ByteSource& source, std::string& seen);

  // Whether `stated` only stands in for a size that was not known.
  bool HasPlaceholder() const;

  std::optional<SampleFormat> format = {};  // None unless it is plain PCM or floats.
  int64_t channels = 0;
  double rate = 0;
  int64_t block_bytes = 0;

  int64_t offset = 0;
  int64_t stated = 0;    // The bytes of samples.
  int64_t trailer = 0;   // Those that the outer size promises after them.
  bool is_wide = false;  // Whether sizes have 64 bits.
  bool big_endian = false;
  int64_t alignment = 2;
};

struct WavExtent {
  int64_t bytes;
  std::optional<std::string> warning = {};  // If the header says otherwise.
};
// A file that is cut off is an error.
absl::StatusOr<WavExtent> FindSamples(const WavHeader& header, const OpenFile& file);

// The same for a pipe, whose header has been read and has a format.
SampleStream WavStream(const WavHeader& header, std::shared_ptr<ByteSource> rest,
                       const Intake& intake);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_RIFF_H_
