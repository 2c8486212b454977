#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "codecs/file.hpp"

namespace weft {

/// Holds the output that tasks made on one node until it is fetched. What passes the allowance goes
/// to an unnamed file for its stage, and is read back through a mapping.
class PieceStore {
 public:
  struct Key {
    uint64_t job;
    uint32_t stage;
    uint32_t task;
    uint32_t attempt;
    uint32_t index;
  };

  PieceStore(std::filesystem::path spill_folder, size_t allowance_bytes)
      : spill_folder_(std::move(spill_folder)), allowance_bytes_(allowance_bytes) {}

  /// Stores `pieces` under consecutive indexes from that of `first`.
  /// A stage may have an allowance of its own, which then takes the place of the store's.
  void put(Key first, std::span<const Bytes> pieces, std::optional<size_t> stage_allowance_bytes);
  /// Throws `ErrorKind::unavailable` if the piece is not here.
  Bytes get(const Key& key, bool remove);
  /// Of a piece that `get` has found and not removed.
  bool is_spilled(const Key& key) const;
  /// Of all that the attempt of `key` has stored.
  size_t spilled_bytes(const Key& key) const;
  void release(uint64_t job, uint32_t stage);
  /// Of all the stages of a job, what the attempts up to this one have stored.
  void release_attempts(uint64_t job, uint32_t last_attempt);

  size_t memory_bytes() const { return memory_bytes_; }

 private:
  struct Piece {
    Bytes bytes;  ///< No data if it is spilled.
    size_t offset = 0;
  };

  struct Stage {
    std::map<std::pair<uint32_t, uint32_t>, std::vector<Piece>> attempts;
    size_t memory_bytes = 0;
    std::optional<File> spill;
    Bytes mapping;
  };

  std::filesystem::path spill_folder_;
  size_t allowance_bytes_;
  size_t memory_bytes_ = 0;
  std::map<std::pair<uint64_t, uint32_t>, Stage> stages_;
};

}  // namespace weft
