// Where a value stands in the time and the band of the recording that it comes from. That gives a
// subgraph its sample rate, and an output its axes and its metadata.

#ifndef WAVEKILN_GRAPH_TIMELINE_H_
#define WAVEKILN_GRAPH_TIMELINE_H_

#include <cstdint>
#include <optional>

namespace wavekiln {

class OpCall;
struct OpDef;
class Value;

// It describes the last value on the way whose last axis held samples.
struct Timeline {
  // The rate of those samples, given the recording's.
  double RateFor(double recording) const;
  void LeaveBand() {
    shift = 0;
    keeps_band = false;
  }

  int64_t recording_elements;  // Where recordings meet, the largest counts.

  // Sample i is at the recording's sample start + i * step.
  int64_t samples;
  long double start = 0;
  long double step = 1;
  bool keeps_time = true;  // Unless it has been reversed or rolled.

  bool is_complex;
  long double shift = 0;   // What frequencies have gained, in cycles for each recorded sample.
  bool keeps_band = true;  // Unless it has been demodulated or mirrored.

  bool is_signal = true;    // Whether the value itself is still those samples.
  int64_t points = 0;       // If it is their spectrum, the length of the transform.
  bool is_centred = false;  // Whether that starts at its lowest frequency.
};

// These keep the timelines of a ProgramBuilder. That of a call is its main input's.
void StartTimeline(const Value& input);
std::optional<Timeline> TimelineOf(const OpCall& call);
// A result keeps the one that it has, as it does if the op is made of others.
void FollowTimeline(const OpDef& op, const OpCall& call, const Value& result);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_TIMELINE_H_
