#include "wavekiln/tools/io/miniseed.h"

#include <libmseed.h>

#include <cmath>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "wavekiln/graph/open_file.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

struct SeedRecord {
  int64_t offset;
  int bytes;
  int64_t count;
  hptime_t time;
  double rate;
  int64_t first = 0;  // Of its samples in the stretch.
};
using Records = std::vector<SeedRecord>;

// libmseed has globals, and reports to one function for the whole process.
class RecordParser {
 public:
  explicit RecordParser(const OpenFile& file) : lock_(Mutex()), file_(file) {
    const auto keep = [](char* message) {
      Complaint() = absl::StrCat(absl::StripAsciiWhitespace(message));
    };
    ms_loginit(keep, "", keep, "");
  }
  RecordParser(const RecordParser&) = delete;
  RecordParser& operator=(const RecordParser&) = delete;
  ~RecordParser() { msr_free(&record_); }

  // Of the record there: 0 if it does not say, and negative if it is none.
  int LengthAt(int64_t offset) {
    Load(offset, kLongestUnstated);
    return ms_detect(bytes_.data(), kLongestUnstated);
  }

  // It is valid until the next call.
  absl::StatusOr<MSRecord*> Parse(int64_t offset, int bytes, bool decodes) {
    Complaint().clear();
    Load(offset, bytes);
    const int error = msr_parse(bytes_.data(), bytes, &record_, bytes, decodes ? 1 : 0, 0);
    // A failed check of the samples is only a complaint.
    if (error == MS_NOERROR && !absl::StrContains(Complaint(), "integrity") &&
        (!decodes || record_->numsamples == record_->samplecnt))
      return record_;
    return Invalid("its record at byte ", offset, " is damaged", Complaint().empty() ? "" : ": ",
                   Complaint());
  }

 private:
  static constexpr int kLongestUnstated = 4096 + 64;
  // The library trusts a record's count of samples, and reads that many.
  static constexpr size_t kMostOverrun = 65536 * 8;

  void Load(int64_t offset, int count) {
    const std::string read = file_.Peek(offset, count);
    bytes_.resize(std::max(bytes_.size(), count + kMostOverrun));
    std::fill_n(std::ranges::copy(read, bytes_.begin()).out, count - read.size(), '\0');
  }

  static std::mutex& Mutex() {
    static auto* const mutex = new std::mutex;
    return *mutex;
  }
  static std::string& Complaint() {
    static auto* const complaint = new std::string;
    return *complaint;
  }

  std::lock_guard<std::mutex> lock_;
  const OpenFile& file_;
  std::string bytes_;
  MSRecord* record_ = nullptr;
};

absl::StatusOr<std::map<std::string, Records>> ListChannels(const OpenFile& file) {
  if (file.Peek(0, 3) == "MS\x03") return Invalid("it is miniSEED 3; convert it to version 2");
  RecordParser parser(file);
  std::map<std::string, Records> channels;
  for (int64_t at = 0, size = file.size(); at < size;) {
    int64_t bytes = parser.LengthAt(at);
    // Filler is blank, but for a sequence number.
    if (bytes < 0 && file.Peek(at + 6, MINRECLEN - 6).find_first_not_of(std::string(" \0", 2)) ==
                         std::string::npos) {
      at += MINRECLEN;
      continue;
    }
    if (bytes == 0) bytes = size - at;
    if (bytes < MINRECLEN || bytes > MAXRECLEN)
      return Invalid("it has no miniSEED record at byte ", at);
    if (bytes > size - at) return Invalid("it is cut off inside its record at byte ", at);
    WK_ASSIGN_OR_RETURN(const MSRecord* record, parser.Parse(at, static_cast<int>(bytes), false));
    if (record->samplecnt > 0 && std::isnormal(record->samprate) && record->samprate > 0 &&
        record->encoding != DE_ASCII)
      channels[absl::StrCat(record->network, ".", record->station, ".", record->location, ".",
                            record->channel)]
          .push_back({at, static_cast<int>(bytes), record->samplecnt, record->starttime,
                      record->samprate});
    at += bytes;
  }
  return channels;
}

// A record goes on from the last if it is within half a sample of that one's end.
std::vector<Records> Stretches(Records records) {
  std::ranges::stable_sort(records, {}, &SeedRecord::time);
  std::vector<Records> stretches;
  for (SeedRecord record : records) {
    const SeedRecord* last = stretches.empty() ? nullptr : &stretches.back().back();
    if (last != nullptr && std::abs(record.rate / last->rate - 1) < 1e-4 &&
        std::abs(static_cast<double>(record.time - last->time) / HPTMODULUS * last->rate -
                 static_cast<double>(last->count)) <= 0.5) {
      record.first = last->first + last->count;
    } else {
      stretches.emplace_back();
    }
    stretches.back().push_back(record);
  }
  return stretches;
}

absl::StatusOr<Records> ChooseStretch(std::map<std::string, Records> channels,
                                      const std::string& wanted) {
  const auto [channel, number] = std::pair<std::string, std::string>(absl::StrSplit(wanted, '#'));
  std::vector<std::string> names = KeysOf(channels);
  std::erase_if(names, [&, &end = channel](const std::string& name) {
    return !end.empty() && !absl::EndsWith("." + name, "." + end);
  });
  if (names.empty() && !channel.empty()) return ChooseMember(KeysOf(channels), channel).status();
  WK_RETURN_IF_ERROR(ChooseMember(names, std::nullopt).status());
  std::vector<Records> stretches = Stretches(std::move(channels.at(names[0])));
  size_t chosen = stretches.size() == 1 ? 1 : 0;
  if ((number.empty() || absl::SimpleAtoi(number, &chosen)) && chosen >= 1 &&
      chosen <= stretches.size())
    return std::move(stretches[chosen - 1]);
  if (stretches.size() == 1) return Invalid(names[0], " has no gap, so it has no stretch ", number);
  std::array<char, 64> time{};
  ms_hptime2isotimestr(stretches[1][0].time, time.data(), 1);
  return Invalid(names[0], " has a gap or an overlap before ", time.data(), "; choose one of its ",
                 stretches.size(), " stretches, as FILE:", names[0], "#1");
}

absl::StatusOr<Tensor> SamplesOf(RecordParser& parser, const SeedRecord& place) {
  WK_ASSIGN_OR_RETURN(const MSRecord* record, parser.Parse(place.offset, place.bytes, true));
  const char kind = record->sampletype;
  if (kind != 'i' && kind != 'f' && kind != 'd')
    return Invalid("it has a record of text among its samples");
  Tensor samples(TensorType{kind == 'i'   ? DType::kInt32
                            : kind == 'f' ? DType::kFloat32
                                          : DType::kFloat64,
                            {record->numsamples}});
  std::copy_n(static_cast<const std::byte*>(record->datasamples), samples.bytes().size(),
              samples.mutable_bytes().begin());
  return samples;
}

absl::StatusOr<Tensor> ReadStretch(const OpenFile& file, const Records& records, DType dtype,
                                   const Region& region) {
  RecordParser parser(file);
  Tensor block(TensorType{dtype, region.shape});
  for (auto record = std::ranges::upper_bound(records, region.start[0], {}, &SeedRecord::first) - 1;
       record != records.end() && record->first < region.end(0); ++record) {
    WK_ASSIGN_OR_RETURN(const Tensor samples, SamplesOf(parser, *record));
    if (samples.dtype() != dtype)
      return Invalid("its samples change from ", Name(dtype), " to ", Name(samples.dtype()));
    CopyOverlap(samples, {{record->first}, samples.shape()}, block, region);
  }
  return block;
}

}  // namespace

bool IsMiniseed(const std::string& path) {
  const auto file = OpenFile::ForReading(path);
  if (!file.ok()) return false;
  std::string head = (*file)->Peek(0, 48);
  head.resize(48, 'x');
  return absl::StartsWith(head, "MS\x03") || (MS_ISVALIDHEADER(head.data()));
}

absl::StatusOr<SampleFile> OpenMiniseed(const std::string& path,
                                        const std::optional<std::string>& name) {
  WK_ASSIGN_OR_RETURN(const auto file, OpenFile::ForReading(path));
  WK_ASSIGN_OR_RETURN(auto channels, ListChannels(*file));
  WK_ASSIGN_OR_RETURN(Records chosen, ChooseStretch(std::move(channels), name.value_or("")));
  const auto records = std::make_shared<Records>(std::move(chosen));
  RecordParser parser(*file);
  WK_ASSIGN_OR_RETURN(const Tensor first, SamplesOf(parser, records->front()));
  const TensorType type = {first.dtype(), {records->back().first + records->back().count}};
  return SampleFile{{type,
                     [=](const Region& region) {
                       return Within(path, ReadStretch(*file, *records, type.dtype, region));
                     }},
                    records->front().rate};
}

}  // namespace wavekiln
