#pragma once

#include <filesystem>
#include <span>
#include <unordered_map>
#include <vector>

#include "codecs/memory.hpp"

namespace weft {

/// The pieces of the IMDCs that lie on one node, within one budget for them all.
class PieceHolder {
 public:
  struct Piece {
    uint64_t id;
    Bytes bytes;
    bool spilled;  ///< Its bytes are a mapping of a file.
  };

  PieceHolder(std::filesystem::path spill_folder, size_t budget_bytes)
      : spill_folder_(std::move(spill_folder)), budget_bytes_(budget_bytes) {}

  /// Takes over all of the pieces or, if it throws, none. Those that pass `allowance_bytes` or the
  /// budget go to an unnamed file. Returns the ids of all that are not in memory.
  std::vector<uint64_t> hold(std::vector<Piece> pieces, size_t allowance_bytes);
  /// Throws `ErrorKind::unavailable` if it is not here.
  Bytes get(uint64_t id) const;
  /// Whoever has its bytes already keeps them.
  void drop(uint64_t id);

 private:
  std::filesystem::path spill_folder_;
  size_t budget_bytes_;
  size_t memory_bytes_ = 0;
  std::unordered_map<uint64_t, Piece> pieces_;
};

}  // namespace weft
