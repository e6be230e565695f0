#include "wavekiln/runtime/stream/live.h"

#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/endless.h"
#include "wavekiln/runtime/stream/live_plan.h"

namespace wavekiln {

class LiveRun::State {
 public:
  State(const Graph& graph, const Device& device, LiveOptions options)
      : graph_(graph.data()), options_(std::move(options)), driver_(graph, {device}, options_.run) {
    for (const GraphData::Output& output :
         options_.outputs.empty() ? graph.data().outputs : std::vector<GraphData::Output>()) {
      options_.outputs[output.name].write = [&spool = waiting_[output.name]](const Region& region,
                                                                             const Tensor& block) {
        return spool.Write(region, block);
      };
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { driver_.crew().Abandon(); }

  absl::Status Plan() { return plan_.Make(graph_); }

  absl::Status Prepare() {
    if (plan_.keeps_all) feeds_.KeepAll();
    if (!plan_.why_unprepared.empty() && options_.run.on_notice)
      options_.run.on_notice("the live run may stall to compile or to allocate, since " +
                             plan_.why_unprepared);
    WK_ASSIGN_OR_RETURN(const Sinks sinks, Driver::SinksOf(plan_.endless, options_.outputs));
    sources_ = plan_.SourcesFor(plan_.endless, feeds_.EndlessTicks());
    for (const Course& course : plan_.courses) {
      lanes_.emplace_back(plan_.endless, course, WritersOf(course.pass, sinks));
      if (plan_.why_unprepared.empty())
        WK_RETURN_IF_ERROR(driver_.crew().first().Prepare(course.blocks));
    }
    return controls_.Apply(0);
  }

  absl::Status Push(const std::string& input, const Tensor& block) {
    if (has_ended_) return Invalid("the live run has finished, so it takes no more samples");
    WK_RETURN_IF_ERROR(controls_.Apply(feeds_.received(options_.input)));
    WK_RETURN_IF_ERROR(feeds_.Push(input, block));
    for (Lane& lane : lanes_) {
      while (lane.course().DueAt(feeds_.TicksFor(plan_.endless, lane.next())) <=
             feeds_.ReceivedTicks())
        WK_RETURN_IF_ERROR(lane.Step(sources_, driver_.crew()));
    }
    if (!plan_.keeps_all) feeds_.Trim(plan_.endless, lanes_);
    if (lanes_.size() == plan_.passes.size() && !plan_.keeps_all) controls_.Trim(lanes_);
    // Totals are not wanted before the end, so the device may go on with them.
    const auto stores = [](const Course& course) { return !course.pass.stored.empty(); };
    return std::ranges::any_of(plan_.courses, stores) ? driver_.crew().Drain() : absl::OkStatus();
  }

  // It goes on in the true program.
  absl::Status Finish() {
    if (std::exchange(has_ended_, true)) return absl::OkStatus();
    WK_ASSIGN_OR_RETURN(const Program program, plan_.ProgramFor());
    WK_ASSIGN_OR_RETURN(Sinks sinks, Driver::SinksOf(program, options_.outputs));
    Sources sources = plan_.SourcesFor(program);
    Sources results;
    for (Lane& lane : lanes_) {
      Sweep& sweep = lane.sweep();
      if (sweep.done() == 0) continue;
      std::optional<Pass> pass = Translated(lane.course().pass, plan_.endless, program);
      if (!pass || pass->PatchCount() < sweep.done())
        return Bug("the graph changed with the length of the stream");
      for (const auto& [id, source] : sources) pass->given[id] = true;
      while (sweep.done() < pass->PatchCount())
        WK_RETURN_IF_ERROR(sweep.Step(program, *pass, sources, driver_.crew()));
      WK_RETURN_IF_ERROR(driver_.crew().Drain());
      sweep.Finish(program, *pass, results);
      for (size_t i = 0; i < pass->stored.size(); ++i) {
        sinks.erase(pass->stored[i]);
        if (const auto spool = spools_.find(lane.course().pass.stored[i]); spool != spools_.end())
          results[pass->stored[i]] = Spool::SourceOf(program[pass->stored[i]].type, spool->second);
      }
    }
    sources.merge(results);
    return driver_.Run(program, std::move(sources), sinks);
  }

  absl::StatusOr<std::optional<Tensor>> Take(const std::string& output) {
    if (!waiting_.contains(output))
      return UnknownName("output without a sink", output, KeysOf(waiting_));
    const Spool spool = std::exchange(waiting_.at(output), Spool());
    const std::optional<Region> extent = spool.Extent();
    if (!extent) return std::nullopt;
    return spool.Read(*extent);
  }

  const std::string& input() const { return options_.input; }
  const LivePlan& plan() const { return plan_; }
  Controls& controls() { return controls_; }

 private:
  // One for each value that the pass stores. Those that other passes read go to spools.
  std::vector<RegionWriter> WritersOf(const Pass& pass, Sinks sinks) {
    std::vector<RegionWriter> writers;
    for (const ValueId id : pass.stored) {
      if (!pass.given[id] &&
          std::ranges::any_of(plan_.passes, [&](const Pass& other) { return other.given[id]; }))
        AddSink(sinks, id,
                {std::bind_front(&Spool::Write, spools_[id] = std::make_shared<Spool>())});
      writers.push_back(sinks.at(id).write);
    }
    return writers;
  }

  const GraphData& graph_;
  LiveOptions options_;
  std::map<std::string, Spool> waiting_;
  Driver driver_;
  Feeds feeds_;
  Controls controls_;
  LivePlan plan_{options_, driver_, feeds_, controls_};
  Sources sources_;  // Of the endless program.
  std::list<Lane> lanes_;
  std::map<ValueId, std::shared_ptr<Spool>> spools_;
  bool has_ended_ = false;
};

absl::StatusOr<std::map<std::string, int64_t>> LiveLatencies(const Graph& graph,
                                                             const Device& device,
                                                             LiveOptions options) {
  LiveRun::State state(graph, device, std::move(options));
  WK_RETURN_IF_ERROR(state.Plan());
  return state.plan().Latencies();
}

LiveRun::LiveRun(std::unique_ptr<State> state) : state_(std::move(state)) {}
LiveRun::LiveRun(LiveRun&&) noexcept = default;
LiveRun::~LiveRun() = default;

absl::StatusOr<LiveRun> LiveRun::Create(const Graph& graph, const Device& device,
                                        LiveOptions options) {
  auto state = std::make_unique<State>(graph, device, std::move(options));
  WK_RETURN_IF_ERROR(state->Plan());
  WK_RETURN_IF_ERROR(state->Prepare());
  return LiveRun(std::move(state));
}

absl::Status LiveRun::Push(const Tensor& samples) { return state_->Push(state_->input(), samples); }
absl::Status LiveRun::PushTo(const std::string& input, const Tensor& samples) {
  return state_->Push(input, samples);
}
absl::Status LiveRun::Finish() { return state_->Finish(); }
absl::Status LiveRun::Set(const std::string& control, const Tensor& value) {
  return state_->controls().Set(control, value);
}
absl::StatusOr<std::optional<Tensor>> LiveRun::Take(const std::string& output) {
  return state_->Take(output);
}
bool LiveRun::IsLive(const std::string& output) const { return Latencies().contains(output); }
std::map<std::string, int64_t> LiveRun::Latencies() const { return state_->plan().Latencies(); }
int64_t LiveRun::peak_device_bytes() const { return state_->plan().driver.peak_bytes(); }

}  // namespace wavekiln
