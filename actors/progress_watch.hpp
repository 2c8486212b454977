#pragma once

#include <algorithm>
#include <chrono>
#include <functional>

#include <weft/progress.hpp>

namespace weft {

/// When a session's watcher is next told of its statement, and what.
class ProgressWatch {
 public:
  using Clock = std::chrono::steady_clock;

  void set_watcher(std::function<void(const Progress&)> watcher) { watcher_ = std::move(watcher); }

  void begin_statement() {
    began_ = Clock::now();
    due_ = began_ + std::chrono::seconds(1);
    share_ = 0;
  }

  bool is_on() const { return watcher_ != nullptr; }
  Clock::time_point due() const { return due_; }

  /// Passes on the planner's latest estimate, unless an earlier one was higher.
  void tell(double share) {
    const Clock::time_point now = Clock::now();
    due_ = now + std::chrono::milliseconds(100);
    share_ = std::min(std::max(share_, share), 1.0);
    watcher_({share_, now - began_});
  }

 private:
  std::function<void(const Progress&)> watcher_;
  Clock::time_point began_;
  Clock::time_point due_;
  double share_ = 0;
};

}  // namespace weft
