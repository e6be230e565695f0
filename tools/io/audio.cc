#include "wavekiln/tools/io/audio.h"

#include "absl/strings/match.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/ffmpeg.h"
#include "wavekiln/tools/io/riff.h"
#include "wavekiln/tools/io/sound_library.h"

namespace wavekiln {
namespace {

constexpr int64_t kMarkBytes = 12;

// Raw samples may start with anything, so these are only the marks that are long or common.
bool LooksLikeAudio(absl::string_view start) {
  const auto starts = [&](absl::string_view mark) { return absl::StartsWith(start, mark); };
  return WavHeader::IsWav(start) || (start.size() >= 8 && start.substr(4, 4) == "ftyp") ||
         std::ranges::any_of(std::array{"fLaC", "OggS", "ID3", "FORM", "caff", ".snd", "wvpk",
                                        "#!AMR", "\x1A\x45\xDF\xA3", "\xFF\xFB", "\xFF\xFA",
                                        "\xFF\xF3", "\xFF\xF2", "\xFF\xE3", "\xFF\xF1", "\xFF\xF9"},
                             starts);
}

absl::StatusOr<SampleFile> OpenCompressed(const std::string& path, const OpenFile& file,
                                          const Intake& intake) {
  absl::StatusOr<SampleFile> audio = OpenWithSndfile(path, intake);
  if (!absl::IsUnimplemented(audio.status())) return audio;
  const std::string doubt(audio.status().message());
  // FFmpeg would find something in almost any file.
  if (!HasAudioExtension(path) && !LooksLikeAudio(file.Peek(0, kMarkBytes)))
    return Invalid("cannot read it as audio: ", doubt,
                   " Give a file with the extension of its format, or raw samples with --format");
  audio = OpenWithFfmpeg(path, intake);
  if (absl::IsNotFound(audio.status()))
    audio = Invalid(audio.status().message(), ", and libsndfile cannot do without it: ", doubt);
  return Within("cannot read it as audio", std::move(audio));
}

absl::StatusOr<SampleFile> OpenByContent(const std::string& path, const Intake& intake) {
  WK_ASSIGN_OR_RETURN(const auto file, OpenFile::ForReading(path));
  if (!WavHeader::IsWav(file->Peek(0, kMarkBytes))) return OpenCompressed(path, *file, intake);
  FileBytes bytes(file);
  std::string seen;
  const absl::StatusOr<WavHeader> header = WavHeader::Read(bytes, seen);
  if (!header.ok()) {
    // libsndfile finds its way past some faults of a header.
    absl::StatusOr<SampleFile> audio = OpenWithSndfile(path, intake);
    if (!audio.ok() || audio->source.type.elements() == 0) return header.status();
    audio->warnings.emplace_back("its header is damaged, so its length cannot be checked");
    return audio;
  }
  WK_ASSIGN_OR_RETURN(const WavExtent extent, FindSamples(*header, *file));
  SampleFile audio;
  if (header->format) {
    audio = SamplesIn(file, header->offset, extent.bytes,
                      SampleDecoder::For(*header->format, header->channels, intake));
    audio.rate = header->rate;
  } else if (extent.bytes <= header->stated) {
    WK_ASSIGN_OR_RETURN(audio, OpenCompressed(path, *file, intake));
  } else {
    WK_ASSIGN_OR_RETURN(audio, Within("its header gives too small a length",
                                      OpenWithFfmpeg(path, intake, /*ignores_wav_size=*/true)));
  }
  if (extent.warning) audio.warnings.push_back(*extent.warning);
  return audio;
}

}  // namespace

bool HasFfmpegExtension(const std::string& path) {
  return HasExtension(
      path,
      ".aac .m4a .m4b .mp4 .mov .3gp .webm .weba .mka .mkv .avi .wma .wmv .amr .ac3 .eac3 "
      ".dts .ape .wv .tta .shn .dsf .spx .mp2 .mpg .mts .m2ts .flv");
}

bool HasAudioExtension(const std::string& path) {
  return HasFfmpegExtension(path) ||
         HasExtension(path,
                      ".wav .flac .ogg .oga .opus .mp3 .aif .aiff .aifc .au .caf .w64 .rf64 .sph");
}

absl::StatusOr<SampleFile> OpenAudio(const std::string& path, Intake intake) {
  WK_RETURN_IF_ERROR(ReadableSize(path).status());
  intake.part = intake.part.value_or(DType::kFloat32);
  WK_ASSIGN_OR_RETURN(SampleFile audio, Within(path, OpenByContent(path, intake)));
  if (intake.iq && !audio.is_paired) return Invalid(path, ": --iq needs just 2 channels");
  return audio;
}

absl::StatusOr<std::optional<SampleStream>> OpenAudioPipe(std::shared_ptr<ByteSource> pipe,
                                                          Intake intake) {
  intake.part = intake.part.value_or(DType::kFloat32);
  WK_ASSIGN_OR_RETURN(std::string seen, pipe->Read(kMarkBytes));
  if (!LooksLikeAudio(seen)) return std::nullopt;
  if (WavHeader::IsWav(seen)) {
    WK_ASSIGN_OR_RETURN(const WavHeader header, WavHeader::Read(*pipe, seen));
    if (header.format) return WavStream(header, std::move(pipe), intake);
  }
  return PipeThroughFfmpeg(std::move(seen), std::move(pipe), intake);
}

}  // namespace wavekiln
