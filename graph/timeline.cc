#include "wavekiln/graph/timeline.h"

#include <cmath>

#include "wavekiln/graph/op.h"
#include "wavekiln/graph/op_call.h"

namespace wavekiln {

double Timeline::RateFor(double recording) const {
  const long double rate = recording / step;
  const long double whole = std::round(rate);
  return static_cast<double>(std::abs(rate - whole) < 1e-12 * rate ? whole : rate);
}

void StartTimeline(const Value& input) {
  if (input.rank() == 0) return;
  input.builder().timelines()[input.id()] = {.recording_elements = input.elements(),
                                             .samples = input.shape().back(),
                                             .is_complex = IsComplex(input.dtype())};
}

std::optional<Timeline> TimelineOf(const OpCall& call) {
  const auto rank = [](const Timeline& line) {
    return std::tuple(line.recording_elements, line.points > 0, line.is_signal);
  };
  std::optional<Timeline> main;
  for (int i = 0; i < call.input_count(); ++i) {
    const auto found = call.builder().timelines().find(call.input(i).id());
    if (found != call.builder().timelines().end() && (!main || rank(found->second) > rank(*main)))
      main = found->second;
  }
  return main;
}

void FollowTimeline(const OpDef& op, const OpCall& call, const Value& result) {
  std::optional<Timeline> line = TimelineOf(call);
  if (!line || result.rank() == 0 || call.builder().timelines().contains(result.id())) return;
  const int64_t length = result.shape().back();
  const bool is_explained = op.retime != nullptr && op.retime(call, result, *line);
  line->is_signal = line->is_signal && (is_explained || length == line->samples);
  if (line->is_signal) {
    if (line->is_complex && !IsComplex(result.dtype())) line->LeaveBand();
    line->samples = length;
    line->is_complex = IsComplex(result.dtype());
  }
  call.builder().timelines().emplace(result.id(), *line);
}

}  // namespace wavekiln
