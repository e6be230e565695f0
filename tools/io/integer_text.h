// Integers of any size as text. GMP converts the radix.

#ifndef WAVEKILN_TOOLS_IO_INTEGER_TEXT_H_
#define WAVEKILN_TOOLS_IO_INTEGER_TEXT_H_

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace wavekiln {

struct BigInteger {
  bool negative = false;
  std::vector<uint32_t> limbs = {};  // Least first.
};

// A file with one integer in decimal or, after 0x, in hex. It may have a sign, underscores between
// digits, and line breaks that follow a backslash or come at a constant width of 60 or more.
absl::StatusOr<BigInteger> ReadInteger(const std::filesystem::path& path, int64_t max_limbs);

std::string ToDecimal(bool negative, std::span<const uint32_t> limbs);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_INTEGER_TEXT_H_
