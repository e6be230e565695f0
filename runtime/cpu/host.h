// What the system gives this process.

#ifndef WAVEKILN_RUNTIME_CPU_HOST_H_
#define WAVEKILN_RUNTIME_CPU_HOST_H_

#include <cstdint>

namespace wavekiln::cpu {

// Within its affinity and its container's quota.
int UsableCores();
// Within its container's limit.
int64_t UsableMemory();

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_HOST_H_
