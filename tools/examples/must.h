// For the examples, where any error ends the program.

#ifndef WAVEKILN_TOOLS_EXAMPLES_MUST_H_
#define WAVEKILN_TOOLS_EXAMPLES_MUST_H_

#include <cstdlib>
#include <iostream>

#include "absl/status/statusor.h"

inline void Must(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << "\n";
  std::exit(1);
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

#endif  // WAVEKILN_TOOLS_EXAMPLES_MUST_H_
