#include "wavekiln/runtime/backend/backend.h"

#include <cstring>

#include "wavekiln/graph/status.h"

namespace wavekiln::backend {

absl::Status ReadCheck(const std::string& message, const std::byte* bytes) {
  int32_t failed = 0;
  std::memcpy(&failed, bytes, sizeof(failed));
  return failed == 0 ? absl::OkStatus() : Invalid(message);
}

}  // namespace wavekiln::backend
