#pragma once

#include <csignal>
#include <future>
#include <thread>

#include <weft/session.hpp>

namespace weft::command {

inline constexpr std::chrono::milliseconds cancel_every{20};
/// After this the process exits regardless, as it must if it is blocked writing to a full pipe.
/// That is as safe as a crash, which loses nothing.
inline constexpr std::chrono::milliseconds cancel_patience{800};
[[noreturn]] void give_up_cancelling();

/// The signals that would end the process before it can clean up, and SIGUSR1, which wakes a watch
/// to end. One that the caller ignores, as under nohup, stays so.
sigset_t interrupts();

/// Holds back those signals. Call it before any
/// thread starts, since threads inherit it.
void block_interrupts();

/// Waits for one of those signals.
void await_interrupt();

/// While it lives, Ctrl-C, SIGTERM and SIGHUP cancel the session's script.
class InterruptWatch {
 public:
  explicit InterruptWatch(Session& session);
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch();

 private:
  std::promise<void> ended_;
  std::thread thread_;
};

/// Whether a write of this thread has found that the reader of the output is gone.
bool is_output_closed();

/// If the reader of the output has gone, as `head` does, dies of the SIGPIPE that was held back.
void end_quietly_if_output_closed();

}  // namespace weft::command
