// Until the end is known, patches are cut from the program of an endless recording. A patch runs
// once enough has come that it would be the same for any length. Finish goes on in the true
// program.

#include "wavekiln/runtime/stream/live.h"

#include <list>

#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/driver.h"

namespace wavekiln {
namespace {

constexpr int64_t kMostLag = int64_t{1} << 26;

std::optional<ValueId> FindKey(const Program& program, const Program& other, ValueId id) {
  const std::string key = NodeKeys(other).Of(id);
  const NodeKeys keys(program);
  for (ValueId own = 0; own < program.size(); ++own) {
    if (keys.Of(own) == key) return own;
  }
  return std::nullopt;
}

// A first pass of `endless`, in the program of another length.
std::optional<Pass> Translated(const Pass& pass, const Program& endless, const Program& program) {
  Pass own = pass;
  std::map<ValueId, ValueId> same;
  for (size_t i = 0; i < endless.outputs.size(); ++i)
    same[endless.outputs[i].value] = program.outputs[i].value;
  for (ValueId& fold : own.folds) {
    const std::optional<ValueId> found = FindKey(program, endless, fold);
    if (!found || program[*found].type != endless[fold].type) return std::nullopt;
    same[endless[fold].inputs[0]] = program[*found].inputs[0];
    fold = *found;
  }
  for (ValueId& id : own.stored) id = same.at(id);
  own.given.clear();
  for (const Program::Node& node : program.nodes)
    own.given.push_back(node.as<prim::Input>() != nullptr);
  own.domain = DomainIn(program, own);
  return own;
}

bool HaveSamePatch(const Program& a, const Pass& a_pass, const Program& b, const Pass& b_pass,
                   int64_t number) {
  const Region patch = a_pass.PatchAt(number);
  if (number >= b_pass.PatchCount() || b_pass.PatchAt(number) != patch) return false;
  const Needs a_needs = FindNeeds(a, a_pass, patch);
  const Needs b_needs = FindNeeds(b, b_pass, patch);
  const Block a_block = CutBlock(a, a_pass, patch, a_needs);
  const Block b_block = CutBlock(b, b_pass, patch, b_needs);
  return StartsOf(a, a_needs) == StartsOf(b, b_needs) && a_block.tables == b_block.tables &&
         HaveSameWork(a_block.program, b_block.program);
}

// Whether what is left of the pass after `done` patches needs nothing that the endless one would
// have dropped.
bool LooksNoFurtherBack(const Program& endless, const Pass& pass, const Program& program,
                        const Pass& own, int64_t done) {
  const int axis = pass.inner_axis;
  const Region patch = pass.PatchAt(done);
  if (own.domain[axis] <= patch.start[axis]) return true;
  const Starts kept = StartsOf(endless, FindNeeds(endless, pass, patch));
  const Starts wanted = StartsOf(
      program,
      FindNeeds(program, own,
                patch.With(axis, patch.start[axis], own.domain[axis] - patch.start[axis])));
  return std::ranges::all_of(wanted, [&](const auto& entry) {
    return kept.contains(entry.first) &&
           Hull(kept.at(entry.first), entry.second).start == kept.at(entry.first).start;
  });
}

}  // namespace

class LiveRun::State {
 public:
  State(const Graph& graph, const Device& device, LiveOptions options)
      : options_(std::move(options)), driver_(graph, device, options_.run) {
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
  ~State() { driver_.runner().Abandon(); }

  absl::Status Prepare() {
    if (options_.block.rank() == 0) return Invalid("the type of a block needs an axis of samples");
    const absl::StatusOr<Program> endless = ProgramFor(kEndless);
    // A mistake that does not depend on the length need not wait for the end.
    if (!endless.ok() && endless.status() == ProgramFor(kEndless / 3).status())
      return endless.status();
    if (endless.ok()) {
      endless_ = *endless;
      WK_RETURN_IF_ERROR(PlanLanes());
    }
    if (lanes_.empty()) keeps_all_ = true;
    samples_ = std::make_shared<Spool>(keeps_all_ ? Spool::kUsualRoom : INT64_MAX);
    return absl::OkStatus();
  }

  absl::Status Push(const Tensor& block) {
    const int last = options_.block.rank() - 1;
    if (block.type().rank() != last + 1 || block.type() != TypeFor(block.shape().back()))
      return Invalid("a block must be like ", ToString(options_.block), " but for its length, not ",
                     ToString(block.type()));
    if (received_ + block.shape().back() > kEndless / 2)
      return PastLimit("a stream has at most 2^41 samples");
    if (block.elements() == 0) return absl::OkStatus();
    WK_RETURN_IF_ERROR(samples_->Write(
        Region::Whole(block.shape()).With(last, received_, block.shape().back()), block));
    received_ += block.shape().back();

    int64_t oldest = received_;
    for (Lane& lane : lanes_) {
      for (; lane.next.end(last) + lane.lag <= received_;
           lane.next = SamplesFor(lane.sweep.NextNeeds(endless_, lane.pass)))
        WK_RETURN_IF_ERROR(
            lane.sweep.Step(endless_, lane.pass, SourcesFor(endless_, kEndless), driver_.runner()));
      oldest = std::min(oldest, lane.next.start[last]);
    }
    if (!keeps_all_) samples_->DropBefore(oldest);
    // Totals are not wanted before the end, so the device may go on with them.
    return std::ranges::any_of(lanes_, [](const Lane& lane) { return !lane.pass.stored.empty(); })
               ? driver_.runner().Drain()
               : absl::OkStatus();
  }

  absl::Status Finish() {
    WK_ASSIGN_OR_RETURN(const Program program, ProgramFor(received_));
    WK_ASSIGN_OR_RETURN(Sinks sinks, Driver::SinksOf(program, options_.outputs));
    Sources sources = SourcesFor(program, received_);
    Sources results;
    for (Lane& lane : lanes_) {
      if (lane.sweep.done() == 0) continue;
      const std::optional<Pass> pass = Translated(lane.pass, endless_, program);
      if (!pass || pass->PatchCount() < lane.sweep.done())
        return Bug("the graph changed with the length of the stream");
      while (lane.sweep.done() < pass->PatchCount())
        WK_RETURN_IF_ERROR(lane.sweep.Step(program, *pass, sources, driver_.runner()));
      WK_RETURN_IF_ERROR(driver_.runner().Drain());
      lane.sweep.Finish(program, *pass, results);
      for (size_t i = 0; i < pass->stored.size(); ++i) {
        sinks.erase(pass->stored[i]);
        if (const auto spool = spools_.find(lane.pass.stored[i]); spool != spools_.end())
          results[pass->stored[i]] = Driver::SourceOf(program[pass->stored[i]].type, spool->second);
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

  bool IsLive(const std::string& output) const {
    const auto found = std::ranges::find(endless_.outputs, output, &Program::Named::name);
    return found != endless_.outputs.end() && std::ranges::any_of(lanes_, [&](const Lane& lane) {
             return std::ranges::count(lane.pass.stored, found->value) > 0;
           });
  }

  const Driver& driver() const { return driver_; }

 private:
  // A pass that moves along with the samples.
  struct Lane {
    Pass pass;
    int64_t lag;  // Samples that must follow those of a patch.
    Sweep sweep;
    Region next = {};  // The samples of its next patch.
  };

  TensorType TypeFor(int64_t length) const {
    TensorType type = options_.block;
    type.shape.back() = length;
    return type;
  }

  absl::StatusOr<Program> ProgramFor(int64_t length) const {
    TypeMap types = {{options_.input, TypeFor(length)}};
    for (const auto& [name, source] : options_.other_inputs) types.emplace(name, source.type);
    return driver_.ProgramFor(types, options_.outputs);
  }

  Sources SourcesFor(const Program& program, int64_t length) const {
    SourceMap inputs = options_.other_inputs;
    inputs[options_.input] = Driver::SourceOf(TypeFor(length), samples_);
    return Driver::SourcesOf(program, inputs);
  }

  // Empty, at the start, if none are needed.
  Region SamplesFor(const Needs& needs) const {
    for (ValueId id = 0; id < endless_.size(); ++id) {
      const auto* input = endless_[id].as<prim::Input>();
      if (input != nullptr && input->name == options_.input && needs.of[id]) return *needs.of[id];
    }
    return Region::Whole(TypeFor(0).shape);
  }

  absl::Status PlanLanes() {
    WK_ASSIGN_OR_RETURN(Sinks sinks, Driver::SinksOf(endless_, options_.outputs));
    const Sources sources = SourcesFor(endless_, kEndless);
    absl::StatusOr<std::vector<Pass>> passes = driver_.PassesFor(endless_, sources, sinks);
    const int64_t first = passes.ok() ? std::ranges::count(*passes, 0, &Pass::level) : 0;
    if (first > 1) passes = driver_.PassesFor(endless_, sources, sinks, first);
    if (!passes.ok())
      return absl::IsResourceExhausted(passes.status()) ? absl::OkStatus() : passes.status();

    for (Pass pass : *passes) {
      const std::optional<int64_t> lag =
          pass.level == 0 && Shorten(pass) ? LagOf(pass) : std::nullopt;
      if (!lag) {
        keeps_all_ =
            keeps_all_ || pass.level == 0 ||
            SamplesFor(FindNeeds(endless_, pass, Region::Whole(pass.domain))).elements() > 0;
        continue;
      }
      Lane& lane = lanes_.emplace_back(Lane{
          pass, *lag, Sweep(endless_, pass, Driver::WritersOf(pass, *passes, sinks, spools_))});
      lane.next = SamplesFor(lane.sweep.NextNeeds(endless_, pass));
    }
    return absl::OkStatus();
  }

  // Fits the patch to the caller's blocks. False unless the patches move along the samples alone.
  bool Shorten(Pass& pass) const {
    const int axis = pass.inner_axis;
    if (pass.PatchCount() < 1024 ||
        pass.PatchCount() != CeilDiv(pass.domain[axis], pass.patch[axis]))
      return false;
    const double wanted = static_cast<double>(options_.block.shape.back()) / kEndless *
                          static_cast<double>(pass.domain[axis]);
    if (wanted > 0 && wanted < static_cast<double>(pass.patch[axis]))
      pass.patch[axis] =
          WholePeriods(endless_, pass, axis, std::max<int64_t>(std::llround(wanted), 1));
    return true;
  }

  // Tries the first two patches against recordings that end soon after them.
  std::optional<int64_t> LagOf(const Pass& pass) const {
    const int last = options_.block.rank() - 1;
    const auto holds = [&](int64_t number, int64_t lag) {
      const int64_t length =
          SamplesFor(FindNeeds(endless_, pass, pass.PatchAt(number))).end(last) + lag;
      const absl::StatusOr<Program> program =
          length < kEndless / 4 ? ProgramFor(length) : absl::CancelledError();
      const std::optional<Pass> own =
          program.ok() ? Translated(pass, endless_, *program) : std::nullopt;
      return own && HaveSamePatch(endless_, pass, *program, *own, number) &&
             LooksNoFurtherBack(endless_, pass, *program, *own, number + 1);
    };
    for (int64_t lag = 0; lag <= kMostLag; lag = std::max<int64_t>(2 * lag, 16)) {
      if (holds(0, lag) && holds(1, lag) && holds(1000, lag)) return lag;
    }
    return std::nullopt;
  }

  LiveOptions options_;
  std::map<std::string, Spool> waiting_;
  Driver driver_;
  Program endless_;
  std::list<Lane> lanes_;
  Driver::Spools spools_;
  bool keeps_all_ = false;
  std::shared_ptr<Spool> samples_;
  int64_t received_ = 0;
};

LiveRun::LiveRun(std::unique_ptr<State> state) : state_(std::move(state)) {}
LiveRun::LiveRun(LiveRun&&) noexcept = default;
LiveRun::~LiveRun() = default;

absl::StatusOr<LiveRun> LiveRun::Create(const Graph& graph, const Device& device,
                                        LiveOptions options) {
  auto state = std::make_unique<State>(graph, device, std::move(options));
  WK_RETURN_IF_ERROR(state->Prepare());
  return LiveRun(std::move(state));
}

absl::Status LiveRun::Push(const Tensor& samples) { return state_->Push(samples); }
absl::Status LiveRun::Finish() { return state_->Finish(); }
absl::StatusOr<std::optional<Tensor>> LiveRun::Take(const std::string& output) {
  return state_->Take(output);
}
bool LiveRun::IsLive(const std::string& output) const { return state_->IsLive(output); }
int64_t LiveRun::peak_device_bytes() const { return state_->driver().peak_bytes(); }

}  // namespace wavekiln
