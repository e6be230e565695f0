#include "wavekiln/tools/bench/timing.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <iostream>
#include <thread>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"

namespace wavekiln::bench {
namespace {

Work Memcpy(int threads, int64_t bytes) {
  const int64_t share = CeilDiv(bytes, threads);
  const Tensor source = Noise({DType::kUint8, {threads * share}});
  return [=, target = Tensor(source.type())]() mutable {
    std::byte* const to = target.mutable_bytes().data();
    const auto copy = [&](int64_t i) {
      std::memcpy(to + i * share, &source.bytes()[i * share], share);
    };
    std::vector<std::jthread> others;
    for (int i = 1; i < threads; ++i) others.emplace_back(copy, i);
    copy(0);
    return absl::OkStatus();
  };
}

}  // namespace

absl::StatusOr<double> Milliseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  WK_RETURN_IF_ERROR(work());
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double Quartile(std::vector<double> values, size_t which) {
  std::sort(values.begin(), values.end());
  return values[(values.size() - 1) * which / 4];
}

int64_t Setting::Scale(int64_t software) const {
  if (quick) return std::max<int64_t>(software / 256, 1);
  return device.info().is_software() ? software : 16 * software;
}

Shape Setting::Batch(Shape lengths) const {
  lengths.insert(lengths.begin(), std::max<int64_t>(Scale(1 << 21) / Elements(lengths), 1));
  return lengths;
}

absl::StatusOr<Ready> Prepare(const Setting& setting, const Graph& graph, const TensorMap& inputs,
                              bool fuse) {
  WK_ASSIGN_OR_RETURN(Executable job,
                      Compile(graph, setting.device, {.inputs = TypesOf(inputs), .fuse = fuse}));
  WK_ASSIGN_OR_RETURN(const TensorMap results, job.Run(inputs));
  return Ready{std::make_shared<Executable>(std::move(job)), results.begin()->second, inputs};
}

absl::StatusOr<Work> DeviceCopy(const Device& device, int64_t bytes_moved) {
  if (device.info().kind == DeviceKind::kCpu) return Memcpy(device.threads(), bytes_moved / 2);
  const auto stream = std::make_shared<Stream>(device);
  WK_ASSIGN_OR_RETURN(const DeviceTensor source,
                      stream->Upload(Noise({DType::kUint32, {CeilDiv(bytes_moved, 8)}})));
  WK_ASSIGN_OR_RETURN(const DeviceTensor target, DeviceTensor::Allocate(device, source.type()));
  return [=] {
    WK_RETURN_IF_ERROR(eager::Copy(*stream, source, target));
    return stream->Synchronize();
  };
}

absl::StatusOr<Comparison> Compare(const Setting& setting, const Work& ours, const Work& theirs) {
  std::vector<double> our_times;
  std::vector<double> their_times;
  std::vector<double> ratios;
  WK_RETURN_IF_ERROR(ours());
  WK_RETURN_IF_ERROR(theirs());
  constexpr int kLeastRounds = 5;
  constexpr double kEnoughMs = 10e3;
  double spent = 0;
  for (int round = 0; round < setting.rounds() && (round < kLeastRounds || spent < kEnoughMs);
       ++round) {
    WK_ASSIGN_OR_RETURN(our_times.emplace_back(), Milliseconds(ours));
    WK_ASSIGN_OR_RETURN(their_times.emplace_back(), Milliseconds(theirs));
    ratios.push_back(their_times.back() / our_times.back());
    spent += their_times.back() + our_times.back();
  }
  return Comparison{Quartile(our_times, 2), Quartile(their_times, 2), Quartile(ratios, 1),
                    Quartile(ratios, 2), Quartile(ratios, 3)};
}

void PrintHeading() {
  std::cout << "| Job | Against | Ours (ms) | Theirs (ms) | Speed ratio | Quartiles | Goal |\n"
               "|---|---|---|---|---|---|---|\n";
}

void PrintRow(const std::string& job, const std::string& against, const Comparison& times,
              std::optional<double> goal) {
  const std::string verdict =
      goal ? absl::StrCat(*goal, times.ratio < *goal ? ", missed" : "") : "";
  std::cout << absl::StreamFormat("| %s | %s | %.4g | %.4g | %.2f | %.2f to %.2f | %s |\n", job,
                                  against, times.ours_ms, times.theirs_ms, times.ratio, times.low,
                                  times.high, verdict)
            << std::flush;
}

absl::Status CheckAgreement(const Tensor& a, const Tensor& b, double tolerance) {
  const double error = RelativeError(a, b);
  return error <= tolerance ? absl::OkStatus()
                            : absl::DataLossError(absl::StrCat("the results differ by ", error));
}

}  // namespace wavekiln::bench
