#include "actors/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace weft {

uint64_t control_group_bytes(const std::filesystem::path& root) {
  uint64_t least = UINT64_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* name = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    // In a container only the first of these folders may be there. No limit reads "max".
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    for (const auto& step : std::filesystem::path("." + path)) {
      folder /= step;
      if (uint64_t bytes = 0; std::ifstream(folder / name) >> bytes) least = std::min(least, bytes);
    }
  }
  return least;
}

uint64_t memory_for_each(uint64_t wanted, unsigned processes) {
  const uint64_t machine_bytes =
      std::min<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), control_group_bytes());
  return (wanted != 0 ? wanted : machine_bytes / 5 * 4) / std::max(processes, 1U);
}

unsigned threads_for_each(unsigned wanted, unsigned processes) {
  if (wanted != 0) return wanted;
  cpu_set_t cores;
  const unsigned usable = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return std::max(usable / std::max(processes, 1U), 1U);
}

}  // namespace weft
