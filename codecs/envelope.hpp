#pragma once

#include <optional>
#include <vector>

#include <weft/error.hpp>

#include "codecs/message.hpp"
#include "codecs/schemas/envelope.capnp.h"

namespace weft {

inline constexpr uint16_t protocol_version = 2;

/// The node that plans, and that clients talk to. Workers are numbered from 1.
inline constexpr uint32_t coordinator_node = 0;

using Role = wire::Role;

struct Address {
  uint32_t node = coordinator_node;
  Role role = Role::CLIENT;
  uint64_t index = 0;

  auto operator<=>(const Address&) const = default;
};

inline Address planner_of(uint64_t job) { return {coordinator_node, Role::PLANNER, job}; }
inline Address partition_of(uint32_t node) { return {node, Role::PARTITION, 0}; }

inline Address imdc_of(uint32_t node) { return {node, Role::IMDC, 0}; }

inline constexpr Address stream_actor{coordinator_node, Role::STREAMS, 0};
inline Address client_of(uint64_t session) { return {coordinator_node, Role::CLIENT, session}; }
/// A session numbers its own jobs, in their low half.
inline uint64_t session_of(uint64_t job) { return job >> 32; }

/// Set in the stage number under which a task stores the pieces of its side effects.
inline constexpr uint32_t side_stage_bit = uint32_t{1} << 31;

/// One message between actors: a head, and frames of rows that travel without being copied.
class Envelope {
 public:
  Envelope() = default;
  /// Throws `ErrorKind::damaged` if `head` is of another protocol version.
  Envelope(const Bytes& head, std::vector<Bytes> frames);

  /// The envelope whose body `fill(wire::Envelope::Builder)` writes.
  template <class Fill>
  static Envelope build(Address from, Address to, uint64_t job, const Fill& fill,
                        std::vector<Bytes> frames = {}) {
    Envelope envelope;
    envelope.head_ = Message<wire::Envelope>::build([&](wire::Envelope::Builder out) {
      address(out, from, to, job);
      fill(out);
    });
    envelope.frames_ = std::move(frames);
    return envelope;
  }

  Address from() const;
  Address to() const;
  uint64_t job() const { return head_->getJob(); }
  const wire::Envelope::Reader* operator->() const { return &*head_; }
  const Bytes& head() const { return head_.bytes(); }
  const std::vector<Bytes>& frames() const { return frames_; }

 private:
  static void address(wire::Envelope::Builder out, Address from, Address to, uint64_t job);

  Message<wire::Envelope> head_;
  std::vector<Bytes> frames_;
};

void write_error(wire::Error::Builder out, const Error& failure);
Error read_error(wire::Error::Reader in);

/// The `error` field of any struct that may have one.
template <class Builder>
void write_failure(Builder out, const std::optional<Error>& failure) {
  if (failure) write_error(out.initError(), *failure);
}
template <class Reader>
std::optional<Error> read_failure(Reader in) {
  return in.hasError() ? std::optional(read_error(in.getError())) : std::nullopt;
}

}  // namespace weft
