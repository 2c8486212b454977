#pragma once

#include <functional>
#include <memory>

#include "actors/actor.hpp"

namespace weft {

/// A CAF actor system. It is the only part of Weft that sees CAF's headers.
class Scheduler {
 public:
  using Mailbox = std::function<void(const Envelope&)>;

  enum class Placement : uint8_t { pool, own_thread };

  /// With no threads, it is CAF's deterministic scheduler: nothing runs until `run_one` is called.
  explicit Scheduler(unsigned threads);
  /// Stops every actor, and waits for those that are running.
  ~Scheduler();

  /// The result is safe to call from any thread. `on_quit` is called if the actor ends itself, and
  /// must see to it that the mailbox is not used again: its thread may go to another actor.
  Mailbox spawn(std::unique_ptr<Actor> actor, Placement placement,
                std::function<void()> on_quit = {});

  /// Lets one actor take one message. Returns false if none has any.
  bool run_one();
  /// Moves the clock of a deterministic scheduler, which otherwise stands still.
  void advance_clock(std::chrono::nanoseconds span);

 private:
  struct System;

  std::unique_ptr<System> system_;
};

}  // namespace weft
