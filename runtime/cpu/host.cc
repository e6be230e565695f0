#include "wavekiln/runtime/cpu/host.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

#include "wavekiln/graph/shape.h"

namespace wavekiln::cpu {
namespace {

// The least limit that the process's control group and those above it set in a file of this name.
// The file holds "max" or a number, and perhaps a period to divide that by.
int64_t GroupLimit(const char* name) {
  std::ifstream groups("/proc/self/cgroup");
  std::filesystem::path group = "/";
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) group = line.substr(3);
  }
  int64_t least = std::numeric_limits<int64_t>::max();
  for (;; group = group.parent_path()) {
    std::ifstream file("/sys/fs/cgroup" / group.relative_path() / name);
    int64_t limit = 0;
    int64_t period = 0;
    if (file >> limit && limit > 0)
      least = std::min(least, file >> period && period > 0 ? CeilDiv(limit, period) : limit);
    if (!group.has_relative_path()) return least;
  }
}

}  // namespace

int UsableCores() {
  cpu_set_t allowed;
  const int64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : std::max(std::thread::hardware_concurrency(), 1U);
  return static_cast<int>(std::min(cores, GroupLimit("cpu.max")));
}

int64_t UsableMemory() {
  return std::min<int64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                           GroupLimit("memory.max"));
}

}  // namespace wavekiln::cpu
