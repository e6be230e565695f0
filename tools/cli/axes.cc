#include "wavekiln/tools/cli/axes.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "wavekiln/tools/cli/timeline.h"

namespace wavekiln::cli {
namespace {

// Element i is at first + i * step.
struct Scale {
  Interval Ends(int64_t count, double per = 1) const {
    return {first / per, (first + step * static_cast<double>(count - 1)) / per};
  }

  std::string unit;
  double first;
  double step;
  bool wraps = false;  // Whether its later half is negative frequencies, as from an FFT.
};

Scale TimeScale(const Job& job, const Timeline& line, int64_t count) {
  const std::optional<double> rate = SampleRateOf(job);
  return {rate ? "s" : "samples", static_cast<double>(line.start / rate.value_or(1)),
          static_cast<double>(line.samples * line.step / count / rate.value_or(1))};
}

// Where the transform's length is not known, the axis is taken to cover the band.
std::optional<Scale> FrequencyScale(const Job& job, const Timeline& line, int64_t count) {
  const std::optional<double> known = SampleRateOf(job);
  const double rate = line.RateFor(known.value_or(1));
  Scale scale = {known ? "Hz" : "cycles per sample", 0, 0};
  const bool is_two_sided = line.points > 0 ? count == line.points && count > 2 : line.is_complex;
  const bool is_one_sided =
      line.points == 0 || count == line.points / 2 + 1 || count == line.points / 2;
  if (!is_two_sided && (!is_one_sided || line.is_complex)) return std::nullopt;
  const int64_t points = line.points > 0 ? line.points
                         : is_two_sided  ? count
                                         : 2 * std::max<int64_t>(count - 1, 1);
  scale.step = rate / static_cast<double>(points);
  if (!is_two_sided) return scale;

  const InputFile* file = MainFileOf(job);
  if (known && line.keeps_band && file != nullptr && IsComplex(file->source.type.dtype))
    scale.first = file->centre.value_or(0);
  scale.first -= static_cast<double>(line.shift * known.value_or(1));
  scale.wraps = line.points > 0 && !line.is_centred;
  if (!scale.wraps) scale.first -= std::floor(static_cast<double>(count) / 2) * scale.step;
  return scale;
}

PlotAxis AxisFor(const std::string& label, const char* fallback, const Job& job,
                 const std::optional<Timeline>& line, int64_t count) {
  if ((label != "time" && label != "frequency") || !line) return {label.empty() ? fallback : label};
  if (label == "time") {
    const Scale time = TimeScale(job, *line, count);
    return {absl::StrCat("Time (", time.unit, ")"), time.Ends(std::max<int64_t>(count, 2))};
  }
  const std::optional<Scale> band = FrequencyScale(job, *line, count);
  if (!band) return {"Frequency bin"};
  const Interval ends = band->Ends(count);
  const double highest = band->unit == "Hz" ? std::max(-ends.low, ends.high) : 0;
  const auto [per, prefix] = highest >= 1e6   ? std::pair(1e6, "M")
                             : highest >= 1e3 ? std::pair(1e3, "k")
                                              : std::pair(1.0, "");
  return {absl::StrCat("Frequency (", prefix, band->unit, ")"), band->Ends(count, per)};
}

const PlotLabels& LabelsOf(const Job& job, const std::string& output) {
  return std::ranges::find(job.graph->data().outputs, output, &GraphData::Output::name)->plot;
}

}  // namespace

PlotStyle StyleFor(const Job& job, const std::string& output, const Shape& shape) {
  const PlotLabels& labels = LabelsOf(job, output);
  const std::optional<Timeline> line = TimelineOf(job, output);
  return {labels.title.empty() ? output : labels.title,
          AxisFor(labels.x, "Index on the last axis", job, line, shape.empty() ? 1 : shape.back()),
          AxisFor(labels.y, "Row", job, line, shape.size() < 2 ? 1 : shape.end()[-2]),
          labels.value.empty() ? "Value" : labels.value,
          labels.decibels,
          labels.photo,
          !labels.x.empty() && labels.y.empty(),
          labels.points};
}

// Unlike a picture, it gives only places that are exact.
TableAxis TableAxisFor(const Job& job, const std::string& output, const Shape& shape) {
  const PlotLabels& labels = LabelsOf(job, output);
  const std::optional<Timeline> line = TimelineOf(job, output);
  const int64_t count = shape.empty() ? 1 : shape.back();
  const auto frequencies = [&](const std::string& label, int64_t size) {
    const bool may_be = line && line->points > 0 && (label.empty() || label == "frequency");
    return may_be ? FrequencyScale(job, *line, size) : std::nullopt;
  };
  const auto place_in = [](const Scale& scale, int64_t size, int64_t i) {
    return scale.first +
           scale.step * static_cast<double>(scale.wraps && 2 * i >= size ? i - size : i);
  };

  std::string title = "Index";
  Scale scale = {"", 0, 1};
  if (line && line->is_signal && line->keeps_time) {
    scale = TimeScale(job, *line, count);
    title = "Time (" + scale.unit + ")";
  } else if (const std::optional<Scale> band = frequencies(labels.x, count)) {
    scale = *band;
    title = "Frequency (" + scale.unit + ")";
  }
  TableAxis axis = {{title}, [=](int64_t i) { return place_in(scale, count, i); }};
  if (shape.size() < 2) axis.heading.push_back(output);
  const int64_t rows = shape.size() < 2 ? 0 : shape[0];
  const std::optional<Scale> across =
      labels.y == "frequency" ? frequencies(labels.y, rows) : std::nullopt;
  for (int64_t row = 0; row < rows; ++row)
    axis.heading.push_back(across ? absl::StrFormat("%s at %.15g %s", output,
                                                    place_in(*across, rows, row), across->unit)
                                  : absl::StrCat(output, " ", row));
  return axis;
}

}  // namespace wavekiln::cli
