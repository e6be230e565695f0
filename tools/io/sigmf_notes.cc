#include "wavekiln/tools/io/sigmf_notes.h"

#include <cmath>

#include "absl/time/time.h"
#include "wavekiln/tools/io/sigmf.h"

namespace wavekiln {
namespace {

constexpr char kStart[] = "core:sample_start";
constexpr char kCount[] = "core:sample_count";
constexpr char kFrequency[] = "core:frequency";
constexpr char kDatetime[] = "core:datetime";
constexpr char kGlobalIndex[] = "core:global_index";
constexpr std::array kEdges = {"core:freq_lower_edge", "core:freq_upper_edge"};

std::optional<double> NumberIn(const nlohmann::json& object, const char* key) {
  if (!object.is_object() || !object.contains(key) || !object[key].is_number()) return std::nullopt;
  return object[key].get<double>();
}

// Moves the segments of one recording to another. The result's indices count from 0.
class NoteMover {
 public:
  using Json = nlohmann::json;

  explicit NoteMover(const SigmfResult& result)
      : result_(result), notes_(*result.source), rate_(result.source_rate) {
    for (const Json& capture : notes_.root["captures"]) {
      if (capture.is_object()) captures_[StartOf(capture)] = &capture;
    }
  }

  Json Global() const {
    Json global = notes_.root["global"];
    for (const char* key :
         {"core:sha512", "core:dataset", "core:trailing_bytes", "core:offset", "core:sample_rate",
          "core:data_doi", "core:meta_doi", "core:collection", "core:metadata_only"})
      global.erase(key);
    return global;
  }

  // Where several fall on one sample, as before a cut, the last holds.
  Json Captures() const {
    std::map<int64_t, Json> moved;
    for (const auto& [start, capture] : captures_) {
      const int64_t index = result_.step ? Index(start, std::ceil) : 0;
      if (!moved.empty() && (index >= result_.samples || !result_.step)) break;
      moved[moved.empty() && start <= 0 ? 0 : index] = *capture;
    }
    Json all = Json::array();
    for (auto& [index, capture] : moved) all.push_back(MovedCapture(std::move(capture), index));
    return all;
  }

  Json Annotations() const {
    Json all = Json::array();
    for (const Json& each : notes_.root["annotations"]) {
      Json annotation = each;
      if (each.is_object() && result_.step && MoveInTime(annotation) &&
          MoveInFrequency(annotation, StartOf(each)))
        all.push_back(std::move(annotation));
    }
    return all;
  }

 private:
  double StartOf(const Json& segment) const {
    return NumberIn(segment, kStart).value_or(0) - static_cast<double>(notes_.first_index);
  }

  int64_t Index(double source_index, double (*round)(double)) const {
    const double place = (source_index - result_.start) / *result_.step;
    const double index =
        std::abs(place - std::round(place)) < 1e-6 ? std::round(place) : round(place);
    return static_cast<int64_t>(std::clamp(index, 0.0, static_cast<double>(result_.samples)));
  }

  Json MovedCapture(Json capture, int64_t index) const {
    // In the source's samples.
    const double later =
        result_.start + static_cast<double>(index) * result_.step.value_or(0) - StartOf(capture);
    capture[kStart] = index;
    capture.erase("core:header_bytes");
    const std::optional<double> frequency = NumberIn(capture, kFrequency);
    if (frequency && result_.shift) {
      capture[kFrequency] = *frequency - *result_.shift;
    } else {
      capture.erase(kFrequency);
    }
    const std::optional<double> global = NumberIn(capture, kGlobalIndex);
    if (global && result_.step && (later != 0 || result_.step != 1))
      capture[kGlobalIndex] =
          std::llround(std::clamp((*global + later) / *result_.step, 0.0, 1e18));
    if (!result_.step) capture.erase(kGlobalIndex);
    if (capture.contains(kDatetime) && (!result_.step || !Delay(capture[kDatetime], later)))
      capture.erase(kDatetime);
    return capture;
  }

  bool Delay(Json& datetime, double samples) const {
    absl::Time time;
    if (samples == 0) return true;
    if (!rate_ || !datetime.is_string() ||
        !absl::ParseTime(absl::RFC3339_full, datetime.get<std::string>(), &time, nullptr))
      return false;
    datetime = absl::FormatTime("%Y-%m-%dT%H:%M:%E9SZ", time + absl::Seconds(samples / *rate_),
                                absl::UTCTimeZone());
    return true;
  }

  // These two give false for an annotation of what the result lacks.
  bool MoveInTime(Json& annotation) const {
    const double start = StartOf(annotation);
    const std::optional<double> count = NumberIn(annotation, kCount);
    const auto next = captures_.upper_bound(start);
    const double end = count ? start + *count : next != captures_.end() ? next->first : INFINITY;
    const int64_t first = Index(start, std::floor);
    annotation[kStart] = first;
    if (count) annotation[kCount] = Index(end, std::ceil) - first;
    return first < result_.samples && (end > result_.start || start >= result_.start);
  }

  // Edges are at RF if their capture has a frequency, and else at baseband.
  bool MoveInFrequency(Json& annotation, double start) const {
    const std::optional<double> low = NumberIn(annotation, kEdges[0]);
    const std::optional<double> high = NumberIn(annotation, kEdges[1]);
    if (!low || !high || !result_.shift) {
      for (const char* key : kEdges) annotation.erase(key);
      return true;
    }
    const auto next = captures_.upper_bound(start);
    const std::optional<double> centre =
        next == captures_.begin() ? std::nullopt : NumberIn(*std::prev(next)->second, kFrequency);
    if (!centre) {
      annotation[kEdges[0]] = *low + *result_.shift;
      annotation[kEdges[1]] = *high + *result_.shift;
    }
    const auto is_in_band = [&](double middle, double rate) {
      return *high >= middle - rate / 2 && *low <= middle + rate / 2;
    };
    // One that was never in the band means something else by its edges.
    return !rate_ || !is_in_band(centre.value_or(0), *rate_) ||
           is_in_band(centre.value_or(0) - *result_.shift, *rate_ / *result_.step);
  }

  const SigmfResult& result_;
  const SigmfNotes& notes_;
  std::optional<double> rate_;
  std::map<double, const Json*> captures_;
};

}  // namespace

std::string SigmfMeta(const SigmfResult& result) {
  nlohmann::ordered_json meta = {{"global", nlohmann::json::object()},
                                 {"captures", nlohmann::json::array()},
                                 {"annotations", nlohmann::json::array()}};
  if (result.source != nullptr) {
    const NoteMover mover(result);
    meta["global"] = mover.Global();
    meta["captures"] = mover.Captures();
    meta["annotations"] = mover.Annotations();
  }
  if (meta["captures"].empty()) meta["captures"].push_back({{kStart, 0}});
  meta["global"].update({{"core:datatype", result.datatype},
                         {"core:version", "1.2.0"},
                         {"core:num_channels", result.channels}});
  if (result.rate) meta["global"]["core:sample_rate"] = *result.rate;
  return meta.dump(2) + "\n";
}

}  // namespace wavekiln
