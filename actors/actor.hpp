#pragma once

#include <memory>

#include "actors/transport.hpp"

namespace weft {

/// What an actor does with its envelopes. `Scheduler` runs it as a CAF actor, one call at a time.
class Actor {
 public:
  enum class Next : uint8_t {
    wait,
    resume,  ///< There is more to do: call `resume` once others have had their turn.
    quit,
  };

  Actor(Address address, Transport& transport) : address_(address), transport_(transport) {}
  virtual ~Actor() = default;

  /// Neither may throw: each reports a failure to whoever waits for it.
  virtual Next receive(const Envelope& envelope) = 0;
  virtual Next resume() { return Next::wait; }

 protected:
  const Address& address() const { return address_; }

  template <class Fill>
  void send(Address to, uint64_t job, const Fill& fill, std::vector<Bytes> frames = {}) const {
    transport_.send(Envelope::build(address_, to, job, fill, std::move(frames)));
  }

  /// Tells the planner that an attempt has ended without output.
  void report_failure(wire::TaskId::Reader task, const Error& failure) const {
    send(planner_of(task.getJob()), task.getJob(), [&](wire::Envelope::Builder out) {
      out.initTaskFailed().setId(task);
      write_error(out.getTaskFailed().initError(), failure);
    });
  }

 private:
  Address address_;
  Transport& transport_;
};

}  // namespace weft
