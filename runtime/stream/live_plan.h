// Until the end of a recording is known, patches are cut from the program of an endless one. A
// patch runs once enough has come that it would be the same for any length.

#ifndef WAVEKILN_RUNTIME_STREAM_LIVE_PLAN_H_
#define WAVEKILN_RUNTIME_STREAM_LIVE_PLAN_H_

#include "wavekiln/runtime/stream/controls.h"
#include "wavekiln/runtime/stream/feeds.h"
#include "wavekiln/runtime/stream/live.h"

namespace wavekiln {

// Which passes move along with the samples, and how.
struct LivePlan {
  // It starts the feeds and the controls. `options` has a sink for each output that is wanted.
  LivePlan(const LiveOptions& options, Driver& driver, Feeds& feeds, Controls& controls)
      : options(options), driver(driver), feeds(feeds), controls(controls) {}
  absl::Status Make(const GraphData& graph);

  // With so many ticks; by default, with what has come.
  absl::StatusOr<Program> ProgramFor(std::optional<int64_t> ticks = {}) const;
  Sources SourcesFor(const Program& program, std::optional<int64_t> ticks = {}) const;
  std::map<std::string, int64_t> Latencies() const;

  const LiveOptions& options;
  Driver& driver;
  Feeds& feeds;
  Controls& controls;

  Program endless = {};
  std::vector<Pass> passes = {};
  std::vector<Course> courses = {};  // Of some of those.
  bool keeps_all = false;            // Whether the other passes need the samples.
  std::string why_unprepared = {};   // Empty, if all the blocks can be compiled beforehand.

 private:
  SourceMap InputsFor(std::optional<int64_t> ticks) const;
  absl::StatusOr<Program> EndlessProgram();
  absl::Status PlanCourses(const Sources& sources, const Sinks& sinks, int64_t shares);
  std::optional<Course> CourseOf(const Pass& pass) const;
  bool FindLags(Course& course) const;
  bool BlocksFit() const;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_LIVE_PLAN_H_
