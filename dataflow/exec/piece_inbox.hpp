#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "codecs/vector.hpp"
#include "dataflow/exec/group.hpp"

namespace weft {

/// The pieces that one task reads from partition and IMDC actors. It asks for them a window at a
/// time, in the order of the task, so that a task of any size holds few at once.
class PieceInbox {
 public:
  struct Request {
    uint64_t ticket;
    uint32_t node;
    bool from_imdc;
    std::vector<wire::PieceRef::Reader> pieces;
  };

  /// Lists the task's next source, of any kind. One that is `shared` may be read again and again.
  Source add(wire::Task::Source::Reader place, bool shared);

  /// A piece's rows; or nothing if it has not arrived, and then the inbox is `waiting`.
  std::optional<Batch> take(const Source& source);
  /// Drops a piece that its group never read.
  void discard(const Source& source);

  bool waiting() const { return awaited_ && !slots_[*awaited_].bytes.data; }
  /// The requests that have not been sent yet.
  std::vector<Request> take_requests() { return std::exchange(requests_, {}); }
  void receive(uint64_t ticket, std::span<const Bytes> pieces);

 private:
  struct Slot {
    wire::Task::Source::Reader place;
    bool shared = false;
    bool requested = false;
    bool finished = false;
    Bytes bytes;
  };

  void request_from(size_t first);

  std::vector<Slot> slots_;
  std::optional<size_t> awaited_;
  std::vector<Request> requests_;
  std::map<uint64_t, std::vector<size_t>> in_flight_;  ///< By ticket, which is the first slot.
};

}  // namespace weft
