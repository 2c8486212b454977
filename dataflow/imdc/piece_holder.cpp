#include "dataflow/imdc/piece_holder.hpp"

#include <algorithm>

#include <weft/error.hpp>

#include "codecs/file.hpp"

namespace weft {

std::vector<uint64_t> PieceHolder::hold(std::vector<Piece> pieces, size_t allowance_bytes) {
  size_t room = std::min(allowance_bytes, budget_bytes_ - memory_bytes_);
  std::vector<Piece*> surplus;
  std::vector<Bytes> to_write;
  for (Piece& piece : pieces) {
    if (piece.spilled) continue;
    if (piece.bytes.size <= room) {
      room -= piece.bytes.size;
    } else {
      surplus.push_back(&piece);
      to_write.push_back(piece.bytes);
    }
  }
  if (!surplus.empty()) {
    const File file = File::temporary(spill_folder_);
    file.write(to_write);
    const Bytes mapping = file.map(file.size());
    for (size_t offset = 0; Piece * piece : surplus) {
      *piece = {piece->id, mapping.slice(offset, piece->bytes.size), true};
      offset += piece->bytes.size;
    }
  }
  std::vector<uint64_t> spilled;
  for (Piece& piece : pieces) {
    if (piece.spilled) spilled.push_back(piece.id);
    memory_bytes_ += piece.spilled ? 0 : piece.bytes.size;
    pieces_[piece.id] = std::move(piece);
  }
  return spilled;
}

Bytes PieceHolder::get(uint64_t id) const {
  const auto found = pieces_.find(id);
  if (found == pieces_.end())
    throw Error(ErrorKind::unavailable, "a piece of an IMDC is no longer held");
  return found->second.bytes;
}

void PieceHolder::drop(uint64_t id) {
  const auto removed = pieces_.extract(id);
  if (removed && !removed.mapped().spilled) memory_bytes_ -= removed.mapped().bytes.size;
}

}  // namespace weft
