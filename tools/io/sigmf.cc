#include "wavekiln/tools/io/sigmf.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/json_text.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/archive.h"
#include "wavekiln/tools/io/sigmf_notes.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int64_t kMaxMetaBytes = 1 << 28;
constexpr int64_t kMostChannels = 1 << 16;

bool IsMeta(const std::string& name) { return absl::EndsWithIgnoreCase(name, ".sigmf-meta"); }
bool IsData(const std::string& name) { return absl::EndsWithIgnoreCase(name, ".sigmf-data"); }

struct Meta {
  // Where a run of samples starts, and the bytes of all headers up to there.
  using Headers = std::map<int64_t, int64_t>;

  SampleFormat format;
  int64_t channels = 1;
  int64_t trailing_bytes = 0;
  std::string dataset = {};
  Headers headers = {{0, 0}};
  SampleFile recording = {};
};

absl::StatusOr<std::optional<double>> NumberAt(const Json& object, const char* key) {
  if (!object.is_object() || !object.contains(key)) return std::nullopt;
  if (!object[key].is_number())
    return Invalid("'", key, "' must be a number, not ", object[key].type_name());
  return object[key].get<double>();
}

absl::StatusOr<int64_t> CountAt(const Json& object, const char* key, int64_t least,
                                int64_t most = kMaxElements) {
  WK_ASSIGN_OR_RETURN(const std::optional<double> number, NumberAt(object, key));
  const double count = number.value_or(least);
  if (count >= static_cast<double>(least) && count <= static_cast<double>(most) &&
      count == std::floor(count))
    return static_cast<int64_t>(count);
  return Invalid("'", key, "' must be an integer from ", least, " to ", most, ", not ", count);
}

// Indices count from core:offset. Some writers count from the start of the file instead, and the
// specification lets them; that shows in a capture below the offset.
absl::StatusOr<int64_t> FirstIndex(Json& root, int64_t offset) {
  for (const Json& capture : root["captures"]) {
    WK_ASSIGN_OR_RETURN(const int64_t start, CountAt(capture, "core:sample_start", 0));
    if (start < offset) return 0;
  }
  return offset;
}

absl::Status ReadCaptures(const Json& captures, int64_t first, Meta& meta) {
  int64_t header_bytes = 0;
  for (const Json& capture : captures) {
    WK_ASSIGN_OR_RETURN(int64_t start, CountAt(capture, "core:sample_start", 0));
    start -= first;
    WK_ASSIGN_OR_RETURN(const int64_t header, CountAt(capture, "core:header_bytes", 0, 1 << 30));
    WK_ASSIGN_OR_RETURN(const std::optional<double> centre, NumberAt(capture, "core:frequency"));
    if (header > 0 && start < meta.headers.rbegin()->first)
      return Invalid("its captures are not in order");
    if (header > 0) meta.headers[start] = header_bytes += header;
    if (!meta.recording.centre) meta.recording.centre = centre;
    if (centre && centre != meta.recording.centre)
      meta.recording.warnings = {"its captures differ in frequency; plots show the first one's"};
  }
  return absl::OkStatus();
}

absl::StatusOr<Meta> ParseMeta(const std::string& text) {
  WK_ASSIGN_OR_RETURN(JsonText json, ParseJson(text));
  if (!json.root.is_object() || !json.root["global"].is_object() ||
      !json.root["global"]["core:datatype"].is_string())
    return Invalid("it lacks 'core:datatype' in 'global'");
  Json& global = json.root["global"];
  WK_ASSIGN_OR_RETURN(const SampleFormat format,
                      SampleFormat::Parse(global["core:datatype"].get<std::string>()));
  Meta meta = {format};
  WK_ASSIGN_OR_RETURN(meta.channels, CountAt(global, "core:num_channels", 1, kMostChannels));
  WK_ASSIGN_OR_RETURN(meta.trailing_bytes, CountAt(global, "core:trailing_bytes", 0));
  WK_ASSIGN_OR_RETURN(meta.recording.rate, NumberAt(global, "core:sample_rate"));
  if (meta.recording.rate && meta.recording.rate <= 0)
    return Invalid("'core:sample_rate' must be positive, not ", *meta.recording.rate);
  if (global["core:dataset"].is_string()) meta.dataset = global["core:dataset"].get<std::string>();
  if (absl::StrContains(meta.dataset, '/'))
    return Invalid("'core:dataset' must be a file in the same folder, not ", meta.dataset);
  for (const char* section : {"captures", "annotations"}) json.root.emplace(section, Json::array());
  WK_ASSIGN_OR_RETURN(const int64_t offset, CountAt(global, "core:offset", 0));
  WK_ASSIGN_OR_RETURN(const int64_t first, FirstIndex(json.root, offset));
  WK_RETURN_IF_ERROR(ReadCaptures(json.root["captures"], first, meta));
  if (first != offset && json.root["captures"].size() + json.root["annotations"].size() > 1)
    meta.recording.warnings.emplace_back(
        "its captures start before core:offset, so indices are counted from the start of its data");
  meta.recording.sigmf = std::make_shared<SigmfNotes>(SigmfNotes{std::move(json.root), first});
  return meta;
}

absl::StatusOr<SampleFile> Join(Meta meta, const Archive::Contents& data, const Intake& intake) {
  const auto decoder = SampleDecoder::For(meta.format, meta.channels, intake);
  meta.recording.is_paired = decoder.intake.iq;
  const int64_t width = decoder.frame_bytes();
  const int64_t bytes = data.bytes - meta.trailing_bytes - meta.headers.rbegin()->second;
  if (bytes < 0) return Invalid("its data is cut off: it is shorter than its headers");
  if (bytes % width != 0) meta.recording.warnings.push_back(DescribeLeftover(bytes % width));
  meta.recording.source = Interleaved(
      decoder, bytes / width,
      [data, width, headers = meta.headers](int64_t first, std::span<std::byte> to) {
        for (auto next = headers.upper_bound(first); !to.empty(); ++next) {
          const int64_t count = std::min(std::ssize(to) / width,
                                         next == headers.end() ? INT64_MAX : next->first - first);
          WK_RETURN_IF_ERROR(data.file->ReadAt(
              data.offset + std::prev(next)->second + first * width, to.first(count * width)));
          to = to.subspan(count * width);
          first += count;
          if (next == headers.end()) break;
        }
        return absl::OkStatus();
      });
  return std::move(meta.recording);
}

absl::StatusOr<SampleFile> OpenArchive(const fs::path& path, const Intake& intake) {
  std::optional<std::string> text;
  std::optional<Archive::Contents> data;
  WK_RETURN_IF_ERROR(
      Archive::ForEach(path, [&](const std::string& name, Archive& archive) -> absl::Status {
        if ((IsMeta(name) && text) || (IsData(name) && data))
          return Invalid("it holds several recordings; unpack it, and name one");
        if (IsMeta(name)) {
          WK_ASSIGN_OR_RETURN(text, archive.Text(kMaxMetaBytes));
        } else if (IsData(name)) {
          WK_ASSIGN_OR_RETURN(data, archive.InPlaceOrUnpacked());
        }
        return absl::OkStatus();
      }));
  if (!text || !data) return Invalid("it holds no ", text ? ".sigmf-data" : ".sigmf-meta", " file");
  WK_ASSIGN_OR_RETURN(Meta meta, ParseMeta(*text));
  return Join(std::move(meta), *data, intake);
}

// The other file of the pair, with its extension in the same case.
fs::path Partner(fs::path path, const std::string& extension) {
  const bool is_upper = absl::ascii_isupper(path.string().back());
  return path.replace_extension(is_upper ? absl::AsciiStrToUpper(extension) : extension);
}

fs::path DataPath(const fs::path& named, const std::string& dataset) {
  if (IsData(named)) return named;
  return dataset.empty() ? Partner(named, ".sigmf-data") : named.parent_path() / dataset;
}

}  // namespace

bool IsSigmf(const std::string& path) {
  const auto has = [&](const char* ending) { return absl::EndsWithIgnoreCase(path, ending); };
  return IsMeta(path) || IsData(path) ||
         std::ranges::any_of(std::array{".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"}, has);
}

absl::StatusOr<SampleFile> OpenSigmf(const fs::path& path, const Intake& intake) {
  WK_RETURN_IF_ERROR(ReadableSize(path).status());
  if (!IsMeta(path) && !IsData(path)) return Within(path.string(), OpenArchive(path, intake));
  const fs::path meta_path = IsMeta(path) ? path : Partner(path, ".sigmf-meta");
  WK_ASSIGN_OR_RETURN(const std::string text, ReadFile(meta_path, kMaxMetaBytes));
  WK_ASSIGN_OR_RETURN(Meta meta, Within(meta_path.string(), ParseMeta(text)));
  const fs::path data_path = DataPath(path, meta.dataset);
  Archive::Contents data;
  WK_ASSIGN_OR_RETURN(data.bytes, ReadableSize(data_path));
  WK_ASSIGN_OR_RETURN(data.file, OpenFile::ForReading(data_path));
  return Within(path.string(), Join(std::move(meta), data, intake));
}

std::vector<std::string> SigmfFiles(const fs::path& path) {
  if (!IsMeta(path) && !IsData(path)) return {path};
  const fs::path meta_path = IsMeta(path) ? path : Partner(path, ".sigmf-meta");
  const absl::StatusOr<Meta> meta = ParseMeta(ReadFile(meta_path, kMaxMetaBytes).value_or(""));
  return {meta_path, DataPath(path, meta.ok() ? meta->dataset : "")};
}

}  // namespace wavekiln
