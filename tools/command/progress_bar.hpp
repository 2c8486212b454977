#pragma once

#include <mutex>

#include <weft/session.hpp>

namespace weft::command {

/// A line on standard error that shows how far a long statement has come, if that is a terminal.
/// Any thread may use it.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// From now on it is drawn while the session waits. It must outlive the session's statements.
  void watch(Session& session);
  /// Call it when a statement has ended, and before writing to standard error.
  void erase();
  /// Erases it, unless standard output is a file, and keeps it away while the lock is held. Hold
  /// that to write to standard output, but not while using the session.
  [[nodiscard]] std::unique_lock<std::mutex> make_way();

 private:
  void draw(const Progress& progress);
  void erase_locked();

  std::mutex mutex_;
  bool is_drawn_ = false;
  bool output_is_file_ = false;
};

}  // namespace weft::command
