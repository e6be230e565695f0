#include "wavekiln/runtime/tune.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "wavekiln/graph/host.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/backends.h"

namespace wavekiln {
namespace {

using Answers = std::map<std::string, std::string>;

// Of those for one choice. Planning knows more, so it finds the winner for other batches too.
constexpr size_t kMostOptions = 5;
// Two plans take turns, so that a change in the device's speed meets both.
constexpr int kLeastRounds = 5;
constexpr int kMostRounds = 101;
constexpr double kEnoughSeconds = 0.2;
// A smaller gain may be noise.
constexpr double kLeastGain = 1.02;

bool HaveSameKernels(const Plan& a, const Plan& b) {
  return std::ranges::equal(a.steps, b.steps, [](const Plan::Step& x, const Plan::Step& y) {
    const auto* first = std::get_if<Plan::Dispatch>(&x.work);
    const auto* second = std::get_if<Plan::Dispatch>(&y.work);
    return first != nullptr && second != nullptr ? first->glsl == second->glsl
                                                 : x.kind == y.kind && x.detail == y.detail;
  });
}

absl::Status CheckAgreement(const TensorMap& got, const TensorMap& want) {
  const auto is_double = [](const auto& entry) {
    return PartOf(entry.second.dtype()) == DType::kFloat64;
  };
  const double bound = std::ranges::all_of(want, is_double) ? 1e-6 : 1e-4;
  for (const auto& [name, tensor] : want) {
    if (const double error = RelativeError(got.at(name), tensor); !(error <= bound))
      return absl::DataLossError(absl::StrCat("output '", name, "' differs by ", error));
  }
  return absl::OkStatus();
}

// The median seconds of each.
absl::StatusOr<std::array<double, 2>> Race(Executable& first, Executable& second) {
  using Clock = std::chrono::steady_clock;
  std::array<std::vector<double>, 2> times;
  double spent = 0;
  for (int round = 0; round < kLeastRounds || (round < kMostRounds && spent < kEnoughSeconds);
       ++round) {
    for (const int i : {round % 2, 1 - round % 2}) {
      const Clock::time_point start = Clock::now();
      WK_RETURN_IF_ERROR((i == 0 ? first : second).Replay());
      spent += times[i].emplace_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
  }
  for (std::vector<double>& each : times) std::ranges::sort(each);
  return std::array{times[0][times[0].size() / 2], times[1][times[1].size() / 2]};
}

// Settles one question after another. An answer may bring up new ones.
class Tuner {
 public:
  Tuner(const Program& program, const Device& device, bool fuse)
      : program_(program), device_(device), fuse_(fuse) {}

  absl::StatusOr<std::vector<Trial>> Run(const TensorMap& given) && {
    WK_ASSIGN_OR_RETURN(Plan plan, PlanWith({}, &questions_));
    if (questions_.empty()) return trials_;
    WK_ASSIGN_OR_RETURN(best_, Executable::Create(std::move(plan), device_));
    WK_RETURN_IF_ERROR(RunModelsPlan(given));
    const auto is_open = [&](const auto& entry) { return !answers_.contains(entry.first); };
    for (auto open = questions_.begin(); open != questions_.end();
         open = std::ranges::find_if(questions_, is_open)) {
      const auto [key, question] = *open;
      WK_RETURN_IF_ERROR(Settle(key, question));
      WK_RETURN_IF_ERROR(PlanWith(answers_, &questions_).status());
    }
    for (const auto& [question, answer] : answers_) device_.backend().Remember(question, answer);
    return trials_;
  }

 private:
  using Questions = std::map<std::string, Choices::Question>;

  absl::StatusOr<Plan> PlanWith(const Answers& answers, Questions* asked = nullptr) const {
    Choices choices([&](const std::string& question) {
      return answers.contains(question) ? std::optional(answers.at(question)) : std::nullopt;
    });
    absl::StatusOr<Plan> plan = PlanProgram(program_, device_.info().limits, fuse_, {}, choices);
    if (asked != nullptr) *asked = choices.asked();
    return plan;
  }

  absl::Status RunModelsPlan(const TensorMap& given) {
    absl::StatusOr<TensorMap> results;
    for (const bool takes_noise : {true, false}) {
      inputs_ = given;
      for (int seed = 0; const auto& [name, type] : program_.signature.inputs) {
        if (!given.contains(name))
          inputs_.emplace(name, takes_noise ? Noise(type, ++seed) : Tensor(type));
      }
      results = best_->Run(inputs_);
      if (!absl::IsInvalidArgument(results.status())) break;
    }
    WK_ASSIGN_OR_RETURN(expected_, std::move(results));
    return absl::OkStatus();
  }

  absl::StatusOr<Executable> Checked(Plan plan) const {
    WK_ASSIGN_OR_RETURN(Executable rival, Executable::Create(std::move(plan), device_));
    WK_ASSIGN_OR_RETURN(const TensorMap results, rival.Run(inputs_));
    WK_RETURN_IF_ERROR(CheckAgreement(results, expected_));
    return rival;
  }

  absl::Status Settle(const std::string& key, const Choices::Question& question) {
    answers_[key] = question.options[0];
    const Plan usual = best_->plan();
    std::vector<Trial> trials = {{question.topic, question.options[0]}};
    size_t winner = 0;
    const size_t count = std::min(question.options.size(), kMostOptions);
    for (const std::string& option : std::span(question.options).subspan(1, count - 1)) {
      Answers answers = answers_;
      answers[key] = option;
      absl::StatusOr<Plan> plan = PlanWith(answers);
      if (plan.ok() && (HaveSameKernels(*plan, usual) || HaveSameKernels(*plan, best_->plan())))
        continue;
      absl::StatusOr<Executable> rival = plan.ok() ? Checked(*std::move(plan)) : plan.status();
      trials.push_back({question.topic, option, 0, rival.status()});
      if (!rival.ok()) continue;
      WK_ASSIGN_OR_RETURN(const auto seconds, Race(*best_, *rival));
      if (trials[winner].seconds == 0) trials[winner].seconds = seconds[0];
      // On the scale of the first race.
      trials.back().seconds = trials[winner].seconds * seconds[1] / seconds[0];
      if (seconds[1] * kLeastGain > seconds[0]) continue;
      winner = trials.size() - 1;
      answers_ = std::move(answers);
      best_ = *std::move(rival);
    }
    trials[winner].is_best = true;
    if (trials.size() > 1) std::ranges::move(trials, std::back_inserter(trials_));
    return absl::OkStatus();
  }

  const Program& program_;
  const Device& device_;
  const bool fuse_;
  Questions questions_;
  Answers answers_;
  std::optional<Executable> best_;
  TensorMap inputs_;
  TensorMap expected_;
  std::vector<Trial> trials_;
};

}  // namespace

absl::StatusOr<std::vector<Trial>> Tune(const Graph& graph, const Device& device,
                                        const TensorMap& inputs, CompileOptions options) {
  for (const auto& [name, tensor] : inputs) options.inputs.insert_or_assign(name, tensor.type());
  WK_ASSIGN_OR_RETURN(const Program program, ProgramOf(graph, options));
  return Tuner(program, device, options.fuse).Run(inputs);
}

}  // namespace wavekiln
