// Shorthand for making and passing on absl::Status.
#ifndef WAVEKILN_GRAPH_STATUS_H_
#define WAVEKILN_GRAPH_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define WK_RETURN_IF_ERROR(...)                                                    \
  do {                                                                             \
    if (absl::Status wk_status = (__VA_ARGS__); !wk_status.ok()) return wk_status; \
  } while (false)

// Expands to several statements, so that `target` may be a declaration.
#define WK_ASSIGN_OR_RETURN(target, ...) \
  WK_ASSIGN_OR_RETURN_VIA(WK_JOIN(wk_result_, __COUNTER__), target, __VA_ARGS__)

#define WK_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                       \
  if (!result.ok()) return result.status();          \
  target = *std::move(result)
#define WK_JOIN(a, b) WK_JOIN_TOKENS(a, b)
#define WK_JOIN_TOKENS(a, b) a##b

namespace wavekiln {

// The caller's mistake.
template <typename... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// A sound request that is past a limit of the library or the device.
template <typename... Pieces>
absl::Status PastLimit(const Pieces&... pieces) {
  return absl::ResourceExhaustedError(absl::StrCat(pieces...));
}

// Our own mistake.
template <typename... Pieces>
absl::Status Bug(const Pieces&... pieces) {
  return absl::InternalError(absl::StrCat("a bug in wavekiln, please report it: ", pieces...));
}

// Puts "where: " in front of an error's message.
inline absl::Status Within(absl::string_view where, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(where, ": ", status.message())};
}

template <typename T>
absl::StatusOr<T> Within(absl::string_view where, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return Within(where, result.status());
}

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_STATUS_H_
