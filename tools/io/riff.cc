#include "wavekiln/tools/io/riff.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr int64_t kMostHeaderBytes = 64 << 20;
constexpr int64_t kWrap = int64_t{1} << 32;
// Enough to tell what follows the samples.
constexpr int64_t kLookahead = 16;

// Sizes past any file's are all alike.
int64_t UnsignedAt(absl::string_view bytes, size_t at, size_t width, bool big_endian) {
  if (at + width > bytes.size()) return 0;
  uint64_t value = 0;
  for (size_t i = 0; i < width; ++i)
    value = value << 8 | static_cast<uint8_t>(bytes[at + (big_endian ? i : width - 1 - i)]);
  return static_cast<int64_t>(std::min<uint64_t>(value, kMaxElements));
}

void ReadFormat(absl::string_view chunk, WavHeader& header) {
  constexpr int kPcm = 1;
  constexpr int kFloat = 3;
  constexpr int kExtensible = 0xFFFE;
  const auto field = [&](size_t at, size_t width) {
    return UnsignedAt(chunk, at, width, header.big_endian);
  };
  const int64_t tag = field(0, 2) == kExtensible ? field(24, 2) : field(0, 2);
  header.channels = field(2, 2);
  header.rate = static_cast<double>(field(4, 4));
  header.block_bytes = field(12, 2);
  const int64_t width = CeilDiv(field(14, 2), 8);
  const absl::StatusOr<SampleFormat> format =
      SampleFormat::Parse(absl::StrCat(tag == kFloat ? "f"
                                       : width == 1  ? "u"
                                                     : "s",
                                       8 * width, header.big_endian ? "_be" : ""));
  if ((tag == kPcm || tag == kFloat) && format.ok() && header.rate > 0 &&
      header.block_bytes == header.channels * width)
    header.format = *format;
}

bool IsChunkName(absl::string_view bytes) {
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == ' ' || c == '_'; };
  return bytes.size() >= 4 && std::ranges::all_of(bytes.substr(0, 4), fits);
}

// Whether samples can end after `size` bytes, given the next few, and how many are left if that is
// known. Not every writer pads its chunks.
absl::StatusOr<bool> CanEnd(const WavHeader& header, int64_t size, absl::string_view next,
                            std::optional<int64_t> left) {
  const int64_t padding = (header.alignment - size % header.alignment) % header.alignment;
  if (std::ssize(next) <= padding) return true;
  for (const int64_t skipped : {padding, int64_t{0}}) {
    const absl::string_view chunk = next.substr(skipped);
    if (WavHeader::IsWav(chunk))
      return Invalid("it is several WAV files, one after another; join them with an audio tool");
    if (absl::StartsWith(chunk, "APETAGEX") ||
        (absl::StartsWith(chunk, "TAG") && left.value_or(128) <= 129) ||
        (absl::StartsWith(chunk, "ID3") && chunk.size() > 4 && chunk[4] == 0))
      return true;
    const int64_t length = header.alignment == 2 ? UnsignedAt(chunk, 4, 4, header.big_endian) : 0;
    if (IsChunkName(chunk) && length + 8 <= std::max(left.value_or(0), header.trailer)) return true;
  }
  return false;
}

// Some writers put their tags last, even if they could not go back to the header.
int64_t LastTagBytes(const WavHeader& header, const OpenFile& file) {
  const int64_t count = std::min<int64_t>(file.size() - header.offset, 1 << 16);
  const std::string tail = file.Peek(file.size() - count, count);
  const size_t at = tail.rfind("LIST");
  if (at == std::string::npos) return 0;
  const auto bytes = static_cast<int64_t>(tail.size() - at);
  return UnsignedAt(tail, at + 4, 4, header.big_endian) + 8 == bytes ? bytes : 0;
}

std::string DescribeWrongSize(const WavHeader& header, int64_t bytes) {
  if (header.HasPlaceholder())
    return absl::StrCat("its header does not give its length; all ", bytes, " bytes are read");
  return absl::StrCat("its header gives ", header.stated, " bytes of samples, but ", bytes,
                      " are there; all are read");
}

absl::Status CutOffAt(const WavHeader& header, int64_t bytes) {
  return CutOff(header.stated / header.block_bytes, bytes / header.block_bytes);
}

// Stops at each place where the header lets the samples end, to see whether they do.
class WavBody : public ByteSource {
 public:
  WavBody(const WavHeader& header, std::shared_ptr<ByteSource> source)
      : header_(header),
        source_(std::move(source)),
        stop_(header.HasPlaceholder() ? INT64_MAX : header.stated) {}

  absl::StatusOr<int64_t> ReadSome(std::span<std::byte> bytes) override {
    if (given_ == stop_) WK_RETURN_IF_ERROR(LookAhead());
    if (given_ == stop_) return 0;
    bytes = bytes.first(std::min(std::ssize(bytes), stop_ - given_));
    int64_t count = std::min(std::ssize(bytes), std::ssize(ahead_));
    std::memcpy(bytes.data(), ahead_.data(), count);
    ahead_.erase(0, count);
    if (count == 0) {
      WK_ASSIGN_OR_RETURN(count, source_->ReadSome(bytes));
    }
    if (count == 0 && stop_ == header_.stated) return CutOffAt(header_, given_);
    // As FFmpeg does with an MP4 whose index comes last, if that is on a pipe.
    if (count == 0 && given_ == 0 && !warnings().empty())
      return Invalid("it gives no samples: ", warnings()[0]);
    given_ += count;
    return count;
  }

  int descriptor() const override { return ahead_.empty() ? source_->descriptor() : -1; }

  // On a pipe, a length that is missing is no fault.
  std::vector<std::string> warnings() const override {
    std::vector<std::string> all = source_->warnings();
    if (!header_.HasPlaceholder() && header_.stated > 0 && given_ != header_.stated)
      all.push_back(DescribeWrongSize(header_, given_));
    return all;
  }

 private:
  absl::Status LookAhead() {
    if (has_ended_) return absl::OkStatus();
    WK_ASSIGN_OR_RETURN(ahead_, source_->Read(kLookahead));
    WK_ASSIGN_OR_RETURN(has_ended_, CanEnd(header_, given_, ahead_, std::nullopt));
    if (!has_ended_) stop_ += kWrap;
    // The writer would fail if nobody took the rest.
    while (has_ended_ && !ahead_.empty()) {
      WK_ASSIGN_OR_RETURN(ahead_, source_->Read(1 << 16));
    }
    return absl::OkStatus();
  }

  WavHeader header_;
  std::shared_ptr<ByteSource> source_;
  int64_t stop_;
  int64_t given_ = 0;
  std::string ahead_;
  bool has_ended_ = false;
};

}  // namespace

bool WavHeader::IsWav(absl::string_view start) {
  if (start.size() < 12) return false;
  const absl::string_view name = start.substr(0, 4);
  return absl::StartsWith(start, "riff\x2e\x91\xcf\x11") ||
         (start.substr(8, 4) == "WAVE" &&
          (name == "RIFF" || name == "RIFX" || name == "RF64" || name == "BW64"));
}

// Wave64 names its chunks by GUIDs that start with WAV's names, and counts their heads in its
// sizes.
absl::StatusOr<WavHeader> WavHeader::Read(ByteSource& source, std::string& seen) {
  const auto reach = [&](int64_t end) -> absl::Status {
    if (end > kMostHeaderBytes)
      return PastLimit("its header is damaged, or past the limit of ",
                       FormatBytes(kMostHeaderBytes));
    WK_ASSIGN_OR_RETURN(const std::string more,
                        source.Read(std::max<int64_t>(end - std::ssize(seen), 0)));
    seen += more;
    return std::ssize(seen) >= end ? absl::OkStatus() : Invalid("it is cut off inside its header");
  };
  WK_RETURN_IF_ERROR(reach(12));
  if (!IsWav(seen)) return Invalid("it is not a WAV file");
  const bool is_w64 = seen[0] == 'r';
  const int64_t head = is_w64 ? 24 : 8;
  WavHeader header = {.is_wide = is_w64, .big_endian = seen[3] == 'X', .alignment = is_w64 ? 8 : 2};
  const auto size_at = [&](int64_t at) {
    return is_w64 ? std::max<int64_t>(UnsignedAt(seen, at + 16, 8, false) - head, 0)
                  : UnsignedAt(seen, at + 4, 4, header.big_endian);
  };
  WK_RETURN_IF_ERROR(reach(head));
  int64_t outer = size_at(0);
  std::optional<int64_t> wide_size;
  int64_t at = is_w64 ? 40 : 12;
  for (;; at += head + size_at(at)) {
    WK_RETURN_IF_ERROR(reach(at + head));
    const int64_t padded = CeilDiv(at, header.alignment) * header.alignment;
    if (IsChunkName(seen.substr(padded, 4)) && seen.substr(at, 4) != "data") at = padded;
    WK_RETURN_IF_ERROR(reach(at + head));
    const std::string name = seen.substr(at, 4);
    if (name == "data") break;
    if (is_w64 ? size_at(at) == 0 && !IsChunkName(name)
               : !std::ranges::all_of(name, absl::ascii_isprint))
      return Invalid("its header is damaged at byte ", at);
    WK_RETURN_IF_ERROR(reach(at + head + size_at(at)));
    const absl::string_view chunk = absl::string_view(seen).substr(at + head, size_at(at));
    if (name == "fmt ") ReadFormat(chunk, header);
    if (name == "ds64") {
      outer = UnsignedAt(chunk, 0, 8, false);
      wide_size = UnsignedAt(chunk, 8, 8, false);
    }
  }
  if (header.channels == 0 || header.block_bytes == 0 || at + head != std::ssize(seen))
    return Invalid("its header is damaged: no format comes before its samples");
  header.is_wide = is_w64 || wide_size;
  header.offset = at + head;
  header.stated = wide_size.value_or(size_at(at));
  header.trailer = std::max<int64_t>(outer + head - header.offset - header.stated, 0);
  return header;
}

// Writers choose the largest size that they dare, less a header or rounded to whole frames.
bool WavHeader::HasPlaceholder() const {
  if (is_wide) return stated > kMaxElements / 2;
  return (kWrap - stated) % (kWrap / 2) <= 1 << 24 && stated > 0;
}

absl::StatusOr<WavExtent> FindSamples(const WavHeader& header, const OpenFile& file) {
  const int64_t present = file.size() - header.offset;
  if (header.stated > present && !header.HasPlaceholder()) return CutOffAt(header, present);
  const int64_t wraps = header.is_wide ? 0 : (present - header.stated) / kWrap;
  for (int64_t size = header.stated + wraps * kWrap; size >= header.stated && size <= present;
       size -= kWrap) {
    WK_ASSIGN_OR_RETURN(
        const bool ends,
        CanEnd(header, size, file.Peek(header.offset + size, kLookahead), present - size));
    if (ends && size == header.stated) return WavExtent{size};
    if (ends) return WavExtent{size, DescribeWrongSize(header, size)};
  }
  // Whatever follows is no samples if the header has counted it, or if it only fills a sector.
  if (const int64_t left = present - header.stated;
      header.stated > 0 && left >= 0 &&
      ((left == header.trailer && !header.HasPlaceholder()) ||
       (left < 1 << 16 &&
        file.Peek(header.offset + header.stated, left) == std::string(left, '\0'))))
    return WavExtent{header.stated};
  const int64_t all = present - LastTagBytes(header, file);
  return WavExtent{all, DescribeWrongSize(header, all)};
}

SampleStream WavStream(const WavHeader& header, std::shared_ptr<ByteSource> rest,
                       const Intake& intake) {
  return {std::make_shared<WavBody>(header, std::move(rest)),
          SampleDecoder::For(*header.format, header.channels, intake), header.rate};
}

}  // namespace wavekiln
