#include "wavekiln/tools/io/sound_library.h"

#include <sndfile.h>

#include <cstring>
#include <mutex>

#include "absl/strings/match.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// 0 for compressed formats.
int SampleBytes(const SF_INFO& info) {
  switch (info.format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8:
    case SF_FORMAT_ULAW:
    case SF_FORMAT_ALAW:
      return 1;
    case SF_FORMAT_PCM_16:
      return 2;
    case SF_FORMAT_PCM_24:
      return 3;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_FLOAT:
      return 4;
    case SF_FORMAT_DOUBLE:
      return 8;
    default:
      return 0;
  }
}

// A stretch of a file, which libsndfile takes for a whole one.
struct Stretch {
  static SF_VIRTUAL_IO Calls() {
    return {[](void* self) -> sf_count_t { return static_cast<Stretch*>(self)->size; },
            [](sf_count_t offset, int whence, void* self) -> sf_count_t {
              Stretch& own = *static_cast<Stretch*>(self);
              const int64_t base = whence == SEEK_CUR ? own.at : whence == SEEK_END ? own.size : 0;
              return offset < -base || offset > kMaxElements ? -1 : own.at = base + offset;
            },
            [](void* to, sf_count_t count, void* self) -> sf_count_t {
              Stretch& own = *static_cast<Stretch*>(self);
              count = std::clamp<int64_t>(own.size - own.at, 0, count);
              const std::span bytes(static_cast<std::byte*>(to), count);
              if (!own.file->ReadAt(own.start + own.at, bytes).ok()) return 0;
              own.at += count;
              return count;
            },
            nullptr, [](void* self) -> sf_count_t { return static_cast<Stretch*>(self)->at; }};
  }

  std::shared_ptr<OpenFile> file;
  int64_t start;
  int64_t size;
  int64_t at = 0;
};

// An Ogg file may be a chain of whole ones, and libsndfile would stop after the first.
absl::StatusOr<std::vector<Stretch>> LinksOf(const std::shared_ptr<OpenFile>& file,
                                             std::vector<std::string>& warnings) {
  constexpr size_t kHead = 27;
  constexpr int64_t kMostJunk = 4096;
  constexpr int kFirstPage = 2;
  const int64_t size = file->size();
  std::vector<Stretch> links = {{file, 0, size}};
  int64_t at = 0;
  for (bool was_first = true; at < size;) {
    const std::string page = file->Peek(at, kHead + 255);
    if (!absl::StartsWith(page, "OggS") || page.size() < kHead) break;
    const bool is_first = (page[5] & kFirstPage) != 0;
    if (is_first && !was_first) {
      links.back().size = at - links.back().start;
      links.push_back({file, at, size - at});
    }
    was_first = is_first;
    const auto segments = static_cast<uint8_t>(page[kHead - 1]);
    at += kHead + segments;
    for (const char length : page.substr(kHead, segments)) at += static_cast<uint8_t>(length);
  }
  if (at > size) warnings.emplace_back("it is cut off inside a page; what comes before is read");
  if (at > 0 && size - at > kMostJunk) return absl::UnimplementedError("its Ogg pages break off");
  return links;
}

// Decodes stretches one after another.
class Sndfile : public ByteSource {
 public:
  Sndfile(std::string path, std::vector<Stretch> links, DType part)
      : path_(std::move(path)), links_(std::move(links)), part_(part) {}

  absl::Status OpenNext() {
    // The error of a file that did not open is kept in a global.
    static auto* const mutex = new std::mutex;
    const std::lock_guard lock(*mutex);
    const SF_INFO first = std::exchange(info_, {});
    SF_VIRTUAL_IO calls = Stretch::Calls();
    file_.reset(sf_open_virtual(&calls, SFM_READ, &info_, &links_[opened_++]));
    // Headerless formats are known by their extension alone.
    if (file_ == nullptr && links_.size() == 1) {
      file_.reset(sf_open(path_.c_str(), SFM_READ, &(info_ = {})));
      links_[0].at = 0;
    }
    if (file_ == nullptr) return absl::UnimplementedError(sf_strerror(nullptr));
    if (opened_ > 1 && (info_.samplerate != first.samplerate || info_.channels != first.channels))
      return Invalid("it is a chain whose link ", opened_, " has ", info_.channels, " channels at ",
                     info_.samplerate, " Hz, but the one before has ", first.channels, " at ",
                     first.samplerate, "; convert it with an audio tool");
    promised_ += PromisedFrames();
    header_bytes_ = bytes_read();
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ReadSome(std::span<std::byte> bytes) override {
    while (waiting_.empty()) {
      WK_RETURN_IF_ERROR(DecodeMore());
      if (!waiting_.empty() || opened_ == links_.size()) break;
      WK_RETURN_IF_ERROR(OpenNext());
    }
    if (waiting_.empty() && decoded_ < promised_) return CutOff(promised_, decoded_);
    const size_t count = std::min(bytes.size(), waiting_.size());
    std::copy_n(waiting_.begin(), count, bytes.begin());
    waiting_ = waiting_.subspan(count);
    return count;
  }

  bool Seek(int64_t offset) override {
    if (!SeeksExactly()) return false;
    waiting_ = {};
    // After a failure, the next read finds that the file is cut off.
    decoded_ = offset / frame_bytes();
    is_lost_ = sf_seek(file_.get(), decoded_, SEEK_SET) != decoded_;
    return true;
  }

  bool SeeksExactly() const {
    return SampleBytes(info_) > 0 && info_.frames != SF_COUNT_MAX && links_.size() == 1;
  }
  bool IsMpeg() const { return (info_.format & SF_FORMAT_SUBMASK) >= SF_FORMAT_MPEG_LAYER_I; }
  const SF_INFO& info() const { return info_; }
  int64_t promised() const { return promised_; }
  // How far the decoder has come in the file.
  int64_t bytes_read() const { return links_.back().start + links_.back().at; }

 private:
  int64_t frame_bytes() const { return int64_t{info_.channels} * SizeOf(part_); }

  // For AIFF, libsndfile quietly lowers its own count to what the file holds.
  int64_t PromisedFrames() const {
    constexpr int64_t kUnknownLength = 0x7f000000;  // As programs that write to a pipe put it.
    if (IsMpeg() || info_.frames == SF_COUNT_MAX) return 0;  // At best an estimate.
    SF_CHUNK_INFO chunk = {"SSND", 4, 0, nullptr};
    SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file_.get(), &chunk);
    if (found == nullptr || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR ||
        SampleBytes(info_) == 0 || chunk.datalen >= kUnknownLength)
      return info_.frames;
    return (int64_t{chunk.datalen} - 8) / SampleBytes(info_) / info_.channels;
  }

  // The decoder has read somewhat past its last frame.
  bool IsFollowedByFlac() const {
    constexpr int64_t kAround = 1 << 16;
    const int64_t from = std::max(bytes_read() - kAround, header_bytes_);
    return (info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC &&
           absl::StrContains(links_[0].file->Peek(from, 2 * kAround),
                             absl::string_view("fLaC\0\0\0\x22", 8));
  }

  absl::Status DecodeMore() {
    int64_t wanted = CeilDiv(1 << 16, frame_bytes());
    // Past its end, FLAC's decoder would stumble over any tag.
    if (SeeksExactly()) wanted = std::clamp<int64_t>(info_.frames - decoded_, 0, wanted);
    buffer_.resize(wanted * frame_bytes());
    std::byte* to = buffer_.data();
    const int64_t count = is_lost_ ? 0
                          : part_ == DType::kFloat64
                              ? sf_readf_double(file_.get(), reinterpret_cast<double*>(to), wanted)
                              : sf_readf_float(file_.get(), reinterpret_cast<float*>(to), wanted);
    decoded_ += count;
    waiting_ = std::span(buffer_).first(count * frame_bytes());
    if (count > 0 && decoded_ == info_.frames && IsFollowedByFlac())
      return Invalid("it is several FLAC files, one after another; join them with an audio tool");
    if (sf_error(file_.get()) == SF_ERR_NO_ERROR) return absl::OkStatus();
    if (count < wanted && decoded_ < promised_) return CutOff(promised_, decoded_);
    const std::string why = absl::StrCat("it is damaged: ", sf_strerror(file_.get()));
    return IsMpeg() ? absl::UnimplementedError(why) : Invalid(why);
  }

  std::string path_;
  std::vector<Stretch> links_;
  size_t opened_ = 0;
  DType part_;
  SF_INFO info_ = {};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_{nullptr, sf_close};
  std::vector<std::byte> buffer_;
  std::span<std::byte> waiting_;
  int64_t header_bytes_ = 0;
  int64_t promised_ = 0;
  int64_t decoded_ = 0;
  bool is_lost_ = false;
};

// libsndfile stops at the length that it has guessed, or that the first of joined files states.
absl::Status CheckMpegEnd(const Sndfile& decoder, const OpenFile& file, SampleFile& audio) {
  const std::string rest = file.Peek(decoder.bytes_read(), 8);
  if (!rest.empty() && !absl::StartsWith(rest, "TAG") && rest != "APETAGEX" && rest != "LYRICSBE")
    return absl::UnimplementedError("its header does not give its whole length");

  // A Xing header, in the first frame after any ID3 tag, makes that length exact.
  const std::string tag = file.Peek(0, 10);
  int64_t skipped = 0;
  for (size_t i = 6; absl::StartsWith(tag, "ID3") && i < tag.size(); ++i)
    skipped = skipped << 7 | (tag[i] & 0x7F);
  const std::string frame = file.Peek(skipped, 64);
  if ((absl::StrContains(frame, "Xing") || absl::StrContains(frame, "Info")) &&
      decoder.info().frames != SF_COUNT_MAX &&
      audio.source.type.shape.back() < decoder.info().frames)
    audio.warnings.push_back(absl::StrCat("it is cut off: its header promises ",
                                          decoder.info().frames,
                                          " samples; those that are there are read"));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SampleFile> OpenWithSndfile(const std::string& path, const Intake& intake) {
  WK_ASSIGN_OR_RETURN(const auto file, OpenFile::ForReading(path));
  std::vector<std::string> warnings;
  WK_ASSIGN_OR_RETURN(const std::vector<Stretch> links, LinksOf(file, warnings));
  const auto open = [=]() -> absl::StatusOr<SampleStream> {
    const auto decoder = std::make_shared<Sndfile>(path, links, *intake.part);
    WK_RETURN_IF_ERROR(decoder->OpenNext());
    return SampleStream{decoder,
                        SampleDecoder::For({*intake.part}, decoder->info().channels, intake),
                        decoder->info().samplerate};
  };
  WK_ASSIGN_OR_RETURN(const SampleStream stream, open());
  const auto& decoder = static_cast<const Sndfile&>(*stream.bytes);
  std::optional<int64_t> frames;
  if (decoder.SeeksExactly()) frames = decoder.info().frames;
  if (frames && frames < decoder.promised()) return CutOff(decoder.promised(), *frames);
  WK_ASSIGN_OR_RETURN(SampleFile audio, OpenDecoded(path, stream, open, frames));
  audio.warnings = std::move(warnings);
  if (decoder.IsMpeg()) WK_RETURN_IF_ERROR(CheckMpegEnd(decoder, *file, audio));
  return audio;
}

}  // namespace wavekiln
