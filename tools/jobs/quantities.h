// Numbers as people type them.

#ifndef WAVEKILN_TOOLS_JOBS_QUANTITIES_H_
#define WAVEKILN_TOOLS_JOBS_QUANTITIES_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace wavekiln {

// 48000, 44.1k, 2.4M or 1.2 GHz.
std::optional<double> ParseHertz(absl::string_view text);
// 4096, 64M, 1.5G or 2 GiB, in either case. Each prefix is a power of 1024.
std::optional<int64_t> ParseBytes(absl::string_view text);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_JOBS_QUANTITIES_H_
