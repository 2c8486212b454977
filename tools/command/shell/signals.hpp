#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include <weft/session.hpp>

namespace weft::command {

/// Takes the shell's signals on a thread of its own. Ctrl-C cancels what is running, and everything
/// else becomes an event for whoever waits for input. SIGTERM and SIGHUP do both.
class Signals {
 public:
  enum Event : uint8_t { input = 1, interrupt = 2, resize = 4, resume = 8, redraw = 16 };

  /// Call it before any thread starts, since threads inherit what is held back.
  static void block();

  /// If `ctrl_c_leaves`, Ctrl-C is taken as SIGTERM is.
  Signals(Session& session, bool ctrl_c_leaves);
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  /// The session is not used afterwards.
  void stop();
  /// Calls `work`, during which Ctrl-C cancels the session's statements. A press that has
  /// come too late for one piece of work cancels the next, unless `await` is called first.
  void cancellably(const std::function<void()>& work);
  /// Any thread may call it.
  void post(Event event);
  /// Waits until standard input can be read, or for other events, and gives their bits.
  unsigned await();
  /// Whether the shell has been told to end.
  bool is_leaving() const { return leaving_; }

 private:
  enum class State : uint8_t { idle, running, cancelling };

  void watch();

  Session& session_;
  bool ctrl_c_leaves_;
  int bell_;  ///< Readable after a `post`.
  std::atomic<unsigned> events_ = 0;
  std::atomic<bool> leaving_ = false;
  std::atomic<bool> ended_ = false;
  std::mutex mutex_;
  State state_ = State::idle;
  std::thread thread_;
};

}  // namespace weft::command
