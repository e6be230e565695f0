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

// Block by block, so that a false length in a header allocates nothing.
template <typename T>
Tensor ReadSamples(SNDFILE* file, int channels, bool mono) {
  constexpr int kBlock = 4096;
  std::vector<double> block(static_cast<size_t>(kBlock) * channels);
  std::vector<std::vector<T>> rows(mono ? 1 : channels);
  while (const sf_count_t count = sf_readf_double(file, block.data(), kBlock)) {
    for (const double* frame = block.data(); frame < block.data() + count * channels;
         frame += channels) {
      if (mono) {
        rows[0].push_back(static_cast<T>(std::accumulate(frame, frame + channels, 0.0) / channels));
      } else {
        for (int c = 0; c < channels; ++c) rows[c].push_back(static_cast<T>(frame[c]));
      }
    }
  }
  Tensor samples(TensorType{DTypeOf<T>(), {std::ssize(rows), std::ssize(rows[0])}});
  auto next = samples.mutable_values<T>().begin();
  for (const std::vector<T>& row : rows) next = std::copy(row.begin(), row.end(), next);
  return samples;
}

}  // namespace

absl::StatusOr<Audio> ReadAudio(const std::filesystem::path& path, DType dtype, bool mono) {
  WK_RETURN_IF_ERROR(ReadableSize(path).status());
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(sf_open(path.c_str(), SFM_READ, &info),
                                                         sf_close);
  if (file == nullptr) {
    return Invalid(path.string(), ": cannot read it as audio: ", sf_strerror(nullptr),
                   " Give an .npy, .tif or .png file, or audio such as WAV, FLAC, Ogg or MP3");
  }
  const int64_t promised = PromisedSamples(file.get(), info);
  Tensor samples = dtype == DType::kFloat64 ? ReadSamples<double>(file.get(), info.channels, mono)
                                            : ReadSamples<float>(file.get(), info.channels, mono);
  if (const int64_t present = samples.shape()[1]; present < promised) {
    return Invalid(path.string(), ": it is cut off: its header promises ", promised,
                   " samples, and ", present,
                   " are there. To use those, save it again with an audio tool");
  }
  if (sf_error(file.get()) != SF_ERR_NO_ERROR)
    return Invalid(path.string(), ": it is damaged: ", sf_strerror(file.get()));
  return Audio{std::move(samples), static_cast<double>(info.samplerate)};
}

}  // namespace wavekiln
