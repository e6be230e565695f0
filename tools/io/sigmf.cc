#include "wavekiln/tools/io/sigmf.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <nlohmann/json.hpp>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/json_text.h"
#include "wavekiln/graph/open_file.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int64_t kMaxMetaBytes = 1 << 28;
constexpr int64_t kMostChannels = 1 << 16;

bool IsMeta(const std::string& name) { return absl::EndsWithIgnoreCase(name, ".sigmf-meta"); }
bool IsData(const std::string& name) { return absl::EndsWithIgnoreCase(name, ".sigmf-data"); }

// A stretch of a file.
struct Dataset {
  std::shared_ptr<OpenFile> file;
  int64_t offset = 0;
  int64_t bytes = 0;
};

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

absl::Status ReadCaptures(const Json& captures, Meta& meta) {
  int64_t header_bytes = 0;
  for (const Json& capture : captures) {
    WK_ASSIGN_OR_RETURN(const int64_t start, CountAt(capture, "core:sample_start", 0));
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
  WK_RETURN_IF_ERROR(ReadCaptures(json.root["captures"], meta));
  return meta;
}

absl::StatusOr<SampleFile> Join(Meta meta, const Dataset& data, const Intake& intake) {
  const SampleDecoder decoder = {meta.format, meta.channels, intake};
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

class Archive {
 public:
  absl::StatusOr<SampleFile> Open(const fs::path& path, const Intake& intake) {
    // libarchive drops the names that the thread's locale cannot spell.
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const absl::Cleanup restores = [utf8, earlier = uselocale(utf8)] {
      uselocale(earlier);
      if (utf8 != nullptr) freelocale(utf8);
    };
    archive_read_support_filter_gzip(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_format_tar(archive_.get());
    archive_read_support_format_zip(archive_.get());
    if (archive_read_open_filename(archive_.get(), path.c_str(), 1 << 16) != ARCHIVE_OK)
      return Failure();
    std::optional<std::string> text;
    std::optional<Dataset> data;
    archive_entry* entry = nullptr;
    for (int result = 0;
         (result = archive_read_next_header(archive_.get(), &entry)) != ARCHIVE_EOF;) {
      if (result < ARCHIVE_WARN) return Failure();
      const std::string name =
          archive_entry_pathname(entry) != nullptr ? archive_entry_pathname(entry) : "";
      if (absl::StartsWith(fs::path(name).filename().string(), "._"))
        continue;  // macOS's attributes.
      if ((IsMeta(name) && text) || (IsData(name) && data))
        return Invalid("it holds several recordings; unpack it, and name one");
      if (IsMeta(name)) WK_RETURN_IF_ERROR(ReadText(text.emplace()));
      if (IsData(name)) WK_RETURN_IF_ERROR(FindData(path, entry, data.emplace()));
    }
    if (!text || !data)
      return Invalid("it holds no ", text ? ".sigmf-data" : ".sigmf-meta", " file");
    WK_ASSIGN_OR_RETURN(Meta meta, ParseMeta(*text));
    return Join(std::move(meta), *data, intake);
  }

 private:
  absl::Status Failure() const {
    const char* why = archive_error_string(archive_.get());
    return Invalid("cannot read it as an archive: ", why != nullptr ? why : "it is damaged");
  }

  absl::Status ForEachPiece(absl::FunctionRef<absl::Status(std::span<const char>)> take) {
    std::vector<char> piece(1 << 16);
    while (const la_ssize_t count = archive_read_data(archive_.get(), piece.data(), piece.size())) {
      WK_RETURN_IF_ERROR(count < 0 ? Failure() : take(std::span(piece).first(count)));
    }
    return absl::OkStatus();
  }

  absl::Status ReadText(std::string& text) {
    return ForEachPiece([&](std::span<const char> piece) {
      text.append(piece.begin(), piece.end());
      return std::ssize(text) <= kMaxMetaBytes
                 ? absl::OkStatus()
                 : PastLimit("its metadata is past the limit of ", FormatBytes(kMaxMetaBytes));
    });
  }

  absl::Status FindData(const fs::path& path, archive_entry* entry, Dataset& data) {
    const bool lies_whole =
        archive_filter_count(archive_.get()) == 1 && archive_entry_sparse_count(entry) == 0 &&
        (archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    WK_ASSIGN_OR_RETURN(data.file, lies_whole ? OpenFile::ForReading(path) : OpenFile::Scratch());
    if (lies_whole) {
      data.offset = archive_filter_bytes(archive_.get(), 0);
      data.bytes = archive_entry_size(entry);
      return absl::OkStatus();
    }
    return ForEachPiece([&](std::span<const char> piece) {
      return data.file->WriteAt(std::exchange(data.bytes, data.bytes + std::ssize(piece)),
                                std::as_bytes(piece));
    });
  }

  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

// The other file of the pair, with its extension in the same case.
fs::path Partner(fs::path path, const std::string& extension) {
  const bool is_upper = absl::ascii_isupper(path.string().back());
  return path.replace_extension(is_upper ? absl::AsciiStrToUpper(extension) : extension);
}

}  // namespace

bool IsSigmf(const std::string& path) {
  const auto has = [&](const char* ending) { return absl::EndsWithIgnoreCase(path, ending); };
  return IsMeta(path) || IsData(path) ||
         std::ranges::any_of(std::array{".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"}, has);
}

absl::StatusOr<SampleFile> OpenSigmf(const fs::path& path, const Intake& intake) {
  WK_RETURN_IF_ERROR(ReadableSize(path).status());
  if (!IsMeta(path) && !IsData(path)) return Within(path.string(), Archive().Open(path, intake));
  const fs::path meta_path = IsMeta(path) ? path : Partner(path, ".sigmf-meta");
  WK_ASSIGN_OR_RETURN(const std::string text, ReadFile(meta_path, kMaxMetaBytes));
  WK_ASSIGN_OR_RETURN(Meta meta, Within(meta_path.string(), ParseMeta(text)));
  const fs::path data_path = IsData(path)           ? path
                             : meta.dataset.empty() ? Partner(path, ".sigmf-data")
                                                    : path.parent_path() / meta.dataset;
  Dataset data;
  WK_ASSIGN_OR_RETURN(data.bytes, ReadableSize(data_path));
  WK_ASSIGN_OR_RETURN(data.file, OpenFile::ForReading(data_path));
  return Within(path.string(), Join(std::move(meta), data, intake));
}

std::string SigmfMeta(const std::string& datatype, int64_t channels, std::optional<double> rate) {
  nlohmann::ordered_json meta;
  meta["global"] = {
      {"core:datatype", datatype}, {"core:version", "1.2.0"}, {"core:num_channels", channels}};
  if (rate) meta["global"]["core:sample_rate"] = *rate;
  meta["captures"].push_back({{"core:sample_start", 0}});
  meta["annotations"] = Json::array();
  return meta.dump(2) + "\n";
}

}  // namespace wavekiln
