#pragma once

#include <span>

#include "codecs/gather.hpp"
#include "dataflow/exec/key_packing.hpp"
#include "dataflow/exec/key_words.hpp"

namespace weft {

/// Numbers distinct keys from 0, in order of first appearance. It serves joins, grouping and
/// routing. A key is packed into one integer where the ranges of its columns allow, and that
/// integer is the slot itself where it is small; a wider key is hashed, and then compared word by
/// word.
class KeyTable {
 public:
  /// The number of each row's key, in `ids`. Returns the rows whose keys were new, valid until the
  /// next call. NULL is a key like any other.
  RowList insert(std::span<const Vector> keys, size_t rows, int32_t* ids);
  /// Like `insert`, but a key that is absent gets `no_row`. Nothing may be inserted afterwards.
  void find(std::span<const Vector> keys, size_t rows, int32_t* ids);

  /// Forgets the keys, but not the work of matching their text. It may not follow a `find`.
  void clear();

  size_t size() const { return keys_.size(); }

 private:
  using Words = std::span<const Vector>;

  void make_room(Words words, size_t rows);
  /// The packed keys of some rows or, if keys are wide, their hashes.
  void condense(Words words, size_t first, size_t count, uint64_t* out) const;
  void insert_chunk(Words words, size_t first, std::span<const uint64_t> keys, int32_t* ids);
  void find_hashed(const Vector& keys, int32_t* ids);
  /// The rows whose keys may be present.
  Buffer<int32_t> pass_filter(std::span<const uint64_t> keys);
  /// Finds packed keys, all of them or those at `rows`, that are not in their first `step` slots.
  void probe(const Vector& keys, size_t step, int32_t* ids) const;
  void probe_rows(const Vector& keys, RowList rows, size_t step, int32_t* ids) const;
  /// Where a packed key is, or would go, looking from `slot` on.
  size_t slot_from(size_t slot, uint64_t key) const;
  bool has_words(int32_t id, Words words, size_t row) const;
  /// Where a wide key is, or would go.
  size_t wide_slot(uint64_t hash, Words words, size_t row) const;

  KeyWords words_;
  KeyPacking packing_;
  Buffer<uint64_t> keys_;       ///< What `condense` gave for each id.
  Buffer<int64_t> wide_words_;  ///< Each id's words, if they do not pack.
  Buffer<int32_t> slots_;       ///< Ids, or `no_row`.
  size_t capacity_ = 0;
  unsigned slot_bits_ = 0;
  bool direct_ = false;
  bool often_new_ = true;     ///< In the last chunk that was inserted.
  Buffer<uint32_t> filter_;   ///< A few bits of each key's hash, to turn most absent keys away.
  bool mostly_found_ = true;  ///< In the last `find`. The filter then costs more than it saves.
  Buffer<int32_t> fresh_;
};

}  // namespace weft
