#include "dataflow/exec/piece_inbox.hpp"

#include "codecs/batch_bytes.hpp"
#include "codecs/errors.hpp"

namespace weft {
namespace {

constexpr size_t window_bytes = size_t{16} << 20;
constexpr size_t window_pieces = 4'096;

}  // namespace

Source PieceInbox::add(wire::Task::Source::Reader place, bool shared) {
  slots_.push_back({place, shared});
  return {place, slots_.size() - 1};
}

std::optional<Batch> PieceInbox::take(const Source& source) {
  Slot& slot = slots_[source.slot];
  if (!slot.bytes.data) {
    if (!slot.requested) request_from(source.slot);
    awaited_ = source.slot;
    return std::nullopt;
  }
  awaited_.reset();
  Batch rows = decode_batch(slot.bytes);
  if (rows.rows != slot.place.getPiece().getRows()) {
    throw error(ErrorKind::damaged, "an exchange sent {} rows, and {} arrived",
                slot.place.getPiece().getRows(), rows.rows);
  }
  discard(source);
  return rows;
}

void PieceInbox::discard(const Source& source) {
  Slot& slot = slots_[source.slot];
  if (slot.shared) return;
  slot.finished = true;
  slot.bytes = {};
}

void PieceInbox::request_from(size_t first) {
  std::map<std::pair<uint32_t, bool>, std::vector<size_t>> by_holder;
  size_t bytes = 0;
  for (size_t at = first; at < slots_.size() && at < first + window_pieces && bytes < window_bytes;
       ++at) {
    Slot& slot = slots_[at];
    if (!slot.place.isPiece() || slot.requested || slot.finished) continue;
    slot.requested = true;
    bytes += slot.place.getPiece().getBytes();
    by_holder[{slot.place.getPiece().getNode(), slot.place.getPiece().getHeld() != 0}].push_back(
        at);
  }
  for (auto& [holder, wanted] : by_holder) {
    Request& request = requests_.emplace_back(Request{wanted.front(), holder.first, holder.second});
    for (const size_t at : wanted) request.pieces.push_back(slots_[at].place.getPiece());
    in_flight_[request.ticket] = std::move(wanted);
  }
}

void PieceInbox::receive(uint64_t ticket, std::span<const Bytes> pieces) {
  const auto request = in_flight_.extract(ticket);
  if (!request || request.mapped().size() != pieces.size()) {
    throw Error(ErrorKind::damaged, "the pieces that arrived are not those asked for");
  }
  for (size_t i = 0; i < pieces.size(); ++i) {
    Slot& slot = slots_[request.mapped()[i]];
    if (!slot.finished) slot.bytes = pieces[i];
  }
}

}  // namespace weft
