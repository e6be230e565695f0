#include "wavekiln/tools/io/audio.h"

#include <sndfile.h>

#include <memory>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "wavekiln/graph/files.h"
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

// How many samples the header promises. For WAV and AIFF, libsndfile quietly lowers its own count
// to what the file holds, so this reads the chunk's size.
int64_t PromisedSamples(SNDFILE* file, const SF_INFO& info) {
  // Programs that write to a pipe cannot know the length, and put down 2 GiB or near it.
  constexpr int64_t kUnknownLength = 0x7f000000;
  const int container = info.format & SF_FORMAT_TYPEMASK;
  if (container == SF_FORMAT_MPEG || info.frames == SF_COUNT_MAX) return 0;  // At best an estimate.
  const bool is_aiff = container == SF_FORMAT_AIFF;
  SF_CHUNK_INFO chunk =
      is_aiff ? SF_CHUNK_INFO{"SSND", 4, 0, nullptr} : SF_CHUNK_INFO{"data", 4, 0, nullptr};
  SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file, &chunk);
  if (found == nullptr || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR ||
      SampleBytes(info) == 0 || chunk.datalen >= kUnknownLength || container == SF_FORMAT_CAF) {
    return info.frames;
  }
  return (int64_t{chunk.datalen} - (is_aiff ? 8 : 0)) / SampleBytes(info) / info.channels;
}

// Decodes in order, and keeps the last stretch, since the next mostly overlaps it.
class Decoder {
 public:
  Decoder(std::filesystem::path path, DType part) : path_(std::move(path)), part_(part) {}

  absl::Status Rewind() {
    info_ = {};
    file_.reset(sf_open(path_.c_str(), SFM_READ, &info_));
    kept_.clear();
    position_ = 0;
    if (file_ != nullptr) return absl::OkStatus();
    return Invalid("cannot read it as audio: ", sf_strerror(nullptr),
                   " Give audio such as WAV, FLAC, Ogg or MP3; .npy, .tif, .png or SigMF; or raw "
                   "samples with --format");
  }

  // A compressed file's header gives at best an estimate, so that is decoded to its end.
  absl::StatusOr<int64_t> CountFrames() {
    const int64_t promised = PromisedSamples(file_.get(), info_);
    const int64_t present = SeeksExactly() ? info_.frames : Skip(INT64_MAX);
    if (present < promised) return CutOff(promised, present);
    WK_RETURN_IF_ERROR(Damage());
    return present;
  }

  absl::Status Read(int64_t first, std::span<std::byte> bytes) {
    const int64_t width = frame_bytes();
    const int64_t oldest = position_ - std::ssize(kept_) / width;
    if (first < oldest || first > position_) {
      WK_RETURN_IF_ERROR(MoveTo(first));
    } else {
      kept_.erase(kept_.begin(), kept_.begin() + (first - oldest) * width);
    }
    if (const size_t had = kept_.size(); had < bytes.size()) {
      kept_.resize(bytes.size());
      const int64_t wanted = std::ssize(kept_) / width - (position_ - first);
      if (Decode(&kept_[had], wanted) < wanted) return CutOff(info_.frames, position_);
    }
    std::copy_n(kept_.begin(), bytes.size(), bytes.begin());
    return Damage();
  }

  const SF_INFO& info() const { return info_; }

 private:
  int64_t frame_bytes() const { return int64_t{info_.channels} * SizeOf(part_); }
  bool SeeksExactly() const { return SampleBytes(info_) > 0 && info_.frames != SF_COUNT_MAX; }

  static absl::Status CutOff(int64_t promised, int64_t present) {
    return Invalid("it is cut off: its header promises ", promised, " samples, and ", present,
                   " are there. To use those, save it again with an audio tool");
  }
  absl::Status Damage() const {
    return sf_error(file_.get()) == SF_ERR_NO_ERROR
               ? absl::OkStatus()
               : Invalid("it is damaged: ", sf_strerror(file_.get()));
  }

  int64_t Decode(std::byte* to, int64_t frames) {
    const int64_t count = part_ == DType::kFloat64
                              ? sf_readf_double(file_.get(), reinterpret_cast<double*>(to), frames)
                              : sf_readf_float(file_.get(), reinterpret_cast<float*>(to), frames);
    position_ += count;
    return count;
  }

  // Decodes up to a position or the end, and gives where that is.
  int64_t Skip(int64_t to) {
    constexpr int64_t kStep = 4096;
    std::vector<std::byte> waste(kStep * frame_bytes());
    while (position_ < to && Decode(waste.data(), std::min(kStep, to - position_)) > 0) continue;
    return position_;
  }

  absl::Status MoveTo(int64_t first) {
    kept_.clear();
    if (SeeksExactly()) position_ = sf_seek(file_.get(), first, SEEK_SET);
    if (position_ > first || position_ < 0) WK_RETURN_IF_ERROR(Rewind());
    return Skip(first) == first ? absl::OkStatus() : CutOff(info_.frames, position_);
  }

  std::filesystem::path path_;
  DType part_;
  SF_INFO info_ = {};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_{nullptr, sf_close};
  std::vector<std::byte> kept_;  // The frames just before position_.
  int64_t position_ = 0;
};

}  // namespace

absl::StatusOr<SampleFile> OpenAudio(const std::filesystem::path& path, const Intake& intake,
                                     bool iq) {
  WK_RETURN_IF_ERROR(ReadableSize(path).status());
  const DType part = intake.part.value_or(DType::kFloat32);
  const auto decoder = std::make_shared<Decoder>(path, part);
  WK_RETURN_IF_ERROR(Within(path.string(), decoder->Rewind()));
  WK_ASSIGN_OR_RETURN(const int64_t frames, Within(path.string(), decoder->CountFrames()));
  const SF_INFO info = decoder->info();
  if (iq && info.channels != 2)
    return Invalid(path.string(), ": --iq needs 2 channels, but it has ", info.channels);
  const auto read = [=](int64_t first, std::span<std::byte> bytes) {
    return Within(path.string(), decoder->Read(first, bytes));
  };
  return SampleFile{Interleaved({{part, iq}, iq ? 1 : info.channels, intake}, frames, read),
                    info.samplerate};
}

}  // namespace wavekiln
