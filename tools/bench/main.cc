// wavekiln-bench [--quick] [DEVICE]: prints the table of docs/performance.md.

#include <iostream>

#include "wavekiln/graph/status.h"
#include "wavekiln/tools/bench/jobs.h"

namespace wavekiln::bench {
namespace {

absl::Status RunAll(std::vector<std::string> arguments) {
  const bool quick = std::erase(arguments, "--quick") > 0;
  if (arguments.size() > 1 || (!arguments.empty() && arguments[0].starts_with("-"))) {
    return Invalid("usage: wavekiln-bench [--quick] [DEVICE]");
  }
  WK_ASSIGN_OR_RETURN(const Device device,
                      Device::Open({.selector = arguments.empty() ? "" : arguments[0]}));
  const DeviceInfo& info = device.info();
  std::cout << info.name << ", driver " << info.driver
            << (info.is_software() ? ": software, not a GPU\n\n" : "\n\n");
  PrintHeading();
  for (const auto job : {LogMel, LoneFfts, SignalCalls}) WK_RETURN_IF_ERROR(job({device, quick}));
  return absl::OkStatus();
}

}  // namespace
}  // namespace wavekiln::bench

int main(int argc, char** argv) {
  const absl::Status status = wavekiln::bench::RunAll({argv + 1, argv + argc});
  if (!status.ok()) std::cerr << "wavekiln-bench: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
