#pragma once

#include "codecs/envelope.hpp"

namespace weft {

/// The one road between actors. Envelopes from one sender to one node arrive in order.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Safe to call from any thread, and never blocks. Throws `ErrorKind::unavailable` if the
  /// envelope cannot be queued. It may deliver envelopes, so hold no lock that a receiver takes.
  virtual void send(const Envelope& envelope) = 0;
};

}  // namespace weft
