#include "dataflow/storage/piece_store.hpp"

#include <utility>

#include <weft/error.hpp>

namespace weft {

void PieceStore::put(Key first, std::span<const Bytes> pieces,
                     std::optional<size_t> stage_allowance_bytes) {
  if (pieces.empty()) return;
  Stage& stage = stages_[{first.job, first.stage}];
  std::vector<Piece>& held = stage.attempts[{first.task, first.attempt}];
  if (held.size() != first.index)
    throw Error(ErrorKind::unavailable, "some of a task's output was lost");
  size_t bytes = 0;
  for (const Bytes& piece : pieces) bytes += piece.size;
  if (stage_allowance_bytes ? stage.memory_bytes + bytes <= *stage_allowance_bytes
                            : memory_bytes_ + bytes <= allowance_bytes_) {
    for (const Bytes& piece : pieces) held.push_back({piece});
    memory_bytes_ += bytes;
    stage.memory_bytes += bytes;
    return;
  }
  if (!stage.spill) stage.spill = File::temporary(spill_folder_);
  size_t offset = stage.spill->size();
  stage.spill->write(pieces);
  for (const Bytes& piece : pieces) {
    held.push_back({{nullptr, piece.size}, std::exchange(offset, offset + piece.size)});
  }
}

Bytes PieceStore::get(const Key& key, bool remove) {
  const auto missing = [] {
    return Error(ErrorKind::unavailable, "a task's output is no longer held");
  };
  const auto found = stages_.find({key.job, key.stage});
  if (found == stages_.end()) throw missing();
  Stage& stage = found->second;
  std::vector<Piece>& held = stage.attempts[{key.task, key.attempt}];
  if (key.index >= held.size() || held[key.index].bytes.size == 0) throw missing();
  const Piece piece = remove ? std::exchange(held[key.index], {}) : held[key.index];
  if (piece.bytes.data || !stage.spill) {
    memory_bytes_ -= remove ? piece.bytes.size : 0;
    stage.memory_bytes -= remove ? piece.bytes.size : 0;
    return piece.bytes;
  }
  if (stage.mapping.size < piece.offset + piece.bytes.size)
    stage.mapping = stage.spill->map(stage.spill->size());
  return stage.mapping.slice(piece.offset, piece.bytes.size);
}

bool PieceStore::is_spilled(const Key& key) const {
  return !stages_.at({key.job, key.stage})
              .attempts.at({key.task, key.attempt})[key.index]
              .bytes.data;
}

size_t PieceStore::spilled_bytes(const Key& key) const {
  const auto stage = stages_.find({key.job, key.stage});
  if (stage == stages_.end() || !stage->second.spill) return 0;
  const auto attempt = stage->second.attempts.find({key.task, key.attempt});
  if (attempt == stage->second.attempts.end()) return 0;
  size_t bytes = 0;
  for (const Piece& piece : attempt->second) bytes += piece.bytes.data ? 0 : piece.bytes.size;
  return bytes;
}

void PieceStore::release(uint64_t job, uint32_t stage) {
  if (const auto removed = stages_.extract({job, stage}))
    memory_bytes_ -= removed.mapped().memory_bytes;
}

void PieceStore::release_attempts(uint64_t job, uint32_t last_attempt) {
  for (auto at = stages_.lower_bound({job, 0}); at != stages_.end() && at->first.first == job;) {
    Stage& stage = at->second;
    std::erase_if(stage.attempts, [&](const auto& entry) {
      if (entry.first.second > last_attempt) return false;
      for (const Piece& piece : entry.second) {
        const size_t bytes = piece.bytes.data ? piece.bytes.size : 0;
        stage.memory_bytes -= bytes;
        memory_bytes_ -= bytes;
      }
      return true;
    });
    at = stage.attempts.empty() ? stages_.erase(at) : std::next(at);
  }
}

}  // namespace weft
