// How a job's outputs follow the time of its recording.

#ifndef WAVEKILN_TOOLS_CLI_TIMELINE_H_
#define WAVEKILN_TOOLS_CLI_TIMELINE_H_

#include "wavekiln/graph/timeline.h"
#include "wavekiln/tools/jobs/job.h"

namespace wavekiln::cli {

// The first pipe, or else the largest input that has an axis. Its last axis is taken to be time.
std::optional<std::string> RecordingOf(const Job& job);
// Null if that is no file.
const InputFile* MainFileOf(const Job& job);
// The recording's, or else the default of the graph's parameter.
std::optional<double> SampleRateOf(const Job& job);

// The samples of a live run's blocks. With no rate, a second is taken to have 100,000.
inline constexpr double kUsualBlockSeconds = 0.04;
int64_t BlockOf(const Job& job, double seconds);

inline constexpr int64_t kLongRecording = int64_t{1} << 36;
// An output's type if the recording had that many samples.
absl::StatusOr<TensorType> TypeForLength(const Job& job, const std::string& output,
                                         int64_t samples);

// A pipe that has not ended counts as a long recording.
std::optional<Timeline> TimelineOf(const Job& job, const std::string& output);

// The axis of an output that grows with the recording, and its elements for each sample.
struct Growth {
  int axis;
  double ratio;
  double tolerance = 1e-7;  // How far off that may be, in proportion.
};
std::optional<Growth> GrowthOf(const Job& job, const std::string& output, const TensorType& type);
absl::StatusOr<double> RateOf(const Job& job, const std::optional<Growth>& growth);

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_TIMELINE_H_
