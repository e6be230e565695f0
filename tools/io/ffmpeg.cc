#include "wavekiln/tools/io/ffmpeg.h"

#include <cmath>
#include <filesystem>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"
#include "wavekiln/tools/io/child.h"
#include "wavekiln/tools/io/riff.h"

namespace wavekiln {
namespace {

using Words = std::vector<std::string>;

// No playlist, manifest or pattern of names is among them.
constexpr char kContainers[] =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,loas,matroska,mov,mp3,mpc,mpc8,mpeg,"
    "mpegts,mxf,ogg,rm,shn,tak,truehd,tta,w64,wav,wv";

// A file is handed over open, so FFmpeg never sees its name.
absl::StatusOr<std::shared_ptr<Child>> StartOn(const OpenFile& input, bool seeks,
                                               const std::string& program, const Words& before,
                                               const Words& after) {
  Words words = {program,
                 "-v",
                 "error",
                 "-format_whitelist",
                 kContainers,
                 "-protocol_whitelist",
                 seeks ? "file" : "pipe"};
  words.insert(words.end(), before.begin(), before.end());
  words.insert(words.end(), {"-i", seeks ? "file:/dev/stdin" : "pipe:0"});
  words.insert(words.end(), after.begin(), after.end());
  return Child::Start(words, &input);
}

// It comes as WAV, whose header gives the rate and the channels.
absl::StatusOr<SampleStream> Decode(const OpenFile& input, bool seeks, Words options,
                                    const Intake& intake) {
  options.push_back("-nostdin");
  const auto child =
      StartOn(input, seeks, "ffmpeg", options,
              {"-map", "0:a:0", "-map_metadata", "-1", "-f", "wav", "-c:a",
               intake.part == DType::kFloat64 ? "pcm_f64le" : "pcm_f32le", "pipe:1"});
  if (absl::IsNotFound(child.status()))
    return absl::NotFoundError("FFmpeg is not installed (on Debian: apt-get install ffmpeg)");
  WK_RETURN_IF_ERROR(child.status());
  std::string seen;
  const absl::StatusOr<WavHeader> header = WavHeader::Read(**child, seen);
  if (absl::StrContains(header.status().message(), "matches no streams"))
    return Invalid("it has no audio track");
  if (absl::StrContains(header.status().message(), "not on whitelist"))
    return Invalid("it is a playlist, or of another format that is not opened");
  WK_RETURN_IF_ERROR(header.status());
  if (!header->format) return Invalid("it has too many channels");
  return WavStream(*header, *child, intake);
}

// Of the first track of an MP4 file, without what pads its last packet; FFmpeg leaves that in.
std::optional<int64_t> GaplessLength(const OpenFile& file, double rate) {
  const auto probe = StartOn(
      file, true, "ffprobe", {"-advanced_editlist", "0"},
      {"-select_streams", "a:0", "-read_intervals", "%+#1", "-of", "default=noprint_wrappers=1",
       "-show_entries", "packet=pts:stream=time_base,duration_ts:format_tags=iTunSMPB"});
  std::map<std::string, std::string> said;
  const std::string text = probe.ok() ? (*probe)->Read(1 << 12).value_or("") : "";
  for (const absl::string_view line : absl::StrSplit(text, '\n'))
    said.insert(std::pair<std::string, std::string>(absl::StrSplit(line, '=')));
  // Apple's tag has the delay, the padding and the length, after a word that is not used.
  const Words apples = absl::StrSplit(said["TAG:iTunSMPB"], ' ', absl::SkipEmpty());
  int64_t length = 0;
  if (apples.size() > 3 && absl::SimpleHexAtoi(apples[3], &length)) return length;
  int32_t first = 0;  // The encoder's delay makes it negative.
  if (said["time_base"] == absl::StrCat("1/", std::llround(rate)) &&
      absl::SimpleAtoi(said["pts"], &first) && absl::SimpleAtoi(said["duration_ts"], &length) &&
      length > 0)
    return length + std::min(first, 0);
  return std::nullopt;
}

void Feed(const std::string& start, const std::shared_ptr<ByteSource>& rest,
          const std::shared_ptr<OpenFile>& pipe) {
  std::vector<std::byte> piece(1 << 16);
  for (auto next = std::as_bytes(std::span(start));
       !next.empty() && os::Write(pipe->descriptor(), next);)
    next = std::span(piece).first(rest->ReadSome(piece).value_or(0));
}

}  // namespace

absl::StatusOr<SampleFile> OpenWithFfmpeg(const std::string& path, const Intake& intake,
                                          bool ignores_wav_size) {
  constexpr int64_t kLongestPacket = 4096;
  WK_ASSIGN_OR_RETURN(const auto file, OpenFile::ForReading(path));
  const auto open = [=] {
    return Decode(*file, true, ignores_wav_size ? Words{"-ignore_length", "1"} : Words(), intake);
  };
  WK_ASSIGN_OR_RETURN(SampleStream stream, open());
  WK_ASSIGN_OR_RETURN(SampleFile audio, OpenDecoded(path, std::move(stream), open));
  int64_t& frames = audio.source.type.shape.back();
  const std::optional<int64_t> length =
      file->Peek(4, 4) == "ftyp" ? GaplessLength(*file, *audio.rate) : std::nullopt;
  if (length > 0 && length < frames && length > frames - kLongestPacket) frames = *length;
  return audio;
}

absl::StatusOr<SampleStream> PipeThroughFfmpeg(std::string start, std::shared_ptr<ByteSource> rest,
                                               const Intake& intake) {
  WK_ASSIGN_OR_RETURN(auto ends, MakePipe());
  // It may wait for the writer for ever, so nobody waits for it.
  std::thread(Feed, std::move(start), std::move(rest), std::move(ends[1])).detach();
  return Decode(*ends[0], false, {}, intake);
}

}  // namespace wavekiln
