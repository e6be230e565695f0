#include "wavekiln/tools/cli/pictures.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "wavekiln/tools/cli/timeline.h"

namespace wavekiln::cli {
namespace {

PlotAxis AxisFor(const std::string& label, const char* fallback, const Job& job, int64_t count) {
  const std::optional<std::string> recording = RecordingOf(job);
  if ((label != "time" && label != "frequency") || !recording)
    return {label.empty() ? fallback : label};
  const TensorType& signal = job.options.inputs.at(*recording);
  const std::optional<double> known_rate = SampleRateOf(job);
  const double rate = known_rate.value_or(1);
  const auto cells = static_cast<double>(count);
  if (label == "time") {
    const double duration = static_cast<double>(signal.shape.back()) / rate;
    return {known_rate ? "Time (s)" : "Time (samples)",
            Interval{0, duration * std::max(cells - 1, 1.0) / cells}};
  }
  const double centre = known_rate && IsComplex(signal.dtype) ? job.centre.value_or(0) : 0;
  const double highest = std::abs(centre) + rate / 2;
  const double unit = highest >= 1e6 ? 1e6 : highest >= 1e3 ? 1e3 : 1;
  const char* name = !known_rate   ? "cycles per sample"
                     : unit == 1e6 ? "MHz"
                     : unit == 1e3 ? "kHz"
                                   : "Hz";
  const double band = rate / unit;
  const double lowest = centre / unit - std::floor(cells / 2) / cells * band;
  return {absl::StrCat("Frequency (", name, ")"),
          IsComplex(signal.dtype) ? Interval{lowest, lowest + band * (cells - 1) / cells}
                                  : Interval{0, band / 2}};
}

}  // namespace

PlotStyle StyleFor(const Job& job, const std::string& output, const Shape& shape) {
  const auto& outputs = job.graph->data().outputs;
  const PlotLabels& labels = std::find_if(outputs.begin(), outputs.end(), [&](const auto& o) {
                               return o.name == output;
                             })->plot;
  return {labels.title.empty() ? output : labels.title,
          AxisFor(labels.x, "Index on the last axis", job, shape.empty() ? 1 : shape.back()),
          AxisFor(labels.y, "Row", job, shape.size() < 2 ? 1 : shape.end()[-2]),
          labels.value.empty() ? "Value" : labels.value,
          labels.decibels,
          labels.photo,
          !labels.x.empty() && labels.y.empty()};
}

}  // namespace wavekiln::cli
