#include <iostream>

#include "wavekiln/graph/status.h"
#include "wavekiln/tools/bench/jobs.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln::bench {

absl::Status LogMel(const Setting& setting) {
  const int64_t clips = setting.Scale(4);
  const TensorMap inputs = {{"audio", Noise({DType::kFloat32, {clips, int64_t{30} * 16000}})}};
  WK_ASSIGN_OR_RETURN(const Graph graph, LoadBuiltinGraph("logmel"));
  WK_ASSIGN_OR_RETURN(Executable fused,
                      Compile(graph, setting.device, {.inputs = TypesOf(inputs)}));
  WK_ASSIGN_OR_RETURN(Executable unfused,
                      Compile(graph, setting.device, {.inputs = TypesOf(inputs), .fuse = false}));
  WK_ASSIGN_OR_RETURN(const TensorMap ours, fused.Run(inputs));
  WK_ASSIGN_OR_RETURN(const TensorMap theirs, unfused.Run(inputs));
  WK_RETURN_IF_ERROR(CheckAgreement(ours.at("mel"), theirs.at("mel"), 1e-5));

  WK_ASSIGN_OR_RETURN(const Comparison times, Compare(
                                                  setting, [&] { return fused.Replay(); },
                                                  [&] { return unfused.Replay(); }));
  PrintRow(absl::StrCat("log-mel, ", clips, " x 30 s"), "`--no-fuse`", times, 3);
  const int64_t allowed =
      inputs.at("audio").type().bytes() + 2 * ours.at("mel").type().bytes() + (1 << 20);
  std::cout << "| its device memory | `--no-fuse` | " << FormatBytes(fused.device_bytes()) << " | "
            << FormatBytes(unfused.device_bytes()) << " | | | at most " << FormatBytes(allowed)
            << (fused.device_bytes() > allowed ? ", missed |\n" : " |\n");
  return absl::OkStatus();
}

}  // namespace wavekiln::bench
