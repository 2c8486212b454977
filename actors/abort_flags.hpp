#pragma once

#include <algorithm>
#include <map>
#include <mutex>

#include "codecs/cancellation.hpp"

namespace weft {

/// The cancel flag of each job that is running on a node. The receiving thread raises one as soon
/// as an "abort" arrives, so that it reaches an actor in the middle of a long step.
class AbortFlags {
 public:
  Cancellation::Flag of(uint64_t job) {
    const std::lock_guard lock(mutex_);
    std::erase_if(flags_, [](const auto& entry) { return entry.second.expired(); });
    Cancellation::Flag flag = flags_[job].lock();
    if (!flag) flags_[job] = flag = std::make_shared<std::atomic<uint32_t>>(0);
    return flag;
  }

  void raise(uint64_t job, uint32_t attempt) {
    const Cancellation::Flag flag = of(job);
    *flag = std::max(flag->load(), attempt);
  }

 private:
  std::mutex mutex_;
  std::map<uint64_t, std::weak_ptr<std::atomic<uint32_t>>> flags_;
};

/// The attempt number that aborts all of a job, its planning included.
inline constexpr uint32_t every_attempt = UINT32_MAX;

}  // namespace weft
