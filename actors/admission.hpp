#pragma once

#include <atomic>
#include <memory>

namespace weft {

/// Lets only so many of a node's tasks run at once as are likely to fit its memory together. Safe
/// to share between threads.
class Admission {
 public:
  /// A task holds one while it runs.
  using Ticket = std::shared_ptr<void>;

  explicit Admission(size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  /// Null if the task must wait until another ends. It must outlive the ticket.
  Ticket admit(size_t wanted_bytes) {
    // A task that wants more spills, and leaves room for small ones.
    const size_t bytes = std::min(wanted_bytes, limit_bytes_ / 8 * 3);
    for (size_t claimed = claimed_bytes_; claimed <= limit_bytes_ - bytes;) {
      if (claimed_bytes_.compare_exchange_weak(claimed, claimed + bytes))
        return {this, [bytes](Admission* self) { self->claimed_bytes_ -= bytes; }};
    }
    return nullptr;
  }

 private:
  size_t limit_bytes_;
  std::atomic<size_t> claimed_bytes_ = 0;
};

}  // namespace weft
