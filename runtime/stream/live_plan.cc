#include "wavekiln/runtime/stream/live_plan.h"

#include <cmath>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/endless.h"

namespace wavekiln {
namespace {

constexpr int64_t kMostLag = int64_t{1} << 26;  // In samples.
// A pass with fewer patches does not grow with the recording.
constexpr int64_t kLeastPatches = 1024;

}  // namespace

SourceMap LivePlan::InputsFor(std::optional<int64_t> ticks) const {
  SourceMap inputs = feeds.Sources(ticks);
  for (const auto& [name, value] : controls.values()) inputs.emplace(name, TensorSource::Of(value));
  inputs.insert(options.other_inputs.begin(), options.other_inputs.end());
  return inputs;
}

absl::StatusOr<Program> LivePlan::ProgramFor(std::optional<int64_t> ticks) const {
  TypeMap types;
  for (const auto& [name, source] : InputsFor(ticks)) types.emplace(name, source.type);
  return driver.ProgramFor(types, options.outputs, {options.block.shape.back(), controls.params()});
}

Sources LivePlan::SourcesFor(const Program& program, std::optional<int64_t> ticks) const {
  Sources sources = controls.SourcesFor(program);
  sources.merge(Driver::SourcesOf(program, InputsFor(ticks)));
  return sources;
}

// Another input that must be as long as the recording moves along with it.
absl::StatusOr<Program> LivePlan::EndlessProgram() {
  absl::StatusOr<Program> program = ProgramFor(feeds.EndlessTicks());
  const Feeds given = feeds;
  for (const auto& [name, source] : options.other_inputs) {
    if (program.ok() || source.type.rank() == 0) continue;
    feeds.AddWhole(name, source, options.input);
    absl::StatusOr<Program> longer = ProgramFor(feeds.EndlessTicks());
    if (longer.ok()) return longer;
    feeds = given;
  }
  return program;
}

absl::Status LivePlan::Make(const GraphData& graph) {
  TypeMap blocks = options.more_blocks;
  blocks.insert_or_assign(options.input, options.block);
  for (const auto& [name, block] : blocks) {
    if (options.controls.contains(name))
      return Invalid("input '", name, "' cannot both grow and be a control");
  }
  WK_RETURN_IF_ERROR(feeds.Start(blocks));
  WK_RETURN_IF_ERROR(controls.Start(graph, options.controls));
  for (const std::string& param : controls.params())
    driver.options().params.insert_or_assign(
        param, controls.values().at(ControlInput(param)).values<double>()[0]);

  const absl::StatusOr<Program> program = EndlessProgram();
  // A mistake that does not depend on the length need not wait for the end.
  if (!program.ok() && program.status() == ProgramFor(feeds.EndlessTicks() / 3).status())
    return program.status();
  if (program.ok()) {
    endless = *program;
    controls.FindSpreads(endless, feeds.SamplesIn(options.input, feeds.EndlessTicks()));
    WK_ASSIGN_OR_RETURN(const Sinks sinks, Driver::SinksOf(endless, options.outputs));
    const Sources sources = SourcesFor(endless, feeds.EndlessTicks());
    WK_RETURN_IF_ERROR(PlanCourses(sources, sinks, 1));
    // Smaller patches, until the blocks fit side by side.
    for (int64_t shares = 4; !BlocksFit() && shares <= 256; shares *= 4)
      WK_RETURN_IF_ERROR(PlanCourses(sources, sinks, shares));
  }
  if (!BlocksFit()) why_unprepared = "its blocks do not fit the limit on memory together";
  if (std::ranges::any_of(courses, [](const Course& course) { return course.blocks.empty(); }))
    why_unprepared = "its blocks keep changing along the recording";
  keeps_all = keeps_all || courses.empty();
  return absl::OkStatus();
}

// If there can be no such passes, it keeps those that it has.
absl::Status LivePlan::PlanCourses(const Sources& sources, const Sinks& sinks, int64_t shares) {
  absl::StatusOr<std::vector<Pass>> found =
      driver.planner().PassesFor(endless, sources, sinks, shares);
  if (!found.ok())
    return absl::IsResourceExhausted(found.status()) ? absl::OkStatus() : found.status();
  passes = *std::move(found);
  courses.clear();
  keeps_all = false;
  for (const Pass& pass : passes) {
    if (std::optional<Course> course = pass.level == 0 ? CourseOf(pass) : std::nullopt) {
      courses.push_back(*std::move(course));
      continue;
    }
    const Needs needs = FindNeeds(endless, pass, Region::Whole(pass.domain));
    keeps_all = keeps_all || pass.level == 0 || feeds.TicksFor(endless, needs) > 0;
  }
  return absl::OkStatus();
}

// Nothing, unless the patches move along the samples alone. They are as long as the caller's
// blocks, or if too many of those would differ, a few times that.
std::optional<Course> LivePlan::CourseOf(const Pass& pass) const {
  const int axis = pass.inner_axis;
  if (pass.PatchCount() < kLeastPatches ||
      pass.PatchCount() != CeilDiv(pass.domain[axis], pass.patch[axis]))
    return std::nullopt;
  const double share = static_cast<double>(options.block.shape.back()) /
                       static_cast<double>(feeds.SamplesIn(options.input, feeds.EndlessTicks()));
  const auto with_length = [&](int64_t length) {
    Course course = {pass};
    if (length < pass.patch[axis])
      course.pass.patch[axis] = WholePeriods(endless, pass, axis, length);
    return course;
  };
  const int64_t wanted =
      share > 0 ? std::max<int64_t>(std::llround(share * static_cast<double>(pass.domain[axis])), 1)
                : pass.patch[axis];
  Course course = with_length(wanted);
  for (int64_t length = 2 * wanted; !course.Settle(endless) && length < 2 * pass.patch[axis];
       length *= 2)
    course = with_length(length);
  if (course.blocks.empty()) course = with_length(wanted);
  return FindLags(course) ? std::optional(std::move(course)) : std::nullopt;
}

// Tries a few patches against recordings that end soon after them.
bool LivePlan::FindLags(Course& course) const {
  Pass pass = course.pass;
  pass.whole.clear();
  const auto holds = [&](int64_t number) {
    const int64_t ticks =
        course.DueAt(feeds.TicksFor(endless, FindNeeds(endless, pass, pass.PatchAt(number))));
    if (ticks >= feeds.EndlessTicks() / 4) return false;
    const absl::StatusOr<Program> program = ProgramFor(ticks);
    return program.ok() && HoldsForLength(endless, pass, *program, number);
  };
  const int64_t tick = feeds.SamplesIn(options.input, 1);
  const auto raise = [&](int64_t& ticks, int64_t first, int64_t second) {
    for (; ticks * tick <= kMostLag; ticks = std::max(2 * ticks, CeilDiv(16, tick))) {
      if (holds(first) && holds(second)) return true;
    }
    return false;
  };
  return raise(course.lag, 1000, 1001) && raise(course.least, 0, 1);
}

bool LivePlan::BlocksFit() const {
  int64_t total = 0;
  int64_t largest = 0;
  for (const Course& course : courses) {
    for (const Block& block : course.blocks) {
      const absl::StatusOr<Plan> plan = PlanWithin(block.program, driver.budget());
      if (!plan.ok()) return !absl::IsResourceExhausted(plan.status());
      total += BytesOf(*plan);
      largest = std::max(largest, BytesOf(*plan));
    }
  }
  // The runner leaves that much room for a library's scratch.
  return total + 2 * largest <= driver.budget().bytes;
}

std::map<std::string, int64_t> LivePlan::Latencies() const {
  constexpr int64_t kPhases = 64;
  const auto samples = [&](int64_t ticks) {
    return static_cast<long double>(feeds.SamplesIn(options.input, ticks));
  };
  std::map<std::string, int64_t> latencies;
  for (const Course& course : courses) {
    const Pass& pass = course.pass;
    const long double each = samples(feeds.EndlessTicks()) / pass.domain[pass.inner_axis];
    const int64_t first = course.blocks.empty() ? 0 : course.first_steady;
    long double most = 0;
    for (int64_t number = first; number < first + kPhases; ++number) {
      const Needs needs = FindNeeds(endless, pass, pass.PatchAt(number));
      most = std::max(most, samples(feeds.TicksFor(endless, needs) + course.lag) -
                                each * needs.patch.start[pass.inner_axis]);
    }
    for (const auto& [name, id] : endless.outputs) {
      if (std::ranges::count(pass.stored, id) > 0) latencies[name] = std::llround(most);
    }
  }
  return latencies;
}

}  // namespace wavekiln
