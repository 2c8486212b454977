#pragma once

#include <atomic>
#include <memory>

#include <weft/error.hpp>

namespace weft {

/// Lets work that cannot be cut into short steps notice that it is no longer wanted.
class Cancellation {
 public:
  /// The last attempt of a job that has been aborted. Attempts count from 1.
  using Flag = std::shared_ptr<std::atomic<uint32_t>>;

  Cancellation() = default;
  Cancellation(Flag aborted, uint32_t attempt) : aborted_(std::move(aborted)), attempt_(attempt) {}

  static Error error() { return {ErrorKind::cancelled, "the statement was cancelled"}; }

  void check() const {
    if (aborted_ && aborted_->load(std::memory_order_relaxed) >= attempt_) throw error();
  }

 private:
  Flag aborted_;
  uint32_t attempt_ = 0;
};

}  // namespace weft
