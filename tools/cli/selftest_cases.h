// What `wavekiln selftest` runs: each family of ops, each kernel, and both FFT engines.

#ifndef WAVEKILN_TOOLS_CLI_SELFTEST_CASES_H_
#define WAVEKILN_TOOLS_CLI_SELFTEST_CASES_H_

#include <functional>

#include "wavekiln/graph/graph.h"

namespace wavekiln::cli {

struct SelfTest {
  std::string family;
  std::string name;
  TensorType input;  // It is filled with noise.
  std::function<Operand(Graph&, Operand)> build;
  bool fuse = true;
};

std::vector<SelfTest> SelfTests();

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_SELFTEST_CASES_H_
